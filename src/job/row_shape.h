/* How a job lays its ids out as rows. */
#ifndef TKM_JOB_ROW_SHAPE_H
#define TKM_JOB_ROW_SHAPE_H

#include "base/common.h"

typedef enum tkm_packing {
    TKM_PACK_DOCUMENTS,
    TKM_PACK_CONCAT,
    TKM_PACK_FRAMED,
    TKM_PACK_BEST_FIT
} tkm_packing;

typedef struct tkm_row_shape {
    tkm_packing packing;
    size_t length; /* 0 for TKM_PACK_DOCUMENTS. */
    uint32_t bos, eos, pad;
    size_t width, stored_width; /* The bytes of an id in a batch, and in the dataset. */
    bool is_padded;             /* Best-fit's rows are filled up to their length. */
    bool has_labels;
    bool has_label_bits; /* Ids have 4 bytes, and bear TKM_LABEL_BIT. */
} tkm_row_shape;

/* The tokens in a window. Its last row is half empty on average, so it must have many. Datasets'
 * bytes depend on these numbers. */
static inline uint64_t tkm_fit_window(uint64_t row_length) {
    return TKM_MAX(UINT64_C(1) << 20, 128 * row_length);
}

#endif
