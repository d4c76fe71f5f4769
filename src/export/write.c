/* Writing the planned files as a folder, or as a ZIP64 archive of stored entries. */
#include <isa-l/crc.h>
#include <stdlib.h>

#include "base/page_cache.h"
#include "export/plan.h"
#include "store/zip_format.h"

static const size_t piece_size = 4 * TKM_MIB;

enum {
    ZIP64_VERSION = 45,
    MADE_ON_UNIX = 3 << 8,
    FIRST_DOS_DATE = 1 << 5 | 1, /* 1 January 1980: the bytes do not depend on the day. */
    PLAIN_FILE_MODE = 0100644,
    PADDING_EXTRA_ID = 0x4D54, /* Readers skip an extra field that they do not know. */
    DATA_ALIGNMENT = 64        /* So that mapped tensors are as aligned as in their own file. */
};

/* `crc` may be NULL. */
static tkm_status copy(tkm_export_plan *plan, tkm_bytes content, const tkm_file *file,
                       uint64_t offset, uint32_t *crc, tkm_error *error) {
    for (size_t done = 0, size; done < content.size; done += size) {
        size = TKM_MIN(content.size - done, piece_size);
        const char *piece = content.data + done;
        if (crc) *crc = crc32_gzip_refl(*crc, (const unsigned char *)piece, size);
        TKM_TRY(tkm_file_write_at(file, offset + done, piece, size, error));
        tkm_file_start_writeback(file, offset + done, size);
        plan->written += size;
        if (plan->options.progress &&
            !plan->options.progress(plan->options.context, plan->written, plan->total))
            return tkm_fail(error, TKM_ERR_CANCELLED, "the export was cancelled");
    }
    return TKM_OK;
}

static tkm_status write_file(tkm_export_plan *plan, const char *root, const tkm_named_bytes *entry,
                             tkm_error *error) {
    char *path = tkm_path_join(root, entry->name);
    char *folder = path ? strndup(path, tkm_path_name(path) - path) : NULL;
    tkm_file file = {0};
    tkm_status status = folder ? tkm_folder_create(folder, error) : tkm_fail_memory(error);
    /* On a file system that ignores letter case, two names may be one file. */
    if (status == TKM_OK && tkm_path_kind_of(path) != TKM_PATH_ABSENT)
        status = tkm_fail(error, TKM_ERR_EXISTS, "%s: the name '%s' collides with another here",
                          plan->label, entry->name);
    if (status == TKM_OK) status = tkm_file_open(&file, path, TKM_FILE_CREATE, error);
    if (status == TKM_OK) status = copy(plan, entry->content, &file, 0, NULL, error);
    if (status == TKM_OK) status = tkm_file_sync(&file, error);
    if (status == TKM_OK) status = tkm_folder_sync(folder, error);
    tkm_file_close(&file);
    free(folder);
    free(path);
    return status;
}

tkm_status tkm_export_write_folder(tkm_export_plan *plan, const char *path, tkm_error *error) {
    for (size_t i = 0; i < plan->files.size; i++)
        TKM_TRY(write_file(plan, path, &plan->files.data[i], error));
    return tkm_folder_sync(path, error);
}

typedef struct zip_writer {
    tkm_file file;
    uint64_t offset;
    tkm_buffer header, directory;
} zip_writer;

static tkm_status append_extra(tkm_buffer *out, uint16_t id, const void *data, size_t size,
                               tkm_error *error) {
    zip_extra extra = {id, (uint16_t)size};
    TKM_TRY(tkm_buffer_append(out, &extra, sizeof extra, error));
    return tkm_buffer_append(out, data, size, error);
}

