/* Ids as text, with the trained tokens marked. */
#ifndef TKM_CLI_CODEC_MARKED_H
#define TKM_CLI_CODEC_MARKED_H

#include "tokenmill/tokenizer.h"

/* `trained` has a byte for each id. Trained stretches are in colour on a terminal, and else between
 * brackets; a line end follows. As JSON, it is a list of {"text", "trained"}. */
tkm_status cli_print_marked(const tkm_tokenizer *tokenizer, const uint32_t *ids,
                            const char *trained, size_t count, bool as_json, tkm_error *error);

#endif
