/* Where extended grapheme clusters (Unicode annex 29) end. */
#ifndef TKM_UNICODE_GRAPHEMES_H
#define TKM_UNICODE_GRAPHEMES_H

#include "unicode/table.h"

typedef enum tkm_grapheme_kind {
    TKM_GRAPHEME_OTHER,
    TKM_GRAPHEME_CONTROL,
    TKM_GRAPHEME_ATTACHED, /* The annex's Extend, SpacingMark and ZWJ. */
    TKM_GRAPHEME_PREFIX,
    TKM_GRAPHEME_PICTOGRAPH,
    TKM_GRAPHEME_CONSONANT,
    TKM_GRAPHEME_L,
    TKM_GRAPHEME_V,
    TKM_GRAPHEME_T,
    TKM_GRAPHEME_LV,
    TKM_GRAPHEME_LVT
} tkm_grapheme_kind;

/* The kind is in the low four bits; graphemes.c names the others. */
TKM_DECLARE_TABLE(uint8_t, tkm_grapheme);

static inline tkm_grapheme_kind tkm_grapheme_kind_of(uint32_t code_point) {
    return (tkm_grapheme_kind)(TKM_LOOK_UP(tkm_grapheme, code_point) & 15);
}

/* Whether a grapheme begins or ends at `offset`, a character boundary of valid UTF-8. The two
 * halves of a flag count as two graphemes: nothing in the reference tells the difference. */
bool tkm_grapheme_breaks_at(tkm_bytes text, size_t offset);

#endif
