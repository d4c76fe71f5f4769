#include "tokenizer/normalize/stops.h"

#include <immintrin.h>

TKM_ALWAYS_INLINE __m256i load(const char *at) {
    return _mm256_loadu_si256((const void *)at);
}

TKM_ALWAYS_INLINE uint64_t top_bits(__m256i bytes) {
    return (uint32_t)_mm256_movemask_epi8(bytes);
}

/* A shuffle gives 0 where the index has its top bit, so each half of the set answers for its own.
 */
TKM_ALWAYS_INLINE uint64_t passing(const char *at, const __m256i halves[2], char doubled) {
    __m256i bytes = load(at);
    __m256i row = _mm256_shuffle_epi8(halves[0], bytes) |
                  _mm256_shuffle_epi8(halves[1], bytes ^ _mm256_set1_epi8((char)0x80));
    __m256i bit = _mm256_shuffle_epi8(_mm256_set1_epi64x(0x8040201008040201),
                                      _mm256_srli_epi16(bytes, 4) & _mm256_set1_epi8(7));
    __m256i found = _mm256_cmpeq_epi8(row & bit, bit);
    if (doubled)
        found |= _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(doubled)) &
                 _mm256_cmpeq_epi8(load(at + 1), _mm256_set1_epi8(doubled));
    return top_bits(found);
}

size_t tkm_stops_find_avx2(const tkm_stop_set *set, tkm_bytes blocks, uint16_t *places) {
    __m256i halves[2];
    for (size_t i = 0; i < 2; i++)
        halves[i] = _mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)set->first_bytes[i]));
    char doubled = set->doubled;
    size_t count = 0;
    uint64_t passed_non_ascii = 0;
    for (size_t block = 0; block < blocks.size; block += TKM_STOP_BLOCK) {
        const char *at = blocks.data + block;
        uint64_t mask = passing(at, halves, doubled) | passing(at + 32, halves, doubled) << 32;
        passed_non_ascii |= mask & (top_bits(load(at)) | top_bits(load(at + 32)) << 32);
        /* Four places at a time, wanted or not, so that the loop's length is easy to predict. */
        uint16_t *place = places + count;
        count += (size_t)_mm_popcnt_u64(mask);
        do {
            for (size_t i = 0; i < 4; i++, mask = _blsr_u64(mask))
                *place++ = (uint16_t)(block + _tzcnt_u64(mask));
        } while (mask);
    }
    if (!passed_non_ascii) return count;
    size_t confirmed = 0;
    for (size_t i = 0; i < count; i++) {
        places[confirmed] = places[i];
        confirmed += tkm_stop_is_confirmed(set, blocks.data + places[i]);
    }
    return confirmed;
}
