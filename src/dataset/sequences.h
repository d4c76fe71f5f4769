/* The lengths of the sequences in each row, where a row holds several that must not attend to each
 * other. A format with columns has them as one. Any other has a NumPy array of int32 beside each
 * shard, with two rows: each sequence's row in the shard, and its length. */
#ifndef TKM_DATASET_SEQUENCES_H
#define TKM_DATASET_SEQUENCES_H

#include "dataset/cursor.h"
#include "dataset/format.h"

#define TKM_LENGTHS_SUFFIX ".seq_lengths.npy"

/* An entry of the scratch file. */
typedef struct tkm_sequence {
    uint32_t row; /* In the shard, modulo 2^32. */
    uint32_t length;
} tkm_sequence;

/* Those from `first` on, but at most TKM_BATCH_ROWS. */
typedef struct tkm_sequence_block {
    tkm_sequence items[TKM_BATCH_ROWS];
    size_t count;
} tkm_sequence_block;

tkm_status tkm_sequences_store(const tkm_shard *shard, const tkm_placed_rows *run,
                               const tkm_stretch *stretch, tkm_error *error);
tkm_status tkm_sequences_load(const tkm_shard *shard, uint64_t first, tkm_sequence_block *out,
                              tkm_error *error);

/* The array beside a shard. Reading gives the shard's one batch its sequences, if the file fits. */
tkm_status tkm_lengths_file_write(const tkm_shard *shard, tkm_error *error);
bool tkm_lengths_file_read(tkm_bytes file, tkm_row_batch *batch);

/* Which of a mapped batch's sequences a row has. Returns false where the index is damaged. */
bool tkm_row_batch_sequences(const tkm_row_batch *batch, const tkm_dataset_layout *layout,
                             uint64_t row, tkm_row_span *out);

#endif
