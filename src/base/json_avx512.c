#include <immintrin.h>

#include "base/json_kernels.h"

static uint64_t special_bits(__m512i bytes) {
    /* Flipping one bit moves the quote to 0x20 and keeps the controls below it. */
    __m512i flipped = _mm512_xor_si512(bytes, _mm512_set1_epi8(2));
    return _mm512_cmple_epu8_mask(flipped, _mm512_set1_epi8(0x20)) |
           _mm512_cmpeq_epi8_mask(bytes, _mm512_set1_epi8('\\'));
}

/* Bytes past the end read as NUL, a control character, so every loop stops there. */
static __m512i load(const char *from, size_t left) {
    if (TKM_LIKELY(left >= 64)) return _mm512_loadu_si512(from);
    return _mm512_maskz_loadu_epi8(_bzhi_u64(UINT64_MAX, (unsigned)left), from);
}

static size_t span(const char *from, size_t size) {
    for (size_t at = 0;; at += 64) {
        uint64_t found = special_bits(load(from + at, size - at));
        if (found) return at + _tzcnt_u64(found);
    }
}

const tkm_json_kernels tkm_json_avx512 = {span, tkm_json_copy_avx2};
