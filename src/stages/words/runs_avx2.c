#include <immintrin.h>

#include "base/bit_positions_avx2.h"
#include "stages/words/runs.h"

TKM_ALWAYS_INLINE __m256i in_range(__m256i bytes, char first, char last) {
    __m256i offset = _mm256_sub_epi8(bytes, _mm256_set1_epi8(first));
    __m256i most = _mm256_set1_epi8((char)(last - first));
    return _mm256_cmpeq_epi8(_mm256_min_epu8(offset, most), offset);
}

TKM_ALWAYS_INLINE uint64_t mark(tkm_run_class kind, const char *at) {
    __m256i bytes = _mm256_loadu_si256((const __m256i *)at);
    if (kind == TKM_RUN_NOT_SPACE)
        return ~(uint32_t)_mm256_movemask_epi8(
            _mm256_or_si256(in_range(bytes, '\t', '\r'), in_range(bytes, 0x1C, ' ')));
    __m256i letters = in_range(_mm256_or_si256(bytes, _mm256_set1_epi8(0x20)), 'a', 'z');
    return (uint32_t)_mm256_movemask_epi8(
        _mm256_or_si256(_mm256_or_si256(letters, in_range(bytes, '0', '9')), bytes));
}

size_t tkm_find_edges_avx2(tkm_run_class kind, const char *text, size_t blocks, uint32_t *edges) {
    size_t count = 0;
    uint64_t before = 0;
    for (uint32_t at = 0; at < blocks * 64; at += 64) {
        uint64_t inside = mark(kind, text + at) | mark(kind, text + at + 32) << 32;
        uint64_t bits = inside ^ (inside << 1 | before);
        before = inside >> 63;
        uint32_t *out = edges + count;
        count += (size_t)__builtin_popcountll(bits);
        tkm_write_bit_positions(bits, at, 32, out);
    }
    return count;
}
