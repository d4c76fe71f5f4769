/* A table's fields, alike for Parquet and Arrow, and finding the one that a user named. */
#ifndef TKM_COLUMNAR_SCHEMA_H
#define TKM_COLUMNAR_SCHEMA_H

#include "base/buffer.h"

enum { TKM_SCHEMA_MOST_DEPTH = 64, TKM_SCHEMA_MOST_FIELDS = 1 << 20 };

#define TKM_SCHEMA_TOP SIZE_MAX

typedef enum tkm_field_kind {
    TKM_FIELD_OTHER,
    TKM_FIELD_TEXT,
    TKM_FIELD_STRUCT,
    TKM_FIELD_DICTIONARY
} tkm_field_kind;

typedef struct tkm_schema_field {
    tkm_bytes name;
    size_t parent; /* An earlier field, or TKM_SCHEMA_TOP. */
    tkm_field_kind kind;
    const char *holds; /* For messages: "integers". */
    size_t depth;      /* Set when it is added. */
    union {
        struct {
            size_t leaf;
            uint32_t most_definition;
        } parquet;
        struct {
            size_t first_buffer, views_before; /* Each view field has buffers beyond these. */
            unsigned type;
        } ipc;
        size_t child_index; /* In the C data interface. */
    };
} tkm_schema_field;

/* Parents come before their children. Release `data` with free(). */
typedef TKM_ARRAY(tkm_schema_field) tkm_schema;

tkm_status tkm_schema_add(tkm_schema *schema, tkm_schema_field field, tkm_error *error);

/* The fields from a top one down to a text field. */
typedef struct tkm_field_path {
    size_t fields[TKM_SCHEMA_MOST_DEPTH];
    size_t count;
} tkm_field_path;

tkm_status tkm_schema_find_text(const tkm_schema *schema, const char *dotted, tkm_field_path *out,
                                tkm_error *error);

#endif
