/* From Oniguruma's syntax to PCRE2's. Whatever matches one character becomes a set of our own, so
 * that PCRE2 is left with grouping, repetition and assertions, on which the two agree. */
#ifndef TKM_TOKENIZER_REGEX_TRANSLATE_H
#define TKM_TOKENIZER_REGEX_TRANSLATE_H

#include "tokenizer/regex/char_set.h"

/* Stands for a set in the outline. */
#define TKM_SET_MARK "@"

typedef struct tkm_translation {
    tkm_buffer outline;           /* PCRE2's syntax, but for the marks. */
    TKM_ARRAY(tkm_char_set) sets; /* All different. */
    TKM_ARRAY(size_t) uses;       /* The set of each mark. */
} tkm_translation;

/* `regex` is valid UTF-8. `out` starts from {0}, and is to be freed after a failure too. */
tkm_status tkm_regex_translate(tkm_bytes regex, tkm_translation *out, tkm_error *error);
void tkm_translation_free(tkm_translation *translation);

#endif
