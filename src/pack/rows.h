/* The sink that lays a split's documents out as rows, and has them written. */
#ifndef TKM_PACK_ROWS_H
#define TKM_PACK_ROWS_H

#include <stdatomic.h>

#include "dataset/writer.h"
#include "pack/pipeline.h"

typedef enum tkm_packing { TKM_PACK_DOCUMENTS, TKM_PACK_CONCAT, TKM_PACK_FRAMED } tkm_packing;

typedef struct tkm_row_shape {
    tkm_packing packing;
    size_t length; /* 0 for TKM_PACK_DOCUMENTS. */
    uint32_t bos, eos;
} tkm_row_shape;

typedef struct tkm_rows {
    tkm_row_shape shape;
    tkm_writer *writer;
    size_t split;

    /* What a checkpoint holds. */
    tkm_write_cursor cursor;
    uint64_t documents;
    tkm_buffer remainder;             /* The ids that make no row yet. */
    _Atomic uint32_t lowest, highest; /* Of the ids written; `lowest` starts at UINT32_MAX. */
} tkm_rows;

tkm_sink tkm_rows_sink(tkm_rows *rows);

#endif
