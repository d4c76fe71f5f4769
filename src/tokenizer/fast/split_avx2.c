#include <immintrin.h>

#include "base/bit_positions_avx2.h"
#include "tokenizer/fast/splitter.h"

typedef struct bytes64 {
    __m256i low, high;
} bytes64;

TKM_ALWAYS_INLINE bytes64 load_whole(const char *data) {
    return (bytes64){_mm256_loadu_si256((const __m256i *)data),
                     _mm256_loadu_si256((const __m256i *)(data + 32))};
}

TKM_ALWAYS_INLINE bytes64 load(const char *data, size_t size) {
    if (TKM_LIKELY(size >= 64)) return load_whole(data);
    char padded[64] = {0};
    memcpy(padded, data, size);
    return load_whole(padded);
}

TKM_ALWAYS_INLINE uint64_t top_bits(__m256i low, __m256i high) {
    return (uint32_t)_mm256_movemask_epi8(low) | (uint64_t)(uint32_t)_mm256_movemask_epi8(high)
                                                     << 32;
}

TKM_ALWAYS_INLINE uint64_t equal_to(bytes64 bytes, char byte) {
    __m256i wanted = _mm256_set1_epi8(byte);
    return top_bits(_mm256_cmpeq_epi8(bytes.low, wanted), _mm256_cmpeq_epi8(bytes.high, wanted));
}

TKM_ALWAYS_INLINE uint64_t high_bits(bytes64 bytes) {
    return top_bits(bytes.low, bytes.high);
}

TKM_ALWAYS_INLINE uint64_t continuations(bytes64 bytes) {
    __m256i first_lead = _mm256_set1_epi8(-64);
    return top_bits(_mm256_cmpgt_epi8(first_lead, bytes.low),
                    _mm256_cmpgt_epi8(first_lead, bytes.high));
}

TKM_ALWAYS_INLINE uint64_t bit_of_each(bytes64 bytes, int bit) {
    return top_bits(_mm256_slli_epi16(bytes.low, 7 - bit), _mm256_slli_epi16(bytes.high, 7 - bit));
}

/* The low four bits of a byte pick a row, and the high four a bit in it. Beyond ASCII the shuffle
 * gives an empty row. */
TKM_ALWAYS_INLINE __m256i in_rows(__m256i rows, __m256i bytes) {
    __m256i bit_by_index = _mm256_set1_epi64x((long long)UINT64_C(0x8040201008040201));
    __m256i index = _mm256_and_si256(_mm256_srli_epi16(bytes, 4), _mm256_set1_epi8(7));
    __m256i bit = _mm256_shuffle_epi8(bit_by_index, index);
    return _mm256_cmpeq_epi8(_mm256_and_si256(_mm256_shuffle_epi8(rows, bytes), bit), bit);
}

TKM_ALWAYS_INLINE uint64_t ascii_class(const tkm_splitter *splitter, bytes64 bytes, int bit) {
    __m256i rows =
        _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)splitter->ascii_rows[bit]));
    return top_bits(in_rows(rows, bytes.low), in_rows(rows, bytes.high));
}

TKM_ALWAYS_INLINE void write_positions(uint64_t bits, uint32_t base, uint32_t *out) {
    tkm_write_bit_positions(bits, base, 18, out);
}

#include "tokenizer/fast/split_kernel.h"
#include "tokenizer/fast/split_table_kernel.h"

size_t tkm_split_avx2(const tkm_splitter *splitter, tkm_bytes text, uint32_t *ends) {
    return split(splitter, text, ends);
}

size_t tkm_split_by_table_avx2(const tkm_splitter *splitter, tkm_bytes text, uint32_t *ends) {
    return split_by_table(splitter, text, ends);
}
