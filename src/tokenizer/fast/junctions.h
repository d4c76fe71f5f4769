/* Which neighbouring characters a BPE token can span. Where none can, no merge ever crosses, so
 * the two sides can be encoded, and cached, apart. The answer errs only towards "can". */
#ifndef TKM_TOKENIZER_FAST_JUNCTIONS_H
#define TKM_TOKENIZER_FAST_JUNCTIONS_H

#include "tokenizer/vocab.h"

/* SentencePiece's mark for a space. Here it and the space are one character, ' '. */
enum { TKM_SPACE_MARK_CODE = 0x2581 };

/* A filter of 32 KiB errs a little more often than a larger one, but stays in the CPU's cache. */
enum { TKM_JUNCTION_FILTER_BITS = 12 };

typedef struct tkm_junctions {
    bool is_byte_level;
    bool ascii[128][128];
    uint64_t before_space[(UINT16_MAX + 1) / 64];  /* By code point; not for byte-level tokens. */
    uint64_t whole[1 << TKM_JUNCTION_FILTER_BITS]; /* Where a token holds both characters. */
    /* Where a token holds only part of either character: by the byte after the junction and the one
     * before it, a bit for the low six bits of the second byte after it. */
    uint64_t fragments[256][256];
} tkm_junctions;

/* Release the result with free(). */
tkm_status tkm_junctions_create(const tkm_vocab *vocab, bool is_byte_level, tkm_junctions **out,
                                tkm_error *error);

/* For tokens that are not byte-level, and two characters that are not both ASCII. */
bool tkm_junctions_join(const tkm_junctions *self, uint32_t before, uint32_t after);

/* Writes the end of each part that no token spans, plus `base`, and returns how many. `text` is
 * not empty, and `ends` has room for one for each of its bytes. */
size_t tkm_junctions_split(const tkm_junctions *self, tkm_bytes text, size_t base, uint32_t *ends);

#endif
