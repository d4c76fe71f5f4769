/* Split patterns, for the files that hold a byte-level vocabulary and do not say how to split. */
#ifndef TKM_TOKENIZER_LOAD_PATTERNS_H
#define TKM_TOKENIZER_LOAD_PATTERNS_H

#include "tokenizer/load/loader.h"

extern const char tkm_pattern_gpt2[], tkm_pattern_llama3[], tkm_pattern_qwen2[],
    tkm_pattern_qwen3_5[], tkm_pattern_o200k[], tkm_pattern_tekken[], tkm_pattern_kimi[];

/* The pattern of the load options, else "pretokenize_regex" of the settings, else NULL. */
const char *tkm_load_given_pattern(const tkm_loader *loader);

/* Sets the pre-tokenizer. `pattern` is the name of a known one, or is written as for tiktoken. */
tkm_status tkm_load_use_pattern(tkm_loader *loader, const char *pattern);

/* The error that asks for a pattern. `cause` says why none is known. */
tkm_status tkm_load_ask_for_pattern(const tkm_loader *loader, const char *cause);

#endif
