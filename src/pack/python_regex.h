/* Python's regular expressions, spelled for PCRE2. */
#ifndef TKM_PACK_PYTHON_REGEX_H
#define TKM_PACK_PYTHON_REGEX_H

#include "base/buffer.h"

/* Appends a pattern that means in PCRE2, with UTF and UCP, what `pattern` means to Python's re. */
tkm_status tkm_python_regex_translate(const char *pattern, tkm_buffer *out, tkm_error *error);

#endif
