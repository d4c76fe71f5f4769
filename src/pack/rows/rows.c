#include "pack/rows/rows.h"

#include <stdlib.h>

#include "pack/rows/row_ids.h"

/* A smaller batch is copied, so that a window lies in few buffers. */
#define LEAST_KEPT_BYTES (64 * TKM_KIB)

typedef struct slot_state {
    tkm_write_cursor at;
    tkm_row_ids rows;
} slot_state;

/* Finds the rows that `part` completes, and how many of the stream's tokens they take. */
static tkm_status find_rows(tkm_rows *self, const tkm_stream_part *part, tkm_row_ids *rows,
                            uint64_t *taken, tkm_error *error) {
    const tkm_row_shape *shape = &self->shape;
    if (shape->packing == TKM_PACK_DOCUMENTS) {
        rows->run = (tkm_placed_rows){NULL, part->tokens, part->ends, part->documents};
        *taken = part->tokens;
    } else if (shape->packing == TKM_PACK_BEST_FIT) {
        tkm_fitted_rows *fitted = &rows->fitted;
        TKM_TRY(tkm_windows_advance(&self->window, shape->length, part, fitted, error));
        size_t count = fitted->row_ends.size;
        rows->run =
            (tkm_placed_rows){.count = shape->is_padded ? count * shape->length : fitted->tokens,
                              .row_ends = fitted->row_ends.data,
                              .row_count = count,
                              .sequence_lengths = fitted->lengths.data,
                              .row_sequences = fitted->row_sequences.data};
        *taken = fitted->tokens;
    } else {
        size_t piece = shape->length - (shape->packing == TKM_PACK_FRAMED ? 2 : 0);
        size_t count = (self->waiting + part->tokens) / piece;
        rows->run = (tkm_placed_rows){.count = count * shape->length, .row_count = count};
        *taken = count * piece;
    }
    return TKM_OK;
}

static tkm_status advance(tkm_rows *self, tkm_stream_part part, slot_state *state,
                          tkm_error *error) {
    uint64_t taken = 0;
    part.position = self->position;
    TKM_TRY(find_rows(self, &part, &state->rows, &taken, error));
    TKM_TRY(tkm_waiting_spans_take(&self->waiting_spans, &self->shape,
                                   self->position - self->waiting, taken, &state->rows.spans,
                                   &state->rows.run, error));
    self->documents += part.documents;
    self->position += part.tokens;
    self->waiting += part.tokens - taken;
    state->at = self->cursor;
    tkm_writer_advance(self->writer, &self->cursor, &state->rows.run);
    return TKM_OK;
}

/* Rows always take all the ids that waited. */
static void move_remainder(tkm_rows *self, tkm_row_ids *rows) {
    tkm_buffer spare = rows->lead;
    rows->lead = self->remainder;
    self->remainder = (tkm_buffer){spare.data, 0, spare.capacity};
    tkm_buffer_list empty = rows->kept;
    rows->kept = self->kept;
    self->kept = empty;
}

/* The buffers that a slot's last rows were made from are free once the slot comes round again. */
static tkm_status take_back(tkm_rows *self, tkm_buffer_list *used, tkm_error *error) {
    for (; used->size > 0; used->size--)
        TKM_TRY(TKM_PUSH(
            &self->spare, error,
            (tkm_buffer){used->data[used->size - 1].data, 0, used->data[used->size - 1].capacity}));
    return TKM_OK;
}

static tkm_status keep_buffer(tkm_rows *self, tkm_buffer *ids, tkm_error *error) {
    TKM_TRY(TKM_PUSH(&self->kept, error, *ids));
    *ids = self->spare.size > 0 ? self->spare.data[--self->spare.size] : (tkm_buffer){0};
    return TKM_OK;
}

/* Copies only the ids that must wait: the rest is left to the parallel step. */
static tkm_status hold_back(tkm_rows *self, tkm_buffer *batch, tkm_row_ids *rows,
                            tkm_error *error) {
    tkm_bytes ids = tkm_buffer_bytes(batch);
    if (rows->run.count > 0) {
        move_remainder(self, rows);
        ids = tkm_bytes_slice(ids, ids.size - self->waiting * self->shape.width, ids.size);
    } else if (self->shape.packing == TKM_PACK_BEST_FIT && ids.size >= LEAST_KEPT_BYTES &&
               ids.size >= batch->capacity / 4) {
        return keep_buffer(self, batch, error);
    }
    tkm_buffer *last =
        self->kept.size > 0 ? &self->kept.data[self->kept.size - 1] : &self->remainder;
    return tkm_buffer_append(last, ids.data, ids.size, error);
}

static tkm_status place(void *context, tkm_slot *slot, tkm_error *error) {
    tkm_rows *self = context;
    const tkm_token_batch *batch = &slot->batch;
    slot_state *state = slot->sink_state;
    tkm_stream_part part = {0, batch->ends.data, batch->ends.size, tkm_token_batch_tokens(batch)};
    TKM_TRY(take_back(self, &state->rows.kept, error));
    if (self->is_traced)
        TKM_TRY(tkm_waiting_spans_add(&self->waiting_spans, batch, self->position, error));
    TKM_TRY(advance(self, part, state, error));
    return hold_back(self, &slot->batch.ids, &state->rows, error);
}

typedef struct bounds {
    uint32_t lowest, highest;
} bounds;

/* SSE2 has a minimum and a maximum only of signed 16-bit numbers, hence the shift. */
static bounds narrow_bounds(const uint16_t *ids, size_t count) {
    int16_t lowest = INT16_MAX, highest = INT16_MIN;
    for (size_t i = 0; i < count; i++) {
        int16_t shifted = (int16_t)(ids[i] + INT16_MIN);
        if (shifted < lowest) lowest = shifted;
        if (shifted > highest) highest = shifted;
    }
    return (bounds){lowest - INT16_MIN, highest - INT16_MIN};
}

