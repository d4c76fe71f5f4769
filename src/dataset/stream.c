#include "dataset/stream.h"

#include <inttypes.h>

static uint64_t start_of(const tkm_dataset *dataset, const tkm_row_batch *batch) {
    return dataset->shard_starts.data[batch->shard] + batch->first_token;
}

tkm_id_stream tkm_id_stream_at(const tkm_dataset *dataset, uint64_t token) {
    const tkm_row_batch *batch = dataset->batches.data;
    for (size_t count = dataset->batches.size; count > 1; count -= count / 2)
        if (start_of(dataset, batch + count / 2) <= token) batch += count / 2;
    tkm_id_stream stream = {dataset, batch, .token = token - start_of(dataset, batch)};
    for (uint64_t count = batch->rows; count > 1; count -= count / 2) {
        /* A damaged index only misleads the search, and reading reports it. */
        tkm_row_span span;
        (void)tkm_row_batch_row(batch, &dataset->catalog.layout, stream.row + count / 2, &span);
        if (span.begin <= stream.token) stream.row += count / 2;
    }
    stream.last_row = UINT64_MAX;
    return stream;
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
    const tkm_row_batch *last = stream->batch - 1;
    size_t id_size = tkm_id_type_size(dataset->catalog.layout.id_type);
    return last->tokens > 0 &&
           !is_token(dataset, last->values[TKM_COLUMN_IDS] + (last->tokens - 1) * id_size,
                     "eos_token_id");
}

tkm_status tkm_id_stream_next(tkm_id_stream *stream, size_t most, tkm_stream_piece *out,
                              tkm_error *error) {
    const tkm_dataset *dataset = stream->dataset;
    const tkm_dataset_layout *layout = &dataset->catalog.layout;
    const tkm_row_batch *last = &dataset->batches.data[dataset->batches.size - 1];
    for (;;) {
        const tkm_row_batch *batch = stream->batch;
        if (stream->token == batch->tokens && batch < last) {
            *stream = (tkm_id_stream){dataset, batch + 1, .last_row = stream->last_row};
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
        out->continues =
            stream->token == 0 && stream->last_row != UINT64_MAX && continues_document(stream, out);
        stream->token += out->count;
        stream->last_row = out->row;
        return TKM_OK;
    }
}
