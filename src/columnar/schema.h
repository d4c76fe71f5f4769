/* A table's fields, alike for Parquet and Arrow, and finding the one that a user named. */
#ifndef TKM_COLUMNAR_SCHEMA_H
#define TKM_COLUMNAR_SCHEMA_H

#include "base/buffer.h"

enum { TKM_SCHEMA_MOST_DEPTH = 64, TKM_SCHEMA_MOST_FIELDS = 1 << 20, TKM_MOST_DECIMAL_BYTES = 32 };
enum { TKM_INT96_BYTES = 12, TKM_UUID_BYTES = 16 };

#define TKM_SCHEMA_TOP SIZE_MAX

typedef enum tkm_field_kind {
    TKM_FIELD_OTHER,
    TKM_FIELD_TEXT,
    TKM_FIELD_STRUCT,
    TKM_FIELD_DICTIONARY
} tkm_field_kind;

/* What a field is in a record. Those from TKM_CELL_TEXT on may hold messages. */
typedef enum tkm_cell_kind {
    TKM_CELL_OTHER, /* JSON has nothing like it. */
    TKM_CELL_NULL,
    TKM_CELL_BOOLEAN,
    TKM_CELL_SIGNED,
    TKM_CELL_UNSIGNED,
    TKM_CELL_REAL,
    TKM_CELL_DECIMAL,
    TKM_CELL_DATE,      /* Days since 1970 in four bytes, or else as a timestamp. */
    TKM_CELL_TIMESTAMP, /* Ticks since 1970, or in 12 bytes Parquet's INT96. */
    TKM_CELL_UUID,
    TKM_CELL_TEXT,
    TKM_CELL_JSON,
    TKM_CELL_STRUCT,
    TKM_CELL_LIST,
    TKM_CELL_MAP,
    TKM_CELL_WRAPPER /* The group that Parquet puts between a list and its items. */
} tkm_cell_kind;

/* Arrow marks text that holds JSON, and bytes that are UUIDs, with this entry in a field's
 * metadata. */
#define TKM_ARROW_EXTENSION_KEY "ARROW:extension:name"
#define TKM_ARROW_JSON_EXTENSION "arrow.json"
#define TKM_ARROW_UUID_EXTENSION "arrow.uuid"

typedef struct tkm_schema_field {
    tkm_bytes name;
    size_t parent; /* An earlier field, or TKM_SCHEMA_TOP. */
    tkm_field_kind kind;
    const char *holds; /* For messages: "integers". */
    size_t depth;      /* Set when it is added. */
    union {
        struct {
            size_t leaf;
            uint32_t most_definition, most_repetition;
            bool is_repeated;
        } parquet;
        struct {
            size_t first_buffer, views_before; /* Each view field has buffers beyond these. */
            unsigned type;
            /* Where a batch holds only indices: */
            unsigned values_type;
            uint64_t dictionary_id;
        } ipc;
        size_t child_index; /* In the C data interface. */
    };
    tkm_cell_kind value;
    uint32_t width;      /* The bytes of a number, or of an Arrow list's offset. */
    uint32_t list_size;  /* Of an Arrow list that has no offsets. */
    uint8_t index_width; /* Of a dictionary's indices. The rest describes its values. */
    bool has_signed_index;
    int32_t scale;         /* A decimal is its integer divided by ten to this power. */
    bool is_big_endian;    /* As the decimals that Parquet stores as bytes are. */
    uint8_t second_digits; /* Of a timestamp's unit: 0, 3, 6 or 9. */
    bool is_utc;           /* Else a timestamp has no zone. */
    bool is_binary;        /* Text that is not declared to be UTF-8. */
} tkm_schema_field;

static inline bool tkm_cell_is_time(tkm_cell_kind kind) {
    return kind == TKM_CELL_DATE || kind == TKM_CELL_TIMESTAMP;
}

/* Parents come before their children. Release `data` with free(). */
typedef TKM_ARRAY(tkm_schema_field) tkm_schema;

tkm_status tkm_schema_add(tkm_schema *schema, tkm_schema_field field, tkm_error *error);

/* The fields from a top one down to a text field. */
typedef struct tkm_field_path {
    size_t fields[TKM_SCHEMA_MOST_DEPTH];
    size_t count;
} tkm_field_path;

/* Only a reader of whole records can look text up in a dictionary. */
tkm_status tkm_schema_find_text(const tkm_schema *schema, const char *dotted, bool for_records,
                                tkm_field_path *out, tkm_error *error);

#endif
