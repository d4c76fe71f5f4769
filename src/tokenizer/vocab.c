#include "tokenizer/vocab.h"

#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/pages.h"

enum { FIND_GROUP = 128 };

static uint32_t hash_spelling(tkm_bytes spelling) {
    return (uint32_t)XXH3_64bits(spelling.data, spelling.size);
}

/* The slot that holds `spelling`, or the empty one where it belongs. */
static uint64_t *find_slot(const tkm_vocab *vocab, tkm_bytes spelling, uint32_t hash) {
    for (size_t i = hash;; i++) {
        uint64_t *slot = &vocab->slots[i & (vocab->slot_count - 1)];
        if (*slot == 0) return slot;
        if (*slot >> 32 == hash &&
            tkm_bytes_equal(tkm_vocab_entry_spelling(vocab, (uint32_t)*slot - 1), spelling))
            return slot;
    }
}

tkm_status tkm_vocab_reserve(tkm_vocab *vocab, size_t count, tkm_error *error) {
    count = TKM_MIN(count, (size_t)TKM_MAX_ID + 1);
    if (count * 2 <= vocab->slot_count) return TKM_OK;
    size_t slot_count = 1024;
    while (slot_count < count * 2) slot_count *= 2;
    uint64_t *slots = tkm_pages_alloc(slot_count * sizeof *slots);
    if (!slots) return tkm_fail_memory(error);
    tkm_pages_populate(slots, slot_count * sizeof *slots);
    for (size_t i = 0; i < vocab->slot_count; i++) {
        if (vocab->slots[i] == 0) continue;
        size_t place = vocab->slots[i] >> 32;
        while (slots[place & (slot_count - 1)] != 0) place++;
        slots[place & (slot_count - 1)] = vocab->slots[i];
    }
    tkm_pages_free(vocab->slots, vocab->slot_count * sizeof *slots);
    vocab->slots = slots;
    vocab->slot_count = slot_count;
    return TKM_OK;
}

tkm_status tkm_vocab_append(tkm_vocab *vocab, tkm_bytes spelling, uint32_t id, tkm_error *error) {
    if (id > TKM_MAX_ID || vocab->entries.size > TKM_MAX_ID)
        return tkm_fail(error, TKM_ERR_LIMIT, "token \"%.*s\" with id %u is past the limit of %u",
                        TKM_SHOW(spelling), id, TKM_MAX_ID);
    if (spelling.size > UINT32_MAX - vocab->spellings.size)
        return tkm_fail(error, TKM_ERR_LIMIT, "the vocabulary is past the limit of 4 GiB");
    while (vocab->entry_of_id.size <= id) TKM_TRY(TKM_PUSH(&vocab->entry_of_id, error, TKM_NO_ID));
    uint32_t offset = (uint32_t)vocab->spellings.size, entry = (uint32_t)vocab->entries.size;
    TKM_TRY(tkm_buffer_append(&vocab->spellings, spelling.data, spelling.size, error));
    TKM_TRY(
        TKM_PUSH(&vocab->entries, error, (tkm_vocab_entry){offset, (uint32_t)spelling.size, id}));
    vocab->entry_of_id.data[id] = entry;
    vocab->longest = TKM_MAX(vocab->longest, spelling.size);
    return TKM_OK;
}

TKM_ALWAYS_INLINE void prefetch_slots(const tkm_vocab *vocab, const uint32_t *hashes,
                                      size_t count) {
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(&vocab->slots[hashes[i] & (vocab->slot_count - 1)]);
}

