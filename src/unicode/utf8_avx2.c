/* Keiser and Lemire's validation. Every fault shows in twelve bits: both nibbles of one byte and
 * the high nibble of the next. Each nibble looks up the faults that it is compatible with, and a
 * fault is there where all three agree. */
#include "unicode/utf8_avx2.h"

#include <immintrin.h>

enum {
    CUT_SHORT = 1 << 0,  /* A first byte, then no continuation. */
    STRAY = 1 << 1,      /* ASCII, then a continuation. */
    OVERLONG_2 = 1 << 2, /* C0 or C1. */
    OVERLONG_3 = 1 << 3, /* E0 80..9F. */
    SURROGATE = 1 << 4,  /* ED A0..BF. */
    PAST_END = 1 << 5,   /* F4..FF 90..BF. */
    BAD_F_80 = 1 << 6,   /* F0 or F5..FF, then 80..8F. */
    CONTINUED = 1 << 7,  /* Two continuations: right in a third or fourth byte, and only there. */
    ANY_LOW = CUT_SHORT | STRAY | CONTINUED,
    LOW_5_TO_F = ANY_LOW | PAST_END | BAD_F_80,
    ANY_CONTINUATION = STRAY | OVERLONG_2 | CONTINUED,
    BLOCK = 64
};

// clang-format off
static const uint8_t by_first_high[16] = {
    STRAY, STRAY, STRAY, STRAY, STRAY, STRAY, STRAY, STRAY,
    CONTINUED, CONTINUED, CONTINUED, CONTINUED,
    CUT_SHORT | OVERLONG_2, CUT_SHORT, CUT_SHORT | OVERLONG_3 | SURROGATE,
    CUT_SHORT | PAST_END | BAD_F_80};
static const uint8_t by_first_low[16] = {
    ANY_LOW | OVERLONG_2 | OVERLONG_3 | BAD_F_80, ANY_LOW | OVERLONG_2, ANY_LOW, ANY_LOW,
    ANY_LOW | PAST_END, LOW_5_TO_F, LOW_5_TO_F, LOW_5_TO_F,
    LOW_5_TO_F, LOW_5_TO_F, LOW_5_TO_F, LOW_5_TO_F,
    LOW_5_TO_F, LOW_5_TO_F | SURROGATE, LOW_5_TO_F, LOW_5_TO_F};
static const uint8_t by_second_high[16] = {
    CUT_SHORT, CUT_SHORT, CUT_SHORT, CUT_SHORT, CUT_SHORT, CUT_SHORT, CUT_SHORT, CUT_SHORT,
    ANY_CONTINUATION | OVERLONG_3 | BAD_F_80, ANY_CONTINUATION | OVERLONG_3 | PAST_END,
    ANY_CONTINUATION | SURROGATE | PAST_END, ANY_CONTINUATION | SURROGATE | PAST_END,
    CUT_SHORT, CUT_SHORT, CUT_SHORT, CUT_SHORT};
// clang-format on

TKM_ALWAYS_INLINE __m256i look_up(const uint8_t table[16], __m256i low_nibbles) {
    return _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)table)),
                               _mm256_and_si256(low_nibbles, _mm256_set1_epi8(0x0F)));
}

TKM_ALWAYS_INLINE __m256i faults(__m256i before, __m256i bytes) {
    __m256i straddle = _mm256_permute2x128_si256(before, bytes, 0x21);
    __m256i back1 = _mm256_alignr_epi8(bytes, straddle, 15);
    __m256i back2 = _mm256_alignr_epi8(bytes, straddle, 14);
    __m256i back3 = _mm256_alignr_epi8(bytes, straddle, 13);
    __m256i found = look_up(by_first_high, _mm256_srli_epi16(back1, 4)) &
                    look_up(by_first_low, back1) &
                    look_up(by_second_high, _mm256_srli_epi16(bytes, 4));
    __m256i third_or_fourth = _mm256_subs_epu8(back2, _mm256_set1_epi8(0xE0 - 0x80)) |
                              _mm256_subs_epu8(back3, _mm256_set1_epi8(0xF0 - 0x80));
    return found ^ (third_or_fourth & _mm256_set1_epi8((char)CONTINUED));
}

TKM_ALWAYS_INLINE bool block_is_valid(const char *block, __m256i *before) {
    __m256i low = _mm256_loadu_si256((const void *)block);
    __m256i high = _mm256_loadu_si256((const void *)(block + 32));
    if (_mm256_movemask_epi8(*before | low | high) == 0) return true;
    __m256i found = faults(*before, low) | faults(low, high);
    *before = high;
    return _mm256_testz_si256(found, found);
}

size_t tkm_utf8_skip_valid_avx2(tkm_bytes text) {
    __m256i before = _mm256_setzero_si256();
    size_t offset = 0;
    for (; text.size - offset >= BLOCK; offset += BLOCK)
        if (!block_is_valid(text.data + offset, &before)) return TKM_MAX(offset, 1) - 1;
    /* The zeros after the text expose a last character that is cut short. */
    char tail[BLOCK] = {0};
    if (offset < text.size) memcpy(tail, text.data + offset, text.size - offset);
    return block_is_valid(tail, &before) ? text.size : TKM_MAX(offset, 1) - 1;
}
