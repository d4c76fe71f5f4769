/* Every pair of neighbouring tokens: how often it occurs, and which is the most frequent. */
#ifndef TKM_TRAIN_PAIR_INDEX_H
#define TKM_TRAIN_PAIR_INDEX_H

#include "base/buffer.h"

typedef struct tkm_counted_pair {
    uint32_t left, right;
    uint64_t count;
    uint32_t first_place, place_count; /* The learner's. */
} tkm_counted_pair;

/* Start from {0}. A pair's count may only fall once it is queued. */
typedef struct tkm_pair_index {
    TKM_ARRAY(tkm_counted_pair) pairs; /* In the order of adding. */
    uint32_t *slots;                   /* An index in `pairs` plus 1, or 0. */
    size_t slot_count;
    TKM_ARRAY(struct tkm_queued_pair) queue;
} tkm_pair_index;

/* NULL if there is none. It lasts until a pair is added. */
tkm_counted_pair *tkm_pair_find(const tkm_pair_index *self, uint32_t left, uint32_t right);

/* The pair must be new. It becomes the last of `pairs`. */
tkm_status tkm_pair_add(tkm_pair_index *self, tkm_counted_pair pair, tkm_error *error);

tkm_status tkm_pair_enqueue(tkm_pair_index *self, const tkm_counted_pair *pair, tkm_error *error);

/* Takes the most frequent pair out of the queue; of several, the one with the lowest ids, as
 * BpeTrainer does. NULL when none occurs any more. */
tkm_counted_pair *tkm_pair_take_best(tkm_pair_index *self);

void tkm_pair_index_free(tkm_pair_index *self);

#endif
