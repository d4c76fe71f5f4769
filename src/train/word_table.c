#include "train/word_table.h"

#include <xxhash.h>

#include "base/pages.h"
#include "tokenizer/model/model.h"

enum { LONGEST_INLINE = 15, FIRST_CAPACITY = 128, GROUP = 32 };

#define SIZE_SHIFT 56
#define LONG_MARK (UINT64_C(0xFF) << SIZE_SHIFT)

static bool is_long(const tkm_word_slot *slot) {
    return slot->key[1] >= LONG_MARK;
}

uint64_t tkm_word_slot_hash(const tkm_word_slot *slot) {
    if (is_long(slot)) return slot->key[0];
    uint64_t mixed = slot->key[0] * UINT64_C(0x9E3779B97F4A7C15);
    mixed = (mixed ^ mixed >> 32) + slot->key[1] * UINT64_C(0xC2B2AE3D27D4EB4F);
    return (mixed ^ mixed >> 29) * UINT64_C(0xD6E8FEB86659FD93);
}

tkm_bytes tkm_word_table_word(const tkm_word_table *table, const tkm_word_slot *slot) {
    if (!is_long(slot)) return (tkm_bytes){(const char *)slot->key, slot->key[1] >> SIZE_SHIFT};
    const char *stored = table->long_words.data + (slot->key[1] & ~LONG_MARK);
    return (tkm_bytes){stored + sizeof(uint32_t), tkm_load32(stored)};
}

/* `readable` bytes may be read from the start of the word. */
TKM_ALWAYS_INLINE tkm_word_slot slot_of(tkm_bytes word, size_t readable, uint64_t count) {
    static const uint64_t ones_then_zeros[4] = {UINT64_MAX, UINT64_MAX};
    if (TKM_UNLIKELY(word.size > LONGEST_INLINE))
        return (tkm_word_slot){{XXH3_64bits(word.data, word.size), LONG_MARK}, count};
    char padded[16];
    const char *from = word.data, *mask = (const char *)ones_then_zeros + 16 - word.size;
    if (TKM_UNLIKELY(readable < sizeof padded)) {
        memset(padded, 0, sizeof padded);
        from = memcpy(padded, word.data, word.size);
    }
    return (tkm_word_slot){
        {tkm_load64(from) & tkm_load64(mask),
         (tkm_load64(from + 8) & tkm_load64(mask + 8)) | (uint64_t)word.size << SIZE_SHIFT},
        count};
}

static size_t home_of(const tkm_word_table *table, const tkm_word_slot *slot) {
    return tkm_word_slot_hash(slot) * table->stirrer >> table->shift;
}

/* Keeps a quarter of the slots free after `extra` more words. */
static tkm_status make_room(tkm_word_table *table, size_t extra, tkm_error *error) {
    if (TKM_LIKELY(4 * (table->size + extra) <= 3 * table->capacity)) return TKM_OK;
    tkm_word_table grown = *table;
    grown.capacity = TKM_MAX(2 * table->capacity, (size_t)FIRST_CAPACITY);
    grown.shift = (unsigned)__builtin_clzll(grown.capacity) + 1;
    grown.slots = tkm_pages_alloc(grown.capacity * sizeof *grown.slots);
    if (!grown.slots) return tkm_fail_memory(error);
    tkm_pages_populate(grown.slots, grown.capacity * sizeof *grown.slots);
    for (size_t i = 0; i < table->capacity; i++) {
        if (table->slots[i].count == 0) continue;
        size_t at = home_of(&grown, &table->slots[i]);
        while (grown.slots[at].count > 0) at = (at + 1) & (grown.capacity - 1);
        grown.slots[at] = table->slots[i];
    }
    tkm_pages_free(table->slots, table->capacity * sizeof *table->slots);
    *table = grown;
    return TKM_OK;
}

static tkm_status add_long(tkm_word_table *table, size_t at, tkm_word_slot wanted, tkm_bytes word,
                           tkm_error *error) {
    if (word.size > TKM_MAX_WORD_SIZE) return tkm_fail_long_word(error);
    for (; table->slots[at].count > 0; at = (at + 1) & (table->capacity - 1)) {
        tkm_word_slot *slot = &table->slots[at];
        if (slot->key[0] != wanted.key[0] ||
            !tkm_bytes_equal(tkm_word_table_word(table, slot), word))
            continue;
        slot->count += wanted.count;
        return TKM_OK;
    }
    wanted.key[1] |= table->long_words.size;
    uint32_t size = (uint32_t)word.size;
    TKM_TRY(tkm_buffer_append(&table->long_words, &size, sizeof size, error));
    TKM_TRY(tkm_buffer_append(&table->long_words, word.data, word.size, error));
    table->slots[at] = wanted;
    table->size++;
    return TKM_OK;
}

TKM_ALWAYS_INLINE void add_short(tkm_word_table *table, size_t at, const tkm_word_slot *wanted) {
    for (;; at = (at + 1) & (table->capacity - 1)) {
        tkm_word_slot *slot = &table->slots[at];
        if (TKM_LIKELY(((slot->key[0] ^ wanted->key[0]) | (slot->key[1] ^ wanted->key[1])) == 0)) {
            slot->count += wanted->count;
            return;
        }
        if (slot->count > 0) continue;
        *slot = *wanted;
        table->size++;
        return;
    }
}

tkm_status tkm_word_table_add(tkm_word_table *table, tkm_bytes word, uint64_t count,
                              tkm_error *error) {
    TKM_TRY(make_room(table, 1, error));
    tkm_word_slot wanted = slot_of(word, word.size, count);
    if (is_long(&wanted)) return add_long(table, home_of(table, &wanted), wanted, word, error);
    add_short(table, home_of(table, &wanted), &wanted);
    return TKM_OK;
}

static tkm_bytes word_at(tkm_bytes text, const uint32_t *ends, size_t index) {
    return tkm_bytes_slice(text, index > 0 ? ends[index - 1] : 0, ends[index]);
}

tkm_status tkm_word_table_add_each(tkm_word_table *table, tkm_bytes text, const uint32_t *ends,
                                   size_t count, tkm_error *error) {
    for (size_t first = 0; first < count; first += GROUP) {
        size_t size = TKM_MIN(count - first, (size_t)GROUP), homes[GROUP];
        tkm_word_slot wanted[GROUP];
        TKM_TRY(make_room(table, size, error));
        for (size_t i = 0; i < size; i++) {
            tkm_bytes word = word_at(text, ends, first + i);
            wanted[i] = slot_of(word, (size_t)(text.data + text.size - word.data), 1);
            homes[i] = home_of(table, &wanted[i]);
            __builtin_prefetch(&table->slots[homes[i]], 1);
        }
        for (size_t i = 0; i < size; i++) {
            if (TKM_UNLIKELY(is_long(&wanted[i])))
                TKM_TRY(
                    add_long(table, homes[i], wanted[i], word_at(text, ends, first + i), error));
            else
                add_short(table, homes[i], &wanted[i]);
        }
    }
    return TKM_OK;
}

void tkm_word_table_clear(tkm_word_table *table) {
    if (table->size > 0) memset(table->slots, 0, table->capacity * sizeof *table->slots);
    table->size = 0;
    tkm_buffer_free(&table->long_words);
}

void tkm_word_table_free(tkm_word_table *table) {
    tkm_pages_free(table->slots, table->capacity * sizeof *table->slots);
    tkm_buffer_free(&table->long_words);
    *table = (tkm_word_table){table->stirrer};
}