TKM_ALWAYS_INLINE bounds wide_bounds(const uint32_t *words, size_t count, size_t words_per_id) {
    bounds found = {UINT32_MAX, 0};
    for (size_t i = 0; i < count; i++) {
        found.lowest = TKM_MIN(found.lowest, words[i * words_per_id]);
        found.highest = TKM_MAX(found.highest, words[i * words_per_id]);
    }
    return found;
}

/* Ids seldom pass the bounds so far, and without SSE4 this test is much quicker than a minimum and
 * a maximum. */
static bool are_within(const uint32_t *ids, size_t count, bounds known) {
    uint32_t outside = 0; /* Its top bit is set by a difference that is negative. */
    for (size_t i = 0; i < count; i++)
        outside |= (ids[i] - known.lowest) | (known.highest - ids[i]);
    return known.lowest <= known.highest && (outside | known.highest) >> 31 == 0;
}

static void note_bounds(tkm_rows *self, const void *ids, size_t count, size_t width) {
    if (count == 0 || (width == sizeof(uint32_t) &&
                       are_within(ids, count, (bounds){self->lowest, self->highest})))
        return;
    bounds found = width == sizeof(uint16_t)   ? narrow_bounds(ids, count)
                   : width == sizeof(uint32_t) ? wide_bounds(ids, count, 1)
                                               : wide_bounds(ids, count, 2);
    uint32_t seen = self->lowest;
    while (found.lowest < seen &&
           !atomic_compare_exchange_weak(&self->lowest, &seen, found.lowest)) {
    }
    seen = self->highest;
    while (found.highest > seen &&
           !atomic_compare_exchange_weak(&self->highest, &seen, found.highest)) {
    }
}

static tkm_status write_placed(tkm_rows *self, slot_state *state, tkm_bytes ids,
                               tkm_buffer *scratch, tkm_error *error) {
    const tkm_placed_rows *run = &state->rows.run;
    if (run->count == 0 && run->row_count == 0) return TKM_OK;
    TKM_TRY(tkm_row_ids_build(&state->rows, &self->shape, ids, scratch, error));
    size_t width = self->shape.stored_width, lead = run->lead.size / width;
    note_bounds(self, run->lead.data, lead, width);
    note_bounds(self, run->ids, run->count - lead, width);
    TKM_TRY(tkm_writer_write(self->writer, self->split, &state->at, run, error));
    if (run->count * self->shape.width > TKM_BATCH_KEPT_BYTES) tkm_row_ids_free(&state->rows);
    return TKM_OK;
}

static tkm_status write_rows(void *context, tkm_slot *slot, tkm_buffer *scratch, tkm_error *error) {
    return write_placed(context, slot->sink_state, tkm_buffer_bytes(&slot->batch.ids), scratch,
                        error);
}

static void free_state(void *state) {
    tkm_row_ids_free(&((slot_state *)state)->rows);
}

tkm_sink tkm_rows_sink(tkm_rows *rows) {
    static const tkm_sink_ops ops = {sizeof(slot_state), place, write_rows, free_state};
    return (tkm_sink){&ops, rows};
}

tkm_status tkm_rows_finish(tkm_rows *rows, tkm_error *error) {
    slot_state state = {0};
    const tkm_bytes no_ids = {"", 0};
    tkm_status status = advance(rows, (tkm_stream_part){.is_last = true}, &state, error);
    if (state.rows.run.count > 0) move_remainder(rows, &state.rows);
    tkm_buffer scratch = {0};
    if (status == TKM_OK) status = write_placed(rows, &state, no_ids, &scratch, error);
    tkm_buffer_free(&scratch);
    free_state(&state);
    TKM_TRY(status);
    return tkm_writer_end_split(rows->writer, rows->split, &rows->cursor, error);
}

static tkm_status skip(tkm_rows *rows, tkm_stream_part part, tkm_error *error) {
    slot_state state = {0};
    tkm_status status = advance(rows, part, &state, error);
    free_state(&state);
    return status;
}

tkm_status tkm_rows_skip(tkm_rows *rows, const uint64_t *ends, size_t documents, uint64_t tokens,
                         tkm_error *error) {
    return skip(rows, (tkm_stream_part){0, ends, documents, tokens}, error);
}

tkm_status tkm_rows_skip_finish(tkm_rows *rows, tkm_error *error) {
    return skip(rows, (tkm_stream_part){.is_last = true}, error);
}

void tkm_rows_restart(tkm_rows *rows, tkm_write_cursor cursor, uint64_t token) {
    tkm_rows_free(rows);
    rows->cursor = cursor;
    rows->position = token;
    rows->waiting = 0;
}

void tkm_buffer_list_free(tkm_buffer_list *list) {
    for (size_t i = 0; i < list->size; i++) tkm_buffer_free(&list->data[i]);
    free(list->data);
    *list = (tkm_buffer_list){0};
}

tkm_status tkm_rows_join_waiting(tkm_rows *rows, tkm_error *error) {
    for (size_t i = 0; i < rows->kept.size; i++)
        TKM_TRY(tkm_buffer_append(&rows->remainder, rows->kept.data[i].data,
                                  rows->kept.data[i].size, error));
    return take_back(rows, &rows->kept, error);
}

void tkm_rows_free(tkm_rows *rows) {
    tkm_buffer_list_free(&rows->kept);
    tkm_buffer_list_free(&rows->spare);
    tkm_buffer_free(&rows->remainder);
    free(rows->window.lengths.data);
    rows->window = (tkm_window_state){0};
    free(rows->waiting_spans.spans.data);
    rows->waiting_spans = (tkm_waiting_spans){0};
}
