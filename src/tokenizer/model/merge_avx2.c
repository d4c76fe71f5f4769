#include <immintrin.h>

#include "tokenizer/model/merge.h"

static inline uint32_t least_of_16(const uint32_t *values) {
    __m256i eight = _mm256_min_epu32(_mm256_loadu_si256((const __m256i *)values),
                                     _mm256_loadu_si256((const __m256i *)(values + 8)));
    __m128i four = _mm_min_epu32(_mm256_castsi256_si128(eight), _mm256_extracti128_si256(eight, 1));
    __m128i two = _mm_min_epu32(four, _mm_shuffle_epi32(four, 0x4E));
    return (uint32_t)_mm_cvtsi128_si32(_mm_min_epu32(two, _mm_shuffle_epi32(two, 0xB1)));
}

#include "tokenizer/model/merge_kernel.h"

size_t tkm_merge_avx2(const tkm_pairs *pairs, uint32_t *ids, size_t count, uint32_t *work,
                      uint32_t *firsts) {
    return merge_any(pairs, ids, count, work, firsts);
}
