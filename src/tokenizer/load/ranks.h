/* What tiktoken's rank files and Mistral's tekken.json share. */
#ifndef TKM_TOKENIZER_LOAD_RANKS_H
#define TKM_TOKENIZER_LOAD_RANKS_H

#include "tokenizer/load/loader.h"

/* Adds a token, given in base64, to `vocab` as byte-level BPE spells it. It is not indexed yet. */
tkm_status tkm_load_rank(tkm_loader *loader, tkm_bytes base64, uint32_t rank, tkm_vocab *vocab);

/* Derives the merges from the model's vocabulary, and sets the stages. */
tkm_status tkm_load_rank_stages(tkm_loader *loader, const char *pattern);

#endif
