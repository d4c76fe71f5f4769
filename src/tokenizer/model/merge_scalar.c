#include "tokenizer/model/merge.h"

static inline uint32_t least_of_16(const uint32_t *values) {
    uint32_t least = values[0];
    for (int i = 1; i < 16; i++) least = TKM_MIN(least, values[i]);
    return least;
}

#include "tokenizer/model/merge_kernel.h"

size_t tkm_merge_scalar(const tkm_pairs *pairs, uint32_t *ids, size_t count, uint32_t *work,
                        uint32_t *firsts) {
    return merge_any(pairs, ids, count, work, firsts);
}
