/* The digests by which datasets name their tokenizer. */
#ifndef TKM_TOKENIZER_LOAD_DIGEST_H
#define TKM_TOKENIZER_LOAD_DIGEST_H

#include "base/digest.h"
#include "tokenmill/tokenizer_load.h"

typedef struct tkm_tokenizer_digests {
    tkm_hex whole; /* As tkm_tokenizer_digest(). */
    /* Of what gives ids their meaning: the vocabulary, and how text is normalized and split. It
     * leaves out roles such as the pad token, the added tokens' flags, which a role may change, the
     * templates and the decoder. */
    tkm_hex encoding;
} tkm_tokenizer_digests;

tkm_status tkm_tokenizer_take_digests(const tkm_tokenizer *tokenizer, tkm_tokenizer_digests *out,
                                      tkm_error *error);

#endif
