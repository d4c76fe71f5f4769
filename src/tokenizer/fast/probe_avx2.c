#include <immintrin.h>

#include "tokenizer/fast/probe_kernel.h"

/* A key's hash is the sum of its 16-bit parts, each times its own factor, and then times SPREAD. */
#define FACTORS _mm_setr_epi16(0x6A09, -0x44AB, 0x7C6F, -0x5AB1, 0x510F, -0x64FB, 0x5F83, -0x7BE1)
#define SPREAD UINT32_C(0x9E3779B1)

TKM_ALWAYS_INLINE bool same_key(tkm_cache_key a, tkm_cache_key b) {
    return _mm_movemask_epi8(_mm_cmpeq_epi8((__m128i)a, (__m128i)b)) == 0xFFFF;
}

TKM_ALWAYS_INLINE uint32_t home_of(const probe *self, tkm_cache_key key) {
    tkm_four_ids sums = (tkm_four_ids)_mm_madd_epi16((__m128i)key, FACTORS);
    uint32_t hash = (sums[0] + sums[1] + sums[2] + sums[3]) * SPREAD;
    return hash >> HOME_SHIFT & self->home_mask;
}

/* The sums of neighbouring lanes: in each half, two from `a` and then two from `b`. */
TKM_ALWAYS_INLINE __m256i add_neighbours(__m256i a, __m256i b) {
    __m256 left = _mm256_castsi256_ps(a), right = _mm256_castsi256_ps(b);
    return _mm256_add_epi32(_mm256_castps_si256(_mm256_shuffle_ps(left, right, 0x88)),
                            _mm256_castps_si256(_mm256_shuffle_ps(left, right, 0xDD)));
}

TKM_ALWAYS_INLINE void make_keys(const probe *self, uint32_t begin, const uint32_t *ends,
                                 tkm_cache_key *keys, uint32_t *homes) {
    const char *text = self->words.text.data;
    int64_t flags = (int64_t)self->flags;
    __m256i all_ends = _mm256_loadu_si256((const __m256i *)ends);
    __m256i begins = _mm256_blend_epi32(
        _mm256_permutevar8x32_epi32(all_ends, _mm256_setr_epi32(0, 0, 1, 2, 3, 4, 5, 6)),
        _mm256_set1_epi32((int)begin), 1);
    /* Sizes past the longest short word become 0. */
    __m256i sizes = _mm256_and_si256(
        _mm256_min_epu32(_mm256_sub_epi32(all_ends, begins), _mm256_set1_epi32(TKM_SHORT_WORD + 1)),
        _mm256_set1_epi32(TKM_SHORT_WORD));
    __m256i places = _mm256_broadcastsi128_si256(
        _mm_setr_epi8(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15));
    __m256i flag_bytes = _mm256_setr_epi64x(0, flags, 0, flags), sums[4];
    /* Word i shares a vector with word i + 4, whose size is in the same place of the other half. */
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++) {
        __m256i bytes = _mm256_loadu2_m128i((const __m128i *)(text + ends[i + 3]),
                                            (const __m128i *)(text + (i ? ends[i - 1] : begin)));
        __m256i size = _mm256_shuffle_epi8(sizes, _mm256_set1_epi8((char)(4 * i)));
        __m256i two_keys = _mm256_or_si256(
            _mm256_andnot_si256(bytes, _mm256_cmpgt_epi8(size, places)), flag_bytes);
        _mm256_storeu2_m128i((__m128i *)&keys[i + 4], (__m128i *)&keys[i], two_keys);
        sums[i] = _mm256_madd_epi16(two_keys, _mm256_broadcastsi128_si256(FACTORS));
    }
    __m256i hashes = _mm256_mullo_epi32(
        add_neighbours(add_neighbours(sums[0], sums[1]), add_neighbours(sums[2], sums[3])),
        _mm256_set1_epi32((int)SPREAD));
    _mm256_storeu_si256((__m256i *)homes, _mm256_srli_epi32(hashes, HOME_SHIFT) &
                                              _mm256_set1_epi32((int)self->home_mask));
}

void tkm_probe_avx2(const tkm_cache *cache, tkm_word_list words, uint32_t begin, uint64_t flags,
                    tkm_probe_results *results, size_t *id_ends) {
    probe_all(cache, words, begin, flags, results, id_ends);
}
