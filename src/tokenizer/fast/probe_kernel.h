/* An instruction set's file includes this, and then defines the three functions declared first. */
#ifndef TKM_TOKENIZER_FAST_PROBE_KERNEL_H
#define TKM_TOKENIZER_FAST_PROBE_KERNEL_H

#include "tokenizer/fast/probe.h"

/* Keys are made GROUP at a time, and BLOCK words go through each step before the next. */
enum { GROUP = 8, BLOCK = 512 };

/* A home is where a line is, in bytes from the first. The top of a 32-bit hash makes one. */
enum { LINE_SIZE_BITS = 6, HOME_SHIFT = 32 - TKM_MOST_LINE_BITS - LINE_SIZE_BITS };

typedef struct probe {
    char *lines;
    uint32_t home_mask;
    tkm_word_list words;
    uint32_t begin;
    uint64_t flags;
    tkm_probe_results *results;
} probe;

TKM_ALWAYS_INLINE bool same_key(tkm_cache_key a, tkm_cache_key b);
TKM_ALWAYS_INLINE uint32_t home_of(const probe *self, tkm_cache_key key);

/* key_of() and home_of() for GROUP words, from each of whose starts 16 bytes may be read. */
TKM_ALWAYS_INLINE void make_keys(const probe *self, uint32_t begin, const uint32_t *ends,
                                 tkm_cache_key *keys, uint32_t *homes);

/* Reads 16 bytes. A word that is not short gets the key of no bytes, which no entry has. */
TKM_ALWAYS_INLINE tkm_cache_key key_of(const char *word, size_t size, uint64_t flags) {
    static _Alignas(32) const uint64_t ones_then_zeros[4] = {UINT64_MAX, UINT64_MAX, 0, 0};
    tkm_cache_key bytes, mask;
    memcpy(&bytes, word, sizeof bytes);
    memcpy(&mask, (const char *)ones_then_zeros + sizeof mask - (size <= TKM_SHORT_WORD ? size : 0),
           sizeof mask);
    return (~bytes & mask) | (tkm_cache_key){0, flags};
}

TKM_ALWAYS_INLINE tkm_bytes word_at(const probe *self, size_t index) {
    const uint32_t *ends = self->words.ends;
    return tkm_bytes_slice(self->words.text, index > 0 ? ends[index - 1] : self->begin,
                           ends[index]);
}

/* For the last words, which may be too few for a group or too near the end of the text. */
TKM_ALWAYS_INLINE tkm_cache_key careful_key(const probe *self, tkm_bytes word) {
    char padded[sizeof(tkm_cache_key)] = {0};
    if (self->words.text.size - (size_t)(word.data - self->words.text.data) < sizeof padded)
        word.data = memcpy(padded, word.data, word.size);
    return key_of(word.data, word.size, self->flags);
}

/* For a word that is not in the first way of its line. Returns where the next ids go. */
TKM_ALWAYS_INLINE uint32_t *take_late(const probe *self, size_t index, tkm_cache_key key,
                                      tkm_cache_line *home, uint32_t *out) {
    if (same_key(home->ways[1].key, key)) {
        out += tkm_copy_inline_ids(&home->ways[1], out);
        tkm_swap_ways(home);
        return out;
    }
    tkm_probe_results *results = self->results;
    results->stragglers[results->straggler_count++] = (tkm_straggler){
        key, home, word_at(self, index), (uint32_t)index, (uint32_t)(out - results->ids)};
    return out;
}

TKM_ALWAYS_INLINE uint32_t *take_words(const probe *self, size_t first, size_t count,
                                       const tkm_cache_key *keys, const uint32_t *homes,
                                       uint32_t *out, size_t *id_ends) {
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        tkm_cache_line *home = (tkm_cache_line *)(void *)(self->lines + homes[i]);
        if (TKM_LIKELY(same_key(home->ways[0].key, keys[i])))
            out += tkm_copy_inline_ids(&home->ways[0], out);
        else
            out = take_late(self, first + i, keys[i], home, out);
        if (id_ends) id_ends[first + i] = (size_t)(out - self->results->ids);
    }
    return out;
}

TKM_ALWAYS_INLINE void probe_block(const probe *self, size_t first, size_t count, size_t *id_ends) {
    tkm_word_list words = self->words;
    tkm_cache_key keys[BLOCK];
    uint32_t homes[BLOCK], *out = self->results->ids + self->results->id_count;
    const uint32_t *ends = words.ends + first;
    size_t grouped = count / GROUP * GROUP;
    while (grouped > 0 && words.text.size - ends[grouped - 2] < sizeof *keys) grouped -= GROUP;
    uint32_t begin = first > 0 ? ends[-1] : self->begin;
    for (size_t i = 0; i < grouped; i += GROUP, begin = ends[i - 1])
        make_keys(self, begin, ends + i, keys + i, homes + i);
    for (size_t i = grouped; i < count; i++) {
        keys[i] = careful_key(self, word_at(self, first + i));
        homes[i] = home_of(self, keys[i]);
    }
    /* A prefetch holds up what follows until its page is found. In a loop with nothing else, the
     * CPU sees enough of them to look for several pages at once. */
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++) __builtin_prefetch(self->lines + homes[i]);
    out = id_ends ? take_words(self, first, count, keys, homes, out, id_ends)
                  : take_words(self, first, count, keys, homes, out, NULL);
    self->results->id_count = (size_t)(out - self->results->ids);
}

TKM_ALWAYS_INLINE void probe_all(const tkm_cache *cache, tkm_word_list words, uint32_t begin,
                                 uint64_t flags, tkm_probe_results *results, size_t *id_ends) {
    const probe self = {
        (char *)cache->lines, cache->line_mask << LINE_SIZE_BITS, words, begin, flags, results};
    for (size_t first = 0; first < words.count; first += BLOCK)
        probe_block(&self, first, TKM_MIN(words.count - first, (size_t)BLOCK), id_ends);
}

#endif
