/* The rank of every pair of ids that merges. */
#ifndef TKM_TOKENIZER_MODEL_PAIRS_H
#define TKM_TOKENIZER_MODEL_PAIRS_H

#include "tokenizer/model/model.h"

enum { TKM_PAIR_ID_BITS = 21, TKM_PAIR_WAYS = 8 };
#define TKM_NO_RANK ((UINT32_C(1) << 24) - 1)

/* An id that no token has, so it merges with nothing. */
#define TKM_PAIR_EDGE ((UINT32_C(1) << TKM_PAIR_ID_BITS) - 1)

/* One cache line, filled from the front. A full one may have overflowed into the next. */
typedef struct tkm_pair_bucket {
    uint32_t checks[TKM_PAIR_WAYS];
    uint32_t ranks[TKM_PAIR_WAYS]; /* TKM_NO_RANK in a free place. */
} tkm_pair_bucket;

typedef struct tkm_pairs {
    tkm_pair_bucket *buckets;
    uint64_t home_count, multiplier;
    uint32_t *merged; /* By rank. */
} tkm_pairs;

tkm_status tkm_pairs_build(tkm_pairs *pairs, const tkm_model_spec *spec, tkm_error *error);
void tkm_pairs_free(tkm_pairs *pairs);

/* Multiplying by an odd number permutes the 42 bits of a pair. The high bits of the product choose
 * the bucket and the low 32 are the check, so together they name the pair exactly. */
static inline tkm_pair_bucket *tkm_pair_home(const tkm_pairs *pairs, uint32_t left, uint32_t right,
                                             uint32_t *check) {
    uint64_t hash = ((uint64_t)left << TKM_PAIR_ID_BITS | right) * pairs->multiplier;
    *check = (uint32_t)hash;
    uint32_t high = (uint32_t)(hash >> (2 * TKM_PAIR_ID_BITS - 32));
    return &pairs->buckets[high * pairs->home_count >> 32];
}

#endif
