/** Reading a corpus's conversations one by one, as pack finds them. */
#ifndef TOKENMILL_CONVERSATIONS_H
#define TOKENMILL_CONVERSATIONS_H

#include "tokenmill/chat.h"
#include "tokenmill/corpus.h"

/** `record` is JSON for tkm_chat_encode() or tkm_chat_render(). It is valid during the call. */
typedef tkm_status (*tkm_conversation_fn)(void *context, tkm_bytes record, tkm_error *error);

/** Calls `visit` with each record in order, on the calling thread. Of a table, it reads the columns
 *  that `chat` uses. The first failure ends it, with the record's place before the message. */
TKM_API tkm_status tkm_corpus_each_conversation(const tkm_corpus *corpus, const tkm_chat *chat,
                                                tkm_conversation_fn visit, void *context,
                                                tkm_error *error);

#endif
