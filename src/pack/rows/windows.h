/* Best-fit over a stream. Documents are cut into sequences of at most a row's length, and those
 * that begin in one window of the stream are fitted into rows together. So the rows depend on the
 * documents' lengths alone, and no window depends on another. */
#ifndef TKM_PACK_ROWS_WINDOWS_H
#define TKM_PACK_ROWS_WINDOWS_H

#include "job/row_shape.h"
#include "pack/rows/best_fit.h"
#include "pack/token_batch.h"

/* The sequences that wait for their window to end. */
typedef struct tkm_window_state {
    tkm_lengths lengths;
    uint64_t open_tokens; /* After those, of a sequence whose end is not known yet. */
    uint64_t is_cut;      /* That sequence is not its document's first. */
    uint64_t cut_documents;
} tkm_window_state;

/* The rows of the windows that have ended. Start from {0}. */
typedef struct tkm_fitted_rows {
    tkm_lengths lengths;                /* Of their sequences, row after row. */
    tkm_counts starts;                  /* Of the same, in tokens from the first window's start. */
    tkm_counts row_sequences, row_ends; /* Sequences and tokens up to each row's end. */
    uint64_t tokens;

    tkm_fit fit;
    tkm_counts window_starts;
} tkm_fitted_rows;

/* A stretch of the stream, as in a batch. */
typedef struct tkm_stream_part {
    uint64_t position; /* The stream's tokens before it. */
    const uint64_t *ends;
    size_t documents;
    uint64_t tokens;
    bool is_last;
} tkm_stream_part;

/* Replaces the content of `out`. */
tkm_status tkm_windows_advance(tkm_window_state *window, size_t row_length,
                               const tkm_stream_part *part, tkm_fitted_rows *out, tkm_error *error);
void tkm_fitted_rows_free(tkm_fitted_rows *rows);

#endif
