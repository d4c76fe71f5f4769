#include <immintrin.h>

#include "tokenizer/fast/splitter.h"

typedef __m512i bytes64;

TKM_ALWAYS_INLINE bytes64 load(const char *data, size_t size) {
    if (TKM_LIKELY(size >= 64)) return _mm512_loadu_si512(data);
    return _mm512_maskz_loadu_epi8((UINT64_C(1) << size) - 1, data);
}

TKM_ALWAYS_INLINE uint64_t equal_to(bytes64 bytes, char byte) {
    return _mm512_cmpeq_epi8_mask(bytes, _mm512_set1_epi8(byte));
}

TKM_ALWAYS_INLINE uint64_t high_bits(bytes64 bytes) {
    return _mm512_movepi8_mask(bytes);
}

TKM_ALWAYS_INLINE uint64_t continuations(bytes64 bytes) {
    return _mm512_cmplt_epi8_mask(bytes, _mm512_set1_epi8(-64));
}

TKM_ALWAYS_INLINE uint64_t bit_of_each(bytes64 bytes, int bit) {
    return _mm512_test_epi8_mask(bytes, _mm512_set1_epi8((char)(1 << bit)));
}

TKM_ALWAYS_INLINE uint64_t ascii_class(const tkm_splitter *splitter, bytes64 bytes, int bit) {
    __m512i classes = _mm512_permutex2var_epi8(_mm512_loadu_si512(splitter->classes), bytes,
                                               _mm512_loadu_si512(splitter->classes + 64));
    return bit_of_each(classes, bit) & ~high_bits(bytes);
}

TKM_ALWAYS_INLINE void write_16(__m128i positions, __m512i base, uint32_t *out) {
    _mm512_storeu_si512(out, _mm512_add_epi32(_mm512_cvtepu8_epi32(positions), base));
}

TKM_ALWAYS_INLINE void write_positions(uint64_t bits, uint32_t base, uint32_t *out) {
    __m512i counting = _mm512_set_epi64(0x3F3E3D3C3B3A3938, 0x3736353433323130, 0x2F2E2D2C2B2A2928,
                                        0x2726252423222120, 0x1F1E1D1C1B1A1918, 0x1716151413121110,
                                        0x0F0E0D0C0B0A0908, 0x0706050403020100);
    __m512i positions = _mm512_mask_compress_epi8(counting, bits, counting);
    __m512i bases = _mm512_set1_epi32((int)base);
    write_16(_mm512_castsi512_si128(positions), bases, out);
    write_16(_mm512_extracti32x4_epi32(positions, 1), bases, out + 16);
    if (TKM_LIKELY(__builtin_popcountll(bits) <= 32)) return;
    write_16(_mm512_extracti32x4_epi32(positions, 2), bases, out + 32);
    write_16(_mm512_extracti32x4_epi32(positions, 3), bases, out + 48);
}

#include "tokenizer/fast/split_kernel.h"

size_t tkm_split_avx512(const tkm_splitter *splitter, tkm_bytes text, uint32_t *ends) {
    return split(splitter, text, ends);
}
