/* The rank of every pair of ids that merges. */
#ifndef TKM_TOKENIZER_MODEL_PAIRS_H
#define TKM_TOKENIZER_MODEL_PAIRS_H

#include "tokenizer/model/model.h"

enum { TKM_PAIR_ID_BITS = 21, TKM_PAIR_WAYS = 7 };

/* Ranks are in the order of the merges, and their low bits are 0, for the caller to use. */
enum { TKM_RANK_SPARE_BITS = 6 };
#define TKM_NO_RANK (UINT32_MAX << TKM_RANK_SPARE_BITS)
#define TKM_SEE_NEXT_BUCKET UINT32_MAX

/* Stands for the outside of a word, and merges with nothing. */
#define TKM_PAIR_EDGE UINT32_MAX

/* One cache line, filled from the front. A search that matches no check ends at the last rank. */
typedef struct tkm_pair_bucket {
    uint32_t checks[TKM_PAIR_WAYS], used;
    uint32_t ranks[TKM_PAIR_WAYS + 1]; /* TKM_NO_RANK if free; the last, or TKM_SEE_NEXT_BUCKET. */
} tkm_pair_bucket;

typedef struct tkm_pairs {
    tkm_pair_bucket *buckets;
    uint64_t home_count, multiplier;
    /* A rank's bits from `shift` up are an index into `merged`. Most vocabularies number their
     * tokens in the order of the merges. Then those bits are the id itself, and `merged` is NULL.
     */
    uint32_t *merged;
    unsigned shift;
    uint32_t rank_limit; /* Only merges that rank before it are made. At first TKM_NO_RANK. */
} tkm_pairs;

tkm_status tkm_pairs_build(tkm_pairs *pairs, const tkm_model_spec *spec, tkm_error *error);
void tkm_pairs_free(tkm_pairs *pairs);

/* TKM_NO_RANK if the two do not merge. */
uint32_t tkm_pairs_rank(const tkm_pairs *pairs, uint32_t left, uint32_t right);

/* No more than the rank of the merge with that index, and found without a search. */
static inline uint32_t tkm_pairs_least_rank(const tkm_pairs *pairs, const tkm_model_spec *spec,
                                            size_t index) {
    return (pairs->merged ? (uint32_t)index : spec->merges.data[index].merged) << pairs->shift;
}

static inline uint32_t tkm_pairs_merged(const tkm_pairs *pairs, uint32_t rank) {
    return pairs->merged ? pairs->merged[rank >> pairs->shift] : rank >> pairs->shift;
}

/* Multiplying by an odd number permutes the 42 bits of a pair. The high bits of the product choose
 * the bucket and the low 32 are the check, so together they name the pair exactly. Every pair with
 * an edge becomes all ones, so that those look-ups share one bucket, which stays in the cache. */
static inline tkm_pair_bucket *tkm_pair_home(const tkm_pairs *pairs, uint32_t left, uint32_t right,
                                             uint32_t *check) {
    int64_t high_id = (int32_t)left, low_id = (int32_t)right;
    uint64_t pair = (uint64_t)high_id << TKM_PAIR_ID_BITS | (uint64_t)(low_id | high_id >> 63);
    uint64_t hash = pair * pairs->multiplier;
    *check = (uint32_t)hash;
    uint32_t high = (uint32_t)(hash >> (2 * TKM_PAIR_ID_BITS - 32));
    return &pairs->buckets[high * pairs->home_count >> 32];
}

#endif
