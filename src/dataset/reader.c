#include "dataset/reader.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/address.h"
#include "dataset/sequences.h"

static void describe(tkm_dataset *dataset, const char *split) {
    const tkm_catalog *catalog = &dataset->catalog;
    const json_t *counts = json_object_get(catalog->splits, split);
    dataset->columns = tkm_dataset_columns_of(&catalog->layout);
    dataset->info = (tkm_dataset_info){
        .manifest = dataset->manifest.data,
        .format = catalog->layout.format,
        .splits = dataset->splits.data,
        .split_count = dataset->splits.size,
        .split = json_object_iter_key(json_object_iter_at(catalog->splits, split)),
        .rows = tkm_catalog_count(counts, "rows"),
        .tokens = tkm_catalog_count(counts, "tokens"),
        .documents = tkm_catalog_count(counts, "documents"),
        .row_length = catalog->layout.row_length,
        .shard_count = json_array_size(dataset->listed_shards),
        .columns = dataset->columns.names,
        .column_types = dataset->columns.types,
        .column_count = dataset->columns.count,
        .is_remote = catalog->pager != NULL,
    };
}

tkm_status tkm_dataset_shard(const tkm_dataset *dataset, size_t number, const tkm_split_shard **out,
                             tkm_error *error) {
    tkm_split_shard *shard = &dataset->shards[number];
    *out = shard;
    if (shard->is_mapped) return TKM_OK;
    shard->batches.size = 0;
    TKM_TRY(tkm_catalog_map(&dataset->catalog, json_array_get(dataset->listed_shards, number),
                            &shard->files, &shard->batches, error));
    TKM_TRY(tkm_pager_check(dataset->catalog.pager, error));
    for (size_t i = 0; i < shard->batches.size; i++) {
        shard->batches.data[i].shard = number;
        shard->batches.data[i].first_row += shard->first_row;
    }
    shard->is_mapped = true;
    return TKM_OK;
}

static tkm_status map_trace(tkm_dataset *dataset, tkm_error *error) {
    if (dataset->has_mapped_trace) return TKM_OK;
    TKM_TRY(tkm_trace_map(&dataset->trace, &dataset->catalog, dataset->listed_shards, error));
    dataset->has_mapped_trace = true;
    return TKM_OK;
}

static tkm_status place_shards(tkm_dataset *dataset, tkm_error *error) {
    size_t count = json_array_size(dataset->listed_shards);
    tkm_split_shard *shards = dataset->shards = calloc(count + 1, sizeof *shards);
    if (!shards) return tkm_fail_memory(error);
    for (size_t i = 0; i < count; i++) {
        const json_t *listed = json_array_get(dataset->listed_shards, i);
        shards[i + 1].first_row = shards[i].first_row + tkm_catalog_count(listed, "rows");
        shards[i + 1].first_token = shards[i].first_token + tkm_catalog_count(listed, "tokens");
    }
    return TKM_OK;
}

static uint64_t stored_size(const json_t *manifest) {
    const json_t *files = json_object_get(manifest, "files");
    uint64_t size = 0;
    for (size_t i = 0; i < json_array_size(files); i++)
        size += tkm_catalog_count(json_array_get(files, i), "size");
    return size;
}

/* The version is taken first, so that it can never be newer than the manifest that is read. */
static tkm_status open_catalog(tkm_dataset *dataset, tkm_error *error) {
    tkm_catalog *catalog = &dataset->catalog;
    if (!tkm_is_remote(dataset->folder))
        return tkm_catalog_open(catalog, dataset->folder, &dataset->manifest, error);
    tkm_pager *pager = NULL;
    tkm_status status = tkm_pager_new(dataset->folder, TKM_MANIFEST_NAME, &pager, error);
    if (status == TKM_ERR_NOT_FOUND) return tkm_fail_no_manifest(dataset->folder, error);
    if (status == TKM_OK)
        status = tkm_catalog_open(catalog, dataset->folder, &dataset->manifest, error);
    catalog->pager = pager;
    if (status == TKM_OK) tkm_pager_expect(pager, stored_size(catalog->manifest));
    return status;
}

