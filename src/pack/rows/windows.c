#include "pack/rows/windows.h"

#include <stdlib.h>

typedef struct walk {
    tkm_window_state *window;
    uint32_t row_length;
    uint64_t position, window_end; /* The first is where the open sequence begins. */
    tkm_fitted_rows *out;
    tkm_error *error;
} walk;

static tkm_status end_window(const walk *self) {
    tkm_fitted_rows *out = self->out;
    tkm_lengths *lengths = &self->window->lengths;
    if (lengths->size >= UINT32_MAX)
        return tkm_fail(self->error, TKM_ERR_LIMIT,
                        "too many documents share a window of best-fit; lower --length");
    TKM_TRY(tkm_fit_rows(&out->fit, lengths->data, (uint32_t)lengths->size, self->row_length,
                         self->error));
    TKM_TRY(TKM_RESERVE(&out->window_starts, lengths->size, self->error));
    for (uint64_t i = 0, start = out->tokens; i < lengths->size; start += lengths->data[i++])
        out->window_starts.data[i] = start;
    for (size_t row = 0, i = 0; row < out->fit.row_ends.size; row++) {
        for (; i < out->fit.row_ends.data[row]; i++) {
            uint32_t sequence = out->fit.order.data[i];
            TKM_TRY(TKM_PUSH(&out->starts, self->error, out->window_starts.data[sequence]));
            TKM_TRY(TKM_PUSH(&out->lengths, self->error, lengths->data[sequence]));
            out->tokens += lengths->data[sequence];
        }
        TKM_TRY(TKM_PUSH(&out->row_sequences, self->error, out->lengths.size));
        TKM_TRY(TKM_PUSH(&out->row_ends, self->error, out->tokens));
    }
    lengths->size = 0;
    return TKM_OK;
}

static tkm_status end_sequence(walk *self, uint32_t length) {
    TKM_TRY(TKM_PUSH(&self->window->lengths, self->error, length));
    self->window->open_tokens -= length;
    self->position += length;
    if (self->position < self->window_end) return TKM_OK;
    self->window_end += tkm_fit_window(self->row_length);
    return end_window(self);
}

static tkm_status add_tokens(walk *self, uint64_t count) {
    tkm_window_state *window = self->window;
    for (window->open_tokens += count; window->open_tokens > self->row_length;) {
        window->cut_documents += !window->is_cut;
        window->is_cut = true;
        TKM_TRY(end_sequence(self, self->row_length));
    }
    return TKM_OK;
}

tkm_status tkm_windows_advance(tkm_window_state *window, size_t row_length,
                               const tkm_stream_part *part, tkm_fitted_rows *out,
                               tkm_error *error) {
    uint64_t size = tkm_fit_window(row_length), position = part->position - window->open_tokens;
    walk self = {window, (uint32_t)row_length, position, (position / size + 1) * size, out, error};
    out->lengths.size = out->starts.size = out->row_sequences.size = out->row_ends.size = 0;
    out->tokens = 0;
    uint64_t passed = 0;
    for (size_t i = 0; i < part->documents; passed = part->ends[i++]) {
        TKM_TRY(add_tokens(&self, part->ends[i] - passed));
        if (window->open_tokens > 0) TKM_TRY(end_sequence(&self, (uint32_t)window->open_tokens));
        window->is_cut = false;
    }
    TKM_TRY(add_tokens(&self, part->tokens - passed));
    return part->is_last ? end_window(&self) : TKM_OK;
}

void tkm_fitted_rows_free(tkm_fitted_rows *rows) {
    free(rows->lengths.data);
    free(rows->starts.data);
    free(rows->row_sequences.data);
    free(rows->row_ends.data);
    free(rows->window_starts.data);
    tkm_fit_free(&rows->fit);
    *rows = (tkm_fitted_rows){0};
}
