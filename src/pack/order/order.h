/* Shuffling, blending and permuting are one operation: give each document a 64-bit key, and sort.
 * These are the keys, which are spread evenly. */
#ifndef TKM_PACK_ORDER_ORDER_H
#define TKM_PACK_ORDER_ORDER_H

#include "base/split_mix.h"
#include "pack/run/session.h"

static inline uint64_t tkm_shuffle_salt(uint64_t seed) {
    return tkm_split_mix(seed + 1);
}

/* The mix is one-to-one, so keys never tie. */
static inline uint64_t tkm_shuffle_key(uint64_t salt, uint64_t place) {
    return tkm_split_mix(salt + place * 0x9e3779b97f4a7c15);
}

typedef struct tkm_order {
    bool shuffles;
    uint64_t salt;

    /* For a permuted source: each document's rank, where the source begins in its spill, and the
     * ranks that the split takes. */
    uint32_t *ranks;
    uint64_t first_document;
    uint64_t first_rank, rank_count;
} tkm_order;

/* Whether its documents leave the order of its parts. */
bool tkm_split_is_reordered(const tkm_pack *job, const tkm_split *split);

/* A permuted source's slice is of ranks, so its documents lie all over the source: the split's
 * selection is widened to that. Release `order` with tkm_order_free(), also after a failure. */
tkm_status tkm_order_start(tkm_order *order, tkm_session *session, size_t split, tkm_error *error);
void tkm_order_free(tkm_order *order);

/* A tkm_key_fn whose context is a tkm_order. */
bool tkm_order_key(const void *context, const tkm_spilled_document *document, uint64_t *key);

#endif
