/* A text as deduplication and decontamination see it: its runs of letters and digits, in lower
 * case. In scripts that use no spaces, each character is a word. */
#ifndef TKM_STAGES_WORDS_FOLDED_H
#define TKM_STAGES_WORDS_FOLDED_H

#include "stages/words/runs.h"

/* Start from {0}. One value serves many texts in turn. */
typedef struct tkm_folded {
    tkm_buffer letters;         /* The words with nothing between them, and then 16 zeros. */
    TKM_ARRAY(uint32_t) starts; /* Where each begins there. After the last stands its end. */
    tkm_byte_runs runs;
} tkm_folded;

tkm_status tkm_fold_words(tkm_folded *words, tkm_isa isa, tkm_bytes text, tkm_error *error);
void tkm_folded_free(tkm_folded *words);

TKM_ALWAYS_INLINE tkm_bytes tkm_folded_word(const tkm_folded *words, size_t index) {
    const uint32_t *start = words->starts.data + index;
    return (tkm_bytes){words->letters.data + start[0], start[1] - start[0]};
}

typedef enum tkm_spacing {
    TKM_SPACED,
    TKM_UNSPACED_LETTER,   /* Thai, Lao, Tibetan, Burmese and Khmer. */
    TKM_UNSPACED_SYLLABLE, /* Kana. */
    TKM_UNSPACED_WORD      /* Han. */
} tkm_spacing;

static inline tkm_spacing tkm_spacing_of(uint32_t character) {
    if (character < 0xE00) return TKM_SPACED;
    if (character < 0x10A0 || (character >= 0x1780 && character < 0x1800))
        return TKM_UNSPACED_LETTER;
    if ((character >= 0x3040 && character < 0x3100) || (character >= 0xFF66 && character < 0xFFA0))
        return TKM_UNSPACED_SYLLABLE;
    bool is_han = (character >= 0x3400 && character < 0xA000) ||
                  (character >= 0xF900 && character < 0xFB00) ||
                  (character >= 0x20000 && character < 0x40000);
    return is_han ? TKM_UNSPACED_WORD : TKM_SPACED;
}

#endif
