#include "pack/rows/row_spans.h"

#include <stdlib.h>

tkm_status tkm_waiting_spans_add(tkm_waiting_spans *waiting, const tkm_token_batch *batch,
                                 uint64_t position, tkm_error *error) {
    const uint64_t *inputs = batch->columns[TKM_DOCUMENT_FILE].data;
    const uint64_t *records = batch->columns[TKM_DOCUMENT_RECORD].data;
    tkm_stored_spans *spans = &waiting->spans;
    size_t ended = batch->ends.size;
    TKM_TRY(TKM_RESERVE(spans, ended + 1, error));
    bool is_inside = waiting->is_inside_document;
    for (uint64_t i = 0, start = 0; i <= ended; i++) {
        uint64_t end = i < ended ? batch->ends.data[i] : tkm_token_batch_tokens(batch);
        if (end > start && !is_inside)
            spans->data[spans->size++] = (tkm_stored_span){position + start, inputs[i], records[i]};
        is_inside = i == ended && (is_inside || end > start);
        start = end;
    }
    waiting->is_inside_document = is_inside;
    return TKM_OK;
}

/* A row's BOS goes to the span that follows it, so that every row begins where some span does or
 * inside one. Readers leave the frame out. */
static uint64_t place_in_frames(uint64_t token, uint64_t row_length) {
    uint64_t row = token / (row_length - 2), in_row = token % (row_length - 2);
    return row * row_length + (in_row > 0 ? in_row + 1 : 0);
}

tkm_status tkm_waiting_spans_take(tkm_waiting_spans *waiting, const tkm_row_shape *shape,
                                  uint64_t position, uint64_t tokens, tkm_run_spans *out,
                                  tkm_placed_rows *run, tkm_error *error) {
    tkm_stored_spans *from = &waiting->spans, *to = &out->documents;
    to->size = 0;
    if (tokens == 0 || from->size == 0) return TKM_OK;
    TKM_TRY(TKM_RESERVE(to, from->size, error));
    size_t first = from->size > 1 && from->data[1].start <= position, end = first;
    for (; end < from->size && from->data[end].start < position + tokens; end++) {
        tkm_stored_span span = from->data[end];
        span.start -= TKM_MIN(span.start, position);
        if (shape->packing == TKM_PACK_FRAMED)
            span.start = place_in_frames(span.start, shape->length);
        to->data[to->size++] = span;
    }
    run->spans = to->data;
    run->span_count = to->size;
    run->continues_span = from->data[first].start < position;

    /* The last one stays, as it may go on in the next run. */
    from->size -= end - 1;
    memmove(from->data, from->data + end - 1, from->size * sizeof *from->data);
    return TKM_OK;
}

static tkm_stored_span span_at(const tkm_stored_spans *spans, uint64_t token) {
    size_t low = 0;
    for (size_t count = spans->size; count > 1; count -= count / 2)
        if (spans->data[low + count / 2].start <= token) low += count / 2;
    return spans->data[low];
}

tkm_status tkm_run_spans_fit(tkm_run_spans *spans, const tkm_row_shape *shape,
                             const tkm_fitted_rows *fitted, tkm_placed_rows *run,
                             tkm_error *error) {
    TKM_TRY(TKM_RESERVE(&spans->sequences, fitted->lengths.size, error));
    uint64_t start = 0;
    for (size_t row = 0, i = 0; row < fitted->row_ends.size; row++) {
        if (shape->is_padded) start = row * shape->length;
        for (; i < fitted->row_sequences.data[row]; start += fitted->lengths.data[i++]) {
            spans->sequences.data[i] = span_at(&spans->documents, fitted->starts.data[i]);
            spans->sequences.data[i].start = start;
        }
    }
    run->spans = spans->sequences.data;
    run->span_count = fitted->lengths.size;
    return TKM_OK;
}

void tkm_run_spans_free(tkm_run_spans *spans) {
    free(spans->documents.data);
    free(spans->sequences.data);
    *spans = (tkm_run_spans){0};
}
