/* The tokenizer that training starts from: everything but its new merges. */
#ifndef TKM_TRAIN_DRAFT_H
#define TKM_TRAIN_DRAFT_H

#include "option/option.h"
#include "tokenizer/tokenizer.h"
#include "tokenmill/train.h"

/* Every added token is in the model's vocabulary too, so that its id does not depend on how many
 * tokens follow. Free `*out` after a failure too. */
tkm_status tkm_draft_make(const tkm_train_options *options, const tkm_option_values *values,
                          tkm_blueprint **out, tkm_error *error);

static inline uint32_t tkm_draft_next_id(const tkm_blueprint *draft) {
    return (uint32_t)draft->model.vocab.entry_of_id.size;
}

#endif
