#include "dataset/catalog.h"

#include <inttypes.h>
#include <stdlib.h>

#include "dataset/sequences.h"

/* Far past any dataset, and low enough that no size computed from a count overflows. */
#define MOST_COUNT (UINT64_C(1) << 56)

uint64_t tkm_catalog_count(const json_t *object, const char *key) {
    return TKM_MIN((uint64_t)json_integer_value(json_object_get(object, key)), MOST_COUNT);
}

static const char *text_of(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

static tkm_status fail_manifest(const tkm_catalog *catalog, const char *what, tkm_error *error) {
    return tkm_fail(error, TKM_ERR_MISMATCH, "%s/" TKM_MANIFEST_NAME ": %s; pack again",
                    catalog->folder, what);
}

static tkm_status read_layout(tkm_catalog *catalog, tkm_error *error) {
    const json_t *manifest = catalog->manifest, *names = json_object_get(manifest, "columns");
    tkm_dataset_layout *layout = &catalog->layout;
    TKM_TRY(tkm_dataset_format_parse(text_of(manifest, "format"), &layout->format, error));
    TKM_TRY(tkm_id_type_parse(text_of(manifest, "dtype"), &layout->id_type, error));
    layout->vocab_size =
        (uint32_t)tkm_catalog_count(json_object_get(manifest, "vocabulary"), "size");
    layout->row_length = tkm_catalog_count(manifest, "row_length");
    for (size_t i = 0; i < json_array_size(names); i++)
        if (json_is_string(json_array_get(names, i)))
            tkm_dataset_layout_add_column(layout, json_string_value(json_array_get(names, i)));
    tkm_dataset_columns columns = tkm_dataset_columns_of(layout);
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        if (i >= columns.count || !name || strcmp(name, columns.names[i]) != 0)
            return tkm_fail(error, TKM_ERR_UNSUPPORTED, "unknown column \"%.60s\"",
                            name ? name : "");
    }
    return tkm_dataset_layout_settle(layout, error);
}

tkm_status tkm_catalog_open(tkm_catalog *catalog, const char *folder, tkm_buffer *text,
                            tkm_error *error) {
    *catalog = (tkm_catalog){folder};
    TKM_TRY(tkm_manifest_read(folder, &catalog->manifest, text, error));
    if (tkm_manifest_is_curated(catalog->manifest))
        return tkm_fail(
            error, TKM_ERR_FORMAT,
            "%s: holds the text that `tokenmill curate` kept, and no rows; pack %s/kept", folder,
            folder);
    catalog->splits = json_object_get(catalog->manifest, "splits");
    if (json_object_size(catalog->splits) == 0)
        return fail_manifest(catalog, "it names no split", error);
    if (read_layout(catalog, error) == TKM_OK) return TKM_OK;
    tkm_error_prefix(error, "%s/" TKM_MANIFEST_NAME " may need a newer tokenmill", folder);
    return TKM_ERR_UNSUPPORTED;
}

void tkm_catalog_close(tkm_catalog *catalog) {
    json_decref(catalog->manifest);
    *catalog = (tkm_catalog){0};
}

static tkm_status fail_no_split(const tkm_catalog *catalog, const char *split, tkm_error *error) {
    tkm_error_format(error, "%s: has no split \"%.120s\"; choose from", catalog->folder, split);
    const char *name;
    json_t *value;
    json_object_foreach(catalog->splits, name, value) tkm_error_append(error, " \"%s\"", name);
    return TKM_ERR_NOT_FOUND;
}

tkm_status tkm_catalog_shards(const tkm_catalog *catalog, const char *split, const json_t **shards,
                              tkm_error *error) {
    const json_t *counts = json_object_get(catalog->splits, split);
    if (!counts) return fail_no_split(catalog, split, error);
    *shards = json_object_get(counts, "shards");
    uint64_t rows = 0, tokens = 0;
    for (size_t i = 0; i < json_array_size(*shards); i++) {
        rows += tkm_catalog_count(json_array_get(*shards, i), "rows");
        tokens += tkm_catalog_count(json_array_get(*shards, i), "tokens");
    }
    if (rows == tkm_catalog_count(counts, "rows") && tokens == tkm_catalog_count(counts, "tokens"))
        return TKM_OK;
    return fail_manifest(catalog, "a split's shards do not add up to its rows and tokens", error);
}

tkm_status tkm_catalog_find_file(const tkm_catalog *catalog, const json_t *file, char **path,
                                 tkm_error *error) {
    *path = tkm_path_join(catalog->folder, text_of(file, "path"));
    if (!*path) return tkm_fail_memory(error);
    uint64_t size = tkm_catalog_count(file, "size");
    tkm_status status = tkm_check_file_size(*path, size, size, error);
    if (status == TKM_OK) return TKM_OK;
    free(*path);
    *path = NULL;
    return status;
}

