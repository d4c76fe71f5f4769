/* Shuffling, blending and permuting are one operation: give each document a 64-bit key, and sort.
 * These are the keys, which are spread evenly. */
#ifndef TKM_PACK_ORDER_ORDER_H
#define TKM_PACK_ORDER_ORDER_H

#include "job/job.h"
#include "pack/order/stretch.h"

typedef struct tkm_order {
    bool shuffles;
    uint64_t salt;
    uint32_t *ranks;                 /* Of a permuted source, */
    uint64_t first_rank, rank_count; /* and the slice of them. */
} tkm_order;

/* Whether its documents leave the order of its parts. */
bool tkm_split_is_reordered(const tkm_pack *job, const tkm_split *split);

/* A permuted source's slice is of ranks, so its documents lie all over the source: its stretch in
 * `stretches` is widened to that. Release `order` with tkm_order_free(), also after a failure. */
tkm_status tkm_order_start(tkm_order *order, const tkm_pack *job, const tkm_split *split,
                           tkm_spill_stretches *stretches, tkm_error *error);
void tkm_order_free(tkm_order *order);

/* A tkm_key_fn whose context is a tkm_order. */
bool tkm_order_key(const void *context, const tkm_spill_stretch *stretch, tkm_spill_size at,
                   uint64_t *key);

#endif
