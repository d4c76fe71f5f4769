/* Some rows of one field, out of the body of a record batch. The bytes are read, not mapped, so
 * that a file that shrinks meanwhile gives an error and no signal. TKM_ERR_FORMAT, with no message,
 * stands for a damaged batch. */
#ifndef TKM_COLUMNAR_ARROW_BODY_H
#define TKM_COLUMNAR_ARROW_BODY_H

#include "columnar/arrow/message.h"
#include "columnar/arrow/records.h"
#include "columnar/reader.h"

typedef struct tkm_ipc_body {
    const tkm_file *file;
    uint64_t offset; /* In the file. */
    tkm_arrow_message *batch;
    tkm_cell_memory *memory; /* Its arena holds what is read. */
    tkm_error *error;
    tkm_codec codec;
    uint64_t decompressed;
} tkm_ipc_body;

typedef struct tkm_row_range {
    uint64_t first, count;
} tkm_row_range;

/* Each gives its rows as an array of their own, which starts at row 0. `buffer` is an index among
 * the batch's buffers. */

tkm_status tkm_ipc_read_bits(tkm_ipc_body *body, uint64_t buffer, tkm_row_range rows,
                             tkm_bytes *out);
tkm_status tkm_ipc_read_numbers(tkm_ipc_body *body, uint64_t buffer, tkm_row_range rows,
                                size_t width, tkm_bytes *out);

/* `items` is the range of the children, or of the bytes, that the offsets span. */
tkm_status tkm_ipc_read_offsets(tkm_ipc_body *body, uint64_t buffer, tkm_row_range rows,
                                size_t width, tkm_bytes *out, tkm_row_range *items);

/* Fills `entries` and `data`, given `layout` and `data_count`. `buffer` is that of the entries. */
tkm_status tkm_ipc_read_text(tkm_ipc_body *body, uint64_t buffer, tkm_row_range rows,
                             tkm_arrow_array *out);

#endif
