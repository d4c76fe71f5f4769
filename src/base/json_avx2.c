#include <immintrin.h>

#include "base/json_kernels.h"

static uint32_t special_bits(__m256i bytes) {
    /* Flipping one bit moves the quote to 0x20 and keeps the controls below it. */
    __m256i flipped = _mm256_xor_si256(bytes, _mm256_set1_epi8(2));
    __m256i low = _mm256_cmpeq_epi8(_mm256_min_epu8(flipped, _mm256_set1_epi8(0x20)), flipped);
    __m256i backslashes = _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8('\\'));
    return (uint32_t)_mm256_movemask_epi8(_mm256_or_si256(low, backslashes));
}

static size_t span(const char *from, size_t size) {
    size_t at = 0;
    for (; at + 32 <= size; at += 32) {
        uint32_t found = special_bits(_mm256_loadu_si256((const __m256i *)(from + at)));
        if (found) return at + _tzcnt_u32(found);
    }
    return at + tkm_json_scalar.span(from + at, size - at);
}

static size_t copy(const char *from, size_t size, char *to) {
    size_t at = 0;
    for (; at + 32 <= size; at += 32) {
        __m256i bytes = _mm256_loadu_si256((const __m256i *)(from + at));
        _mm256_storeu_si256((__m256i *)(to + at), bytes);
        uint32_t found = special_bits(bytes);
        if (found) return at + _tzcnt_u32(found);
    }
    return at + tkm_json_scalar.copy(from + at, size - at, to + at);
}

const tkm_json_kernels tkm_json_avx2 = {span, copy};
