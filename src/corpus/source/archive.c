#include "corpus/source/archive.h"

#include <archive.h>
#include <archive_entry.h>
#include <limits.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>

#include "corpus/source/decompress.h"
#include "corpus/source/stream.h"

enum { BLOCK_SIZE = 128 * 1024 };

struct tkm_archive {
    struct archive *reader;
    const char *kind;
    locale_t utf8; /* libarchive converts names to the encoding of the thread's locale. */
    tkm_file file;
    uint64_t file_size, position;
    uint64_t inode;        /* Two addresses may differ only in the query, which their paths lack. */
    uint64_t member, left; /* `left` is what the member's header still promises. */

    /* A compressed tar comes from our own decoders: libarchive does not check gzip's checksum. */
    tkm_stream *stream;
    tkm_buffer block;

    tkm_pull_fn pull;
    void *context;
    uint64_t pulled;
    tkm_status status; /* Of the last pull. */
    tkm_error error;
};

static tkm_status fail(const tkm_archive *self, tkm_error *error) {
    if (self->status != TKM_OK) return tkm_fail(error, self->status, "%s", self->error.message);
    if (archive_errno(self->reader) == ENOMEM) return tkm_fail_memory(error);
    const char *cause = archive_error_string(self->reader);
    return tkm_fail(error, TKM_ERR_FORMAT,
                    "the %s cannot be read (%.200s); fetch the file again, or unpack it",
                    self->kind, cause ? cause : "it is truncated or damaged");
}

tkm_status tkm_check_expansion(uint64_t size, uint64_t stored_size, tkm_error *error) {
    enum { UNQUESTIONED_MIB = 64, MOST_EXPANSION = 100 };
    if (size <= UNQUESTIONED_MIB * TKM_MIB || size / MOST_EXPANSION <= stored_size) return TKM_OK;
    return tkm_fail(
        error, TKM_ERR_LIMIT,
        "expands past %d MiB and %d times its size; if it is real data, unpack the file first",
        UNQUESTIONED_MIB, MOST_EXPANSION);
}

static la_ssize_t give_block(struct archive *reader, void *context, const void **data) {
    (void)reader;
    tkm_archive *self = context;
    tkm_bytes block = {0};
    if (self->status == TKM_OK) self->status = self->pull(self->context, &block, &self->error);
    *data = block.data;
    self->pulled += block.size;
    return self->status == TKM_OK ? (la_ssize_t)block.size : -1;
}

static tkm_status pull_decompressed(void *context, tkm_bytes *out, tkm_error *error) {
    tkm_archive *self = context;
    self->block.size = 0;
    TKM_TRY(tkm_stream_read(self->stream, &self->block, BLOCK_SIZE, error));
    *out = tkm_buffer_bytes(&self->block);
    return tkm_check_expansion(self->pulled, self->file_size, error);
}

static tkm_status new_archive(const char *kind, tkm_archive **out, tkm_error *error) {
    *out = calloc(1, sizeof **out);
    if (!*out) return tkm_fail_memory(error);
    (*out)->kind = kind;
    (*out)->reader = archive_read_new();
    return (*out)->reader ? TKM_OK : tkm_fail_memory(error);
}

void tkm_archive_free(tkm_archive *archive) {
    if (!archive) return;
    archive_read_free(archive->reader);
    if (archive->utf8) freelocale(archive->utf8);
    tkm_stream_free(archive->stream);
    tkm_buffer_free(&archive->block);
    tkm_file_close(&archive->file);
    free(archive);
}

static tkm_status pull_stored(void *context, tkm_bytes *out, tkm_error *error) {
    tkm_archive *self = context;
    size_t size = TKM_MIN(self->file_size - self->position, (uint64_t)BLOCK_SIZE);
    TKM_TRY(TKM_RESERVE(&self->block, size, error));
    TKM_TRY(tkm_file_read_at(&self->file, self->position, self->block.data, size, error));
    self->position += size;
    *out = (tkm_bytes){self->block.data, size};
    return TKM_OK;
}

