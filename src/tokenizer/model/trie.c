#include "tokenizer/model/trie.h"

#include <stdlib.h>

/* The tokens `order[begin..end)`, which share their first `depth` bytes, and so reach `node`. */
typedef struct branch {
    uint32_t node, depth, begin, end;
} branch;

typedef struct builder {
    const tkm_vocab *vocab;
    tkm_trie *trie;
    uint64_t *order, *spare; /* Each is a label, followed by 32 bits of an entry's index. */
    TKM_ARRAY(branch) pending;
    TKM_ARRAY(uint64_t) taken; /* A bit for each node. */
    size_t first_free, last_taken;
} builder;

/* Label 0 is the end of a token, and any other is a byte + 1. */
enum { LABELS = 257, SEARCH_DISTANCE = 1024 };

static size_t label_of(uint64_t item) {
    return item >> 32;
}

/* Stable, so that among repeated spellings the last one stays last. */
static void sort_by_label(builder *self, branch at) {
    enum { SHORT = 24 };
    uint64_t *items = self->order + at.begin;
    size_t count = at.end - at.begin;
    for (size_t i = 0; i < count; i++) {
        tkm_bytes token = tkm_vocab_entry_spelling(self->vocab, (uint32_t)items[i]);
        uint64_t label = at.depth < token.size ? (uint8_t)token.data[at.depth] + 1 : 0;
        uint64_t item = label << 32 | (uint32_t)items[i];
        size_t place = i;
        for (; count <= SHORT && place > 0 && items[place - 1] > item; place--)
            items[place] = items[place - 1];
        items[place] = item;
    }
    if (count <= SHORT) return;
    uint32_t starts[LABELS + 1] = {0};
    for (size_t i = 0; i < count; i++) starts[label_of(items[i]) + 1]++;
    for (size_t label = 1; label < LABELS; label++) starts[label] += starts[label - 1];
    for (size_t i = 0; i < count; i++) self->spare[starts[label_of(items[i])]++] = items[i];
    memcpy(items, self->spare, count * sizeof *items);
}

/* Keeps enough free nodes past the last taken one for any search and any step. */
static tkm_status extend(builder *self, tkm_error *error) {
    size_t wanted = self->last_taken + SEARCH_DISTANCE;
    if (wanted > UINT32_MAX / 2)
        return tkm_fail(error, TKM_ERR_LIMIT, "the vocabulary's tokens are too long to index");
    while (self->trie->size < wanted)
        TKM_TRY(TKM_PUSH(self->trie, error, (tkm_trie_node){.id = TKM_NO_ID}));
    while (self->taken.size < wanted / 64) TKM_TRY(TKM_PUSH(&self->taken, error, 0));
    return TKM_OK;
}

static uint64_t taken_from(const builder *self, size_t node) {
    const uint64_t *words = self->taken.data + node / 64;
    return words[0] >> node % 64 | words[1] << 1 << (63 - node % 64);
}

/* Tries 64 bases at a time. An only child fits any hole, so those fill what the others leave. */
static uint32_t find_base(builder *self, const uint8_t *bytes, size_t count) {
    while (taken_from(self, self->first_free) & 1) self->first_free++;
    size_t first = self->first_free;
    if (count > 1 && first + SEARCH_DISTANCE < self->last_taken)
        first = self->last_taken - SEARCH_DISTANCE;
    for (size_t base = first - bytes[0];; base += 64) {
        uint64_t clashes = 0;
        for (size_t i = 0; i < count && ~clashes; i++) clashes |= taken_from(self, base + bytes[i]);
        if (~clashes) return (uint32_t)base + (uint32_t)__builtin_ctzll(~clashes);
    }
}

static tkm_status add_children(builder *self, branch at, tkm_error *error) {
    sort_by_label(self, at);
    uint8_t bytes[256];
    uint32_t begins[LABELS];
    size_t count = 0;
    for (uint32_t i = at.begin; i < at.end; i++) {
        size_t label = label_of(self->order[i]);
        if (label == 0) {
            self->trie->data[at.node].id = self->vocab->entries.data[(uint32_t)self->order[i]].id;
        } else if (count == 0 || bytes[count - 1] != label - 1) {
            begins[count] = i;
            bytes[count++] = (uint8_t)(label - 1);
        }
    }
    if (count == 0) return TKM_OK;
    begins[count] = at.end;
    uint32_t base = find_base(self, bytes, count);
    self->trie->data[at.node].base = base;
    for (size_t i = 0; i < count; i++) {
        uint32_t child = base + bytes[i];
        self->trie->data[child].parent = at.node;
        self->taken.data[child / 64] |= UINT64_C(1) << child % 64;
        self->last_taken = TKM_MAX(self->last_taken, child);
        TKM_TRY(TKM_PUSH(&self->pending, error,
                         (branch){child, at.depth + 1, begins[i], begins[i + 1]}));
    }
    return extend(self, error);
}

static tkm_status add_all(builder *self, tkm_error *error) {
    uint32_t count = (uint32_t)self->vocab->entries.size;
    for (uint32_t i = 0; i < count; i++) self->order[i] = i;
    TKM_TRY(extend(self, error));
    TKM_TRY(add_children(self, (branch){TKM_TRIE_ROOT, 0, 0, count}, error));
    while (self->pending.size > 0)
        TKM_TRY(add_children(self, self->pending.data[--self->pending.size], error));
    return TKM_OK;
}

tkm_status tkm_trie_build(tkm_trie *trie, const tkm_vocab *vocab, tkm_error *error) {
    /* Children begin at 256, so that no base is negative and a leaf's base 0 leads nowhere. */
    builder self = {.vocab = vocab, .trie = trie, .first_free = 256, .last_taken = 256};
    self.order = calloc(2 * vocab->entries.size + 1, sizeof *self.order);
    if (!self.order) return tkm_fail_memory(error);
    self.spare = self.order + vocab->entries.size;
    tkm_status status = add_all(&self, error);
    free(self.order);
    free(self.pending.data);
    free(self.taken.data);
    return status;
}
