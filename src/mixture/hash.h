/* Every random choice of a mixture is this hash. Saved states rely on it, so it never changes. */
#ifndef TKM_MIXTURE_HASH_H
#define TKM_MIXTURE_HASH_H

#include "base/split_mix.h"

/* What is hashed with the seed first, so that the two kinds of choice share no key. */
enum { TKM_MIXTURE_SOURCE_KEYS, TKM_MIXTURE_WINDOW_KEYS };

static inline uint64_t tkm_mixture_hash(uint64_t key, uint64_t value) {
    return tkm_split_mix(tkm_split_mix(key) + (value + 1) * 0x9e3779b97f4a7c15);
}

#endif
