/* What the formats share whose data file is a header and then all the ids. */
#ifndef TKM_DATASET_FORMATS_FLAT_H
#define TKM_DATASET_FORMATS_FLAT_H

#include "dataset/format.h"

/* `header` has the format's header_size. */
tkm_status tkm_flat_data_close(const tkm_shard *shard, const void *header, tkm_error *error);
tkm_status tkm_flat_data_read(const tkm_mapped_shard *shard, const void *header, const char *index,
                              tkm_batches *out, tkm_error *error);

/* The same, for a format with no index of its own: rows that differ in length get a NumPy array
 * of rows + 1 offsets. */
#define TKM_OFFSETS_SUFFIX ".offsets.npy"
tkm_status tkm_flat_shard_close(const tkm_shard *shard, const void *header, tkm_error *error);
tkm_status tkm_flat_shard_read(const tkm_mapped_shard *shard, const void *header, tkm_batches *out,
                               tkm_error *error);
tkm_row_span tkm_flat_row_span(const tkm_row_batch *batch, uint64_t row, size_t id_size);

typedef struct tkm_npy_header {
    char bytes[128];
} tkm_npy_header;

/* Of an array of `count` rows, or of `count` values where `row_length` is 0. */
tkm_npy_header tkm_npy_header_of(tkm_id_type type, uint64_t count, uint64_t row_length);

#endif