tkm_status tkm_vocab_index(tkm_vocab *vocab, tkm_error *error) {
    TKM_TRY(tkm_vocab_reserve(vocab, vocab->entries.size, error));
    while (vocab->indexed < vocab->entries.size) {
        size_t count = TKM_MIN(vocab->entries.size - vocab->indexed, (size_t)FIND_GROUP);
        uint32_t hashes[FIND_GROUP];
        for (size_t i = 0; i < count; i++)
            hashes[i] = hash_spelling(tkm_vocab_entry_spelling(vocab, vocab->indexed + i));
        prefetch_slots(vocab, hashes, count);
        for (size_t i = 0; i < count; i++) {
            uint64_t *slot =
                find_slot(vocab, tkm_vocab_entry_spelling(vocab, vocab->indexed), hashes[i]);
            vocab->distinct += *slot == 0;
            *slot = (uint64_t)hashes[i] << 32 | ++vocab->indexed;
        }
    }
    return TKM_OK;
}

tkm_status tkm_vocab_add(tkm_vocab *vocab, tkm_bytes spelling, uint32_t id, tkm_error *error) {
    TKM_TRY(tkm_vocab_append(vocab, spelling, id, error));
    return tkm_vocab_index(vocab, error);
}

uint32_t tkm_vocab_find(const tkm_vocab *vocab, tkm_bytes spelling) {
    if (vocab->slot_count == 0 || spelling.size > vocab->longest) return TKM_NO_ID;
    uint64_t slot = *find_slot(vocab, spelling, hash_spelling(spelling));
    return slot == 0 ? TKM_NO_ID : vocab->entries.data[(uint32_t)slot - 1].id;
}

/* Each step asks for the memory that the next will read, for all spellings before going on. */
static void find_some(const tkm_vocab *vocab, const tkm_bytes *spellings, size_t count,
                      uint32_t *ids) {
    uint32_t hashes[FIND_GROUP];
    for (size_t i = 0; i < count; i++) hashes[i] = hash_spelling(spellings[i]);
    prefetch_slots(vocab, hashes, count);
    struct {
        uint32_t index, entry;
    } likely[FIND_GROUP];
    size_t mask = vocab->slot_count - 1, likely_count = 0;
    for (size_t i = 0; i < count; i++) {
        size_t place = hashes[i] & mask;
        while ((vocab->slots[place] != 0) & (vocab->slots[place] >> 32 != hashes[i]))
            place = (place + 1) & mask;
        ids[i] = TKM_NO_ID;
        likely[likely_count].index = (uint32_t)i;
        likely[likely_count].entry = (uint32_t)vocab->slots[place] - 1;
        likely_count += vocab->slots[place] != 0;
    }
    const tkm_vocab_entry *entries = vocab->entries.data;
    for (size_t i = 0; i < likely_count; i++) __builtin_prefetch(&entries[likely[i].entry]);
    for (size_t i = 0; i < likely_count; i++)
        __builtin_prefetch(vocab->spellings.data + entries[likely[i].entry].offset);
    for (size_t i = 0; i < likely_count; i++) {
        tkm_bytes wanted = spellings[likely[i].index];
        bool is_found = tkm_bytes_equal(tkm_vocab_entry_spelling(vocab, likely[i].entry), wanted);
        ids[likely[i].index] =
            is_found ? entries[likely[i].entry].id : tkm_vocab_find(vocab, wanted);
    }
}

void tkm_vocab_find_many(const tkm_vocab *vocab, const tkm_bytes *spellings, size_t count,
                         uint32_t *ids) {
    for (size_t i = 0; vocab->slot_count == 0 && i < count; i++) ids[i] = TKM_NO_ID;
    for (size_t i = 0; vocab->slot_count > 0 && i < count; i += FIND_GROUP)
        find_some(vocab, spellings + i, TKM_MIN(count - i, (size_t)FIND_GROUP), ids + i);
}

void tkm_vocab_free(tkm_vocab *vocab) {
    tkm_buffer_free(&vocab->spellings);
    free(vocab->entries.data);
    tkm_ids_free(&vocab->entry_of_id);
    tkm_pages_free(vocab->slots, vocab->slot_count * sizeof *vocab->slots);
    *vocab = (tkm_vocab){0};
}
