/* What a Parquet footer says about one text column. */
#ifndef TKM_COLUMNAR_PARQUET_FOOTER_H
#define TKM_COLUMNAR_PARQUET_FOOTER_H

#include "base/buffer.h"
#include "columnar/codec.h"

/* The column's pages in one row group. */
typedef struct tkm_parquet_chunk {
    uint64_t offset, rows;
    tkm_codec codec;
} tkm_parquet_chunk;

typedef struct tkm_parquet_footer {
    uint32_t most_definition;            /* A lower definition level means a null. */
    TKM_ARRAY(tkm_parquet_chunk) chunks; /* Those with rows. Release `data` with free(). */
    double rows;
} tkm_parquet_footer;

/* `out` starts as {0}. */
tkm_status tkm_parquet_footer_parse(tkm_bytes bytes, const char *name, tkm_parquet_footer *out,
                                    tkm_error *error);

#endif
