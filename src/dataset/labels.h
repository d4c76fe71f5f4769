/* The labels column: each id again, or -100 where it is not to be learnt. Its place in a file is
 * known only once its batch is complete, so a byte for each token waits in a scratch file. */
#ifndef TKM_DATASET_LABELS_H
#define TKM_DATASET_LABELS_H

#include "dataset/format.h"

/* Some tokens of a shard, and where their two columns begin in its data file. */
typedef struct tkm_label_range {
    uint64_t first_token, tokens;
    uint64_t ids_at, labels_at;
} tkm_label_range;

tkm_status tkm_labels_write(const tkm_shard *shard, tkm_label_range range, tkm_error *error);

/* How many of the shard's labels are not -100. */
tkm_status tkm_labels_count(const tkm_shard *shard, uint64_t *trained, tkm_error *error);

/* Whether each label of a mapped batch is its id or -100, and each sequence's first is -100. Adds
 * the others to `*trained`. The batch's rows and sequences must be sound. */
bool tkm_labels_are_sound(const tkm_row_batch *batch, const tkm_dataset_layout *layout,
                          uint64_t *trained);

#endif
