/* Decompressing one block whose size is known beforehand. */
#ifndef TKM_COLUMNAR_CODEC_H
#define TKM_COLUMNAR_CODEC_H

#include "base/error.h"

typedef enum tkm_codec {
    TKM_CODEC_NONE,
    TKM_CODEC_SNAPPY,
    TKM_CODEC_GZIP,
    TKM_CODEC_BROTLI,
    TKM_CODEC_ZSTD,
    TKM_CODEC_LZ4_BLOCK,
    TKM_CODEC_LZ4_HADOOP_OR_BLOCK, /* Parquet's first LZ4, which writers took to mean either. */
    TKM_CODEC_LZ4_FRAME
} tkm_codec;

/* What is worth keeping between blocks. Start from {0}. */
typedef struct tkm_codec_state {
    struct ZSTD_DCtx_s *zstd;
    struct inflate_state *gzip;
} tkm_codec_state;

/* Whether the codec could make `size` bytes of so few. Ask before allocating for a stated size. */
bool tkm_codec_can_expand(tkm_codec codec, uint64_t stored_size, uint64_t size);

/* TKM_ERR_FORMAT, with no message, unless `stored` gives exactly `size` bytes. */
tkm_status tkm_codec_decompress(tkm_codec_state *state, tkm_codec codec, tkm_bytes stored,
                                char *out, size_t size, tkm_error *error);
void tkm_codec_state_free(tkm_codec_state *state);

#endif
