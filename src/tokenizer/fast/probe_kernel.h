/* An instruction set's file includes this, and then defines the three functions declared first. */
#ifndef TKM_TOKENIZER_FAST_PROBE_KERNEL_H
#define TKM_TOKENIZER_FAST_PROBE_KERNEL_H

#include "tokenizer/fast/probe.h"

/* Keys are made GROUP at a time, and BLOCK words go through each step before the next. */
enum { GROUP = 8, BLOCK = 512 };

TKM_ALWAYS_INLINE bool same_key(tkm_cache_key a, tkm_cache_key b);

/* Where the key's line is, in bytes from the first line. */
TKM_ALWAYS_INLINE uint32_t home_of(tkm_cache_key key);

/* key_of() and home_of() for GROUP words, from each of whose starts 16 bytes may be read. */
TKM_ALWAYS_INLINE void make_keys(const char *text, uint32_t begin, const uint32_t *ends,
                                 uint64_t flags, tkm_cache_key *keys, uint32_t *homes);

/* Reads 16 bytes. A word that is not short gets the key of no bytes, which no entry has. */
TKM_ALWAYS_INLINE tkm_cache_key key_of(const char *word, size_t size, uint64_t flags) {
    static _Alignas(32) const uint64_t ones_then_zeros[4] = {UINT64_MAX, UINT64_MAX, 0, 0};
    tkm_cache_key bytes, mask;
    memcpy(&bytes, word, sizeof bytes);
    memcpy(&mask, (const char *)ones_then_zeros + sizeof mask - (size <= TKM_SHORT_WORD ? size : 0),
           sizeof mask);
    return (~bytes & mask) | (tkm_cache_key){0, flags};
}

static inline uint32_t start_of(const uint32_t *ends, uint32_t begin, size_t index) {
    return index > 0 ? ends[index - 1] : begin;
}

/* For the last words, which may be too few for a group or too near the end of the text. */
static inline void make_last_keys(tkm_word_list words, uint32_t begin, size_t first, size_t count,
                                  uint64_t flags, tkm_cache_key *keys, uint32_t *homes) {
    begin = start_of(words.ends, begin, first);
    for (size_t i = 0; i < count; begin = words.ends[first + i++]) {
        const char *word = words.text.data + begin;
        size_t size = words.ends[first + i] - begin;
        char padded[sizeof *keys] = {0};
        if (words.text.size - begin < sizeof padded) word = memcpy(padded, word, size);
        keys[i] = key_of(word, size, flags);
        homes[i] = home_of(keys[i]);
    }
}

typedef struct probe {
    char *lines;
    tkm_word_list words;
    uint32_t begin;
    tkm_probe_results *results;
} probe;

/* For a word that is not in the first way of its line. Returns where the next ids go. */
TKM_ALWAYS_INLINE uint32_t *take_late(const probe *self, size_t index, tkm_cache_key key,
                                      tkm_cache_line *home, uint32_t *out) {
    if (same_key(home->ways[1].key, key)) {
        out += tkm_copy_inline_ids(&home->ways[1], out);
        tkm_swap_ways(home);
        return out;
    }
    const uint32_t *ends = self->words.ends;
    tkm_probe_results *results = self->results;
    results->stragglers[results->straggler_count++] = (tkm_straggler){
        key, home,
        tkm_bytes_slice(self->words.text, start_of(ends, self->begin, index), ends[index]),
        (uint32_t)index, (uint32_t)(out - results->ids)};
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

TKM_ALWAYS_INLINE void probe_block(const probe *self, size_t first, size_t count, uint64_t flags,
                                   size_t *id_ends) {
    tkm_word_list words = self->words;
    tkm_cache_key keys[BLOCK];
    uint32_t homes[BLOCK], *out = self->results->ids + self->results->id_count;
    const uint32_t *ends = words.ends + first;
    size_t grouped = count / GROUP * GROUP;
    while (grouped > 0 && words.text.size - ends[grouped - 2] < sizeof *keys) grouped -= GROUP;
    uint32_t begin = start_of(words.ends, self->begin, first);
    for (size_t i = 0; i < grouped; i += GROUP, begin = ends[i - 1])
        make_keys(words.text.data, begin, ends + i, flags, keys + i, homes + i);
    make_last_keys(words, self->begin, first + grouped, count - grouped, flags, keys + grouped,
                   homes + grouped);
    /* A prefetch holds up what follows until its page is found. In a loop with nothing else, the
     * CPU sees enough of them to look for several pages at once. */
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++) __builtin_prefetch(self->lines + homes[i]);
    out = id_ends ? take_words(self, first, count, keys, homes, out, id_ends)
                  : take_words(self, first, count, keys, homes, out, NULL);
    self->results->id_count = (size_t)(out - self->results->ids);
}

TKM_ALWAYS_INLINE void probe_all(probe self, uint64_t flags, size_t *id_ends) {
    for (size_t first = 0; first < self.words.count; first += BLOCK)
        probe_block(&self, first, TKM_MIN(self.words.count - first, (size_t)BLOCK), flags, id_ends);
}

#endif
