#include "pack/curate/compress.h"

#include <archive.h>
#include <archive_entry.h>
#include <stdlib.h>
#include <zstd.h>

#include "base/thread.h"

#define BLOCK (4 * TKM_MIB)

typedef struct compressed_block {
    tkm_buffer plain, packed;
} compressed_block;

typedef struct compression {
    const tkm_file *plain;
    uint64_t size, done;
    bool is_zstd;
    compressed_block *blocks;
} compression;

/* Through libarchive, because what ISA-L writes depends on the processor. Level 3 is twice as fast
 * as the default, for a tenth more bytes. */
static bool gzip(const tkm_buffer *plain, tkm_buffer *out) {
    struct archive *writer = archive_write_new();
    struct archive_entry *entry = archive_entry_new();
    if (entry) archive_entry_set_filetype(entry, AE_IFREG);
    bool is_done =
        writer && entry && archive_write_add_filter_gzip(writer) == ARCHIVE_OK &&
        archive_write_set_format_raw(writer) == ARCHIVE_OK &&
        archive_write_set_options(writer, "gzip:!timestamp,gzip:compression-level=3") ==
            ARCHIVE_OK &&
        archive_write_set_bytes_in_last_block(writer, 1) == ARCHIVE_OK &&
        archive_write_open_memory(writer, out->data, out->capacity, &out->size) == ARCHIVE_OK &&
        archive_write_header(writer, entry) == ARCHIVE_OK &&
        archive_write_data(writer, plain->data, plain->size) == (la_ssize_t)plain->size &&
        archive_write_close(writer) == ARCHIVE_OK;
    archive_entry_free(entry);
    archive_write_free(writer);
    return is_done;
}

static bool zstd(const tkm_buffer *plain, tkm_buffer *out) {
    out->size = ZSTD_compress(out->data, out->capacity, plain->data, plain->size, 3);
    return !ZSTD_isError(out->size);
}

static tkm_status compress_block(void *context, size_t worker, size_t index, tkm_error *error) {
    (void)worker;
    const compression *self = context;
    compressed_block *block = &self->blocks[index];
    uint64_t offset = self->done + index * BLOCK;
    size_t size = (size_t)TKM_MIN(self->size - offset, BLOCK);
    block->plain.size = block->packed.size = 0;
    TKM_TRY(TKM_RESERVE(&block->plain, size, error));
    TKM_TRY(TKM_RESERVE(&block->packed, ZSTD_compressBound(size) + TKM_KIB, error));
    TKM_TRY(tkm_file_read_at(self->plain, offset, block->plain.data, size, error));
    block->plain.size = size;
    /* The room is enough for any input, so only an allocation can fail. */
    bool is_done = (self->is_zstd ? zstd : gzip)(&block->plain, &block->packed);
    return is_done ? TKM_OK : tkm_fail_memory(error);
}

static tkm_status compress_all(const tkm_session *session, compression *self, tkm_output *output,
                               tkm_error *error) {
    size_t threads = session->job->encoding.threads;
    uint64_t written = 0;
    do {
        uint64_t left = (self->size - self->done + BLOCK - 1) / BLOCK;
        size_t count = (size_t)TKM_MIN(TKM_MAX(left, 1), threads);
        TKM_TRY(tkm_parallel_for(threads, count, compress_block, self, error));
        for (const compressed_block *at = self->blocks; at != self->blocks + count; at++) {
            TKM_TRY(tkm_output_write(output, written, at->packed.data, at->packed.size, error));
            written += at->packed.size;
            self->done += at->plain.size;
        }
        tkm_pack_progress progress = {"compressing", "", self->done, self->size};
        TKM_TRY(tkm_session_report(session, progress, error));
    } while (self->done < self->size);
    return tkm_output_end(output, written, error);
}

tkm_status tkm_compress_file(const tkm_session *session, const tkm_file *plain, uint64_t size,
                             bool is_zstd, tkm_output *output, tkm_error *error) {
    size_t threads = session->job->encoding.threads;
    compression self = {plain, size, 0, is_zstd, calloc(threads, sizeof *self.blocks)};
    if (!self.blocks) return tkm_fail_memory(error);
    tkm_status status = compress_all(session, &self, output, error);
    for (size_t i = 0; i < threads; i++) {
        tkm_buffer_free(&self.blocks[i].plain);
        tkm_buffer_free(&self.blocks[i].packed);
    }
    free(self.blocks);
    return status;
}
