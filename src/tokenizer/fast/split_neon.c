#include "tokenizer/fast/splitter.h"

#if defined(__aarch64__)
#include <arm_neon.h>

/* Loaded four ways apart: lane i of vector k is byte 4i + k. NEON has no instruction that gathers
 * a mask, and in this order four shifts do it. */
typedef uint8x16x4_t bytes64;

TKM_ALWAYS_INLINE bytes64 load(const char *data, size_t size) {
    if (TKM_LIKELY(size >= 64)) return vld4q_u8((const uint8_t *)data);
    uint8_t padded[64] = {0};
    memcpy(padded, data, size);
    return vld4q_u8(padded);
}

TKM_ALWAYS_INLINE uint64_t high_bits(bytes64 bytes) {
    uint8x16_t low = vsriq_n_u8(bytes.val[1], bytes.val[0], 1);
    uint8x16_t high = vsriq_n_u8(bytes.val[3], bytes.val[2], 1);
    uint8x16_t four = vsriq_n_u8(high, low, 2);
    uint8x8_t eight = vshrn_n_u16(vreinterpretq_u16_u8(vsriq_n_u8(four, four, 4)), 4);
    return vget_lane_u64(vreinterpret_u64_u8(eight), 0);
}

TKM_ALWAYS_INLINE uint64_t equal_to(bytes64 bytes, char byte) {
    for (int k = 0; k < 4; k++) bytes.val[k] = vceqq_u8(bytes.val[k], vdupq_n_u8((uint8_t)byte));
    return high_bits(bytes);
}

TKM_ALWAYS_INLINE uint64_t continuations(bytes64 bytes) {
    for (int k = 0; k < 4; k++)
        bytes.val[k] = vcltq_s8(vreinterpretq_s8_u8(bytes.val[k]), vdupq_n_s8(-64));
    return high_bits(bytes);
}

TKM_ALWAYS_INLINE uint64_t bit_of_each(bytes64 bytes, int bit) {
    for (int k = 0; k < 4; k++)
        bytes.val[k] = vtstq_u8(bytes.val[k], vdupq_n_u8((uint8_t)(1 << bit)));
    return high_bits(bytes);
}

/* A table holds 64 classes. A byte beyond ASCII is out of the range of both, and gets none. */
TKM_ALWAYS_INLINE uint64_t ascii_class(const tkm_splitter *splitter, bytes64 bytes, int bit) {
    uint8x16x4_t low = vld1q_u8_x4(splitter->classes), high = vld1q_u8_x4(splitter->classes + 64);
    for (int k = 0; k < 4; k++)
        bytes.val[k] =
            vqtbx4q_u8(vqtbl4q_u8(low, bytes.val[k]), high, vsubq_u8(bytes.val[k], vdupq_n_u8(64)));
    return bit_of_each(bytes, bit);
}

/* Writes past the last position rather than stop at it: a loop's end would be mispredicted. */
TKM_ALWAYS_INLINE void write_positions(uint64_t bits, uint32_t base, uint32_t *out) {
    enum { ROUND = 18 };
    do {
        for (int i = 0; i < ROUND; i++, bits &= bits - 1)
            *out++ = base + (uint32_t)__builtin_ctzll(bits | UINT64_C(1) << 63);
    } while (bits);
}

#include "tokenizer/fast/split_kernel.h"

size_t tkm_split_neon(const tkm_splitter *splitter, tkm_bytes text, uint32_t *ends) {
    return split(splitter, text, ends);
}
#endif
