/* The first step of splitting a text into words: a vector scan for the runs of bytes that may
 * belong to one. */
#ifndef TKM_STAGES_WORDS_RUNS_H
#define TKM_STAGES_WORDS_RUNS_H

#include "base/buffer.h"
#include "base/cpu.h"

/* Bytes beyond ASCII belong to both. */
typedef enum tkm_run_class { TKM_RUN_NOT_SPACE, TKM_RUN_ALPHANUMERIC } tkm_run_class;

/* Start from {0}. One value serves many texts in turn. */
typedef struct tkm_byte_runs {
    tkm_buffer text;           /* A copy, after which 64 bytes may be read. */
    TKM_ARRAY(uint32_t) edges; /* Where the runs begin and end, in turn. */
} tkm_byte_runs;

tkm_status tkm_byte_runs_find(tkm_byte_runs *runs, tkm_isa isa, tkm_run_class kind, tkm_bytes text,
                              tkm_error *error);
void tkm_byte_runs_free(tkm_byte_runs *runs);

/* Scans `blocks` times 64 bytes, and returns the number of edges. It may write 64 more. */
size_t tkm_find_edges_avx2(tkm_run_class kind, const char *text, size_t blocks, uint32_t *edges);

/* The first 16 bytes of a word, with zeros after its end. */
typedef struct tkm_word_head {
    uint64_t low, high;
} tkm_word_head;

/* Ones in the first `size` bytes. A table, because a branch on a word's size is mispredicted. */
TKM_ALWAYS_INLINE tkm_word_head tkm_head_mask(size_t size) {
    static const uint64_t ones_then_zeros[4] = {UINT64_MAX, UINT64_MAX, 0, 0};
    const char *at = (const char *)ones_then_zeros + 16 - TKM_MIN(size, (size_t)16);
    return (tkm_word_head){tkm_load64(at), tkm_load64(at + 8)};
}

/* It reads 16 bytes, whatever the size. */
TKM_ALWAYS_INLINE tkm_word_head tkm_head_of(const char *word, size_t size) {
    tkm_word_head mask = tkm_head_mask(size);
    return (tkm_word_head){tkm_load64(word) & mask.low, tkm_load64(word + 8) & mask.high};
}

TKM_ALWAYS_INLINE uint64_t tkm_hash_pair(uint64_t low, uint64_t high) {
    __extension__ unsigned __int128 product =
        (unsigned __int128)(low ^ UINT64_C(0x9E3779B97F4A7C15)) *
        (high ^ UINT64_C(0xC2B2AE3D27D4EB4F));
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* It reads up to 16 bytes after the word. */
TKM_ALWAYS_INLINE uint64_t tkm_hash_word(const char *word, size_t size) {
    tkm_word_head head = tkm_head_of(word, size);
    uint64_t hash = tkm_hash_pair(head.low, head.high);
    for (size_t at = 16; TKM_UNLIKELY(at < size); at += 16) {
        head = tkm_head_of(word + at, size - at);
        hash = tkm_hash_pair(hash ^ head.low, head.high);
    }
    return hash;
}

#endif
