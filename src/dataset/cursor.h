/* Where a split's stream is cut into batches and shards. */
#ifndef TKM_DATASET_CURSOR_H
#define TKM_DATASET_CURSOR_H

#include "dataset/writer.h"

/* A run, and how much of it lies behind the cursor. */
typedef struct tkm_run_walk {
    const tkm_dataset_layout *layout;
    const tkm_placed_rows *run;
    tkm_write_cursor cursor;
    size_t tokens, rows;
} tkm_run_walk;

/* A stretch of a run that lies in one batch. */
typedef struct tkm_stretch {
    tkm_write_cursor at;
    size_t first_token, tokens, first_row, rows; /* In the run. */
    bool cuts_row; /* It ends one more row than `rows`, in the middle, since the shard is full. */
    bool ends_batch, ends_shard;
    size_t first_sequence, sequences;
    size_t first_span, spans;
} tkm_stretch;

/* Takes the next stretch, and returns false when the run is used up. */
bool tkm_run_walk_next(tkm_run_walk *walk, tkm_stretch *out);

#endif
