/* Seeded pseudo-random numbers, the same on every platform. */
#ifndef TKM_TESTS_RANDOM_H
#define TKM_TESTS_RANDOM_H

#include <stdint.h>

static inline uint64_t next_random(uint64_t *seed) {
    *seed = *seed * UINT64_C(6364136223846793005) + 1;
    return *seed >> 33;
}

#endif
