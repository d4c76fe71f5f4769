/* A batch of a shard that is being closed. All but its ids has waited in scratch files, and only
 * now is it known where each column of the batch lies. */
#ifndef TKM_DATASET_CLOSING_H
#define TKM_DATASET_CLOSING_H

#include "dataset/format.h"

struct tkm_closing_batch {
    const tkm_shard *shard;
    tkm_batch_start first;
    uint64_t ids_offset; /* In the data file. */
    size_t rows;
    /* For each extent, how many values of the batch lie before each row, and before its end. */
    uint32_t offsets[TKM_EXTENTS][TKM_BATCH_ROWS + 1];
};

static inline uint32_t tkm_closing_count(const tkm_closing_batch *batch, tkm_extent extent) {
    return batch->offsets[extent][batch->rows];
}

/* Finds the rows of the batch that begins at `first`. The caller frees `*out` with free(), after a
 * failure too. */
tkm_status tkm_closing_batch_load(const tkm_shard *shard, tkm_batch_start first,
                                  tkm_closing_batch **out, tkm_error *error);

tkm_status tkm_output_fill(tkm_output *file, uint64_t offset, uint64_t size, char value,
                           tkm_error *error);

#endif
