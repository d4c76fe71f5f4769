/* Best-fit decreasing: from the longest sequence to the shortest, each goes into the fullest row
 * that has room for it. */
#ifndef TKM_PACK_ROWS_BEST_FIT_H
#define TKM_PACK_ROWS_BEST_FIT_H

#include "base/buffer.h"

typedef TKM_ARRAY(uint32_t) tkm_lengths;

/* Start from {0}; it keeps its memory from one use to the next. */
typedef struct tkm_fit {
    /* The sequences' numbers, row after row. To keep the input's order as far as may be, they rise
     * within a row, and rows are in the order of their first. */
    tkm_lengths order;
    tkm_lengths row_ends; /* In `order`. */

    tkm_lengths row_of;
    TKM_ARRAY(uint64_t) rooms;
} tkm_fit;

/* Each length is from 1 to `row_length`. */
tkm_status tkm_fit_rows(tkm_fit *fit, const uint32_t *lengths, uint32_t count, uint32_t row_length,
                        tkm_error *error);
void tkm_fit_free(tkm_fit *fit);

#endif
