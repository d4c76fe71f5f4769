/* The first place at which two values differ. */
#ifndef TKM_REPLAY_DIFFERENCE_H
#define TKM_REPLAY_DIFFERENCE_H

#include "store/torch_value.h"

typedef struct tkm_step_down {
    const tkm_value *key; /* NULL in a list, tuple or tensor. */
    uint64_t index;
} tkm_step_down;

typedef struct tkm_difference {
    tkm_step_down path[TKM_VALUE_MAX_DEPTH + TKM_TORCH_MAX_RANK];
    size_t depth;
    tkm_phrase first, second; /* What each side has there. */
} tkm_difference;

/* Start from {0}. Numbers are compared by value and exactly, and NaN equals NaN. */
bool tkm_find_difference(const tkm_value *first, const tkm_value *second, tkm_difference *found);

#endif
