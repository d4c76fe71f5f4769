#include "corpus/source/decompress.h"

#include <isa-l/igzip_lib.h>
#include <lzma.h>
#include <stdlib.h>
#include <zstd.h>
#include <zstd_errors.h>

/* The largest that `zstd --long` makes. Only the part that a file fills takes memory. */
enum { MAX_WINDOW_LOG = 31 };

static const char *const names[] = {[TKM_GZIP] = "gzip", [TKM_ZSTD] = "zstd", [TKM_XZ] = "xz"};

struct tkm_decompressor {
    tkm_compression kind;
    bool is_complete; /* The data may end here. */
    struct inflate_state *gzip;
    struct isal_gzip_header gzip_header;
    ZSTD_DCtx *zstd;
    lzma_stream xz;
};

tkm_compression tkm_compression_of(tkm_bytes head) {
    uint32_t magic = head.size >= 4 ? tkm_load32(head.data) : 0;
    if (tkm_bytes_starts_with(head, tkm_bytes_of("\x1F\x8B"))) return TKM_GZIP;
    if (tkm_bytes_starts_with(head, tkm_bytes_of("\3757zXZ"))) return TKM_XZ;
    if (head.size >= TKM_MAGIC_SIZE && memcmp(head.data, "BZh", 3) == 0 &&
        (memcmp(head.data + 4, "1AY&SY", 6) == 0 || memcmp(head.data + 4, "\027rE8P\220", 6) == 0))
        return TKM_BZIP2;
    bool is_skippable = (magic & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START;
    return magic == ZSTD_MAGICNUMBER || is_skippable ? TKM_ZSTD : TKM_PLAIN;
}

static void start_gzip_member(tkm_decompressor *self) {
    isal_inflate_init(self->gzip);
    self->gzip->crc_flag = ISAL_GZIP_NO_HDR_VER;
    self->gzip_header = (struct isal_gzip_header){0};
    self->is_complete = false;
}

static bool start(tkm_decompressor *self) {
    if (self->kind == TKM_XZ)
        return lzma_stream_decoder(&self->xz, UINT64_C(1) << MAX_WINDOW_LOG, LZMA_CONCATENATED) ==
               LZMA_OK;
    if (self->kind == TKM_ZSTD) {
        self->zstd = ZSTD_createDCtx();
        if (self->zstd) ZSTD_DCtx_setParameter(self->zstd, ZSTD_d_windowLogMax, MAX_WINDOW_LOG);
        return self->zstd;
    }
    self->gzip = malloc(sizeof *self->gzip);
    if (self->gzip) start_gzip_member(self);
    return self->gzip;
}

tkm_status tkm_decompressor_new(tkm_compression kind, tkm_decompressor **out, tkm_error *error) {
    *out = calloc(1, sizeof **out);
    if (!*out) return tkm_fail_memory(error);
    (*out)->kind = kind;
    if (start(*out)) return TKM_OK;
    tkm_decompressor_free(*out);
    *out = NULL;
    return tkm_fail_memory(error);
}

void tkm_decompressor_free(tkm_decompressor *decompressor) {
    if (!decompressor) return;
    free(decompressor->gzip);
    ZSTD_freeDCtx(decompressor->zstd);
    lzma_end(&decompressor->xz);
    free(decompressor);
}

uint64_t tkm_decompressor_memory(const tkm_decompressor *decompressor) {
    if (decompressor->kind == TKM_ZSTD) return ZSTD_sizeof_DCtx(decompressor->zstd);
    return decompressor->kind == TKM_XZ ? lzma_memusage(&decompressor->xz)
                                        : sizeof *decompressor->gzip;
}

static tkm_status fail_damaged(const tkm_decompressor *self, const char *cause, tkm_error *error) {
    return tkm_fail(error, TKM_ERR_FORMAT, "the %s data are damaged (%s); fetch the file again",
                    names[self->kind], cause);
}

static tkm_status fail_window(tkm_error *error) {
    return tkm_fail(error, TKM_ERR_LIMIT,
                    "decompressing needs a window above the limit of 2 GiB; unpack the file first");
}

static tkm_status step_gzip(tkm_decompressor *self, ZSTD_inBuffer *in, ZSTD_outBuffer *out,
                            tkm_error *error) {
    const uint8_t *input = in->src;
    if (self->is_complete) {
        /* Tapes and some archivers pad the last member with zeros. */
        while (in->pos < in->size && input[in->pos] == 0) in->pos++;
        if (in->pos == in->size) return TKM_OK;
        start_gzip_member(self);
    }
    struct inflate_state *state = self->gzip;
    state->next_in = (uint8_t *)input + in->pos;
    state->avail_in = (uint32_t)(in->size - in->pos);
    state->next_out = out->dst;
    state->avail_out = (uint32_t)out->size;
    /* isal_inflate() can read the header too, but forgets its flags when the input ends in it. */
    int result =
        state->wrapper_flag ? ISAL_DECOMP_OK : isal_read_gzip_header(state, &self->gzip_header);
    if (result == ISAL_DECOMP_OK) result = isal_inflate(state);
    in->pos = in->size - state->avail_in;
    out->pos = out->size - state->avail_out;
    self->is_complete = state->block_state == ISAL_BLOCK_FINISH;
    if (result == ISAL_INCORRECT_CHECKSUM) return fail_damaged(self, "wrong checksum", error);
    if (result == ISAL_INVALID_WRAPPER) return fail_damaged(self, "no gzip header", error);
    return result < 0 ? fail_damaged(self, "invalid block", error) : TKM_OK;
}

static tkm_status step_zstd(tkm_decompressor *self, ZSTD_inBuffer *in, ZSTD_outBuffer *out,
                            tkm_error *error) {
    size_t result = ZSTD_decompressStream(self->zstd, out, in);
    if (in->pos > 0 || out->pos > 0) self->is_complete = result == 0;
    if (!ZSTD_isError(result)) return TKM_OK;
    ZSTD_ErrorCode code = ZSTD_getErrorCode(result);
    if (code == ZSTD_error_memory_allocation) return tkm_fail_memory(error);
    if (code == ZSTD_error_frameParameter_windowTooLarge) return fail_window(error);
    return fail_damaged(self, ZSTD_getErrorName(result), error);
}

static tkm_status step_xz(tkm_decompressor *self, ZSTD_inBuffer *in, ZSTD_outBuffer *out,
                          tkm_error *error) {
    lzma_stream *state = &self->xz;
    state->next_in = in->src;
    state->avail_in = in->size;
    state->next_out = out->dst;
    state->avail_out = out->size;
    lzma_ret result = lzma_code(state, in->size ? LZMA_RUN : LZMA_FINISH);
    in->pos = in->size - state->avail_in;
    out->pos = out->size - state->avail_out;
    self->is_complete = result == LZMA_STREAM_END;
    if (result == LZMA_OK || result == LZMA_STREAM_END || result == LZMA_BUF_ERROR) return TKM_OK;
    if (result == LZMA_MEM_ERROR) return tkm_fail_memory(error);
    if (result == LZMA_MEMLIMIT_ERROR) return fail_window(error);
    return fail_damaged(self, result == LZMA_FORMAT_ERROR ? "no xz header" : "invalid block",
                        error);
}

tkm_status tkm_decompress(tkm_decompressor *decompressor, tkm_bytes *input, tkm_buffer *out,
                          size_t room, tkm_error *error) {
    /* zstd's two cursors serve all three. ISA-L counts in 32 bits. */
    ZSTD_inBuffer from = {input->data, TKM_MIN(input->size, TKM_GIB), 0};
    ZSTD_outBuffer to = {out->data + out->size, TKM_MIN(room, TKM_GIB), 0};
    tkm_compression kind = decompressor->kind;
    tkm_status status = kind == TKM_GZIP   ? step_gzip(decompressor, &from, &to, error)
                        : kind == TKM_ZSTD ? step_zstd(decompressor, &from, &to, error)
                                           : step_xz(decompressor, &from, &to, error);
    *input = tkm_bytes_slice(*input, from.pos, input->size);
    out->size += to.pos;
    if (status != TKM_OK || from.size > 0 || to.pos > 0 || decompressor->is_complete) return status;
    return tkm_fail(error, TKM_ERR_FORMAT,
                    "the %s data end early: the file is truncated; fetch it again", names[kind]);
}
