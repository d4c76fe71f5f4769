/* What a Parquet footer says about one text column, or about the leaves of records. */
#ifndef TKM_COLUMNAR_PARQUET_FOOTER_H
#define TKM_COLUMNAR_PARQUET_FOOTER_H

#include "columnar/codec.h"
#include "columnar/records.h"

/* A leaf's pages in one row group. */
typedef struct tkm_parquet_chunk {
    uint64_t offset, rows; /* Inside lists, each item counts as a row. */
    tkm_codec codec;
    uint64_t plain_size, stored_size; /* Only hints. */
} tkm_parquet_chunk;

typedef struct tkm_parquet_group {
    uint64_t rows, plain_size;
} tkm_parquet_group;

typedef struct tkm_parquet_leaf {
    uint32_t most_definition, most_repetition; /* A lower definition level means a null. */
    uint32_t width;                            /* Of a number; else 0. */
    bool is_boolean;
} tkm_parquet_leaf;

static inline tkm_parquet_leaf tkm_parquet_leaf_of(const tkm_schema_field *field) {
    return (tkm_parquet_leaf){field->parquet.most_definition, field->parquet.most_repetition,
                              field->width, field->value == TKM_CELL_BOOLEAN};
}

static inline bool tkm_parquet_is_chosen_leaf(const tkm_record_shape *shape, size_t field) {
    return shape->fields[field].is_chosen && shape->fields[field].end == field + 1;
}

typedef struct tkm_parquet_footer {
    tkm_parquet_leaf leaf;               /* For text. */
    TKM_ARRAY(tkm_parquet_chunk) chunks; /* Of the wanted leaves, in each group that has rows. */
    double rows;
    tkm_record_shape shape; /* For records. */
    TKM_ARRAY(tkm_parquet_group) groups;
    bool holds_json; /* For text. */
} tkm_parquet_footer;

/* `out` starts as {0}. Free it after a failure too. */
tkm_status tkm_parquet_footer_parse(tkm_bytes bytes, const char *name, bool for_records,
                                    tkm_parquet_footer *out, tkm_error *error);
void tkm_parquet_footer_free(tkm_parquet_footer *footer);

#endif
