/* The state of tkm_parquet_reader, which the reader of records builds on. */
#ifndef TKM_COLUMNAR_PARQUET_READER_H
#define TKM_COLUMNAR_PARQUET_READER_H

#include "columnar/parquet/footer.h"
#include "columnar/reader.h"

typedef struct tkm_parquet_state {
    tkm_parquet_footer footer;
    uint64_t pages_end;
    /* The walk: */
    size_t next_chunk;
    uint64_t offset, rows_left, dictionary_offset, dictionary_size;
    tkm_buffer scratch;
} tkm_parquet_state;

#endif
