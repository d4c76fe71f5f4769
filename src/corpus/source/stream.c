/* Each read_*() is one stage, which draws on the one above it. It appends at least one byte and
 * about `size`, or none at the end. */
#include "corpus/source/stream.h"

#include <fcntl.h>
#include <iconv.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/storage/object_file.h"
#include "corpus/source/decompress.h"
#include "corpus/text/lines.h"

enum { STAGE_SIZE = 128 * 1024, MAX_CHARACTER_BYTES = 32, MAX_IDLE_CAPACITY = 1024 * 1024 };

struct tkm_stream {
    tkm_file file, copy;
    tkm_archive *archive, *own_archive; /* For a member, in place of `file`. */
    tkm_digester *digester;
    uint64_t stored_size;
    bool is_file_over;

    tkm_decompressor *decompressor;
    tkm_archive *bzip2;
    bool is_bzip2;
    tkm_buffer stored;
    tkm_bytes stored_rest;

    bool recodes;
    iconv_t converter;
    const char *encoding;
    tkm_buffer foreign;

    bool unifies_line_ends, is_after_cr;

    tkm_buffer held; /* Given back. */
    size_t held_at;
    bool is_over;
    tkm_status status;
    tkm_error error;
};

static tkm_status open_stdin(tkm_file *file, const char *label, tkm_error *error) {
    *file = (tkm_file){fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)};
    if (file->descriptor < 0) return tkm_fail_errno(error, label, "read");
    file->path = strdup(label);
    if (file->path) return TKM_OK;
    close(file->descriptor);
    return tkm_fail_memory(error);
}

tkm_status tkm_entry_open(const tkm_entry *entry, tkm_file *file, tkm_error *error) {
    if (entry->reads_copy) return tkm_file_open(file, entry->copy, TKM_FILE_READ, error);
    if (entry->origin) return open_stdin(file, entry->file.path, error);
    char room[PATH_MAX];
    const char *path = tkm_entry_disk_path(entry, room);
    return entry->address ? tkm_file_open_object(file, path, tkm_entry_object(entry), error)
                          : tkm_file_open(file, path, TKM_FILE_READ, error);
}

static tkm_status read_file(tkm_stream *stream, tkm_buffer *out, size_t size, tkm_error *error) {
    TKM_TRY(TKM_RESERVE(out, size, error));
    if (stream->is_file_over) return TKM_OK;
    size_t got;
    char *end = out->data + out->size;
    TKM_TRY(stream->archive ? tkm_archive_read(stream->archive, end, size, &got, error)
                            : tkm_file_read(&stream->file, end, size, &got, error));
    if (stream->digester) tkm_digester_add(stream->digester, (tkm_bytes){end, got});
    if (stream->copy.path)
        TKM_TRY(tkm_file_write_at(&stream->copy, stream->stored_size, end, got, error));
    stream->is_file_over = got < size;
    stream->stored_size += got;
    out->size += got;
    return TKM_OK;
}

static tkm_status refill_stored(tkm_stream *stream, size_t size, tkm_error *error) {
    stream->stored.size = 0;
    TKM_TRY(read_file(stream, &stream->stored, size, error));
    stream->stored_rest = tkm_buffer_bytes(&stream->stored);
    return TKM_OK;
}

static tkm_status pull_stored(void *context, tkm_bytes *out, tkm_error *error) {
    tkm_stream *stream = context;
    if (stream->stored_rest.size == 0) TKM_TRY(refill_stored(stream, STAGE_SIZE, error));
    *out = stream->stored_rest;
    stream->stored_rest.size = 0;
    return TKM_OK;
}

static tkm_status read_bzip2(tkm_stream *stream, tkm_buffer *out, size_t size, tkm_error *error) {
    if (!stream->bzip2) TKM_TRY(tkm_bzip2_open(pull_stored, stream, &stream->bzip2, error));
    TKM_TRY(TKM_RESERVE(out, size, error));
    size_t got = 0;
    tkm_status status = tkm_archive_read(stream->bzip2, out->data + out->size, size, &got, error);
    out->size += got;
    return status;
}

