#include <immintrin.h>

#include "tokenizer/finder.h"

#define WIDTH 32

TKM_ALWAYS_INLINE __m256i look_up(const uint8_t *table, __m256i halves) {
    __m256i both_lanes = _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)table));
    return _mm256_shuffle_epi8(both_lanes, _mm256_and_si256(halves, _mm256_set1_epi8(15)));
}

TKM_ALWAYS_INLINE __m256i buckets_allowing(const tkm_pair_filter *filter, size_t place,
                                           const char *block) {
    __m256i bytes = _mm256_loadu_si256((const __m256i *)(block + place));
    return _mm256_and_si256(look_up(filter->low[place], bytes),
                            look_up(filter->high[place], _mm256_srli_epi16(bytes, 4)));
}

/* Reads WIDTH + 1 bytes. */
TKM_ALWAYS_INLINE uint32_t passing_places(const tkm_pair_filter *filter, const char *block) {
    __m256i buckets =
        _mm256_and_si256(buckets_allowing(filter, 0, block), buckets_allowing(filter, 1, block));
    return ~(uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(buckets, _mm256_setzero_si256()));
}

size_t tkm_pair_filter_avx2(const tkm_pair_filter *filter, tkm_bytes text, size_t from) {
    if (text.size <= WIDTH || from >= text.size) return tkm_pair_filter_scalar(filter, text, from);
    size_t last_block = text.size - WIDTH - 1;
    size_t at = from;
    for (; at < last_block; at += WIDTH) {
        uint32_t places = passing_places(filter, text.data + at);
        if (places) return at + _tzcnt_u32(places);
    }
    /* The last block overlaps the one before, and the last byte has no second. */
    uint64_t places = passing_places(filter, text.data + last_block);
    if (filter->bucket_of_first[(uint8_t)text.data[text.size - 1]]) places |= UINT64_C(1) << WIDTH;
    places >>= at - last_block;
    return places ? at + _tzcnt_u64(places) : text.size;
}
