/* From the stretches of a run's text in its `generated` to a mask over the text's tokens. Each
 * token that overlaps a stretch is marked. */
#ifndef TKM_CHAT_MASK_TOKENS_H
#define TKM_CHAT_MASK_TOKENS_H

#include "chat/jinja/run.h"
#include "tokenizer/encoder.h"

/* The quick way, which needs no offsets. `mask` is for the ids from `first` on. False if the
 * tokens' spellings do not give the text back. */
bool tkm_chat_mask_by_spelling(jinja_run *run, const tkm_tokenizer *tokenizer,
                               const tkm_encode_watch *watch, const tkm_ids *ids, size_t first,
                               char *mask);

void tkm_chat_mask_by_origin(const jinja_run *run, const tkm_origins *origins, char *mask);

#endif
