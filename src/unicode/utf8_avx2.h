#ifndef TKM_UNICODE_UTF8_AVX2_H
#define TKM_UNICODE_UTF8_AVX2_H

#include "base/common.h"

/* `text.size` if all is valid. Else an offset before which only the last character may be bad. */
size_t tkm_utf8_skip_valid_avx2(tkm_bytes text);

#endif