static tkm_status load(tkm_dataset *dataset, const char *path, const char *split,
                       tkm_error *error) {
    tkm_catalog *catalog = &dataset->catalog;
    dataset->folder = strdup(path);
    if (!dataset->folder) return tkm_fail_memory(error);
    TKM_TRY(open_catalog(dataset, error));
    const char *name;
    json_t *counts;
    json_object_foreach(catalog->splits, name, counts) {
        TKM_TRY(TKM_PUSH(&dataset->splits, error, name));
        if (!split) split = name;
    }
    TKM_TRY(tkm_catalog_shards(catalog, split, &dataset->listed_shards, error));
    TKM_TRY(place_shards(dataset, error));
    describe(dataset, split);
    if (catalog->pager) return TKM_OK;
    for (size_t i = 0; i < dataset->info.shard_count; i++)
        TKM_TRY(tkm_dataset_shard(dataset, i, &(const tkm_split_shard *){NULL}, error));
    return map_trace(dataset, error);
}

tkm_status tkm_dataset_open(const char *path, const char *split, tkm_dataset **out,
                            tkm_error *error) {
    *out = calloc(1, sizeof **out);
    if (!*out) return tkm_fail_memory(error);
    tkm_status status = load(*out, path, split, error);
    if (status == TKM_OK) return TKM_OK;
    tkm_dataset_free(*out);
    *out = NULL;
    return status;
}

void tkm_dataset_free(tkm_dataset *dataset) {
    if (!dataset) return;
    for (size_t i = 0; i < dataset->info.shard_count; i++) {
        tkm_catalog_unmap(&dataset->shards[i].files);
        free(dataset->shards[i].batches.data);
    }
    tkm_trace_unmap(&dataset->trace);
    tkm_pager_free(dataset->catalog.pager);
    tkm_catalog_close(&dataset->catalog);
    tkm_buffer_free(&dataset->manifest);
    free(dataset->shards);
    free((void *)dataset->splits.data);
    free(dataset->folder);
    free(dataset);
}

const tkm_dataset_info *tkm_dataset_describe(const tkm_dataset *dataset) {
    return &dataset->info;
}

/* The row must exist. */
static tkm_status find_batch(const tkm_dataset *dataset, uint64_t row, const tkm_row_batch **out,
                             tkm_error *error) {
    size_t number = 0;
    for (size_t count = dataset->info.shard_count; count > 1; count -= count / 2)
        if (dataset->shards[number + count / 2].first_row <= row) number += count / 2;
    const tkm_split_shard *shard;
    TKM_TRY(tkm_dataset_shard(dataset, number, &shard, error));
    const tkm_row_batch *batch = shard->batches.data;
    for (size_t count = shard->batches.size; count > 1; count -= count / 2)
        if (batch[count / 2].first_row <= row) batch += count / 2;
    *out = batch;
    return TKM_OK;
}

static tkm_status read_row(const tkm_dataset *dataset, uint64_t row, size_t column,
                           const void **values, size_t *count, tkm_error *error) {
    const tkm_dataset_info *info = &dataset->info;
    if (row >= info->rows || column >= info->column_count)
        return tkm_fail(error, TKM_ERR_ARGUMENT,
                        "%s: has no row %" PRIu64 " in column %zu; split %s has %" PRIu64
                        " rows and %zu columns",
                        dataset->folder, row, column, info->split, info->rows, info->column_count);
    const tkm_row_batch *batch;
    TKM_TRY(find_batch(dataset, row, &batch, error));
    tkm_row_span span;
    tkm_column_role role = dataset->columns.roles[column];
    const tkm_dataset_layout *layout = &dataset->catalog.layout;
    if (!tkm_row_batch_column(batch, layout, role, row - batch->first_row, &span))
        return tkm_fail(error, TKM_ERR_MISMATCH,
                        "%s: row %" PRIu64 " of split %s lies outside its shard; run `tokenmill "
                        "verify` to find the damaged file",
                        dataset->folder, row, info->split);
    size_t width = tkm_id_type_size(info->column_types[column]);
    *values = batch->values[role] + span.begin * width;
    *count = span.end - span.begin;
    return batch->pager ? tkm_pager_copy_out(batch->pager, values, *count * width, error) : TKM_OK;
}

