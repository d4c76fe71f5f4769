/* Token spellings by id, and ids by spelling. Start from {0}. */
#ifndef TKM_TOKENIZER_VOCAB_H
#define TKM_TOKENIZER_VOCAB_H

#include "base/buffer.h"

/* Ids index arrays, so one huge id must not cost gigabytes. The largest vocabulary in use has
 * about a million entries. */
#define TKM_MAX_ID ((UINT32_C(1) << 24) - 1)

typedef struct tkm_vocab_entry {
    uint32_t offset, size; /* In `spellings`. */
    uint32_t id;
} tkm_vocab_entry;

typedef struct tkm_vocab {
    tkm_buffer spellings;
    TKM_ARRAY(tkm_vocab_entry) entries; /* In the order of adding. */
    tkm_ids entry_of_id;                /* TKM_NO_ID in a gap; its size is the highest id + 1. */
    uint64_t *slots;                    /* Half of the hash, and the entry's index + 1. */
    size_t slot_count;
    size_t indexed;  /* The entries that have a slot. */
    size_t distinct; /* Spellings, which a file may repeat. */
    size_t longest;  /* Bytes. */
} tkm_vocab;

/* Optional: saves growing step by step. */
tkm_status tkm_vocab_reserve(tkm_vocab *vocab, size_t count, tkm_error *error);

/* As in the reference, a repeated spelling then finds the later id, and a repeated id the later
 * spelling. */
tkm_status tkm_vocab_add(tkm_vocab *vocab, tkm_bytes spelling, uint32_t id, tkm_error *error);

/* The two halves of adding: a token cannot be found by its spelling until it is indexed. Indexing
 * many at once is several times as fast. */
tkm_status tkm_vocab_append(tkm_vocab *vocab, tkm_bytes spelling, uint32_t id, tkm_error *error);
tkm_status tkm_vocab_index(tkm_vocab *vocab, tkm_error *error);

/* TKM_NO_ID if there is none. */
uint32_t tkm_vocab_find(const tkm_vocab *vocab, tkm_bytes spelling);

/* The same for many, several times as fast: their trips to memory overlap. */
void tkm_vocab_find_many(const tkm_vocab *vocab, const tkm_bytes *spellings, size_t count,
                         uint32_t *ids);

static inline tkm_bytes tkm_vocab_entry_spelling(const tkm_vocab *vocab, size_t entry) {
    const tkm_vocab_entry *found = &vocab->entries.data[entry];
    return (tkm_bytes){vocab->spellings.data + found->offset, found->size};
}

/* `data` is NULL if no token has that id. Valid until the next tkm_vocab_add(). */
static inline tkm_bytes tkm_vocab_spelling(const tkm_vocab *vocab, uint32_t id) {
    if (id >= vocab->entry_of_id.size || vocab->entry_of_id.data[id] == TKM_NO_ID)
        return (tkm_bytes){0};
    return tkm_vocab_entry_spelling(vocab, vocab->entry_of_id.data[id]);
}

void tkm_vocab_free(tkm_vocab *vocab);

#endif