tkm_status tkm_catalog_map_file(const tkm_catalog *catalog, const char *name, tkm_bytes *out,
                                tkm_error *error) {
    const json_t *file = tkm_manifest_file(catalog->manifest, name);
    if (!file) return fail_manifest(catalog, "a shard is not among its files", error);
    const json_t *digest = json_object_get(file, "digest");
    if (catalog->pager)
        return tkm_pager_map(catalog->pager, name, tkm_catalog_count(file, "size"),
                             (tkm_bytes){json_string_value(digest), json_string_length(digest)},
                             out, error);
    char *path;
    TKM_TRY(tkm_catalog_find_file(catalog, file, &path, error));
    tkm_status status = tkm_file_map(path, out, error);
    free(path);
    return status;
}

static tkm_status map_lengths(const tkm_catalog *catalog, const char *name, tkm_mapped_shard *shard,
                              tkm_row_batch *batch, tkm_error *error) {
    TKM_TRY(tkm_catalog_map_file(catalog, name, &shard->lengths, error));
    if (tkm_lengths_file_read(shard->lengths, batch)) return TKM_OK;
    return tkm_fail(error, TKM_ERR_MISMATCH,
                    "%s/%s: its header does not agree with its size; restore it, or pack again",
                    catalog->folder, name);
}

/* Checks the counts of the batches from `first` on, and numbers their rows within the shard. */
static bool number_batches(const tkm_mapped_shard *shard, tkm_batches *batches, size_t first) {
    uint64_t rows = 0, tokens = 0, length = shard->layout->row_length;
    for (size_t i = first; i < batches->size; i++) {
        tkm_row_batch *batch = &batches->data[i];
        if (length && (batch->tokens % length || batch->tokens / length != batch->rows))
            return false;
        batch->pager = shard->pager;
        batch->first_row = rows;
        batch->first_token = tokens;
        rows += batch->rows;
        tokens += batch->tokens;
    }
    return rows == shard->rows && tokens == shard->tokens;
}

tkm_status tkm_catalog_map(const tkm_catalog *catalog, const json_t *shard, tkm_mapped_shard *out,
                           tkm_batches *batches, tkm_error *error) {
    const tkm_dataset_layout *layout = &catalog->layout;
    *out = (tkm_mapped_shard){layout, tkm_catalog_count(shard, "rows"),
                              tkm_catalog_count(shard, "tokens"), .pager = catalog->pager};
    const char *name = text_of(shard, "path"), *index = text_of(shard, "index");
    TKM_TRY(tkm_catalog_map_file(catalog, name, &out->data, error));
    if (tkm_format_has_index(layout))
        TKM_TRY(tkm_catalog_map_file(catalog, index, &out->index, error));
    size_t first = batches->size;
    tkm_status status = tkm_format_of(layout)->read_shard(out, batches, error);
    if (status == TKM_OK && !number_batches(out, batches, first)) status = TKM_ERR_FORMAT;
    if (status == TKM_OK && tkm_format_has_lengths_file(layout))
        return map_lengths(catalog, text_of(shard, "seq_lengths"), out, &batches->data[first],
                           error);
    if (status != TKM_ERR_FORMAT) return status;
    return tkm_fail(error, TKM_ERR_MISMATCH,
                    "%s/%s%s%s: a header does not agree with the manifest's %" PRIu64
                    " rows and %" PRIu64 " ids; restore the shard, or pack again",
                    catalog->folder, name, *index ? " or " : "", index, out->rows, out->tokens);
}

void tkm_catalog_unmap(tkm_mapped_shard *shard) {
    if (shard->pager) return;
    tkm_file_unmap(&shard->data);
    tkm_file_unmap(&shard->index);
    tkm_file_unmap(&shard->lengths);
}

bool tkm_row_batch_row(const tkm_row_batch *batch, const tkm_dataset_layout *layout, uint64_t row,
                       tkm_row_span *out) {
    uint64_t length = layout->row_length;
    *out = length ? (tkm_row_span){row * length, (row + 1) * length}
                  : tkm_format_of(layout)->row_span(batch, row, tkm_id_type_size(layout->id_type));
    return out->begin <= out->end && out->end <= batch->tokens;
}

bool tkm_row_batch_column(const tkm_row_batch *batch, const tkm_dataset_layout *layout,
                          tkm_column_role role, uint64_t row, tkm_row_span *out) {
    tkm_extent extent = tkm_column_kinds[role].extent;
    if (extent == TKM_PER_TOKEN) return tkm_row_batch_row(batch, layout, row, out);
    if (extent == TKM_PER_SEQUENCE) return tkm_row_batch_sequences(batch, layout, row, out);
    const char *offsets = tkm_paged(batch->pager, batch->offsets[extent] + 4 * row, 8);
    *out = (tkm_row_span){tkm_load32(offsets), tkm_load32(offsets + 4)};
    return out->begin <= out->end && out->end <= batch->counts[extent];
}
