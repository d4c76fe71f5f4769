/* The loops over a JSON string's bytes, one set per instruction set. */
#ifndef TKM_BASE_JSON_KERNELS_H
#define TKM_BASE_JSON_KERNELS_H

#include "base/common.h"

typedef struct tkm_json_kernels {
    /* How many bytes come before the first quote, backslash or control character. */
    size_t (*span)(const char *from, size_t size);
    /* Copies text to `*to`, which it moves on, and returns how many bytes it read. It stops at a
     * quote, a control character, or an escape that it leaves to the caller; it may undo others.
     * It may write up to 64 bytes more. */
    size_t (*copy)(const char *from, size_t size, char **to);
} tkm_json_kernels;

extern const tkm_json_kernels tkm_json_scalar, tkm_json_avx2, tkm_json_avx512;

/* AVX-512 shares it. */
size_t tkm_json_copy_avx2(const char *from, size_t size, char **to);

#endif
