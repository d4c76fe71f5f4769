/* PCRE2, on bytes. */
#ifndef TKM_TOKENIZER_REGEX_ENGINE_H
#define TKM_TOKENIZER_REGEX_ENGINE_H

#include "tokenizer/regex/pattern.h"

typedef struct tkm_program tkm_program;
typedef struct tkm_matcher tkm_matcher;

tkm_status tkm_program_compile(tkm_bytes source, tkm_program **out, tkm_error *error);
void tkm_program_free(tkm_program *program);

/* Appends all matches. `*matcher`, one thread's state, starts as NULL. */
tkm_status tkm_program_find_all(const tkm_program *program, tkm_bytes subject,
                                tkm_matcher **matcher, tkm_text_ranges *matches, tkm_error *error);
void tkm_matcher_free(tkm_matcher *matcher);

#endif
