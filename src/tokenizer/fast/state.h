/* The inside of a tkm_fast_state. */
#ifndef TKM_TOKENIZER_FAST_STATE_H
#define TKM_TOKENIZER_FAST_STATE_H

#include "tokenizer/fast/cache.h"
#include "tokenizer/fast/plan.h"
#include "tokenizer/split/pre_tokenizer.h"

struct tkm_fast_state {
    const tkm_fast_plan *plan;
    const tkm_model *model;
    tkm_cache cache;
    tkm_cache_client pieces, parts;
    tkm_buffer prefixed;

    /* The parts of the pieces that were missed, gathered to be looked up together. */
    tkm_buffer part_text;
    tkm_ids part_ends;
    TKM_ARRAY(size_t) part_id_ends;

    tkm_model_scratch model_scratch;
    tkm_pre_tokenizer_scratch split_scratch;
};

static inline size_t tkm_write_byte_ids(const tkm_fast_plan *plan, tkm_bytes text,
                                        uint32_t *restrict out) {
    for (size_t i = 0; i < text.size; i++) out[i] = plan->byte_ids[(uint8_t)text.data[i]];
    return text.size;
}

/* Sets up `pieces` and `parts` for the plan's kind of piece. */
void tkm_choose_resolvers(tkm_fast_state *self);

/* For a plan with no splitter: the general pre-tokenizer, and then its words through the cache. */
tkm_status tkm_encode_generally(tkm_fast_state *self, tkm_bytes text, bool at_start, tkm_ids *ids,
                                tkm_error *error);

#endif
