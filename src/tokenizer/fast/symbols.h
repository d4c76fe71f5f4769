/* A head start for BPE: a word's symbols, with the first steps of merging already taken. */
#ifndef TKM_TOKENIZER_FAST_SYMBOLS_H
#define TKM_TOKENIZER_FAST_SYMBOLS_H

#include "tokenizer/model/kinds.h"

/* An urgency is a rank with its bits inverted, so that 0 stands for no merge. */
typedef struct tkm_symbol_tables {
    const tkm_pairs *pairs;
    const uint32_t *byte_ids;
    tkm_ascii_ranks ascii_ranks;

    /* The rest is for byte-level tokens. By code point, the urgency of the merge that completes a
     * character, if the character may start as one symbol. */
    uint32_t completes[UINT16_MAX + 1];
    /* The most urgent merge that joins a fragment of a character to what is next to it. The indexes
     * are the bytes after and before the joint; of the character's own, only the low six bits. */
    uint32_t takes_start[64][256], takes_end[256][64];
} tkm_symbol_tables;

/* For BPE with distinct tokens and no affixes. `byte_ids` must outlive the result, which is
 * released with free(). */
tkm_status tkm_symbol_tables_create(const tkm_model *model, const uint32_t *byte_ids,
                                    bool is_byte_level, tkm_symbol_tables **out, tkm_error *error);

/* Writes symbols that merge to the same tokens as a symbol for each byte would, and returns how
 * many. `out` has room for one for each byte. */
size_t tkm_write_byte_level_symbols(const tkm_symbol_tables *tables, tkm_bytes word, uint32_t *out);

#endif
