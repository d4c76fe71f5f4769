/* The names in a GGUF file's tokenizer.ggml.pre, each of which stands for a tokenizer's stages. */
#ifndef TKM_TOKENIZER_LOAD_GGUF_SPLITTERS_H
#define TKM_TOKENIZER_LOAD_GGUF_SPLITTERS_H

#include "tokenizer/load/loader.h"

typedef struct tkm_gguf_splitter {
    const char *names;
    const char *pattern;
    json_t *(*make)(void); /* The pre-tokenizer, where there is no `pattern`. */
    bool ignore_merges, add_bos, nfc;
    bool has_ranks; /* The original is a rank file, so the ids give the order of the merges. */
} tkm_gguf_splitter;

/* NULL for an unknown name. */
const tkm_gguf_splitter *tkm_gguf_splitter_find(tkm_bytes name);

#endif
