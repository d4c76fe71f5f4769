/* The compiled splitter with no vector instructions: masks are gathered eight bytes at a time. */
#include "tokenizer/fast/splitter.h"

typedef struct bytes64 {
    uint64_t words[8];
} bytes64;

TKM_ALWAYS_INLINE bytes64 load(const char *data, size_t size) {
    bytes64 bytes = {{0}};
    if (TKM_LIKELY(size >= sizeof bytes))
        memcpy(&bytes, data, sizeof bytes);
    else
        memcpy(&bytes, data, size);
    return bytes;
}

/* The product has the lowest bit of each byte in its top byte. */
TKM_ALWAYS_INLINE uint64_t bit_of_each(bytes64 bytes, int bit) {
    uint64_t bits = 0;
    for (int i = 0; i < 8; i++) {
        uint64_t lowest = bytes.words[i] >> bit & UINT64_C(0x0101010101010101);
        bits |= lowest * UINT64_C(0x0102040810204080) >> 56 << 8 * i;
    }
    return bits;
}

TKM_ALWAYS_INLINE uint64_t high_bits(bytes64 bytes) {
    return bit_of_each(bytes, 7);
}

TKM_ALWAYS_INLINE uint64_t continuations(bytes64 bytes) {
    return high_bits(bytes) & ~bit_of_each(bytes, 6);
}

TKM_ALWAYS_INLINE void write_positions(uint64_t bits, uint32_t base, uint32_t *out) {
    for (; bits; bits &= bits - 1) *out++ = base + (uint32_t)__builtin_ctzll(bits);
}

#include "tokenizer/fast/split_table_kernel.h"

size_t tkm_split_by_table_scalar(const tkm_splitter *splitter, tkm_bytes text, uint32_t *ends) {
    return split_by_table(splitter, text, ends);
}
