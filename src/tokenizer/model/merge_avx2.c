#include <immintrin.h>

#include "tokenizer/model/merge.h"

TKM_ALWAYS_INLINE __m256i load_eight(const uint32_t *values) {
    return _mm256_loadu_si256((const __m256i *)values);
}

TKM_ALWAYS_INLINE uint32_t least_of(const uint32_t *values, size_t count) {
    __m256i eight = load_eight(values);
    for (size_t i = 8; i < count; i += 8) eight = _mm256_min_epu32(eight, load_eight(values + i));
    __m128i four = _mm_min_epu32(_mm256_castsi256_si128(eight), _mm256_extracti128_si256(eight, 1));
    __m128i two = _mm_min_epu32(four, _mm_shuffle_epi32(four, 0x4E));
    return (uint32_t)_mm_cvtsi128_si32(_mm_min_epu32(two, _mm_shuffle_epi32(two, 0xB1)));
}

TKM_ALWAYS_INLINE uint32_t first_match(const uint32_t *checks, uint32_t check) {
    __m256i matches = _mm256_cmpeq_epi32(load_eight(checks), _mm256_set1_epi32((int)check));
    return _tzcnt_u32((uint32_t)_mm256_movemask_ps(_mm256_castsi256_ps(matches)) |
                      1 << TKM_PAIR_WAYS);
}

#include "tokenizer/model/merge_kernel.h"

void tkm_merge_avx2(const tkm_pairs *pairs, tkm_merge_job *jobs, size_t count, uint32_t *work) {
    merge_all(pairs, jobs, count, work);
}
