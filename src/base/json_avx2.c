#include <immintrin.h>

#include "base/json_kernels.h"

static uint32_t special_bits(__m256i bytes) {
    /* Flipping one bit moves the quote to 0x20 and keeps the controls below it. */
    __m256i flipped = _mm256_xor_si256(bytes, _mm256_set1_epi8(2));
    __m256i low = _mm256_cmpeq_epi8(_mm256_min_epu8(flipped, _mm256_set1_epi8(0x20)), flipped);
    __m256i backslashes = _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8('\\'));
    return (uint32_t)_mm256_movemask_epi8(_mm256_or_si256(low, backslashes));
}

static __m256i load(const char *from) {
    return _mm256_loadu_si256((const __m256i *)from);
}

static size_t span(const char *from, size_t size) {
    size_t at = 0;
    for (; at + 32 <= size; at += 32) {
        uint32_t found = special_bits(load(from + at));
        if (found) return at + _tzcnt_u32(found);
    }
    return at + tkm_json_scalar.span(from + at, size - at);
}

/* For each set of 8 bits, a shuffle that keeps the bytes whose bit is 0. */
#define KEEP(bits, at, rest)                                                                       \
    ((rest) << 8 * (~(bits) >> (at)&1) | (uint64_t)(at) * (~(bits) >> (at)&1))
#define KEEP_4(bits, at, rest)                                                                     \
    KEEP(bits, at, KEEP(bits, (at) + 1, KEEP(bits, (at) + 2, KEEP(bits, (at) + 3, rest))))
#define SHUFFLE(bits) KEEP_4(bits, 0U, KEEP_4(bits, 4U, UINT64_C(0)))
#define SHUFFLES_4(bits)                                                                           \
    SHUFFLE(bits), SHUFFLE((bits) + 1), SHUFFLE((bits) + 2), SHUFFLE((bits) + 3)
#define SHUFFLES_16(bits)                                                                          \
    SHUFFLES_4(bits), SHUFFLES_4((bits) + 4), SHUFFLES_4((bits) + 8), SHUFFLES_4((bits) + 12)
#define SHUFFLES_64(bits)                                                                          \
    SHUFFLES_16(bits), SHUFFLES_16((bits) + 16), SHUFFLES_16((bits) + 32), SHUFFLES_16((bits) + 48)
static const uint64_t shuffles[256] = {SHUFFLES_64(0U), SHUFFLES_64(64U), SHUFFLES_64(128U),
                                       SHUFFLES_64(192U)};

/* Writes the bytes whose bit in `dropped` is 0, and then up to 32 more. */
TKM_ALWAYS_INLINE void write_kept(__m256i bytes, uint32_t dropped, char *to) {
    __m128i low = _mm256_castsi256_si128(bytes), high = _mm256_extracti128_si256(bytes, 1);
    __m128i eights[] = {low, _mm_srli_si128(low, 8), high, _mm_srli_si128(high, 8)};
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++, dropped >>= 8) {
        __m128i shuffle = _mm_loadl_epi64((const __m128i *)&shuffles[dropped & 0xFF]);
        _mm_storel_epi64((__m128i *)to, _mm_shuffle_epi8(eights[i], shuffle));
        to += 8 - _mm_popcnt_u32(dropped & 0xFF);
    }
}

TKM_ALWAYS_INLINE uint32_t bits_of(__m256i matches) {
    return (uint32_t)_mm256_movemask_epi8(matches);
}

/* Undoes \n, \t, \r, \" and \/ in 32 bytes, whose last may be followed by the letter of one. The
 * backslash becomes the character, and the letter is dropped. `*letters` has a bit for each letter:
 * on entry, for one at the start. Returns a bit for each byte that the caller has to deal with. */
TKM_ALWAYS_INLINE uint32_t unescape_block(const char *from, char *to, uint64_t *letters) {
    /* Both are indexed by a letter's two halves, xored. No byte equals a letter at another index.
     */
    __m256i known = _mm256_broadcastsi128_si256(
        _mm_setr_epi8('"', 0, 0, 't', 0, 'r', 0, 0, 'n', 0, 0, 0, 0, '/', 0, 0));
    __m256i meant = _mm256_broadcastsi128_si256(
        _mm_setr_epi8('"', 0, 0, '\t', 0, '\r', 0, 0, '\n', 0, 0, 0, 0, '/', 0, 0));
    __m256i bytes = load(from), next = load(from + 1);
    __m256i index =
        _mm256_and_si256(_mm256_xor_si256(next, _mm256_srli_epi16(next, 4)), _mm256_set1_epi8(15));
    __m256i escapes = _mm256_and_si256(_mm256_cmpeq_epi8(bytes, _mm256_set1_epi8('\\')),
                                       _mm256_cmpeq_epi8(next, _mm256_shuffle_epi8(known, index)));
    *letters |= (uint64_t)bits_of(escapes) << 1;
    write_kept(_mm256_blendv_epi8(bytes, _mm256_shuffle_epi8(meant, index), escapes),
               (uint32_t)*letters, to);
    return special_bits(bytes) & ~(uint32_t)(*letters | bits_of(escapes));
}

/* Code has an escape every dozen bytes, so a branch for each would cost most of the time. */
size_t tkm_json_copy_avx2(const char *from, size_t size, char **to) {
    size_t at = 0;
    char *out = *to;
    uint64_t letters = 0;
    while (size - at > 64) {
        __m256i first = load(from + at), second = load(from + at + 32);
        uint64_t special = special_bits(first) | (uint64_t)special_bits(second) << 32;
        _mm256_storeu_si256((__m256i *)out, first);
        _mm256_storeu_si256((__m256i *)(out + 32), second);
        if ((special | letters) == 0) {
            at += 64, out += 64;
            continue;
        }
        /* Short strings and \u escapes are the caller's, and need nothing undone before them. */
        size_t plain = _tzcnt_u64(special);
        if (letters == 0 && (from[at + plain] != '\\' || from[at + plain + 1] == 'u')) {
            *to = out + plain;
            return at + plain;
        }
        for (int half = 0; half < 2; half++, letters >>= 32) {
            uint32_t stops = unescape_block(from + at, out, &letters);
            if (TKM_UNLIKELY(stops)) {
                uint32_t taken = _tzcnt_u32(stops);
                *to = out + taken - _mm_popcnt_u32(_bzhi_u32((uint32_t)letters, taken));
                return at + taken;
            }
            at += 32, out += 32 - _mm_popcnt_u32((uint32_t)letters);
        }
    }
    at += letters;
    *to = out;
    return at + tkm_json_scalar.copy(from + at, size - at, to);
}

const tkm_json_kernels tkm_json_avx2 = {span, tkm_json_copy_avx2};
