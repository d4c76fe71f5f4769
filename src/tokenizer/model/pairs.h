/* The rank of every pair of ids that merges. */
#ifndef TKM_TOKENIZER_MODEL_PAIRS_H
#define TKM_TOKENIZER_MODEL_PAIRS_H

#include "tokenizer/model/model.h"

/* Two ids and a rank fill one 64-bit slot. */
enum { TKM_PAIR_ID_BITS = 21, TKM_PAIR_RANK_BITS = 22 };
#define TKM_NO_RANK ((UINT32_C(1) << TKM_PAIR_RANK_BITS) - 1)

/* An id that no token has, so it merges with nothing. */
#define TKM_PAIR_EDGE ((UINT32_C(1) << TKM_PAIR_ID_BITS) - 1)

/* A cuckoo table: a pair is in one of two slots, so a look-up has no branch to mispredict, and
 * about half of all look-ups find nothing. */
typedef struct tkm_pairs {
    uint64_t *slots;
    uint64_t slot_count, multiplier;
    uint32_t *merged; /* By rank. */
} tkm_pairs;

tkm_status tkm_pairs_build(tkm_pairs *pairs, const tkm_model_spec *spec, tkm_error *error);
void tkm_pairs_free(tkm_pairs *pairs);

static inline uint64_t tkm_pair_key(uint32_t left, uint32_t right) {
    return (uint64_t)left << TKM_PAIR_ID_BITS | right;
}

static inline uint64_t *tkm_pair_slot(const tkm_pairs *pairs, uint64_t key, bool second) {
    uint64_t hash = key * pairs->multiplier;
    if (second) hash = (hash ^ hash >> 32) * UINT64_C(0xD6E8FEB86659FD93);
    return &pairs->slots[(hash >> 32) * pairs->slot_count >> 32];
}

/* TKM_NO_RANK if the two do not merge. */
static inline uint32_t tkm_pair_rank(const tkm_pairs *pairs, uint32_t left, uint32_t right) {
    uint64_t key = tkm_pair_key(left, right);
    /* The key cancels out in its own slot and leaves the rank; any other slot stays larger. */
    uint64_t first = *tkm_pair_slot(pairs, key, false) ^ key << TKM_PAIR_RANK_BITS;
    uint64_t second = *tkm_pair_slot(pairs, key, true) ^ key << TKM_PAIR_RANK_BITS;
    uint64_t least = TKM_MIN(first, second);
    return (uint32_t)TKM_MIN(least, (uint64_t)TKM_NO_RANK);
}

#endif
