#include "store/zip.h"

#include <stdlib.h>

#include "store/cursor.h"
#include "store/names.h"
#include "store/zip_format.h"

#define WAY_OUT "; copy or download the file again"

typedef struct zip_directory {
    uint64_t count, offset, size;
} zip_directory;

/* The bytes that an entry occupies, from its own header to the end of its data. */
typedef struct zip_span {
    tkm_bytes name;
    uint64_t begin, end;
} zip_span;

bool tkm_zip_recognize(tkm_bytes file) {
    return file.size >= sizeof(uint32_t) && tkm_load32(file.data) == ZIP_LOCAL_MAGIC;
}

static bool copy_at(tkm_bytes file, uint64_t offset, void *record, size_t size) {
    tkm_bytes skipped;
    return tkm_take_bytes(&file, offset, &skipped) && tkm_take_copy(&file, record, size);
}

/* The end record is last, but for a comment of up to 65,535 bytes. */
static bool find_end(tkm_bytes file, zip_end *end, size_t *offset) {
    for (size_t comment = 0; comment <= UINT16_MAX && comment + sizeof *end <= file.size;
         comment++) {
        *offset = file.size - comment - sizeof *end;
        memcpy(end, file.data + *offset, sizeof *end);
        if (end->magic == ZIP_END_MAGIC && end->comment_size == comment) return true;
    }
    return false;
}

static tkm_status find_directory(tkm_bytes file, zip_directory *directory, tkm_error *error) {
    zip_end end;
    size_t end_offset;
    if (!find_end(file, &end, &end_offset))
        return tkm_fail(error, TKM_ERR_FORMAT, "%s" WAY_OUT,
                        tkm_zip_recognize(file)
                            ? "the ZIP archive is cut short: it has no directory"
                            : "is not a ZIP archive");
    *directory = (zip_directory){end.count, end.directory_offset, end.directory_size};
    bool is_split = end.disk != 0;

    zip64_locator locator;
    if (end_offset >= sizeof locator &&
        copy_at(file, end_offset - sizeof locator, &locator, sizeof locator) &&
        locator.magic == ZIP64_LOCATOR_MAGIC) {
        zip64_end wide;
        if (!copy_at(file, locator.end_offset, &wide, sizeof wide) || wide.magic != ZIP64_END_MAGIC)
            return tkm_fail(error, TKM_ERR_FORMAT, "the ZIP64 end record is missing" WAY_OUT);
        *directory = (zip_directory){wide.count, wide.directory_offset, wide.directory_size};
        is_split = wide.disk != 0;
    }
    if (is_split)
        return tkm_fail(error, TKM_ERR_UNSUPPORTED, "is one part of a split archive; join them");
    if (directory->offset > end_offset || directory->size > end_offset - directory->offset ||
        directory->count > directory->size / sizeof(zip_central))
        return tkm_fail(error, TKM_ERR_FORMAT, "the ZIP directory overflows the file" WAY_OUT);
    return TKM_OK;
}

/* Those of `fields` that did not fit in 32 bits follow, in order, in the ZIP64 extra field. */
static bool widen(tkm_bytes extras, uint64_t *const fields[3]) {
    tkm_bytes wide = {0}, content;
    for (zip_extra extra; tkm_take_copy(&extras, &extra, sizeof extra) &&
                          tkm_take_bytes(&extras, extra.size, &content);) {
        if (extra.id == ZIP64_EXTRA_ID) wide = content;
    }
    for (size_t i = 0; i < 3; i++) {
        if (*fields[i] == UINT32_MAX && !tkm_take_copy(&wide, fields[i], sizeof(uint64_t)))
            return false;
    }
    return true;
}

/* Reads one record of the directory. */
static tkm_status read_central(tkm_bytes *rest, zip_span *span, uint64_t *size, tkm_error *error) {
    zip_central central;
    tkm_bytes extras, comment;
    if (!tkm_take_copy(rest, &central, sizeof central) || central.magic != ZIP_CENTRAL_MAGIC ||
        !tkm_take_bytes(rest, central.facts.name_size, &span->name) ||
        !tkm_take_bytes(rest, central.facts.extra_size, &extras) ||
        !tkm_take_bytes(rest, central.comment_size, &comment))
        return tkm_fail(error, TKM_ERR_FORMAT, "the ZIP directory is damaged" WAY_OUT);
    if (central.facts.method != 0 || central.facts.flags & ZIP_FLAG_ENCRYPTED)
        return tkm_fail(error, TKM_ERR_UNSUPPORTED,
                        "the entry '%.*s' is %s; entries are mapped, so they must be stored "
                        "plainly (zip -0)",
                        TKM_SHOW(span->name), central.facts.method ? "compressed" : "encrypted");
    uint64_t stored_size = central.facts.stored_size;
    *size = central.facts.size;
    span->begin = central.local_offset;
    if (!widen(extras, (uint64_t *const[]){size, &stored_size, &span->begin}) ||
        stored_size != *size)
        return tkm_fail(error, TKM_ERR_FORMAT, "the entry '%.*s' has contradictory sizes" WAY_OUT,
                        TKM_SHOW(span->name));
    return TKM_OK;
}