static la_int64_t seek_stored(struct archive *reader, void *context, la_int64_t offset,
                              int whence) {
    (void)reader;
    tkm_archive *self = context;
    uint64_t from = whence == SEEK_SET ? 0 : whence == SEEK_CUR ? self->position : self->file_size;
    if (from + (uint64_t)offset > self->file_size) return ARCHIVE_FATAL;
    self->position = from + (uint64_t)offset;
    return (la_int64_t)self->position;
}

static la_int64_t skip_stored(struct archive *reader, void *context, la_int64_t size) {
    (void)reader;
    tkm_archive *self = context;
    uint64_t skipped = TKM_MIN((uint64_t)size, self->file_size - self->position);
    self->position += skipped;
    return (la_int64_t)skipped;
}

static tkm_status open_plain(tkm_archive *self, tkm_error *error) {
    self->pull = pull_stored;
    self->context = self;
    archive_read_set_seek_callback(self->reader, seek_stored);
    return archive_read_open2(self->reader, self, NULL, give_block, skip_stored, NULL) == ARCHIVE_OK
               ? TKM_OK
               : fail(self, error);
}

static tkm_status open_compressed(tkm_archive *self, const tkm_entry *given,
                                  tkm_compression compression, tkm_error *error) {
    tkm_entry entry = {
        {.path = self->file.path, .size = self->file_size, .version = given->file.version},
        .compression = compression,
        .address = given->address};
    TKM_TRY(tkm_stream_open(&entry, &(tkm_dialect){0}, NULL, NULL, &self->stream, error));
    self->pull = pull_decompressed;
    self->context = self;
    return archive_read_open(self->reader, self, NULL, give_block, NULL) == ARCHIVE_OK
               ? TKM_OK
               : fail(self, error);
}

static tkm_status open_file(tkm_archive *self, const tkm_entry *entry, tkm_error *error) {
    char head[TKM_MAGIC_SIZE];
    self->inode = entry->inode;
    TKM_TRY(tkm_entry_open(entry, &self->file, error));
    TKM_TRY(tkm_file_size(&self->file, &self->file_size, error));
    size_t size = TKM_MIN(self->file_size, sizeof head);
    TKM_TRY(tkm_file_read_at(&self->file, 0, head, size, error));
    self->utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    if (archive_read_support_format_tar(self->reader) != ARCHIVE_OK ||
        archive_read_support_format_zip_seekable(self->reader) != ARCHIVE_OK ||
        archive_read_set_options(self->reader, "tar:read_concatenated_archives") != ARCHIVE_OK)
        return tkm_fail_memory(error);
    tkm_compression compression = tkm_compression_of((tkm_bytes){head, size});
    return compression == TKM_PLAIN ? open_plain(self, error)
                                    : open_compressed(self, entry, compression, error);
}

static tkm_status keep_if_open(tkm_status status, tkm_archive **archive) {
    if (status == TKM_OK) return TKM_OK;
    tkm_archive_free(*archive);
    *archive = NULL;
    return status;
}

tkm_status tkm_archive_open(const tkm_entry *entry, tkm_archive **out, tkm_error *error) {
    tkm_status status = new_archive("archive", out, error);
    return keep_if_open(status == TKM_OK ? open_file(*out, entry, error) : status, out);
}

static tkm_status open_bzip2(tkm_archive *self, tkm_error *error) {
    if (archive_read_support_filter_bzip2(self->reader) != ARCHIVE_OK ||
        archive_read_support_format_raw(self->reader) != ARCHIVE_OK ||
        archive_read_support_format_empty(self->reader) != ARCHIVE_OK ||
        archive_read_open(self->reader, self, NULL, give_block, NULL) != ARCHIVE_OK)
        return fail(self, error);
    if (archive_filter_code(self->reader, 0) != ARCHIVE_FILTER_BZIP2)
        return tkm_fail(error, TKM_ERR_FORMAT,
                        "the bzip2 data are damaged (no bzip2 header); fetch the file again");
    struct archive_entry *header;
    int result = archive_read_next_header(self->reader, &header);
    self->left = result == ARCHIVE_EOF ? 0 : UINT64_MAX;
    return result == ARCHIVE_OK || result == ARCHIVE_EOF ? TKM_OK : fail(self, error);
}

tkm_status tkm_bzip2_open(tkm_pull_fn pull, void *context, tkm_archive **out, tkm_error *error) {
    tkm_status status = new_archive("bzip2 data", out, error);
    if (status != TKM_OK) return keep_if_open(status, out);
    (*out)->pull = pull;
    (*out)->context = context;
    return keep_if_open(open_bzip2(*out, error), out);
}

