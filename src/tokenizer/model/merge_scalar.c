#include "tokenizer/model/merge.h"

TKM_ALWAYS_INLINE uint32_t least_of(const uint32_t *values, size_t count) {
    uint32_t least = values[0];
    for (size_t i = 1; i < count; i++) least = TKM_MIN(least, values[i]);
    return least;
}

TKM_ALWAYS_INLINE uint32_t first_match(const uint32_t *checks, uint32_t check) {
    uint32_t matches = 1 << TKM_PAIR_WAYS;
    for (int way = 0; way < TKM_PAIR_WAYS; way++)
        matches |= (uint32_t)(checks[way] == check) << way;
    return (uint32_t)__builtin_ctz(matches);
}

#include "tokenizer/model/merge_kernel.h"

void tkm_merge_scalar(const tkm_pairs *pairs, tkm_merge_job *jobs, size_t count, uint32_t *work) {
    merge_all(pairs, jobs, count, work);
}
