/* The rank files that are recognised by their content, with what such a file leaves unsaid. */
#ifndef TKM_TOKENIZER_LOAD_ENCODINGS_H
#define TKM_TOKENIZER_LOAD_ENCODINGS_H

#include "tokenizer/load/loader.h"

typedef struct tkm_rank_encoding {
    const char *digest; /* Of the tokens as we spell them, joined in the file's order. */
    const char *pattern;
    /* Words between spaces, which take consecutive ids. A number sets the next id, and
     * <|a_{0-9}|> stands for ten tokens. */
    const char *special_tokens;
    const char *eos, *bos, *pad;
    bool nfc;
} tkm_rank_encoding;

/* NULL if the vocabulary is none of them. */
const tkm_rank_encoding *tkm_rank_encoding_find(const tkm_vocab *vocab);

/* Adds its special tokens, and offers them for their roles. */
tkm_status tkm_rank_encoding_add_tokens(tkm_loader *loader, const tkm_rank_encoding *encoding);

#endif
