/* The classes of characters by which spaCy splits English, and datatrove judges the words. */
#ifndef TKM_STAGES_WORDS_CHARACTERS_H
#define TKM_STAGES_WORDS_CHARACTERS_H

#include "base/common.h"

enum {
    TKM_CHAR_LOWER = 1 << 0, /* A letter without case is both lower and upper. */
    TKM_CHAR_UPPER = 1 << 1,
    TKM_CHAR_LETTER = TKM_CHAR_LOWER | TKM_CHAR_UPPER,
    TKM_CHAR_DIGIT = 1 << 2,
    TKM_CHAR_SPACE = 1 << 3,    /* As Python's str.isspace(). */
    TKM_CHAR_QUOTE = 1 << 4,    /* Quotes, punctuation and icons are peeled off both ends. */
    TKM_CHAR_PEELED = 1 << 5,   /* That punctuation. */
    TKM_CHAR_ICON = 1 << 6,     /* It also parts a word. */
    TKM_CHAR_CURRENCY = 1 << 7, /* Peeled off the start, and off the end of a number. */
    TKM_CHAR_DASH = 1 << 8,     /* The en dash and the em dash. */
    TKM_CHAR_SYMBOL = 1 << 9,   /* A word of only these is not counted by Gopher's rules. */
    TKM_CHAR_TERMINAL = 1 << 10 /* It ends a sentence. */
};

extern const uint16_t tkm_ascii_classes[128];
unsigned tkm_wide_classes(uint32_t character);

TKM_ALWAYS_INLINE unsigned tkm_classes_of(uint32_t character) {
    return TKM_LIKELY(character < 128) ? tkm_ascii_classes[character] : tkm_wide_classes(character);
}

#endif
