/* gzip, zstd and xz, each with any number of members, frames or streams. */
#ifndef TKM_CORPUS_SOURCE_DECOMPRESS_H
#define TKM_CORPUS_SOURCE_DECOMPRESS_H

#include "corpus/catalog.h"

typedef struct tkm_decompressor tkm_decompressor;

enum { TKM_MAGIC_SIZE = 10 };

/* By the magic number at the start of `head`. It may be bzip2, which archive.h reads. */
tkm_compression tkm_compression_of(tkm_bytes head);

tkm_status tkm_decompressor_new(tkm_compression kind, tkm_decompressor **out, tkm_error *error);
void tkm_decompressor_free(tkm_decompressor *decompressor);

/* The memory that its window takes once it is full. */
uint64_t tkm_decompressor_memory(const tkm_decompressor *decompressor);

/* Consumes some of `input`, and appends up to `room` bytes, for which `out` has the capacity. Empty
 * input means that there is no more: then appending nothing is the end, or the error of data that
 * are cut short. */
tkm_status tkm_decompress(tkm_decompressor *decompressor, tkm_bytes *input, tkm_buffer *out,
                          size_t room, tkm_error *error);

#endif
