/* Lower case, one character at a time: a final sigma gets no special form in the reference. */
#ifndef TKM_UNICODE_LOWERCASE_H
#define TKM_UNICODE_LOWERCASE_H

#include "unicode/table.h"

TKM_DECLARE_TABLE(int32_t, tkm_lowercase);

/* Returns how many characters it wrote: two for the capital I with a dot, else one. */
TKM_ALWAYS_INLINE size_t tkm_lowercase(uint32_t code_point, uint32_t out[2]) {
    out[0] = code_point + (uint32_t)TKM_LOOK_UP(tkm_lowercase, code_point);
    out[1] = 0x307;
    return code_point == 0x130 ? 2 : 1;
}

#endif
