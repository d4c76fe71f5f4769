#include "pack/rows.h"

typedef struct slot_state {
    tkm_write_cursor at;
    tkm_run run;
    tkm_buffer rows; /* From placing on, it begins with the remainder of the batches before. */
    size_t lead;     /* The bytes of that remainder. */
} slot_state;

/* The bytes of a row that come from the stream. */
static size_t piece_bytes(const tkm_row_shape *shape, size_t width) {
    return (shape->length - (shape->packing == TKM_PACK_FRAMED ? 2 : 0)) * width;
}

/* Copies less than two rows, whatever the batch's size: the rest is left to the parallel step. */
static tkm_status cut_rows(tkm_rows *self, const tkm_batch *batch, slot_state *state,
                           tkm_error *error) {
    tkm_bytes rest = tkm_buffer_bytes(&batch->ids);
    size_t piece = piece_bytes(&self->shape, batch->width);
    size_t rows = (self->remainder.size + rest.size) / piece;
    state->run = (tkm_run){.count = rows * self->shape.length, .row_count = rows};
    if (rows > 0) {
        state->lead = self->remainder.size;
        state->rows.size = self->remainder.size = 0;
        TKM_TRY(tkm_buffer_append(&state->rows, self->remainder.data, state->lead, error));
        rest = tkm_bytes_slice(rest, rows * piece - state->lead, rest.size);
    }
    return tkm_buffer_append(&self->remainder, rest.data, rest.size, error);
}

static tkm_status place(void *context, tkm_slot *slot, tkm_error *error) {
    tkm_rows *self = context;
    const tkm_batch *batch = &slot->batch;
    slot_state *state = slot->sink_state;
    if (self->shape.packing == TKM_PACK_DOCUMENTS)
        state->run =
            (tkm_run){batch->ids.data, tkm_batch_tokens(batch), batch->ends.data, batch->ends.size};
    else
        TKM_TRY(cut_rows(self, batch, state, error));
    self->documents += batch->ends.size;
    state->at = self->cursor;
    tkm_writer_advance(self->writer, &self->cursor, &state->run);
    return TKM_OK;
}

static char *put(char *to, const void *from, size_t size) {
    return (char *)memcpy(to, from, size) + size;
}

static tkm_status build_rows(const tkm_row_shape *shape, const tkm_batch *batch, slot_state *state,
                             tkm_error *error) {
    TKM_TRY(TKM_RESERVE(&state->rows, state->run.count * batch->width - state->lead, error));
    size_t piece = piece_bytes(shape, batch->width), lead = state->lead;
    size_t mark = shape->packing == TKM_PACK_FRAMED ? batch->width : 0;
    const uint64_t bos = shape->bos, eos = shape->eos; /* Their first bytes are any narrower id. */
    const char *from = batch->ids.data;
    char *to = state->rows.data;
    memmove(to + mark, to, lead);
    for (size_t row = 0; row < state->run.row_count; row++, lead = 0) {
        to = put(to, &bos, mark) + lead;
        to = put(to, from, piece - lead);
        to = put(to, &eos, mark);
        from += piece - lead;
    }
    state->run.ids = state->rows.data;
    return TKM_OK;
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

static void note_bounds(tkm_rows *self, const tkm_run *run, size_t width) {
    bounds found = width == sizeof(uint16_t)   ? narrow_bounds(run->ids, run->count)
                   : width == sizeof(uint32_t) ? wide_bounds(run->ids, run->count, 1)
                                               : wide_bounds(run->ids, run->count, 2);
    uint32_t seen = self->lowest;
    while (found.lowest < seen &&
           !atomic_compare_exchange_weak(&self->lowest, &seen, found.lowest)) {
    }
    seen = self->highest;
    while (found.highest > seen &&
           !atomic_compare_exchange_weak(&self->highest, &seen, found.highest)) {
    }
}

static tkm_status write_rows(void *context, tkm_slot *slot, tkm_error *error) {
    tkm_rows *self = context;
    slot_state *state = slot->sink_state;
    if (state->run.count == 0 && state->run.row_count == 0) return TKM_OK;
    if (self->shape.packing != TKM_PACK_DOCUMENTS)
        TKM_TRY(build_rows(&self->shape, &slot->batch, state, error));
    if (state->run.count > 0) note_bounds(self, &state->run, slot->batch.width);
    return tkm_writer_write(self->writer, self->split, &state->at, &state->run, error);
}

static void free_state(void *state) {
    tkm_buffer_free(&((slot_state *)state)->rows);
}

tkm_sink tkm_rows_sink(tkm_rows *rows) {
    static const tkm_sink_ops ops = {sizeof(slot_state), place, write_rows, free_state};
    return (tkm_sink){&ops, rows};
}
