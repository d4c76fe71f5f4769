/* What the decoder's steps do, written plainly. The table is made from these functions, and
 * tkm_decoder_join() is the oracle for it and for the stream. */
#ifndef TKM_TOKENIZER_DECODE_STEPS_H
#define TKM_TOKENIZER_DECODE_STEPS_H

#include "tokenizer/decode/decoder.h"

typedef struct tkm_token_place {
    bool is_first, is_last;
} tkm_token_place;

/* Start from {0}. */
typedef struct tkm_step_scratch {
    tkm_buffer texts[2];
    tkm_pattern_scratch pattern;
} tkm_step_scratch;

void tkm_step_scratch_free(tkm_step_scratch *scratch);

/* Puts one token through `count` steps. `*token` then lies where it did, or in `scratch`. */
tkm_status tkm_rewrite_token(const tkm_decode_step *steps, size_t count, tkm_token_place place,
                             tkm_step_scratch *scratch, tkm_bytes *token, tkm_error *error);

/* The byte that a token such as <0x0A> stands for, or -1. */
int tkm_fallback_byte(tkm_bytes token);

/* Appends the text of `tokens`, which are valid UTF-8. */
tkm_status tkm_decoder_join(const tkm_decoder *decoder, tkm_isa isa, const tkm_bytes *tokens,
                            size_t count, tkm_buffer *out, tkm_error *error);

#endif