static tkm_status read_decompressed(tkm_stream *stream, tkm_buffer *out, size_t size,
                                    tkm_error *error) {
    if (stream->is_bzip2) return read_bzip2(stream, out, size, error);
    tkm_bytes *rest = &stream->stored_rest;
    if (!stream->decompressor) {
        tkm_bytes peeked = *rest;
        rest->size = 0;
        return peeked.size ? tkm_buffer_append(out, peeked.data, peeked.size, error)
                           : read_file(stream, out, size, error);
    }
    TKM_TRY(TKM_RESERVE(out, size, error));
    size_t before = out->size;
    for (bool has_input = true; has_input && out->size == before;) {
        if (rest->size == 0) TKM_TRY(refill_stored(stream, STAGE_SIZE, error));
        has_input = rest->size > 0;
        TKM_TRY(tkm_decompress(stream->decompressor, rest, out, size, error));
    }
    return TKM_OK;
}

/* Converts what fits. An incomplete character stays in `foreign`. */
static tkm_status convert(tkm_stream *stream, tkm_buffer *out, size_t room, bool is_end,
                          tkm_error *error) {
    tkm_buffer *foreign = &stream->foreign;
    char *from = foreign->data, *to = out->data + out->size;
    /* Without input, iconv gives up a letter that it kept back in case an accent followed. */
    size_t result =
        iconv(stream->converter, foreign->size ? &from : NULL, &foreign->size, &to, &room);
    int cause = result == (size_t)-1 ? errno : 0;
    memmove(foreign->data, from, foreign->size);
    out->size = (size_t)(to - out->data);
    if (cause == 0 || cause == E2BIG || (cause == EINVAL && !is_end)) return TKM_OK;
    return tkm_fail(error, TKM_ERR_FORMAT,
                    "the byte 0x%02X starts no character of %s; check "
                    "--encoding",
                    (uint8_t)foreign->data[0], stream->encoding);
}

static tkm_status read_recoded(tkm_stream *stream, tkm_buffer *out, size_t size, tkm_error *error) {
    if (!stream->recodes) return read_decompressed(stream, out, size, error);
    TKM_TRY(TKM_RESERVE(out, size + MAX_CHARACTER_BYTES, error));
    size_t before = out->size;
    for (bool is_end = false; !is_end && out->size == before;) {
        size_t kept = stream->foreign.size;
        if (kept < MAX_CHARACTER_BYTES) {
            TKM_TRY(read_decompressed(stream, &stream->foreign, STAGE_SIZE, error));
            is_end = stream->foreign.size == kept;
        }
        TKM_TRY(convert(stream, out, size + MAX_CHARACTER_BYTES, is_end, error));
    }
    return TKM_OK;
}

static tkm_status read_unified(tkm_stream *stream, tkm_buffer *out, size_t size, tkm_error *error) {
    if (!stream->unifies_line_ends) return read_recoded(stream, out, size, error);
    for (size_t before = out->size; out->size == before;) {
        TKM_TRY(read_recoded(stream, out, size, error));
        char *text = out->data + before;
        size_t got = out->size - before;
        if (got == 0) break;
        bool ends_crlf = stream->is_after_cr && text[0] == '\n';
        stream->is_after_cr = text[got - 1] == '\r';
        if (ends_crlf) memmove(text, text + 1, --got);
        out->size = before + tkm_unify_line_ends(text, got);
    }
    return TKM_OK;
}

/* Decodes until `out` has `goal` bytes. A failure is kept in the stream. */
static void decode(tkm_stream *stream, tkm_buffer *out, size_t goal) {
    while (out->size < goal && !stream->is_over) {
        size_t before = out->size;
        stream->status = read_unified(stream, out, goal - before, &stream->error);
        stream->is_over = stream->status != TKM_OK || out->size == before;
    }
}

static tkm_status start_stages(tkm_stream *stream, const tkm_entry *entry, tkm_error *error) {
    if (entry->copy && !entry->reads_copy)
        TKM_TRY(tkm_file_open(&stream->copy, entry->copy, TKM_FILE_CREATE, error));
    tkm_compression compression = entry->compression;
    if (entry->file.is_one_shot && compression == TKM_PLAIN) {
        TKM_TRY(refill_stored(stream, TKM_MAGIC_SIZE, error));
        compression = tkm_compression_of(stream->stored_rest);
    }
    stream->is_bzip2 = compression == TKM_BZIP2;
    if (compression != TKM_PLAIN && !stream->is_bzip2)
        TKM_TRY(tkm_decompressor_new(compression, &stream->decompressor, error));
    if (!stream->encoding) return TKM_OK;
    stream->converter = iconv_open("UTF-8", stream->encoding);
    stream->recodes = (intptr_t)stream->converter != -1;
    return stream->recodes ? TKM_OK : tkm_fail_memory(error);
}

