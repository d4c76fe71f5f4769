/* Parquet's two encodings of integers, for levels, indices, lengths and values. Both fill
 * `count` numbers, or leave the wire failed. */
#ifndef TKM_COLUMNAR_PARQUET_NUMBERS_H
#define TKM_COLUMNAR_PARQUET_NUMBERS_H

#include "columnar/parquet/thrift.h"

/* The hybrid of repeated runs and bit-packed groups. */
void tkm_parquet_read_runs(tkm_wire *wire, unsigned width, uint32_t *out, size_t count);

/* DELTA_BINARY_PACKED, as integers of `size` bytes: 4 or 8. */
void tkm_parquet_read_deltas(tkm_wire *wire, void *out, size_t size, size_t count);

#endif
