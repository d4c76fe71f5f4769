/* Parquet's two encodings of integers, as far as levels, indices and lengths use them. Both fill
 * `count` numbers, or leave the wire failed. */
#ifndef TKM_COLUMNAR_PARQUET_NUMBERS_H
#define TKM_COLUMNAR_PARQUET_NUMBERS_H

#include "columnar/parquet/thrift.h"

/* The hybrid of repeated runs and bit-packed groups. */
void tkm_parquet_read_runs(tkm_wire *wire, unsigned width, uint32_t *out, size_t count);

/* DELTA_BINARY_PACKED. */
void tkm_parquet_read_deltas(tkm_wire *wire, uint32_t *out, size_t count);

#endif
