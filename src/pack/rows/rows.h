/* The sink that lays a split's documents out as rows, and has them written. */
#ifndef TKM_PACK_ROWS_ROWS_H
#define TKM_PACK_ROWS_ROWS_H

#include <stdatomic.h>

#include "dataset/writer.h"
#include "pack/pipeline.h"
#include "pack/rows/row_spans.h"

typedef TKM_ARRAY(tkm_buffer) tkm_buffer_list;

void tkm_buffer_list_free(tkm_buffer_list *list);

typedef struct tkm_rows {
    tkm_row_shape shape;
    tkm_writer *writer;
    size_t split;
    bool is_traced;

    /* What a checkpoint holds. */
    tkm_write_cursor cursor;
    uint64_t documents;
    uint64_t position, waiting; /* The stream's tokens so far, and those that make no row yet. */
    tkm_buffer remainder;       /* The ids of the latter, or the first of them. */
    /* Best-fit waits for a million ids. It keeps large batches' own buffers after the remainder,
     * since copying them would hold up every other thread. */
    tkm_buffer_list kept, spare;
    tkm_window_state window;
    tkm_waiting_spans waiting_spans;
    _Atomic uint32_t lowest, highest; /* Of the ids written; `lowest` starts at UINT32_MAX. */
} tkm_rows;

/* The sink may take a batch's buffer of ids, and leave it an empty one. */
tkm_sink tkm_rows_sink(tkm_rows *rows);

/* Writes the rows that waited for the stream's end. A second call writes nothing. */
tkm_status tkm_rows_finish(tkm_rows *rows, tkm_error *error);

/* The same two without ids: they move the cursor and the counts, and write nothing. `ends` is as in
 * a batch of `tokens` ids. */
tkm_status tkm_rows_skip(tkm_rows *rows, const uint64_t *ends, size_t documents, uint64_t tokens,
                         tkm_error *error);
tkm_status tkm_rows_skip_finish(tkm_rows *rows, tkm_error *error);

/* Makes ready for the stream from `token` on: `position - waiting` of rows that had this cursor.
 * Counts of documents are of no use afterwards. */
void tkm_rows_restart(tkm_rows *rows, tkm_write_cursor cursor, uint64_t token);

/* Puts all the ids that wait in `remainder`, for a checkpoint. */
tkm_status tkm_rows_join_waiting(tkm_rows *rows, tkm_error *error);

void tkm_rows_free(tkm_rows *rows);

#endif
