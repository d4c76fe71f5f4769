#include "pack/spill/spill_sink.h"

#include <stdlib.h>

/* The documents and ids of a batch that go to one spill. */
typedef struct portion {
    tkm_spill *spill;
    tkm_spill_size from, to; /* In the batch. */
    tkm_spill_size at;       /* In the spill. */
} portion;

typedef struct slot_state {
    TKM_ARRAY(portion) portions;
    tkm_spill_entries entries;
} slot_state;

static uint64_t key_of(const tkm_token_batch *batch, size_t document) {
    return batch->columns[TKM_DOCUMENT_KEY].data[document];
}

static size_t spill_of(const tkm_partitioner *partitioner, const tkm_token_batch *batch,
                       size_t document) {
    return tkm_key_range(key_of(batch, document) << partitioner->used_bits, partitioner->count);
}

static portion next_portion(const tkm_partitioner *partitioner, const tkm_token_batch *batch,
                            tkm_spill_size from) {
    if (partitioner->count == 1)
        return (portion){
            partitioner->spills, from, {batch->ends.size, tkm_token_batch_tokens(batch)}};
    size_t spill = spill_of(partitioner, batch, from.documents);
    size_t low = from.documents + 1, high = batch->ends.size;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (spill_of(partitioner, batch, middle) == spill)
            low = middle + 1;
        else
            high = middle;
    }
    return (portion){&partitioner->spills[spill], from, {low, tkm_token_batch_start(batch, low)}};
}

static void note_keys(tkm_key_bounds *keys, const portion *part, const tkm_token_batch *batch) {
    if (part->at.documents == 0) *keys = (tkm_key_bounds){UINT64_MAX, 0};
    keys->lowest = TKM_MIN(keys->lowest, key_of(batch, part->from.documents));
    keys->highest = TKM_MAX(keys->highest, key_of(batch, part->to.documents - 1));
}

static tkm_status place(void *context, tkm_slot *slot, tkm_error *error) {
    const tkm_partitioner *self = context;
    const tkm_token_batch *batch = &slot->batch;
    slot_state *state = slot->sink_state;
    state->portions.size = 0;
    tkm_spill_size done = {0};
    while (done.documents < batch->ends.size || done.tokens < tkm_token_batch_tokens(batch)) {
        portion next = next_portion(self, batch, done);
        next.at = next.spill->size;
        if (self->keys) note_keys(&self->keys[next.spill - self->spills], &next, batch);
        next.spill->size.documents += next.to.documents - done.documents;
        next.spill->size.tokens += next.to.tokens - done.tokens;
        TKM_TRY(TKM_PUSH(&state->portions, error, next));
        done = next.to;
    }
    return TKM_OK;
}

static tkm_status write_portion(const portion *part, const tkm_token_batch *batch,
                                tkm_spill_entries *entries, tkm_error *error) {
    size_t count = part->to.documents - part->from.documents, width = batch->width;
    TKM_TRY(TKM_RESERVE(entries, count, error));
    for (size_t i = 0; i < count; i++)
        entries->data[i] = (tkm_spill_entry){batch->ends.data[part->from.documents + i] -
                                             part->from.tokens + part->at.tokens};
    for (size_t column = 0; column < TKM_DOCUMENT_COLUMN_COUNT; column++) {
        if (!(part->spill->columns & TKM_COLUMN_BIT(column))) continue;
        for (size_t i = 0; i < count; i++)
            entries->data[i].columns[column] =
                batch->columns[column].data[part->from.documents + i];
    }
    TKM_TRY(tkm_spill_write_index(part->spill, part->at.documents, count, entries->data, error));
    tkm_bytes ids = tkm_bytes_slice(tkm_buffer_bytes(&batch->ids), part->from.tokens * width,
                                    part->to.tokens * width);
    return tkm_spill_write_ids(part->spill, part->at.tokens, ids, error);
}

static tkm_status write_portions(void *context, tkm_slot *slot, tkm_buffer *scratch,
                                 tkm_error *error) {
    (void)context, (void)scratch;
    slot_state *state = slot->sink_state;
    for (size_t i = 0; i < state->portions.size; i++)
        TKM_TRY(write_portion(&state->portions.data[i], &slot->batch, &state->entries, error));
    return TKM_OK;
}

static void free_state(void *memory) {
    slot_state *state = memory;
    free(state->portions.data);
    free(state->entries.data);
}

tkm_sink tkm_spill_sink(tkm_partitioner *partitioner) {
    static const tkm_sink_ops ops = {sizeof(slot_state), place, write_portions, free_state};
    return (tkm_sink){&ops, partitioner};
}
