#include "pack/spill/spill_feed.h"

#include <stdlib.h>

#include "pack/spill/keyed.h"

typedef struct slot_state {
    tkm_spill_entries entries; /* Of the claim's documents, with ends counted from its start. */
    tkm_spill_pieces pieces;
    tkm_buffer unsorted;
    tkm_keyed_list sorted;
} slot_state;

/* The work of one slot. */
typedef struct claim {
    const tkm_spill_stretch *stretch;
    tkm_spill_size from, to;
} claim;

static uint64_t claim_bytes(const claim *work) {
    size_t width = work->stretch->spill->width;
    return tkm_spill_bytes(work->to, width) - tkm_spill_bytes(work->from, width);
}

/* Shortens the claim to about a chunk. A count like the last one usually fits, so this takes one
 * small read where a search would take dozens. */
static tkm_status shorten(tkm_spill_feed *self, claim *work, tkm_error *error) {
    const tkm_spill_stretch *stretch = work->stretch;
    uint64_t count = TKM_MAX(self->usual_documents, 1);
    for (;; count /= 2) {
        work->to.documents = TKM_MIN(work->from.documents + count, stretch->to.documents);
        TKM_TRY(tkm_spill_start(stretch->spill, work->to.documents, &work->to.tokens, error));
        work->to.tokens = TKM_MIN(work->to.tokens, stretch->to.tokens);
        if (claim_bytes(work) <= self->chunk_bytes || count == 1) break;
    }
    bool can_grow = work->to.documents < stretch->to.documents;
    self->usual_documents =
        can_grow && claim_bytes(work) < self->chunk_bytes / 2 ? 2 * count : count;

    uint64_t most_tokens = self->chunk_bytes / stretch->spill->width + 1;
    if (self->reading == TKM_READ_IN_ORDER && work->to.tokens - work->from.tokens > most_tokens)
        work->to = (tkm_spill_size){work->from.documents, work->from.tokens + most_tokens};
    return TKM_OK;
}

static tkm_status claim_next(tkm_spill_feed *self, tkm_slot *slot, claim *work, tkm_error *error) {
    uint64_t *at = self->next.at;
    if (at[0] == self->stretches->size) return TKM_OK;
    const tkm_spill_stretch *stretch = &self->stretches->data[at[0]];
    *work = (claim){
        stretch, {stretch->from.documents + at[1], stretch->from.tokens + at[2]}, stretch->to};
    if (self->reading != TKM_READ_SORTED_STRETCHES) TKM_TRY(shorten(self, work, error));
    uint64_t progress = self->next.progress + claim_bytes(work);
    if (work->to.documents == stretch->to.documents)
        self->next = (tkm_feed_position){progress, {at[0] + 1}};
    else
        self->next = (tkm_feed_position){progress,
                                         {at[0], work->to.documents - stretch->from.documents,
                                          work->to.tokens - stretch->from.tokens}};
    slot->index = self->next_index++;
    slot->end = self->next;
    return TKM_OK;
}

/* A claim that ends no document is a piece of one, whose entry is read all the same. */
static tkm_status read_entries(const claim *work, tkm_spill_entries *entries, tkm_error *error) {
    const tkm_spill *spill = work->stretch->spill;
    size_t count = TKM_MAX(work->to.documents - work->from.documents, 1);
    entries->size = 0;
    TKM_TRY(TKM_RESERVE(entries, count, error));
    entries->size = count;
    TKM_TRY(tkm_spill_read_index(spill, work->from.documents, count, entries->data, error));
    uint64_t start = work->from.tokens;
    for (tkm_spill_entry *entry = entries->data; entry < entries->data + count; entry++) {
        uint64_t end = TKM_MIN(entry->end, work->to.tokens);
        if (end < start) return tkm_spill_fail_damaged(spill, error);
        if (spill->base) entry->columns[TKM_BASE_END] -= entry->end - end;
        entry->end = end - work->from.tokens;
        start = end;
    }
    return TKM_OK;
}

static uint64_t start_of(const tkm_spill_entries *entries, size_t document) {
    return document > 0 ? entries->data[document - 1].end : 0;
}

static tkm_status read_view(const tkm_spill *view, slot_state *state, char *ids, tkm_error *error) {
    tkm_spill_pieces *pieces = &state->pieces;
    pieces->size = 0;
    for (size_t i = 0; i < state->entries.size; i++) {
        const tkm_spill_entry *entry = &state->entries.data[i];
        uint64_t start = start_of(&state->entries, i), count = entry->end - start;
        tkm_spill_piece piece = {entry->columns[TKM_BASE_END] - count, count,
                                 ids + start * view->width};
        tkm_spill_piece *last = pieces->size > 0 ? &pieces->data[pieces->size - 1] : NULL;
        if (last && last->first + last->count == piece.first)
            last->count += count;
        else
            TKM_TRY(TKM_PUSH(pieces, error, piece));
    }
    return tkm_spill_read_pieces(view->base, pieces, error);
}

