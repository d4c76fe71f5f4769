/* Python's regular expressions, spelled for PCRE2. */
#ifndef TKM_STAGES_RULES_PYTHON_REGEX_H
#define TKM_STAGES_RULES_PYTHON_REGEX_H

#include "base/buffer.h"

/* Text that every match holds. It is empty where none is known. */
typedef struct tkm_required_text {
    size_t size;
    char data[16];
} tkm_required_text;

/* Appends a pattern that means in PCRE2, with UTF and UCP, what `pattern` means to Python's re. */
tkm_status tkm_python_regex_translate(const char *pattern, tkm_buffer *out,
                                      tkm_required_text *required, tkm_error *error);

#endif
