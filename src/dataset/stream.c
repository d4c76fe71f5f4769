#include "dataset/stream.h"

#include <inttypes.h>

static tkm_status find_token(const tkm_dataset *dataset, uint64_t token, tkm_id_stream *out,
                             tkm_error *error) {
    size_t number = 0;
    for (size_t count = dataset->info.shard_count; count > 1; count -= count / 2)
        if (dataset->shards[number + count / 2].first_token <= token) number += count / 2;
    const tkm_split_shard *shard;
    TKM_TRY(tkm_dataset_shard(dataset, number, &shard, error));
    token -= shard->first_token;
    const tkm_row_batch *batch = shard->batches.data;
    for (size_t count = shard->batches.size; count > 1; count -= count / 2)
        if (batch[count / 2].first_token <= token) batch += count / 2;
    *out = (tkm_id_stream){dataset, batch, .token = token - batch->first_token, UINT64_MAX};
    for (uint64_t count = batch->rows; count > 1; count -= count / 2) {
        /* A damaged index only misleads the search, and reading reports it. */
        tkm_row_span span;
        (void)tkm_row_batch_row(batch, &dataset->catalog.layout, out->row + count / 2, &span);
        if (span.begin <= out->token) out->row += count / 2;
    }
    return TKM_OK;
}

tkm_status tkm_id_stream_at(const tkm_dataset *dataset, uint64_t token, tkm_id_stream *out,
                            tkm_error *error) {
    tkm_pager *pager = dataset->catalog.pager;
    tkm_pager_enter(pager);
    return tkm_pager_leave(pager, find_token(dataset, token, out, error), error);
}

/* `*next` is NULL after the last. A shard may have no batch. */
static tkm_status find_next_batch(const tkm_dataset *dataset, const tkm_row_batch *batch,
                                  const tkm_row_batch **next, tkm_error *error) {
    const tkm_split_shard *shard = &dataset->shards[batch->shard];
    *next = batch + 1 < shard->batches.data + shard->batches.size ? batch + 1 : NULL;
    for (size_t number = batch->shard + 1; !*next && number < dataset->info.shard_count; number++) {
        TKM_TRY(tkm_dataset_shard(dataset, number, &shard, error));
        if (shard->batches.size > 0) *next = shard->batches.data;
    }
    return TKM_OK;
}

static bool keep_span(void *out, const tkm_trace_span *span) {
    *(tkm_trace_span *)out = *span;
    return false;
}

tkm_status tkm_document_origin(const tkm_dataset *dataset, uint64_t row, tkm_trace_span *out,
                               tkm_error *error) {
    *out = (tkm_trace_span){0};
    return tkm_dataset_trace(dataset, row, keep_span, out, error);
}

static bool is_token(const tkm_dataset *dataset, const char *id, const char *key) {
    const json_t *vocabulary = json_object_get(dataset->catalog.manifest, "vocabulary");
    bool is_narrow = dataset->catalog.layout.id_type == TKM_ID_UINT16;
    (void)tkm_paged(dataset->catalog.pager, id, is_narrow ? 2 : 4);
    return (is_narrow ? tkm_load16(id) : tkm_load32(id)) == tkm_catalog_count(vocabulary, key);
}

/* Whether a shard's first piece goes on with the document that the shard before ends in. Without a
 * trace, the tokens around each document tell. Without those too, nothing does. */
static bool continues_document(const tkm_id_stream *stream, const tkm_stream_piece *piece) {
    const tkm_dataset *dataset = stream->dataset;
    if (!tkm_format_of(&dataset->catalog.layout)->cuts_rows) return false;
    tkm_trace_span before, after;
    if (tkm_document_origin(dataset, stream->last_row, &before, NULL) == TKM_OK &&
        tkm_document_origin(dataset, piece->row, &after, NULL) == TKM_OK)
        return before.input == after.input && before.record == after.record;
    const json_t *contract = json_object_get(dataset->catalog.manifest, "contract");
    const char *around = json_string_value(json_object_get(contract, "document_tokens"));
    if (!around || strcmp(around, "none") == 0) return false;
    if (strcmp(around, "eos") != 0 && !is_token(dataset, piece->ids, "bos_token_id")) return true;
    if (strcmp(around, "bos") == 0) return false;
    const tkm_row_batch *last = stream->batch_before;
    size_t id_size = tkm_id_type_size(dataset->catalog.layout.id_type);
    return last->tokens > 0 &&
           !is_token(dataset, last->values[TKM_COLUMN_IDS] + (last->tokens - 1) * id_size,
                     "eos_token_id");
}

tkm_status tkm_id_stream_next(tkm_id_stream *stream, size_t most, tkm_stream_piece *out,
                              tkm_error *error) {
    const tkm_dataset *dataset = stream->dataset;
    const tkm_dataset_layout *layout = &dataset->catalog.layout;
    for (;;) {
        const tkm_row_batch *batch = stream->batch, *next = NULL;
        if (stream->token == batch->tokens) TKM_TRY(find_next_batch(dataset, batch, &next, error));
        if (next) {
            *stream = (tkm_id_stream){dataset, next, batch, .last_row = stream->last_row};
            continue;
        }
        tkm_row_span span;
        if (stream->row >= batch->rows || !tkm_row_batch_row(batch, layout, stream->row, &span) ||
            span.begin > stream->token || span.end < stream->token)
            return tkm_fail(error, TKM_ERR_MISMATCH,
                            "%s: the index of split %s is damaged near row %" PRIu64
                            "; run `tokenmill verify` to find the file",
                            dataset->folder, dataset->info.split, batch->first_row + stream->row);
        if (span.end == stream->token) {
            stream->row++;
            continue;
        }
        size_t offset = stream->token * tkm_id_type_size(layout->id_type);
        *out = (tkm_stream_piece){batch->first_row + stream->row,
                                  batch->values[TKM_COLUMN_IDS] + offset,
                                  TKM_MIN(span.end - stream->token, most)};
        if (batch->pager)
            tkm_pager_load(batch->pager, out->ids, out->count * tkm_id_type_size(layout->id_type),
                           true);
        out->continues =
            stream->token == 0 && stream->last_row != UINT64_MAX && continues_document(stream, out);
        stream->token += out->count;
        stream->last_row = out->row;
        return TKM_OK;
    }
}
