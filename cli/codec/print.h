/* The forms in which `encode` prints tokens. A failed write shows at the next cli_flush(). */
#ifndef TKM_CLI_CODEC_PRINT_H
#define TKM_CLI_CODEC_PRINT_H

#include "tokenmill/encode.h"

/* Prints a space before each id, except the first of all; `*has_begun` keeps track. */
void cli_print_ids(const uint32_t *ids, size_t count, bool *has_begun);

/* A line {"ids": [...]}, with "offsets" if the encoding has them. */
void cli_print_json_row(const tkm_encoding *encoding, size_t row);

/* A line {"ids": [...]}, with "labels" unless `mask` is NULL: -100 where it is 0, else the id. */
void cli_print_labelled_row(const tkm_ids *ids, const char *mask);

/* A line for each token: its id and its offsets. */
void cli_print_offset_lines(const tkm_encoding *encoding, size_t row);

/* The text, with its tokens in alternating colours, or between bars where there is no colour. The
 * encoding has byte offsets and the special mask. */
void cli_print_tokens_in_text(const tkm_tokenizer *tokenizer, const tkm_encoding *encoding,
                              size_t row, tkm_bytes text);

/* Control characters would drive the terminal, so they are shown by their pictures. `color` goes
 * before each line of the text, and `plain` after it. */
void cli_print_visibly(tkm_bytes text, const char *color, const char *plain);

#endif
