/* The order of one source's windows: epoch after epoch, each a seeded permutation that takes no
 * memory. When datasets join, their windows are shuffled with those that the current epoch has not
 * given yet, so nothing is repeated or skipped. */
#ifndef TKM_MIXTURE_WINDOW_ORDER_H
#define TKM_MIXTURE_WINDOW_ORDER_H

#include "base/buffer.h"

/* The source's rows from one joining of datasets to the next. */
typedef struct tkm_window_era {
    uint64_t first;   /* The rows that the source gave before. */
    uint64_t windows; /* All that there are now. */
    uint64_t added;   /* Those of them that are new. */
    uint64_t owed;    /* The older ones that the epoch had not given. */
} tkm_window_era;

typedef struct tkm_window_order {
    uint64_t key;
    TKM_ARRAY(tkm_window_era) eras; /* For free(). */
} tkm_window_order;

tkm_window_order tkm_window_order_of(uint64_t seed, const char *source);

/* From the source's row number `first` on, it has `windows`. Neither may fall, and an era without
 * windows may have no rows. */
tkm_status tkm_window_order_grow(tkm_window_order *order, uint64_t first, uint64_t windows,
                                 tkm_error *error);

/* The window that is the source's row of that number. */
uint64_t tkm_window_order_at(const tkm_window_order *order, uint64_t number);

#endif
