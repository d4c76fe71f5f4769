/* The word cache's layout, and its hot loop: the probe, which copies out the ids of the short words
 * that the cache holds and lists all other words. probe_kernel.h holds the loop, and is compiled
 * once for each instruction set. */
#ifndef TKM_TOKENIZER_FAST_PROBE_H
#define TKM_TOKENIZER_FAST_PROBE_H

#include "tokenizer/fast/cache.h"

enum { TKM_MOST_LINE_BITS = 18, TKM_INLINE_IDS = 4, TKM_INLINE_COUNT_SHIFT = 24 };

/* A short word with its bits inverted, and then zeros. UTF-8 has no byte 0xFF, so the zeros tell
 * where it ends. The last byte holds flags, and is 0 only in an empty entry. */
typedef uint64_t tkm_cache_key __attribute__((vector_size(16)));
#define TKM_KEY_PIECE (UINT64_C(1) << 56)
#define TKM_KEY_PART (UINT64_C(1) << 57)
#define TKM_KEY_IN_RING (UINT64_C(1) << 58)
#define TKM_KEY_HASHED (UINT64_C(1) << 59) /* Not the word, but its hash and its size. */

typedef uint32_t tkm_four_ids __attribute__((vector_size(16)));

typedef struct tkm_cache_entry {
    tkm_cache_key key;
    /* The top byte of the last holds their count. For ids in the ring: its position, in two halves,
     * and then their count. */
    tkm_four_ids ids;
} tkm_cache_entry;

typedef struct tkm_cache_line {
    tkm_cache_entry ways[2];
} tkm_cache_line;

/* A word whose ids the probe did not find. */
typedef struct tkm_straggler {
    tkm_cache_key key; /* These two are set only for a short word. */
    tkm_cache_line *home;
    tkm_bytes word;
    uint32_t index; /* In its list of words. */
    uint32_t after; /* How many of the probe's ids come before it. */
} tkm_straggler;

/* A probe appends to both lists, which must have room for four ids and a straggler for each word.
 */
typedef struct tkm_probe_results {
    uint32_t *ids;
    tkm_straggler *stragglers;
    size_t id_count, straggler_count;
} tkm_probe_results;

/* The first word starts at `begin`. `id_ends`, unless NULL, receives `id_count` after each word. */
typedef void tkm_probe_fn(const tkm_cache *cache, tkm_word_list words, uint32_t begin,
                          uint64_t flags, tkm_probe_results *results, size_t *id_ends);

tkm_probe_fn tkm_probe_scalar, tkm_probe_avx2;

static inline bool tkm_is_short_word(size_t size) {
    return size > 0 && size <= TKM_SHORT_WORD;
}

/* Writes four ids, and returns how many of them count. */
TKM_ALWAYS_INLINE size_t tkm_copy_inline_ids(const tkm_cache_entry *entry, uint32_t *out) {
    tkm_four_ids ids = entry->ids & (tkm_four_ids){UINT32_MAX, UINT32_MAX, UINT32_MAX,
                                                   (1 << TKM_INLINE_COUNT_SHIFT) - 1};
    memcpy(out, &ids, sizeof ids);
    return ((const uint8_t *)&entry->ids)[sizeof ids - 1];
}

static inline void tkm_swap_ways(tkm_cache_line *line) {
    tkm_cache_entry first = line->ways[0];
    line->ways[0] = line->ways[1];
    line->ways[1] = first;
}

#endif
