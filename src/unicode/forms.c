#include "unicode/forms.h"

/* A Hangul syllable is a leading consonant, a vowel, and a trailing consonant or none. */
enum {
    FIRST_SYLLABLE = 0xAC00,
    FIRST_LEADING = 0x1100,
    FIRST_VOWEL = 0x1161,
    NO_TRAILING = 0x11A7,
    LEADINGS = 19,
    VOWELS = 21,
    TRAILINGS = 28,
    SYLLABLES = LEADINGS * VOWELS * TRAILINGS
};

size_t tkm_decompose(uint32_t code_point, bool compatible, uint32_t out[TKM_MAX_DECOMPOSITION]) {
    uint32_t syllable = code_point - FIRST_SYLLABLE;
    if (syllable < SYLLABLES) {
        out[0] = FIRST_LEADING + syllable / (VOWELS * TRAILINGS);
        out[1] = FIRST_VOWEL + syllable / TRAILINGS % VOWELS;
        out[2] = NO_TRAILING + syllable % TRAILINGS;
        return out[2] == NO_TRAILING ? 2 : 3;
    }
    const uint32_t *entry = &tkm_decomposition_pool[TKM_LOOK_UP(tkm_decomposition, code_point)];
    const uint32_t *parts = entry + 1;
    size_t count = *entry & 0xFF;
    if (compatible && *entry >> 8) {
        parts += count;
        count = *entry >> 8;
    }
    out[0] = code_point;
    for (size_t i = 0; i < count; i++) out[i] = parts[i];
    return TKM_MAX(count, 1);
}

uint32_t tkm_compose(uint32_t first, uint32_t second) {
    if (!tkm_form_may_change(TKM_NFC, second)) return 0;
    uint32_t leading = first - FIRST_LEADING, vowel = second - FIRST_VOWEL;
    if (leading < LEADINGS && vowel < VOWELS)
        return FIRST_SYLLABLE + (leading * VOWELS + vowel) * TRAILINGS;
    uint32_t syllable = first - FIRST_SYLLABLE, trailing = second - NO_TRAILING;
    if (syllable < SYLLABLES && syllable % TRAILINGS == 0 && trailing < TRAILINGS)
        return first + trailing;

    uint64_t pair = (uint64_t)first << 21 | second;
    size_t low = 0, high = tkm_composition_count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        uint64_t found = tkm_compositions[middle] >> 21;
        if (found == pair) return tkm_compositions[middle] & 0x1FFFFF;
        if (found < pair)
            low = middle + 1;
        else
            high = middle;
    }
    return 0;
}
