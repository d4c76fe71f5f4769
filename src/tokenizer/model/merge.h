/* The BPE loop: merge the best-ranked pair of neighbours, the leftmost among equals, until no pair
 * has a rank. merge_kernel.h holds it, and is compiled once for each instruction set. */
#ifndef TKM_TOKENIZER_MODEL_MERGE_H
#define TKM_TOKENIZER_MODEL_MERGE_H

#include "tokenizer/model/pairs.h"

/* The rank of the symbols of each two ASCII characters. */
typedef struct tkm_ascii_ranks {
    uint32_t of[128][128];
} tkm_ascii_ranks;

/* A word's symbols, which are merged in place. */
typedef struct tkm_merge_job {
    uint32_t *ids;
    size_t count;
    uint32_t *firsts; /* Unless NULL, receives for each id left the index of its first symbol. */
    /* Unless NULL, the word is `ascii`, with a symbol for each byte. That spares look-ups. */
    const tkm_ascii_ranks *ascii_ranks;
    const char *ascii;
} tkm_merge_job;

/* The uint32_t values of working memory that a word of `count` symbols needs. */
static inline size_t tkm_merge_work_size(size_t count) {
    return count * 3 + count / 4 + 512;
}

/* Many words at once are much faster than one at a time. `work` suffices for the longest. */
typedef void tkm_merge_fn(const tkm_pairs *pairs, tkm_merge_job *jobs, size_t count,
                          uint32_t *work);

tkm_merge_fn tkm_merge_scalar, tkm_merge_avx2;

#endif
