#include "dataset/reader.h"

#include <inttypes.h>
#include <stdlib.h>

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
        .shard_count = dataset->shards.size,
        .columns = dataset->columns.names,
        .column_types = dataset->columns.types,
        .column_count = dataset->columns.count,
    };
}

static tkm_status load(tkm_dataset *dataset, const char *path, const char *split,
                       tkm_error *error) {
    tkm_catalog *catalog = &dataset->catalog;
    dataset->folder = strdup(path);
    if (!dataset->folder) return tkm_fail_memory(error);
    TKM_TRY(tkm_catalog_open(catalog, dataset->folder, &dataset->manifest, error));
    const char *name;
    json_t *counts;
    json_object_foreach(catalog->splits, name, counts) {
        TKM_TRY(TKM_PUSH(&dataset->splits, error, name));
        if (!split) split = name;
    }
    const json_t *shards;
    TKM_TRY(tkm_catalog_shards(catalog, split, &shards, error));
    TKM_TRY(TKM_RESERVE(&dataset->shards, json_array_size(shards), error));
    uint64_t tokens = 0;
    for (size_t i = 0; i < json_array_size(shards); i++) {
        tkm_mapped_shard *shard = &dataset->shards.data[dataset->shards.size++];
        size_t batch = dataset->batches.size;
        TKM_TRY(
            tkm_catalog_map(catalog, json_array_get(shards, i), shard, &dataset->batches, error));
        while (batch < dataset->batches.size) dataset->batches.data[batch++].shard = i;
        TKM_TRY(TKM_PUSH(&dataset->shard_starts, error, tokens));
        tokens += shard->tokens;
    }
    describe(dataset, split);
    return tkm_trace_map(&dataset->trace, catalog, shards, error);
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
    for (size_t i = 0; i < dataset->shards.size; i++) tkm_catalog_unmap(&dataset->shards.data[i]);
    tkm_trace_unmap(&dataset->trace);
    tkm_catalog_close(&dataset->catalog);
    tkm_buffer_free(&dataset->manifest);
    free(dataset->shards.data);
    free(dataset->shard_starts.data);
    free(dataset->batches.data);
    free((void *)dataset->splits.data);
    free(dataset->folder);
    free(dataset);
}

const tkm_dataset_info *tkm_dataset_describe(const tkm_dataset *dataset) {
    return &dataset->info;
}

static const tkm_row_batch *batch_of(const tkm_batches *batches, uint64_t row) {
    size_t low = 0, high = batches->size;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        if (batches->data[middle].first_row <= row)
            low = middle;
        else
            high = middle;
    }
    return &batches->data[low];
}

tkm_status tkm_dataset_row(const tkm_dataset *dataset, uint64_t row, size_t column,
                           const void **values, size_t *count, tkm_error *error) {
    const tkm_dataset_info *info = &dataset->info;
    if (row >= info->rows || column >= info->column_count)
        return tkm_fail(error, TKM_ERR_ARGUMENT,
                        "%s: has no row %" PRIu64 " in column %zu; split %s has %" PRIu64
                        " rows and %zu columns",
                        dataset->folder, row, column, info->split, info->rows, info->column_count);
    const tkm_row_batch *batch = batch_of(&dataset->batches, row);
    tkm_row_span span;
    tkm_column_role role = dataset->columns.roles[column];
    const tkm_dataset_layout *layout = &dataset->catalog.layout;
    if (!tkm_row_batch_column(batch, layout, role, row - batch->first_row, &span))
        return tkm_fail(error, TKM_ERR_MISMATCH,
                        "%s: row %" PRIu64 " of split %s lies outside its shard; run `tokenmill "
                        "verify` to find the damaged file",
                        dataset->folder, row, info->split);
    *values = batch->values[role] + span.begin * tkm_id_type_size(info->column_types[column]);
    *count = span.end - span.begin;
    return TKM_OK;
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
        *length += tkm_load32(batch->values[TKM_COLUMN_LENGTHS] + i * sizeof(uint32_t));
    return *length <= layout->row_length;
}

tkm_status tkm_dataset_trace(const tkm_dataset *dataset, uint64_t row, tkm_trace_fn visit,
                             void *context, tkm_error *error) {
    const tkm_dataset_info *info = &dataset->info;
    if (dataset->trace.status != TKM_OK)
        return tkm_fail(error, dataset->trace.status, "%s", dataset->trace.error.message);
    if (row >= info->rows)
        return tkm_fail(error, TKM_ERR_ARGUMENT,
                        "%s: has no row %" PRIu64 "; split %s has %" PRIu64 " rows, counted from 0",
                        dataset->folder, row, info->split, info->rows);
    const tkm_row_batch *batch = batch_of(&dataset->batches, row);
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
