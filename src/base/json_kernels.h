/* The loops over a JSON string's bytes, one set per instruction set. */
#ifndef TKM_BASE_JSON_KERNELS_H
#define TKM_BASE_JSON_KERNELS_H

#include "base/common.h"

typedef struct tkm_json_kernels {
    /* How many bytes come before the first quote, backslash or control character. */
    size_t (*span)(const char *from, size_t size);
    /* The same, and copies them. It may write up to 64 bytes more. */
    size_t (*copy)(const char *from, size_t size, char *to);
} tkm_json_kernels;

extern const tkm_json_kernels tkm_json_scalar, tkm_json_avx2, tkm_json_avx512;

#endif
