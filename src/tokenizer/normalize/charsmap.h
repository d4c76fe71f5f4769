/* SentencePiece's compiled replacement rules: a 32-bit size, a double-array trie of that many
 * bytes, and the replacements, each ended by NUL. */
#ifndef TKM_TOKENIZER_NORMALIZE_CHARSMAP_H
#define TKM_TOKENIZER_NORMALIZE_CHARSMAP_H

#include "base/buffer.h"

typedef struct tkm_charsmap {
    tkm_buffer file;
    const char *units;
    size_t unit_count;
    tkm_bytes replacements;
} tkm_charsmap;

/* `map` starts from {0}, and is to be freed after a failure too. */
tkm_status tkm_charsmap_read(tkm_charsmap *map, tkm_bytes base64, tkm_error *error);
void tkm_charsmap_free(tkm_charsmap *map);

/* The replacement of the shortest key that `text` begins with; NULL if there is none. */
const char *tkm_charsmap_find(const tkm_charsmap *map, tkm_bytes text);

#endif
