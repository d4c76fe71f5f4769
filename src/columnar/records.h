/* The rows of a table, written as the JSON records that they would be in a JSONL file. */
#ifndef TKM_COLUMNAR_RECORDS_H
#define TKM_COLUMNAR_RECORDS_H

#include "base/arena.h"
#include "columnar/column.h"
#include "columnar/schema.h"

/* What a record makes of one field of the schema. */
typedef struct tkm_record_field {
    bool is_chosen;
    bool keeps_null; /* Any other member that is null is one that its object did not have. */
    size_t end;      /* The first field after its descendants. */
    tkm_bytes key;   /* Its name in quotes, and a colon. */
} tkm_record_field;

typedef struct tkm_record_shape {
    tkm_row_request request;
    tkm_schema schema; /* Its names do not last. */
    tkm_record_field *fields;
    tkm_arena arena;
} tkm_record_shape;

/* Given the request and the schema, chooses the columns. The text or the messages lie in `field`, a
 * column or a dotted path into one; with NULL, messages lie in a column with a usual name. */
tkm_status tkm_record_shape_choose(tkm_record_shape *shape, const char *field, tkm_error *error);
void tkm_record_shape_free(tkm_record_shape *shape);

/* The first child of `parent`, which may be TKM_SCHEMA_TOP, and the end of all of them. */
static inline size_t tkm_record_first_child(size_t parent) {
    return parent == TKM_SCHEMA_TOP ? 0 : parent + 1;
}

static inline size_t tkm_record_children_end(const tkm_record_shape *shape, size_t parent) {
    return parent == TKM_SCHEMA_TOP ? shape->schema.size : shape->fields[parent].end;
}

/* Records are appended to `text`, which may move; so `rows` gets its pointers only at the end. */
typedef struct tkm_record_writer {
    tkm_buffer *text;
    tkm_cell_list *rows;
    size_t record_start;
    tkm_error *error;
} tkm_record_writer;

/* Empties both. */
tkm_record_writer tkm_records_begin(tkm_buffer *text, tkm_cell_list *rows, tkm_error *error);
tkm_status tkm_record_end(tkm_record_writer *writer);
void tkm_records_end(const tkm_record_writer *writer);

tkm_status tkm_record_put(tkm_record_writer *writer, tkm_bytes json);

/* A comma, unless an object or a list has just been opened. */
tkm_status tkm_record_separate(tkm_record_writer *writer);

tkm_status tkm_record_put_string(tkm_record_writer *writer, tkm_bytes text);

/* `value` is a text, a number of the field's width, or a byte that is 0 for false. */
tkm_status tkm_record_put_cell(tkm_record_writer *writer, const tkm_schema_field *field,
                               tkm_bytes value);

/* Its cases. */
tkm_status tkm_record_put_integer(tkm_record_writer *writer, const tkm_schema_field *field,
                                  tkm_bytes value);
tkm_status tkm_record_put_real(tkm_record_writer *writer, tkm_bytes value);
tkm_status tkm_record_put_decimal(tkm_record_writer *writer, const tkm_schema_field *field,
                                  tkm_bytes value);
tkm_status tkm_record_put_time(tkm_record_writer *writer, const tkm_schema_field *field,
                               tkm_bytes value);

#endif