/* Finds the entry's data, which follows its own header and must end within `data_area`. */
static tkm_status locate(tkm_bytes data_area, const tkm_file *source, uint64_t size, zip_span *span,
                         tkm_error *error) {
    zip_local local;
    if (span->begin <= data_area.size && data_area.size - span->begin >= sizeof local) {
        if (source)
            TKM_TRY(tkm_file_read_at(source, span->begin, &local, sizeof local, error));
        else
            memcpy(&local, data_area.data + span->begin, sizeof local);
        if (local.magic != ZIP_LOCAL_MAGIC)
            return tkm_fail(error, TKM_ERR_FORMAT, "the entry '%.*s' has a damaged header" WAY_OUT,
                            TKM_SHOW(span->name));
        uint64_t data = span->begin + sizeof local + local.facts.name_size + local.facts.extra_size;
        if (!__builtin_add_overflow(data, size, &span->end) && span->end <= data_area.size)
            return TKM_OK;
    }
    return tkm_fail(error, TKM_ERR_FORMAT,
                    "the entry '%.*s' overflows the archive's data area" WAY_OUT,
                    TKM_SHOW(span->name));
}

static int compare_spans(const void *a, const void *b) {
    const zip_span *left = a, *right = b;
    return (left->begin > right->begin) - (left->begin < right->begin);
}

static tkm_status check_disjoint(zip_span *spans, size_t count, tkm_error *error) {
    qsort(spans, count, sizeof *spans, compare_spans);
    for (size_t i = 1; i < count; i++) {
        if (spans[i].begin < spans[i - 1].end)
            return tkm_fail(error, TKM_ERR_FORMAT, "the entries '%.*s' and '%.*s' overlap" WAY_OUT,
                            TKM_SHOW(spans[i - 1].name), TKM_SHOW(spans[i].name));
    }
    return TKM_OK;
}

static tkm_status add_entry(tkm_zip *zip, tkm_bytes name, tkm_bytes content, tkm_error *error) {
    bool is_folder = tkm_bytes_ends_with(name, tkm_bytes_of("/"));
    TKM_TRY(tkm_name_check("the entry", tkm_bytes_slice(name, 0, name.size - is_folder), error));
    if (is_folder) return TKM_OK;
    const char *copy = tkm_arena_copy(&zip->arena, name);
    if (!copy) return tkm_fail_memory(error);
    zip->entries[zip->count++] = (tkm_named_bytes){copy, content};
    return TKM_OK;
}

static tkm_status read_entries(tkm_zip *zip, tkm_bytes file, const tkm_file *source,
                               tkm_error *error) {
    zip_directory directory;
    TKM_TRY(find_directory(file, &directory, error));
    zip->entries = tkm_arena_alloc(&zip->arena, directory.count, sizeof *zip->entries);
    zip_span *spans = tkm_arena_alloc(&zip->arena, directory.count, sizeof *spans);
    if (!zip->entries || !spans) return tkm_fail_memory(error);

    tkm_bytes rest = {file.data + directory.offset, directory.size};
    for (zip_span *span = spans; span < spans + directory.count; span++) {
        uint64_t size;
        TKM_TRY(read_central(&rest, span, &size, error));
        TKM_TRY(locate(tkm_bytes_slice(file, 0, directory.offset), source, size, span, error));
        TKM_TRY(
            add_entry(zip, span->name, tkm_bytes_slice(file, span->end - size, span->end), error));
    }
    if (rest.size > 0)
        return tkm_fail(error, TKM_ERR_FORMAT,
                        "the ZIP directory is longer than its count of entries" WAY_OUT);
    TKM_TRY(check_disjoint(spans, directory.count, error));
    const char *repeated = tkm_sort_by_name(zip->entries, zip->count, sizeof *zip->entries);
    if (!repeated) return TKM_OK;
    return tkm_fail(error, TKM_ERR_FORMAT, "the entry '%s' occurs twice; write the archive anew",
                    repeated);
}

tkm_status tkm_zip_open_mapped(tkm_zip *zip, tkm_bytes file, const tkm_file *source,
                               tkm_error *error) {
    *zip = (tkm_zip){0};
    tkm_status status = read_entries(zip, file, source, error);
    if (status != TKM_OK) tkm_zip_close(zip);
    return status;
}

tkm_status tkm_zip_open(tkm_zip *zip, tkm_bytes file, tkm_error *error) {
    return tkm_zip_open_mapped(zip, file, NULL, error);
}

const tkm_named_bytes *tkm_zip_find(const tkm_zip *zip, const char *name) {
    return tkm_find_by_name(zip->entries, zip->count, sizeof *zip->entries, name);
}

void tkm_zip_close(tkm_zip *zip) {
    tkm_arena_free(&zip->arena);
    *zip = (tkm_zip){0};
}
