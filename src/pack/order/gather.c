#include "pack/order/gather.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/thread.h"
#include "pack/spill/spill_sink.h"

/* A thread reads so many entries at once, and sorts a range of keys with about so many. */
enum { SECTION_DOCUMENTS = 4096, RANGE_DOCUMENTS = 1024 };

/* Reading ahead passes over no shorter gap between documents. */
#define LEAST_GAP_BYTES (8 * TKM_KIB)

#define LEFT_OUT SIZE_MAX

/* A share of the index for one thread. */
typedef struct index_section {
    tkm_gather *gather;
    const tkm_spill_stretch *stretch;
    uint64_t first;                /* In the stretch. */
    size_t next;                   /* The number of its next document among all. */
    uint64_t ahead_from, ahead_to; /* Ids that are still to be read ahead. */
} index_section;

struct tkm_gather {
    tkm_gather_settings settings;
    const tkm_spill *base;
    tkm_column_set columns;

    /* In the order of the stretches. An entry's `end` is its document's length. */
    tkm_spill_entry *entries;
    tkm_keyed *unsorted;
    size_t documents;
    TKM_ARRAY(index_section) sections;

    /* Once a range is sorted, its keys make way for the documents' lengths. */
    tkm_keyed *sorted;
    size_t *range_ends, ranges;

    pthread_mutex_t lock;
    tkm_feed_position next;
    uint64_t next_index;
};

static void read_ahead(index_section *self) {
    if (self->gather->settings.reads_ahead)
        tkm_spill_read_ahead(self->gather->base, self->ahead_from,
                             self->ahead_to - self->ahead_from);
}

static tkm_status take_entry(void *context, const tkm_spilled_document *document,
                             tkm_error *error) {
    (void)error;
    index_section *self = context;
    const tkm_gather_settings *settings = &self->gather->settings;
    size_t number = self->next++, width = self->gather->base->width;
    uint64_t key = document->entry->columns[TKM_DOCUMENT_KEY];
    bool is_kept = !settings->key || settings->key(settings->key_context, document, &key);
    self->gather->unsorted[number] = (tkm_keyed){key, is_kept ? number : LEFT_OUT};
    if (!is_kept) return TKM_OK;
    self->gather->entries[number] = *document->entry;
    self->gather->entries[number].end = document->tokens;

    uint64_t end = document->entry->columns[TKM_BASE_END];
    uint64_t start = end - document->tokens;
    if (start - self->ahead_to > LEAST_GAP_BYTES / width) {
        read_ahead(self);
        self->ahead_from = start;
    }
    self->ahead_to = end;
    return TKM_OK;
}

static tkm_status read_section(void *context, size_t worker, size_t number, tkm_error *error) {
    (void)worker;
    index_section section = ((tkm_gather *)context)->sections.data[number];
    tkm_spill_stretch stretch = *section.stretch;
    TKM_TRY(tkm_stretch_narrow(&stretch, section.first, SECTION_DOCUMENTS, error));
    TKM_TRY(tkm_stretch_scan(&stretch, take_entry, &section, error));
    read_ahead(&section);
    return TKM_OK;
}

static tkm_status read_index(tkm_gather *self, tkm_error *error) {
    const tkm_spill_stretches *stretches = self->settings.stretches;
    for (size_t i = 0, before = 0; i < stretches->size; i++) {
        uint64_t count = tkm_stretch_size(&stretches->data[i]).documents;
        for (uint64_t first = 0; first < count; first += SECTION_DOCUMENTS)
            TKM_TRY(TKM_PUSH(&self->sections, error,
                             (index_section){self, &stretches->data[i], first, before + first}));
        before += count;
    }
    return tkm_parallel_for(self->settings.threads, self->sections.size, read_section, self, error);
}

static size_t range_of(const tkm_gather *self, tkm_keyed item) {
    return tkm_key_range(item.key << self->settings.used_bits, self->ranges);
}

/* A counting sort, after which threads can each sort a range of keys. */
static void group_by_range(tkm_gather *self) {
    const tkm_keyed *items = self->unsorted;
    size_t *next = self->range_ends;
    for (size_t i = 0; i < self->documents; i++)
        next[range_of(self, items[i]) + 1] += items[i].number != LEFT_OUT;
    for (size_t range = 1; range < self->ranges; range++) next[range] += next[range - 1];
    for (size_t i = 0; i < self->documents; i++)
        if (items[i].number != LEFT_OUT) self->sorted[next[range_of(self, items[i])]++] = items[i];
    self->documents = next[self->ranges - 1];
}

static tkm_status sort_range(void *context, size_t worker, size_t range, tkm_error *error) {
    (void)worker, (void)error;
    tkm_gather *self = context;
    size_t first = range > 0 ? self->range_ends[range - 1] : 0, end = self->range_ends[range];
    tkm_keyed_sort(self->sorted + first, end - first, self->unsorted + first);
    for (size_t i = first; i < end; i++)
        self->sorted[i].key = self->entries[self->sorted[i].number].end;
    return TKM_OK;
}

