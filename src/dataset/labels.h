/* The labels column: each id again, or -100 where it is not to be learnt. Its place in a file is
 * known only once its batch is complete, so it waits in memory. A batch that another process began
 * gets its labels from the ids in the file. */
#ifndef TKM_DATASET_LABELS_H
#define TKM_DATASET_LABELS_H

#include "dataset/closing.h"
#include "dataset/cursor.h"

/* The labels of one stretch. */
struct tkm_label_piece {
    tkm_label_piece *next;
    uint64_t batch_first_row; /* In the split. */
    uint64_t first, count;    /* Its tokens, in that batch. */
    size_t capacity;
    _Alignas(uint64_t) char labels[];
};

/* Unlinks a piece from a list of used ones, or gives NULL. Fresh pages cost more than labels do. */
tkm_label_piece *tkm_label_pieces_pop(tkm_label_piece **list);

/* Makes a stretch's piece, in `used` if that is large enough; it takes `used` over, which may be
 * NULL. Gives NULL when memory runs out. The run has no `lead`. */
tkm_label_piece *tkm_label_piece_fill(tkm_label_piece *used, const tkm_dataset_layout *layout,
                                      const tkm_placed_rows *run, const tkm_stretch *stretch);

/* Moves all of `pieces` to `*list`. */
void tkm_label_pieces_add(tkm_label_piece **list, tkm_label_piece *pieces);

/* Moves one batch's pieces from `*list` to a list of their own. */
tkm_label_piece *tkm_label_pieces_take(tkm_label_piece **list, uint64_t batch_first_row);
void tkm_label_pieces_free(tkm_label_piece *list);

/* Writes the batch's labels at `offset`. Its shard has no pieces of other batches. */
tkm_status tkm_labels_write(const tkm_closing_batch *batch, uint64_t offset, tkm_error *error);

/* How many of the shard's labels are not -100. */
tkm_status tkm_labels_count(const tkm_shard *shard, uint64_t *trained, tkm_error *error);

/* Whether each label of a mapped batch is its id or -100, and each sequence's first is -100. Adds
 * the others to `*trained`. The batch's rows and sequences must be sound. */
bool tkm_labels_are_sound(const tkm_row_batch *batch, const tkm_dataset_layout *layout,
                          uint64_t *trained);

#endif