/* libarchive takes a tar that stops between two members as whole. */
static tkm_status check_end(const tkm_archive *self, tkm_error *error) {
    bool is_zip = (archive_format(self->reader) & ARCHIVE_FORMAT_BASE_MASK) == ARCHIVE_FORMAT_ZIP;
    if (is_zip ||
        archive_filter_bytes(self->reader, 0) > archive_read_header_position(self->reader))
        return self->status == TKM_OK ? TKM_OK : fail(self, error);
    return tkm_fail(error, TKM_ERR_FORMAT,
                    "the archive lacks its end marker: the file is truncated; fetch it again");
}

static tkm_status read_header(tkm_archive *self, tkm_member *member, tkm_error *error) {
    struct archive_entry *header;
    int result = archive_read_next_header(self->reader, &header);
    if (result == ARCHIVE_EOF) return check_end(self, error);
    /* A warning is about a name's encoding, or about attributes that we do not use. */
    if (result != ARCHIVE_OK && result != ARCHIVE_WARN) return fail(self, error);
    const char *name = archive_entry_pathname(header);
    if (!name) return fail(self, error);
    unsigned type = archive_entry_filetype(header);
    self->left = (uint64_t)archive_entry_size(header);
    *member = (tkm_member){name, ++self->member, self->left, type == AE_IFDIR,
                           type == AE_IFREG && !archive_entry_hardlink(header)};
    return TKM_OK;
}

tkm_status tkm_archive_next(tkm_archive *archive, tkm_member *member, tkm_error *error) {
    *member = (tkm_member){0};
    locale_t before = uselocale(archive->utf8);
    tkm_status status = read_header(archive, member, error);
    uselocale(before);
    return status;
}

/* libarchive stops in silence at whatever does not begin another bzip2 stream. */
static tkm_status check_bzip2_end(tkm_archive *self, tkm_error *error) {
    const void *data;
    if (give_block(self->reader, self, &data) < 0) return fail(self, error);
    if ((uint64_t)archive_filter_bytes(self->reader, -1) == self->pulled) return TKM_OK;
    return tkm_fail(error, TKM_ERR_FORMAT,
                    "the bzip2 data are damaged (other bytes follow them); fetch the file again");
}

tkm_status tkm_archive_read(tkm_archive *archive, void *data, size_t size, size_t *got,
                            tkm_error *error) {
    bool is_member = archive->member > 0;
    for (*got = 0; *got < size && (is_member || archive->left > 0);) {
        la_ssize_t moved = archive_read_data(archive->reader, (char *)data + *got, size - *got);
        if (moved < 0) return fail(archive, error);
        if (moved == 0) break;
        if ((uint64_t)moved > archive->left)
            return tkm_fail(error, TKM_ERR_FORMAT,
                            "is larger than the archive says; fetch the file again");
        archive->left -= (uint64_t)moved;
        *got += (size_t)moved;
    }
    if (*got == size) return TKM_OK;
    if (is_member) return archive->left == 0 ? TKM_OK : fail(archive, error);
    archive->left = 0;
    return check_bzip2_end(archive, error);
}

static tkm_status seek_member(tkm_archive **archive, const char *path, const tkm_entry *entry,
                              tkm_error *error) {
    if (!*archive || (*archive)->member >= entry->member ||
        strcmp((*archive)->file.path, path) != 0 || (*archive)->inode != entry->inode) {
        tkm_archive_free(*archive);
        TKM_TRY(tkm_archive_open(entry, archive, error));
    }
    tkm_member member;
    do TKM_TRY(tkm_archive_next(*archive, &member, error));
    while (member.name && member.number < entry->member);
    if (member.name && member.size == entry->file.size) return TKM_OK;
    return tkm_fail(error, TKM_ERR_MISMATCH, "is no longer in the archive");
}

tkm_status tkm_archive_seek(tkm_archive **archive, const tkm_entry *entry, tkm_error *error) {
    char path[PATH_MAX];
    return keep_if_open(seek_member(archive, tkm_entry_disk_path(entry, path), entry, error),
                        archive);
}