tkm_status tkm_gather_new(const tkm_gather_settings *settings, tkm_gather **out, tkm_error *error) {
    tkm_gather *self = *out = malloc(sizeof *self);
    if (!self) return tkm_fail_memory(error);
    const tkm_spill *base = tkm_spill_base(settings->stretches->data->spill);
    size_t count = tkm_stream_size(settings->stretches).documents;
    size_t ranges = count / RANGE_DOCUMENTS + 1;
    *self = (tkm_gather){.settings = *settings,
                         .base = base,
                         .columns = base->columns & ~TKM_COLUMN_BIT(TKM_DOCUMENT_KEY),
                         .entries = calloc(count, sizeof *self->entries),
                         .unsorted = calloc(count, sizeof *self->unsorted),
                         .documents = count,
                         .sorted = calloc(count, sizeof *self->sorted),
                         .range_ends = calloc(ranges + 1, sizeof *self->range_ends),
                         .ranges = ranges,
                         .lock = PTHREAD_MUTEX_INITIALIZER,
                         .next = settings->start};
    if (!self->entries || !self->unsorted || !self->sorted || !self->range_ends)
        return tkm_fail_memory(error);
    TKM_TRY(read_index(self, error));
    group_by_range(self);
    return tkm_parallel_for(settings->threads, ranges, sort_range, self, error);
}

void tkm_gather_free(tkm_gather *gather) {
    if (!gather) return;
    pthread_mutex_destroy(&gather->lock);
    free(gather->entries);
    free(gather->unsorted);
    free(gather->sections.data);
    free(gather->sorted);
    free(gather->range_ends);
    free(gather);
}

typedef struct slot_state {
    tkm_keyed_list by_position; /* The batch's documents, by where they lie in the spill. */
    tkm_spill_pieces pieces;
} slot_state;

/* Takes about a chunk of the sorted documents, and returns their size. */
static tkm_spill_size claim_next(tkm_gather *self, tkm_slot *slot, size_t *first) {
    size_t width = self->base->width;
    tkm_spill_size size = {0};
    pthread_mutex_lock(&self->lock);
    *first = self->next.at[0] - self->settings.documents_before;
    while (*first + size.documents < self->documents &&
           tkm_spill_bytes(size, width) < self->settings.chunk_bytes)
        size.tokens += self->sorted[*first + size.documents++].key;
    if (size.documents > 0) {
        self->next.progress += tkm_spill_bytes(size, width);
        self->next.at[0] += size.documents;
        slot->index = self->next_index++;
        slot->end = self->next;
    }
    pthread_mutex_unlock(&self->lock);
    return size;
}

/* In the spill's order, since the neighbours in a part of a blend can then be read together. */
static tkm_status read_ids(const tkm_gather *self, tkm_slot *slot, tkm_error *error) {
    slot_state *state = slot->feed_state;
    const tkm_token_batch *batch = &slot->batch;
    TKM_TRY(tkm_keyed_list_sort(&state->by_position, error));
    state->pieces.size = 0;
    for (size_t i = 0; i < state->by_position.size; i++) {
        tkm_keyed next = state->by_position.data[i];
        size_t start = tkm_token_batch_start(batch, next.number);
        TKM_TRY(TKM_PUSH(&state->pieces, error,
                         (tkm_spill_piece){next.key, batch->ends.data[next.number] - start,
                                           batch->ids.data + start * batch->width}));
    }
    return tkm_spill_read_pieces(self->base, &state->pieces, error);
}

static tkm_status fill(void *context, tkm_slot *slot, size_t worker, tkm_error *error) {
    (void)worker;
    tkm_gather *self = context;
    slot_state *state = slot->feed_state;
    tkm_token_batch *batch = &slot->batch;
    size_t first = 0;
    tkm_spill_size size = claim_next(self, slot, &first);
    TKM_TRY(TKM_RESERVE(&batch->ids, size.tokens * batch->width, error));
    state->by_position.size = 0;
    for (size_t i = 0; i < size.documents; i++) {
        const tkm_spill_entry *entry = &self->entries[self->sorted[first + i].number];
        uint64_t tokens = entry->end;
        batch->ids.size += tokens * batch->width;
        TKM_TRY(tkm_token_batch_end_document(batch, error));
        TKM_TRY(tkm_spill_entry_to_batch(entry, self->columns, batch, error));
        TKM_TRY(TKM_PUSH(&state->by_position, error,
                         (tkm_keyed){entry->columns[TKM_BASE_END] - tokens, i}));
    }
    return read_ids(self, slot, error);
}

static void free_state(void *memory) {
    slot_state *state = memory;
    free(state->by_position.data);
    free(state->pieces.data);
}

tkm_feed tkm_gather_feed(tkm_gather *gather) {
    static const tkm_feed_ops ops = {sizeof(slot_state), fill, .free_state = free_state};
    return (tkm_feed){&ops, gather};
}
