#include "columnar/codec.h"

#include <brotli/decode.h>
#include <isa-l/igzip_lib.h>
#include <lz4.h>
#include <lz4frame.h>
#include <snappy-c.h>
#include <stdlib.h>
#include <zstd.h>

bool tkm_codec_can_expand(tkm_codec codec, uint64_t stored_size, uint64_t size) {
    /* Each format's longest copy over its shortest spelling, rounded up. */
    static const uint64_t best_ratio[] = {
        [TKM_CODEC_NONE] = 1,        [TKM_CODEC_SNAPPY] = 22,
        [TKM_CODEC_GZIP] = 1032,     [TKM_CODEC_BROTLI] = 1 << 24,
        [TKM_CODEC_ZSTD] = 1 << 15,  [TKM_CODEC_LZ4_BLOCK] = 255,
        [TKM_CODEC_LZ4_FRAME] = 255, [TKM_CODEC_LZ4_HADOOP_OR_BLOCK] = 255};
    return size / best_ratio[codec] <= stored_size;
}

static bool from_snappy(tkm_bytes stored, char *out, size_t size) {
    size_t got = size;
    return snappy_uncompress(stored.data, stored.size, out, &got) == SNAPPY_OK && got == size;
}

/* A Parquet page, which is below 2 GiB, may hold several members. */
static bool from_gzip(struct inflate_state *state, tkm_bytes stored, char *out, size_t size) {
    while (stored.size > 0) {
        isal_inflate_init(state);
        state->crc_flag = ISAL_GZIP;
        state->next_in = (uint8_t *)stored.data;
        state->avail_in = (uint32_t)stored.size;
        state->next_out = (uint8_t *)out;
        state->avail_out = (uint32_t)size;
        if (isal_inflate(state) != ISAL_DECOMP_OK || state->block_state != ISAL_BLOCK_FINISH)
            return false;
        stored = tkm_bytes_slice(stored, stored.size - state->avail_in, stored.size);
        out += size - state->avail_out;
        size = state->avail_out;
    }
    return size == 0;
}

/* The one-call decoder does not tell a lack of memory from a damaged page. */
static tkm_status from_brotli(tkm_bytes stored, char *out, size_t size, tkm_error *error) {
    BrotliDecoderState *state = BrotliDecoderCreateInstance(NULL, NULL, NULL);
    if (!state) return tkm_fail_memory(error);
    const uint8_t *from = (const uint8_t *)stored.data;
    uint8_t *to = (uint8_t *)out;
    BrotliDecoderResult result =
        BrotliDecoderDecompressStream(state, &stored.size, &from, &size, &to, NULL);
    BrotliDecoderErrorCode code = BrotliDecoderGetErrorCode(state);
    BrotliDecoderDestroyInstance(state);
    if (code >= BROTLI_DECODER_ERROR_ALLOC_BLOCK_TYPE_TREES &&
        code <= BROTLI_DECODER_ERROR_ALLOC_CONTEXT_MODES)
        return tkm_fail_memory(error);
    return result == BROTLI_DECODER_RESULT_SUCCESS && size == 0 ? TKM_OK : TKM_ERR_FORMAT;
}

static bool from_lz4_block(tkm_bytes stored, char *out, size_t size) {
    return LZ4_decompress_safe(stored.data, out, (int)stored.size, (int)size) == (int)size;
}

/* Each block follows its two sizes, which are big-endian. */
static bool from_lz4_hadoop(tkm_bytes stored, char *out, size_t size) {
    while (stored.size >= 8) {
        size_t plain = __builtin_bswap32(tkm_load32(stored.data));
        size_t packed = __builtin_bswap32(tkm_load32(stored.data + 4));
        if (plain > size || packed > stored.size - 8 ||
            !from_lz4_block(tkm_bytes_slice(stored, 8, 8 + packed), out, plain))
            return false;
        stored = tkm_bytes_slice(stored, 8 + packed, stored.size);
        out += plain;
        size -= plain;
    }
    return stored.size == 0 && size == 0;
}

static tkm_status from_lz4_frame(tkm_bytes stored, char *out, size_t size, tkm_error *error) {
    LZ4F_dctx *context;
    if (LZ4F_isError(LZ4F_createDecompressionContext(&context, LZ4F_VERSION)))
        return tkm_fail_memory(error);
    size_t got = size, used = stored.size;
    size_t wanted = LZ4F_decompress(context, out, &got, stored.data, &used, NULL);
    LZ4F_freeDecompressionContext(context);
    /* The error's code is not in the shared library's stable interface; its name is. */
    if (strcmp(LZ4F_getErrorName(wanted), "ERROR_allocation_failed") == 0)
        return tkm_fail_memory(error);
    return wanted == 0 && got == size ? TKM_OK : TKM_ERR_FORMAT;
}

tkm_status tkm_codec_decompress(tkm_codec_state *state, tkm_codec codec, tkm_bytes stored,
                                char *out, size_t size, tkm_error *error) {
    bool is_sound = false;
    switch (codec) {
    case TKM_CODEC_NONE: break;
    case TKM_CODEC_SNAPPY: is_sound = from_snappy(stored, out, size); break;
    case TKM_CODEC_BROTLI: return from_brotli(stored, out, size, error);
    case TKM_CODEC_LZ4_BLOCK: is_sound = from_lz4_block(stored, out, size); break;
    case TKM_CODEC_LZ4_HADOOP_OR_BLOCK:
        is_sound = from_lz4_hadoop(stored, out, size) || from_lz4_block(stored, out, size);
        break;
    case TKM_CODEC_LZ4_FRAME: return from_lz4_frame(stored, out, size, error);
    case TKM_CODEC_GZIP:
        if (!state->gzip) state->gzip = malloc(sizeof *state->gzip);
        if (!state->gzip) return tkm_fail_memory(error);
        is_sound = from_gzip(state->gzip, stored, out, size);
        break;
    case TKM_CODEC_ZSTD:
        if (!state->zstd) state->zstd = ZSTD_createDCtx();
        if (!state->zstd) return tkm_fail_memory(error);
        is_sound = ZSTD_decompressDCtx(state->zstd, out, size, stored.data, stored.size) == size;
        break;
    }
    return is_sound ? TKM_OK : TKM_ERR_FORMAT;
}

void tkm_codec_state_free(tkm_codec_state *state) {
    ZSTD_freeDCtx(state->zstd);
    free(state->gzip);
    *state = (tkm_codec_state){0};
}
