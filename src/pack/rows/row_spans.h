/* The trace's part of laying out rows: which documents begin where in the rows of a run. */
#ifndef TKM_PACK_ROWS_ROW_SPANS_H
#define TKM_PACK_ROWS_ROW_SPANS_H

#include "dataset/writer.h"
#include "pack/rows/windows.h"

typedef TKM_ARRAY(tkm_stored_span) tkm_stored_spans;

/* The documents whose ids are not all in rows yet, by where they begin in the split's stream. The
 * first may have begun in rows that are placed. Start from {0}. */
typedef struct tkm_waiting_spans {
    tkm_stored_spans spans;
    uint64_t is_inside_document; /* The stream so far ends with ids of an unfinished one. */
} tkm_waiting_spans;

/* Adds the documents that begin in a batch, which begins at `position`. One with no ids is left
 * out.
 */
tkm_status tkm_waiting_spans_add(tkm_waiting_spans *waiting, const tkm_token_batch *batch,
                                 uint64_t position, tkm_error *error);

/* The spans of one run. Start from {0}; it keeps its memory from one use to the next. */
typedef struct tkm_run_spans {
    tkm_stored_spans documents; /* From the run's start. */
    tkm_stored_spans sequences; /* For best-fit. */
} tkm_run_spans;

/* Gives `run` the spans of the `tokens` ids from `position` on, which have become its rows. */
tkm_status tkm_waiting_spans_take(tkm_waiting_spans *waiting, const tkm_row_shape *shape,
                                  uint64_t position, uint64_t tokens, tkm_run_spans *out,
                                  tkm_placed_rows *run, tkm_error *error);

/* Best-fit moves sequences about, so their spans are found afterwards, on any thread. */
tkm_status tkm_run_spans_fit(tkm_run_spans *spans, const tkm_row_shape *shape,
                             const tkm_fitted_rows *fitted, tkm_placed_rows *run, tkm_error *error);

void tkm_run_spans_free(tkm_run_spans *spans);

#endif
