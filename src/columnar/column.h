/* One text column, or the conversations, of a Parquet file or an Arrow IPC file or stream. One
 * thread at a time walks the file with tkm_column_next(), which reads headers only; any threads
 * decode the parts. */
#ifndef TKM_COLUMNAR_COLUMN_H
#define TKM_COLUMNAR_COLUMN_H

#include "base/buffer.h"
#include "base/file.h"
#include "record/fields.h"

typedef enum tkm_column_format { TKM_COLUMN_PARQUET, TKM_COLUMN_ARROW } tkm_column_format;

typedef struct tkm_column tkm_column;

/* Whole Parquet pages, or rows of one Arrow batch. Plain numbers: copy it freely. */
typedef struct tkm_column_part {
    uint64_t first_row, rows; /* In the file, from 0. */
    uint64_t file_bytes;      /* Its share of the file, for progress. */
    uint64_t offset, size, dictionary_offset, skipped_rows, codec; /* The reader's own. */
    bool is_in_turn; /* If it is decoded at all, then by the walker, before the next part. */
} tkm_column_part;

/* One per row. The bytes are not checked to be UTF-8. A cell without text has NULL `data`, and a
 * `size` of 0 for a null or else TKM_CELL_NOT_A_STRING. */
typedef TKM_ARRAY(tkm_bytes) tkm_cell_list;

enum { TKM_CELL_NOT_A_STRING = 1 };

/* Replaces each JSON value with the string that it holds, which then lies in `room`. */
tkm_status tkm_cells_decode_json(tkm_cell_list *cells, tkm_buffer *room, tkm_error *error);

/* A worker's decoded part and the memory behind it. Start from {0}; it serves any column. */
typedef struct tkm_cells {
    tkm_cell_list rows;
    struct tkm_cell_memory *memory;
} tkm_cells;

/* `field` is a column's name, or a dotted path into structs. A missing one is reported with those
 * that are there. `file` must be a regular file, and stay open while the column is. */
tkm_status tkm_column_open(const tkm_file *file, tkm_column_format format, const char *field,
                           tkm_column **out, tkm_error *error);

/* What the rows of a table are read for. {0} asks for conversations alone. */
typedef struct tkm_row_request {
    bool is_text;             /* `field` names a text, and not a conversation's messages. */
    tkm_field_request fields; /* Further columns. Their names must outlive the reader. */
    bool takes_any_row;       /* Every column that JSON can hold, and none is needed. */
} tkm_row_request;

/* The same, but each cell is a row as a JSON object, of the columns that records.h chooses. For
 * conversations, `field` may be NULL. */
tkm_status tkm_column_open_records(const tkm_file *file, tkm_column_format format,
                                   const char *field, tkm_row_request request, tkm_column **out,
                                   tkm_error *error);
void tkm_column_free(tkm_column *column);

/* The next part, of about `target_bytes` of text where the file can be cut so; a page or a
 * compressed batch is never cut. At the end, `part->rows` is 0. */
tkm_status tkm_column_next(tkm_column *column, size_t target_bytes, tkm_column_part *part,
                           tkm_error *error);

/* Replaces the content of `cells`. Threads may call it at once, and beside tkm_column_next(). */
tkm_status tkm_column_decode(const tkm_column *column, const tkm_column_part *part,
                             tkm_cells *cells, tkm_error *error);
void tkm_cells_free(tkm_cells *cells);

#endif
