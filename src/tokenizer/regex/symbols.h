/* One byte for each character. A pattern tells only a few kinds of character apart, so PCRE2 can
 * match those kinds, or symbols, in place of text: every class is then a bitmap, whatever its size,
 * and PCRE2's own idea of Unicode plays no part. ASCII characters are their own symbols. */
#ifndef TKM_TOKENIZER_REGEX_SYMBOLS_H
#define TKM_TOKENIZER_REGEX_SYMBOLS_H

#include "tokenizer/regex/translate.h"

typedef struct tkm_symbols {
    tkm_ids runs; /* As in unicode/table.h. */
    uint8_t of_first_plane[0x10000];
} tkm_symbols;

/* Fills the zeroed `symbols`, and appends the PCRE2 pattern over them to `source`. */
tkm_status tkm_symbols_assign(tkm_symbols *symbols, const tkm_translation *translation,
                              tkm_buffer *source, tkm_error *error);
void tkm_symbols_free(tkm_symbols *symbols);

/* Writes the symbols of `text`, and returns how many. */
size_t tkm_symbols_of(const tkm_symbols *symbols, tkm_bytes text, char *out);

#endif
