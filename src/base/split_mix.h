#ifndef TKM_BASE_SPLIT_MIX_H
#define TKM_BASE_SPLIT_MIX_H

#include <stdint.h>

/* SplitMix64's output function, which is one-to-one. Stored and documented orders depend on it. */
static inline uint64_t tkm_split_mix(uint64_t value) {
    value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
    value = (value ^ value >> 27) * 0x94d049bb133111eb;
    return value ^ value >> 31;
}

#endif
