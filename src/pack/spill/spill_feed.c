#include "pack/spill/spill_feed.h"

#include <stdlib.h>

typedef struct record {
    uint64_t key;
    size_t start, size; /* In bytes of `unsorted`. */
} record;

typedef TKM_ARRAY(record) records;

typedef struct slot_state {
    tkm_spill_entries entries;
    tkm_buffer unsorted;
    records sorted, spare;
} slot_state;

/* The work of one slot. */
typedef struct claim {
    const tkm_spill_stretch *stretch;
    tkm_spill_size from, to;
} claim;

uint64_t tkm_stretches_bytes(const tkm_spill_stretches *stretches) {
    uint64_t bytes = 0;
    for (size_t i = 0; i < stretches->size; i++)
        bytes +=
            tkm_spill_bytes(tkm_stretch_size(&stretches->data[i]), stretches->data[i].spill->width);
    return bytes;
}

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

/* Leaves each entry's end counted from the claim's start. */
static tkm_status read_claim(const claim *work, tkm_spill_entries *entries, tkm_buffer *ids,
                             tkm_error *error) {
    const tkm_spill *spill = work->stretch->spill;
    size_t count = work->to.documents - work->from.documents;
    size_t bytes = (work->to.tokens - work->from.tokens) * spill->width;
    entries->size = ids->size = 0;
    TKM_TRY(TKM_RESERVE(entries, count, error));
    TKM_TRY(TKM_RESERVE(ids, bytes, error));
    entries->size = count;
    ids->size = bytes;
    TKM_TRY(tkm_spill_read_index(spill, work->from.documents, count, entries->data, error));
    for (uint64_t i = 0, start = work->from.tokens; i < count; i++) {
        uint64_t end = TKM_MIN(entries->data[i].end, work->to.tokens);
        if (end < start) return tkm_spill_fail_damaged(spill, error);
        entries->data[i].end = end - work->from.tokens;
        start = end;
    }
    return tkm_spill_read_ids(spill, work->from.tokens, bytes / spill->width, ids->data, error);
}

static void merge(const record *from, size_t middle, size_t count, record *to) {
    for (size_t left = 0, right = middle, i = 0; i < count; i++) {
        bool takes_right = left == middle || (right < count && from[right].key < from[left].key);
        to[i] = from[takes_right ? right : left];
        right += takes_right;
        left += !takes_right;
    }
}

/* Stable, as qsort() need not be: documents with equal keys stay in the order of their parts. */
static tkm_status sort_records(slot_state *state, tkm_error *error) {
    size_t count = state->sorted.size;
    state->spare.size = 0;
    TKM_TRY(TKM_RESERVE(&state->spare, count, error));
    state->spare.size = count;
    for (size_t run = 1; run < count; run *= 2) {
        for (size_t at = 0; at < count; at += 2 * run)
            merge(state->sorted.data + at, TKM_MIN(run, count - at), TKM_MIN(2 * run, count - at),
                  state->spare.data + at);
        records merged = state->spare;
        state->spare = state->sorted;
        state->sorted = merged;
    }
    return TKM_OK;
}

static tkm_status fill_sorted(const tkm_spill_feed *self, const claim *work, tkm_slot *slot,
                              tkm_error *error) {
    slot_state *state = slot->feed_state;
    tkm_token_batch *batch = &slot->batch;
    TKM_TRY(read_claim(work, &state->entries, &state->unsorted, error));
    state->sorted.size = 0;
    for (size_t i = 0, start = 0; i < state->entries.size; start = state->entries.data[i++].end) {
        tkm_spill_entry entry = state->entries.data[i];
        tkm_spill_size at = {work->from.documents + i, work->from.tokens + start};
        if (self->key && !self->key(self->key_context, work->stretch, at, &entry.key)) continue;
        record kept = {entry.key, start * batch->width, (entry.end - start) * batch->width};
        TKM_TRY(TKM_PUSH(&state->sorted, error, kept));
    }
    TKM_TRY(sort_records(state, error));
    TKM_TRY(TKM_RESERVE(&batch->ids, state->unsorted.size, error));
    for (size_t i = 0; i < state->sorted.size; i++) {
        record next = state->sorted.data[i];
        TKM_TRY(
            tkm_buffer_append(&batch->ids, state->unsorted.data + next.start, next.size, error));
        TKM_TRY(tkm_token_batch_end_document(batch, error));
        TKM_TRY(TKM_PUSH(&batch->keys, error, next.key));
        if (self->reading == TKM_READ_SORTED_STRETCHES)
            slot->end = (tkm_feed_position){slot->end.progress, {next.key, 1}};
    }
    if (state->unsorted.capacity > TKM_BATCH_KEPT_BYTES) tkm_buffer_free(&state->unsorted);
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
    if (self->reading != TKM_READ_IN_ORDER) return fill_sorted(self, &work, slot, error);

    slot_state *state = slot->feed_state;
    TKM_TRY(read_claim(&work, &state->entries, &slot->batch.ids, error));
    for (size_t i = 0; i < state->entries.size; i++)
        TKM_TRY(TKM_PUSH(&slot->batch.ends, error, state->entries.data[i].end));
    return TKM_OK;
}

static void free_state(void *memory) {
    slot_state *state = memory;
    free(state->entries.data);
    tkm_buffer_free(&state->unsorted);
    free(state->sorted.data);
    free(state->spare.data);
}

tkm_feed tkm_spill_feed_of(tkm_spill_feed *feed) {
    static const tkm_feed_ops ops = {sizeof(slot_state), fill, .free_state = free_state};
    return (tkm_feed){&ops, feed};
}
