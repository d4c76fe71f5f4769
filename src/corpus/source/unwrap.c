#include "corpus/source/unwrap.h"

#include <stdlib.h>

#include "base/temporary.h"
#include "corpus/source/decompress.h"
#include "corpus/source/stream.h"

static tkm_status copy_text(tkm_stream *stream, uint64_t stored_size, const tkm_file *out,
                            tkm_buffer *block, tkm_error *error) {
    for (uint64_t size = 0;; size += block->size) {
        block->size = 0;
        TKM_TRY(tkm_stream_read(stream, block, TKM_MIB, error));
        if (block->size == 0) return TKM_OK;
        TKM_TRY(tkm_check_expansion(size, stored_size, error));
        TKM_TRY(tkm_file_write_at(out, size, tkm_buffer_bytes(block).data, block->size, error));
    }
}

static tkm_status unwrap(const tkm_entry *entry, tkm_compression compression, const char *scratch,
                         tkm_file *out, tkm_error *error) {
    tkm_entry wrapped = {entry->file, entry->format, compression, .address = entry->address};
    tkm_stream *stream = NULL;
    tkm_buffer block = {0};
    tkm_status status = tkm_temporary_create(scratch, out, error);
    if (status == TKM_OK)
        status = tkm_stream_open(&wrapped, &(tkm_dialect){0}, NULL, NULL, &stream, error);
    if (status == TKM_OK) status = copy_text(stream, entry->file.size, out, &block, error);
    tkm_buffer_free(&block);
    tkm_stream_free(stream);
    if (status != TKM_OK) tkm_error_prefix(error, "%s", entry->file.path);
    TKM_TRY(status);
    char *name = strdup(entry->file.path);
    if (!name) return tkm_fail_memory(error);
    free(out->path);
    out->path = name;
    return TKM_OK;
}

tkm_status tkm_table_open(const tkm_entry *entry, const char *scratch, tkm_file *out,
                          bool *is_unwrapped, tkm_error *error) {
    char head[TKM_MAGIC_SIZE];
    size_t size = 0;
    TKM_TRY(tkm_entry_open(entry, out, error));
    TKM_TRY(tkm_file_read(out, head, sizeof head, &size, error));
    tkm_compression compression = tkm_compression_of((tkm_bytes){head, size});
    *is_unwrapped = compression != TKM_PLAIN;
    if (!*is_unwrapped) return TKM_OK;
    tkm_file_close(out);
    return unwrap(entry, compression, scratch, out, error);
}