tkm_status tkm_dataset_row(const tkm_dataset *dataset, uint64_t row, size_t column,
                           const void **values, size_t *count, tkm_error *error) {
    tkm_pager *pager = dataset->catalog.pager;
    tkm_pager_enter(pager);
    return tkm_pager_leave(pager, read_row(dataset, row, column, values, count, error), error);
}

tkm_status tkm_dataset_row_ids(const tkm_dataset *dataset, uint64_t row, size_t limit, tkm_ids *ids,
                               tkm_error *error) {
    size_t size = tkm_id_type_size(dataset->catalog.layout.id_type);
    for (size_t column = 0; column < dataset->columns.count; column++) {
        if (tkm_column_kinds[dataset->columns.roles[column]].holds != TKM_HOLDS_IDS) continue;
        const void *values;
        size_t count;
        TKM_TRY(tkm_dataset_row(dataset, row, column, &values, &count, error));
        count = TKM_MIN(count, limit);
        limit -= count;
        TKM_TRY(TKM_RESERVE(ids, count, error));
        for (size_t i = 0; i < count; i++) {
            const char *id = (const char *)values + i * size;
            ids->data[ids->size++] = size == 2 ? tkm_load16(id) : tkm_load32(id);
        }
    }
    return TKM_OK;
}

/* Leaves the padding out of a row's length. False where the row's sequences are damaged. */
static bool cut_padding(const tkm_row_batch *batch, const tkm_dataset_layout *layout, uint64_t row,
                        uint64_t *length) {
    tkm_row_span sequences;
    if (!tkm_format_has_lengths_file(layout)) return true;
    if (!tkm_row_batch_sequences(batch, layout, row, &sequences)) return false;
    *length = 0;
    for (uint64_t i = sequences.begin; i < sequences.end; i++)
        *length +=
            tkm_load32(tkm_paged(batch->pager, batch->values[TKM_COLUMN_LENGTHS] + 4 * i, 4));
    return *length <= layout->row_length;
}

static tkm_status trace_row(const tkm_dataset *dataset, uint64_t row, tkm_trace_fn visit,
                            void *context, tkm_error *error) {
    const tkm_dataset_info *info = &dataset->info;
    TKM_TRY(map_trace((tkm_dataset *)dataset, error));
    if (dataset->trace.status != TKM_OK)
        return tkm_fail(error, dataset->trace.status, "%s", dataset->trace.error.message);
    if (row >= info->rows)
        return tkm_fail(error, TKM_ERR_ARGUMENT,
                        "%s: has no row %" PRIu64 "; split %s has %" PRIu64 " rows, counted from 0",
                        dataset->folder, row, info->split, info->rows);
    const tkm_row_batch *batch;
    TKM_TRY(find_batch(dataset, row, &batch, error));
    const tkm_dataset_layout *layout = &dataset->catalog.layout;
    tkm_row_span ids;
    bool is_sound = tkm_row_batch_row(batch, layout, row - batch->first_row, &ids);
    tkm_traced_row traced = {batch->shard, batch->first_token + ids.begin, ids.end - ids.begin};
    if (is_sound && cut_padding(batch, layout, row - batch->first_row, &traced.filled) &&
        tkm_trace_visit(&dataset->trace, traced, visit, context))
        return TKM_OK;
    return tkm_fail(error, TKM_ERR_MISMATCH,
                    "%s: the trace of row %" PRIu64 " of split %s is damaged; run `tokenmill "
                    "verify` to find the file",
                    dataset->folder, row, info->split);
}

tkm_status tkm_dataset_trace(const tkm_dataset *dataset, uint64_t row, tkm_trace_fn visit,
                             void *context, tkm_error *error) {
    tkm_pager *pager = dataset->catalog.pager;
    tkm_pager_enter(pager);
    return tkm_pager_leave(pager, trace_row(dataset, row, visit, context, error), error);
}
