/* The BPE loop: merge the best-ranked pair of neighbours, the leftmost among equals, until no pair
 * has a rank. merge_kernel.h holds it, and is compiled once for each instruction set. */
#ifndef TKM_TOKENIZER_MODEL_MERGE_H
#define TKM_TOKENIZER_MODEL_MERGE_H

#include "tokenizer/model/pairs.h"

/* The uint32_t values of working memory that `count` symbols need. */
static inline size_t tkm_merge_work_size(size_t count) {
    return count * 3 + count / 4 + 512;
}

/* Merges `ids` in place and returns how many remain. `ids` has room for one more than `count`.
 * `firsts`, unless NULL, receives for each remaining id the index of the first symbol in it. */
typedef size_t tkm_merge_fn(const tkm_pairs *pairs, uint32_t *ids, size_t count, uint32_t *work,
                            uint32_t *firsts);

tkm_merge_fn tkm_merge_scalar, tkm_merge_avx2;

#endif
