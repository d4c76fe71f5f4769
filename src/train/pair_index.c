#include "train/pair_index.h"

#include <stdlib.h>

/* The count is the one that the pair had when it was queued. */
typedef struct tkm_queued_pair {
    uint64_t count, key;
} tkm_queued_pair;

static uint64_t key_of(uint32_t left, uint32_t right) {
    return (uint64_t)left << 32 | right;
}

/* The slot that holds the pair, or else the free one that would. */
static uint32_t *slot_of(const tkm_pair_index *self, uint32_t left, uint32_t right) {
    size_t at = key_of(left, right) * UINT64_C(0x9E3779B97F4A7C15) >>
                (__builtin_clzll(self->slot_count) + 1);
    for (; self->slots[at] != 0; at = (at + 1) & (self->slot_count - 1)) {
        const tkm_counted_pair *pair = &self->pairs.data[self->slots[at] - 1];
        if (pair->left == left && pair->right == right) break;
    }
    return &self->slots[at];
}

tkm_counted_pair *tkm_pair_find(const tkm_pair_index *self, uint32_t left, uint32_t right) {
    uint32_t found = self->slots ? *slot_of(self, left, right) : 0;
    return found ? &self->pairs.data[found - 1] : NULL;
}

static void index_pair(tkm_pair_index *self, size_t index) {
    const tkm_counted_pair *pair = &self->pairs.data[index];
    *slot_of(self, pair->left, pair->right) = (uint32_t)index + 1;
}

tkm_status tkm_pair_add(tkm_pair_index *self, tkm_counted_pair pair, tkm_error *error) {
    if (2 * self->pairs.size >= self->slot_count) {
        free(self->slots);
        self->slot_count = TKM_MAX(2 * self->slot_count, (size_t)1024);
        self->slots = calloc(self->slot_count, sizeof *self->slots);
        if (!self->slots) return tkm_fail_memory(error);
        for (size_t i = 0; i < self->pairs.size; i++) index_pair(self, i);
    }
    TKM_TRY(TKM_PUSH(&self->pairs, error, pair));
    index_pair(self, self->pairs.size - 1);
    return TKM_OK;
}

static bool precedes(tkm_queued_pair one, tkm_queued_pair other) {
    return one.count != other.count ? one.count > other.count : one.key < other.key;
}

/* The queue is a binary heap. */
tkm_status tkm_pair_enqueue(tkm_pair_index *self, const tkm_counted_pair *pair, tkm_error *error) {
    TKM_TRY(TKM_RESERVE(&self->queue, 1, error));
    tkm_queued_pair *heap = self->queue.data,
                    added = {pair->count, key_of(pair->left, pair->right)};
    size_t at = self->queue.size++;
    for (; at > 0 && precedes(added, heap[(at - 1) / 2]); at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = added;
    return TKM_OK;
}

static void replace_first(tkm_pair_index *self, tkm_queued_pair sinking) {
    tkm_queued_pair *heap = self->queue.data;
    size_t at = 0;
    for (size_t child = 1; child < self->queue.size; at = child, child = 2 * at + 1) {
        child += child + 1 < self->queue.size && precedes(heap[child + 1], heap[child]);
        if (!precedes(heap[child], sinking)) break;
        heap[at] = heap[child];
    }
    heap[at] = sinking;
}

tkm_counted_pair *tkm_pair_take_best(tkm_pair_index *self) {
    while (self->queue.size > 0) {
        tkm_queued_pair first = self->queue.data[0];
        tkm_counted_pair *pair =
            tkm_pair_find(self, (uint32_t)(first.key >> 32), (uint32_t)first.key);
        bool is_current = pair->count == first.count;
        if (is_current || pair->count == 0)
            replace_first(self, self->queue.data[--self->queue.size]);
        else
            replace_first(self, (tkm_queued_pair){pair->count, first.key});
        if (is_current) return pair;
    }
    return NULL;
}

void tkm_pair_index_free(tkm_pair_index *self) {
    free(self->pairs.data);
    free(self->slots);
    free(self->queue.data);
}
