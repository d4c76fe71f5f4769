/* The first half of decoding: from ids to their joined text, before any filter. */
#ifndef TKM_TOKENIZER_DECODE_GATHER_H
#define TKM_TOKENIZER_DECODE_GATHER_H

#include "tokenizer/decode/table.h"

typedef struct tkm_gatherer {
    const tkm_tokenizer *tokenizer;
    const tkm_decode_table *table;
    uint8_t skipped;             /* The TKM_ENTRY_* flags of ids that give nothing. */
    bool has_begun;              /* Some token's text has been given. */
    uint32_t previous;           /* The last id that was not skipped, for decoders that need it. */
    tkm_buffer byte_run;         /* One bad byte spoils a whole run, so it is held until it ends. */
    TKM_ARRAY(tkm_bytes) tokens; /* All of them, where the decoder is not incremental. */
    tkm_step_scratch scratch;
} tkm_gatherer;

/* Free it on failure too. */
tkm_status tkm_gatherer_init(tkm_gatherer *gatherer, const tkm_tokenizer *tokenizer,
                             bool skips_special, tkm_error *error);
void tkm_gatherer_free(tkm_gatherer *gatherer);

/* Both append to `out`: bytes where the decoder `gives_bytes`, else whole characters. */
tkm_status tkm_gather(tkm_gatherer *gatherer, const uint32_t *ids, size_t count, tkm_buffer *out,
                      tkm_error *error);
tkm_status tkm_gather_rest(tkm_gatherer *gatherer, tkm_buffer *out, tkm_error *error);

#endif