static tkm_status write_entry(tkm_export_plan *plan, zip_writer *zip, const tkm_named_bytes *entry,
                              tkm_error *error) {
    static const char zeros[DATA_ALIGNMENT];
    tkm_bytes name = tkm_bytes_of(entry->name);
    if (name.size > UINT16_MAX)
        return tkm_fail(error, TKM_ERR_LIMIT, "the name '%.*s' is too long", TKM_SHOW(name));
    /* The entry's own header has the two sizes, and the directory's has the offset too. */
    const uint64_t wide[] = {entry->content.size, entry->content.size, zip->offset};
    size_t sizes = 2 * sizeof *wide, extras = 2 * sizeof(zip_extra) + sizes;
    size_t padding = -(zip->offset + sizeof(zip_local) + name.size + extras) % DATA_ALIGNMENT;
    uint64_t data = zip->offset + sizeof(zip_local) + name.size + extras + padding;
    uint32_t crc = 0;
    TKM_TRY(copy(plan, entry->content, &zip->file, data, &crc, error));

    zip_facts facts = {.version_needed = ZIP64_VERSION,
                       .flags = ZIP_FLAG_UTF8,
                       .date = FIRST_DOS_DATE,
                       .crc = crc,
                       .stored_size = UINT32_MAX,
                       .size = UINT32_MAX,
                       .name_size = (uint16_t)name.size,
                       .extra_size = (uint16_t)(extras + padding)};
    zip_local local = {ZIP_LOCAL_MAGIC, facts};
    zip->header.size = 0;
    TKM_TRY(tkm_buffer_append(&zip->header, &local, sizeof local, error));
    TKM_TRY(tkm_buffer_append(&zip->header, name.data, name.size, error));
    TKM_TRY(append_extra(&zip->header, ZIP64_EXTRA_ID, wide, sizes, error));
    TKM_TRY(append_extra(&zip->header, PADDING_EXTRA_ID, zeros, padding, error));
    TKM_TRY(tkm_file_write_at(&zip->file, zip->offset, zip->header.data, zip->header.size, error));
    zip->offset = data + entry->content.size;

    facts.extra_size = sizeof(zip_extra) + sizeof wide;
    zip_central central = {ZIP_CENTRAL_MAGIC, MADE_ON_UNIX | ZIP64_VERSION, facts,
                           .external_attributes = (uint32_t)PLAIN_FILE_MODE << 16,
                           .local_offset = UINT32_MAX};
    TKM_TRY(tkm_buffer_append(&zip->directory, &central, sizeof central, error));
    TKM_TRY(tkm_buffer_append(&zip->directory, name.data, name.size, error));
    return append_extra(&zip->directory, ZIP64_EXTRA_ID, wide, sizeof wide, error);
}

static tkm_status write_directory(zip_writer *zip, uint64_t count, tkm_error *error) {
    uint64_t size = zip->directory.size;
    uint16_t short_count = (uint16_t)TKM_MIN(count, UINT16_MAX);
    struct __attribute__((packed)) {
        zip64_end wide;
        zip64_locator locator;
        zip_end end;
    } tail = {
        {ZIP64_END_MAGIC, sizeof(zip64_end) - offsetof(zip64_end, version_made),
         MADE_ON_UNIX | ZIP64_VERSION, ZIP64_VERSION, 0, 0, count, count, size, zip->offset},
        {ZIP64_LOCATOR_MAGIC, 0, zip->offset + size, 1},
        {ZIP_END_MAGIC, 0, 0, short_count, short_count, (uint32_t)TKM_MIN(size, UINT32_MAX),
         (uint32_t)TKM_MIN(zip->offset, UINT32_MAX)},
    };
    TKM_TRY(tkm_buffer_append(&zip->directory, &tail, sizeof tail, error));
    return tkm_file_write_at(&zip->file, zip->offset, zip->directory.data, zip->directory.size,
                             error);
}

tkm_status tkm_export_write_zip(tkm_export_plan *plan, const char *path, tkm_error *error) {
    zip_writer zip = {0};
    tkm_status status = tkm_file_open(&zip.file, path, TKM_FILE_CREATE, error);
    for (size_t i = 0; i < plan->files.size && status == TKM_OK; i++)
        status = write_entry(plan, &zip, &plan->files.data[i], error);
    if (status == TKM_OK) status = write_directory(&zip, plan->files.size, error);
    if (status == TKM_OK) status = tkm_file_sync(&zip.file, error);
    tkm_file_close(&zip.file);
    tkm_buffer_free(&zip.header);
    tkm_buffer_free(&zip.directory);
    return status;
}
