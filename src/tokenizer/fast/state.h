/* The inside of a tkm_fast_state. */
#ifndef TKM_TOKENIZER_FAST_STATE_H
#define TKM_TOKENIZER_FAST_STATE_H

#include "tokenizer/fast/cache.h"
#include "tokenizer/fast/plan.h"
#include "tokenizer/split/pre_tokenizer.h"

typedef struct tkm_queued_token {
    size_t after_piece;
    uint32_t id;
} tkm_queued_token;

/* Short stretches, and the added tokens between them, wait here to make a batch worth its while.
 * Gemma's line breaks and indents are added tokens. */
typedef struct tkm_queue {
    tkm_buffer text;
    tkm_ids ends, ids;
    TKM_ARRAY(tkm_queued_token) tokens;
    TKM_ARRAY(size_t) id_ends;
} tkm_queue;

struct tkm_fast_state {
    const tkm_fast_plan *plan;
    const tkm_model *model;
    tkm_cache cache;
    tkm_cache_client pieces, parts;
    tkm_bytes lent_text;
    tkm_buffer prefixed;
    tkm_queue queue; /* What it holds comes after the backlog of `pieces`. */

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
