/* Taking pieces off the front of untrusted bytes. Each returns false if too few are left. */
#ifndef TKM_STORE_CURSOR_H
#define TKM_STORE_CURSOR_H

#include "base/common.h"

static inline bool tkm_take_bytes(tkm_bytes *rest, uint64_t size, tkm_bytes *out) {
    if (size > rest->size) return false;
    *out = tkm_bytes_slice(*rest, 0, size);
    *rest = tkm_bytes_slice(*rest, size, rest->size);
    return true;
}

static inline bool tkm_take_copy(tkm_bytes *rest, void *out, size_t size) {
    tkm_bytes taken;
    if (!tkm_take_bytes(rest, size, &taken)) return false;
    memcpy(out, taken.data, size);
    return true;
}

#endif
