/* For files that are compiled with AVX2's flags. */
#ifndef TKM_BASE_BIT_POSITIONS_AVX2_H
#define TKM_BASE_BIT_POSITIONS_AVX2_H

#include <immintrin.h>

#include "base/common.h"

/* Writes `base` plus the place of each set bit, in whole rounds of `round`, a constant up to 32. It
 * writes past the last position because the end of an exact loop would be mispredicted. */
TKM_ALWAYS_INLINE void tkm_write_bit_positions(uint64_t bits, uint32_t base, int round,
                                               uint32_t *out) {
    do {
#pragma GCC unroll 32
        for (int i = 0; i < round; i++) {
            out[i] = base + (uint32_t)_tzcnt_u64(bits);
            bits = _blsr_u64(bits);
            __asm__("" ::: "memory"); /* Gathering these into vectors would take longer. */
        }
        out += round;
    } while (bits);
}

#endif
