/* Many conversations on one thread: a JSON record in, ids and a trainable mask out. */
#ifndef TKM_CHAT_WORKER_H
#define TKM_CHAT_WORKER_H

#include "chat/omissions.h"
#include "tokenmill/chat.h"
#include "tokenmill/encode.h"

/* Working memory, for one thread at a time. Once warm it allocates nothing. */
typedef struct tkm_chat_worker tkm_chat_worker;

/* Borrows `chat` and `encoder`, which is one of the chat's tokenizer. */
tkm_status tkm_chat_worker_create(const tkm_chat *chat, tkm_encoder *encoder, tkm_chat_worker **out,
                                  tkm_error *error);
void tkm_chat_worker_free(tkm_chat_worker *worker);

/* From now on, in place of the chat's own TKM_CHAT_SPECIAL_AS_TEXT. */
void tkm_chat_worker_keep_special_text(tkm_chat_worker *worker, bool keeps);

/* From now on, the messages lie in this field. NULL goes back to the chat's own choice. */
void tkm_chat_worker_use_field(tkm_chat_worker *worker, const char *field);

/* As tkm_chat_encode(); it checks the record's UTF-8 itself. Any failure but TKM_ERR_MEMORY is this
 * record's alone, and the message does not say where the record is. A mask may be all 0. */
tkm_status tkm_chat_worker_encode(tkm_chat_worker *worker, tkm_bytes record, tkm_ids *ids,
                                  tkm_buffer *mask, tkm_error *error);

/* The same for a preference pair: the ids of its prompt, of its chosen reply, which the mask marks,
 * and of its rejected reply. */
tkm_status tkm_chat_worker_encode_pair(tkm_chat_worker *worker, tkm_bytes record, tkm_ids *ids,
                                       tkm_buffer *mask, tkm_error *error);

/* Those of the last record. */
chat_omissions tkm_chat_worker_omissions(const tkm_chat_worker *worker);

/* The top-level fields of a record that the chat may read. NULL follows the last. */
const char *const *tkm_chat_fields(const tkm_chat *chat);

/* The special tokens' spellings met so far inside conversations. The template's own are not
 * counted, whereas tkm_encoder_special_count() counts both. */
uint64_t tkm_chat_worker_special_count(const tkm_chat_worker *worker);

#endif