static tkm_status read_claim(const claim *work, slot_state *state, tkm_buffer *ids,
                             tkm_error *error) {
    const tkm_spill *spill = work->stretch->spill;
    size_t tokens = work->to.tokens - work->from.tokens;
    TKM_TRY(read_entries(work, &state->entries, error));
    ids->size = 0;
    TKM_TRY(TKM_RESERVE(ids, tokens * spill->width, error));
    ids->size = tokens * spill->width;
    return spill->base ? read_view(spill, state, ids->data, error)
                       : tkm_spill_read_ids(spill, work->from.tokens, tokens, ids->data, error);
}

static tkm_status sort_claim(const tkm_spill_feed *self, const claim *work, slot_state *state,
                             tkm_error *error) {
    state->sorted.size = 0;
    for (size_t i = 0; i < state->entries.size; i++) {
        tkm_spill_entry *entry = &state->entries.data[i];
        uint64_t start = start_of(&state->entries, i), *key = &entry->columns[TKM_DOCUMENT_KEY];
        tkm_spilled_document document = {work->stretch,
                                         {work->from.documents + i, work->from.tokens + start},
                                         entry->end - start,
                                         entry};
        if (!self->key || self->key(self->key_context, &document, key))
            TKM_TRY(TKM_PUSH(&state->sorted, error, (tkm_keyed){*key, i}));
    }
    return tkm_keyed_list_sort(&state->sorted, error);
}

static tkm_status fill_sorted(const tkm_spill_feed *self, const claim *work, tkm_slot *slot,
                              tkm_error *error) {
    slot_state *state = slot->feed_state;
    tkm_token_batch *batch = &slot->batch;
    TKM_TRY(read_claim(work, state, &state->unsorted, error));
    TKM_TRY(sort_claim(self, work, state, error));
    TKM_TRY(TKM_RESERVE(&batch->ids, state->unsorted.size, error));
    tkm_column_set columns = work->stretch->spill->columns | TKM_COLUMN_BIT(TKM_DOCUMENT_KEY);
    for (size_t i = 0; i < state->sorted.size; i++) {
        size_t document = state->sorted.data[i].number;
        const tkm_spill_entry *entry = &state->entries.data[document];
        uint64_t start = start_of(&state->entries, document);
        TKM_TRY(tkm_buffer_append(&batch->ids, state->unsorted.data + start * batch->width,
                                  (entry->end - start) * batch->width, error));
        TKM_TRY(tkm_token_batch_end_document(batch, error));
        TKM_TRY(tkm_spill_entry_to_batch(entry, columns, batch, error));
    }
    if (self->reading == TKM_READ_SORTED_STRETCHES)
        slot->end = (tkm_feed_position){slot->end.progress,
                                        {work->stretch->documents_before + batch->ends.size}};
    if (state->unsorted.capacity > TKM_BATCH_KEPT_BYTES) tkm_buffer_free(&state->unsorted);
    return TKM_OK;
}

static tkm_status fill_in_order(const claim *work, tkm_slot *slot, tkm_error *error) {
    slot_state *state = slot->feed_state;
    TKM_TRY(read_claim(work, state, &slot->batch.ids, error));
    for (size_t i = 0; i < state->entries.size; i++) {
        const tkm_spill_entry *entry = &state->entries.data[i];
        if (work->to.documents > work->from.documents)
            TKM_TRY(TKM_PUSH(&slot->batch.ends, error, entry->end));
        TKM_TRY(
            tkm_spill_entry_to_batch(entry, work->stretch->spill->columns, &slot->batch, error));
    }
    return TKM_OK;
}

static tkm_status fill(void *context, tkm_slot *slot, size_t worker, tkm_error *error) {
    (void)worker;
    tkm_spill_feed *self = context;
    claim work = {0};
    pthread_mutex_lock(&self->lock);
    tkm_status status = claim_next(self, slot, &work, error);
    pthread_mutex_unlock(&self->lock);
    if (status != TKM_OK || !work.stretch) return status;
    return self->reading == TKM_READ_IN_ORDER ? fill_in_order(&work, slot, error)
                                              : fill_sorted(self, &work, slot, error);
}

static void free_state(void *memory) {
    slot_state *state = memory;
    free(state->entries.data);
    free(state->pieces.data);
    tkm_buffer_free(&state->unsorted);
    free(state->sorted.data);
}

tkm_feed tkm_spill_feed_of(tkm_spill_feed *feed) {
    static const tkm_feed_ops ops = {sizeof(slot_state), fill, .free_state = free_state};
    return (tkm_feed){&ops, feed};
}
