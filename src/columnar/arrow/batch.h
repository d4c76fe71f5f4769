/* Where a text column, or those of a conversation, lie in the record batches of an IPC file or
 * stream. */
#ifndef TKM_COLUMNAR_ARROW_BATCH_H
#define TKM_COLUMNAR_ARROW_BATCH_H

#include "columnar/arrow/dictionaries.h"

typedef struct tkm_ipc_column {
    bool gives_records;     /* Set it first. */
    tkm_record_shape shape; /* Its schema's fields are in the order of a batch's nodes. */
    tkm_field_path path;    /* For text. */
    bool holds_json;
    tkm_ipc_dictionaries dictionaries; /* For records. */
} tkm_ipc_column;

/* `table` is a Schema in `flat`. Release `out->shape` and `out->dictionaries`, after a failure too.
 */
tkm_status tkm_ipc_column_find(tkm_flat *flat, size_t table, uint64_t version, const char *field,
                               tkm_ipc_column *out, tkm_error *error);

/* The bytes of the column's buffers in a batch, as stored. */
uint64_t tkm_ipc_column_size(const tkm_ipc_column *column, const tkm_arrow_message *batch);

/* Appends rows of a batch. TKM_ERR_FORMAT, with no message, where it is damaged. */
tkm_status tkm_ipc_column_decode(const tkm_ipc_column *column, tkm_ipc_body *body,
                                 tkm_row_range rows, tkm_cell_list *cells);

/* The same for all that a dictionary's message holds. `field` is one that uses it. */
tkm_status tkm_ipc_read_dictionary_values(tkm_ipc_body *body, const tkm_schema_field *field,
                                          tkm_arrow_array *out);

#endif