static tkm_status open_member(tkm_stream *stream, const tkm_entry *entry, tkm_archive **archive,
                              tkm_error *error) {
    if (!archive) archive = &stream->own_archive;
    tkm_status status = tkm_archive_seek(archive, entry, error);
    if (status != TKM_OK) tkm_error_prefix(error, "%s", entry->file.path);
    stream->archive = *archive;
    return status;
}

tkm_status tkm_stream_open(const tkm_entry *entry, const tkm_dialect *dialect,
                           tkm_digester *digester, tkm_archive **archive, tkm_stream **out,
                           tkm_error *error) {
    *out = NULL;
    tkm_stream *stream = calloc(1, sizeof *stream);
    if (!stream) return tkm_fail_memory(error);
    stream->digester = digester;
    stream->encoding = dialect->encoding;
    stream->unifies_line_ends = tkm_is_separated_text(entry, dialect);
    tkm_status status = entry->member ? open_member(stream, entry, archive, error)
                                      : tkm_entry_open(entry, &stream->file, error);
    if (status == TKM_OK)
        status = tkm_file_expect(&stream->file, &(tkm_byte_range){0, UINT64_MAX}, 1, error);
    if (status == TKM_OK) status = start_stages(stream, entry, error);
    if (status == TKM_OK)
        *out = stream;
    else
        tkm_stream_free(stream);
    return status;
}

void tkm_stream_free(tkm_stream *stream) {
    if (!stream) return;
    tkm_file_close(&stream->file);
    tkm_file_close(&stream->copy);
    tkm_archive_free(stream->own_archive);
    tkm_archive_free(stream->bzip2);
    tkm_decompressor_free(stream->decompressor);
    if (stream->recodes) iconv_close(stream->converter);
    tkm_buffer_free(&stream->stored);
    tkm_buffer_free(&stream->foreign);
    tkm_buffer_free(&stream->held);
    free(stream);
}

tkm_status tkm_stream_read(tkm_stream *stream, tkm_buffer *out, size_t size, tkm_error *error) {
    size_t goal = out->size + size, taken = TKM_MIN(size, stream->held.size - stream->held_at);
    TKM_TRY(tkm_buffer_append(out, tkm_buffer_bytes(&stream->held).data + stream->held_at, taken,
                              error));
    stream->held_at += taken;
    if (taken == size) return TKM_OK;

    stream->held.size = stream->held_at = 0;
    if (stream->held.capacity > MAX_IDLE_CAPACITY) tkm_buffer_free(&stream->held);
    decode(stream, out, goal);
    if (out->size >= goal || stream->status == TKM_OK) return TKM_OK;
    return tkm_fail(error, stream->status, "%s", stream->error.message);
}

tkm_status tkm_stream_seek(tkm_stream *stream, uint64_t offset, tkm_error *error) {
    TKM_TRY(tkm_file_seek(&stream->file, offset, error));
    stream->stored_size = offset;
    stream->held.size = stream->held_at = 0;
    stream->is_over = stream->is_file_over = false;
    return TKM_OK;
}

tkm_status tkm_stream_unread(tkm_stream *stream, tkm_bytes tail, tkm_error *error) {
    if (stream->held.size == 0)
        return tkm_buffer_append(&stream->held, tail.data, tail.size, error);
    /* They came from `held`, and are still there. */
    stream->held_at -= tail.size;
    return TKM_OK;
}

uint64_t tkm_stream_memory(const tkm_stream *stream) {
    enum { BZIP2_MIB = 4, BUFFERS = 4 };
    if (stream->is_bzip2) return BZIP2_MIB * TKM_MIB;
    return (uint64_t)BUFFERS * STAGE_SIZE +
           (stream->decompressor ? tkm_decompressor_memory(stream->decompressor) : 0);
}

tkm_status tkm_member_digest(const tkm_entry *entry, tkm_archive **archive, tkm_digest *out,
                             tkm_error *error) {
    tkm_stream stream = {0};
    tkm_status status = tkm_digester_new(&stream.digester, error);
    if (status == TKM_OK) status = open_member(&stream, entry, archive, error);
    while (status == TKM_OK && !stream.is_file_over) {
        status = refill_stored(&stream, STAGE_SIZE, error);
        if (status != TKM_OK) tkm_error_prefix(error, "%s", entry->file.path);
    }
    if (status == TKM_OK) *out = tkm_digester_finish(stream.digester);
    tkm_digester_free(stream.digester);
    tkm_buffer_free(&stream.stored);
    return status;
}

uint64_t tkm_stream_stored_size(const tkm_stream *stream) {
    return stream->stored_size;
}
