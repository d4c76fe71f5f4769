/* A hash table from words to their counts. */
#ifndef TKM_TRAIN_WORD_TABLE_H
#define TKM_TRAIN_WORD_TABLE_H

#include "base/buffer.h"

/* A word of up to 15 bytes is its own key, with its size in the last byte. A longer one has its
 * hash there, and where it lies in `long_words`. A free slot has a count of 0. */
typedef struct tkm_word_slot {
    uint64_t key[2], count;
} tkm_word_slot;

/* Start from {0}, with an odd `stirrer`. Slots lie roughly in the order of the hash times that.
 * A table that is filled from another needs a different one, or it would fill up from one end. */
typedef struct tkm_word_table {
    uint64_t stirrer;
    tkm_word_slot *slots;
    size_t capacity, size;
    unsigned shift;
    tkm_buffer long_words; /* Each follows its size, as 32 bits. */
} tkm_word_table;

/* No word may be empty. */
tkm_status tkm_word_table_add(tkm_word_table *table, tkm_bytes word, uint64_t count,
                              tkm_error *error);

/* Adds 1 for each word, as a tkm_words_fn gets them. Their waits for memory overlap. */
tkm_status tkm_word_table_add_each(tkm_word_table *table, tkm_bytes text, const uint32_t *ends,
                                   size_t count, tkm_error *error);

/* Both are for a slot in use. The hash depends on the word alone. */
tkm_bytes tkm_word_table_word(const tkm_word_table *table, const tkm_word_slot *slot);
uint64_t tkm_word_slot_hash(const tkm_word_slot *slot);

static inline size_t tkm_word_table_bytes(const tkm_word_table *table) {
    return table->capacity * sizeof *table->slots + table->long_words.capacity;
}

/* Both leave it empty and ready for use; the first keeps the memory of the slots. */
void tkm_word_table_clear(tkm_word_table *table);
void tkm_word_table_free(tkm_word_table *table);

#endif
