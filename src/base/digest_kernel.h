/* xxHash's long-input loops, compiled once per instruction set. Debian's library has only SSE2. */
#ifndef TKM_BASE_DIGEST_KERNEL_H
#define TKM_BASE_DIGEST_KERNEL_H

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/digest.h"

typedef struct tkm_digest_kernel {
    XXH128_hash_t (*hash)(const void *data, size_t size);
    XXH_errorcode (*update)(XXH3_state_t *state, const void *data, size_t size);
} tkm_digest_kernel;

extern const tkm_digest_kernel tkm_digest_avx2, tkm_digest_avx512;

#endif
