/* What the rest of the library needs of a tokenizer beyond the public headers. */
#ifndef TKM_TOKENIZER_TOKENIZER_H
#define TKM_TOKENIZER_TOKENIZER_H

#include "tokenizer/load/blueprint.h"
#include "tokenmill/encode.h"

/* A flag for tkm_encoder_encode(): the caller has checked that the text is UTF-8. */
#define TKM_ENCODE_VALIDATED (UINT32_C(1) << 30)

/* Checks and compiles the stages. An error names their file. Takes `blueprint` over, also on
 * failure. */
tkm_status tkm_tokenizer_build(tkm_blueprint *blueprint, tkm_tokenizer **out, tkm_error *error);

/* What the model gives for text that it has no token for; TKM_NO_ID if it never gives one. */
uint32_t tkm_tokenizer_unknown_id(const tkm_tokenizer *tokenizer);

/* It follows every change to the tokenizer. */
const tkm_blueprint *tkm_tokenizer_blueprint(const tkm_tokenizer *tokenizer);

#endif
