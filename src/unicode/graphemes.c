#include "unicode/graphemes.h"

#include "unicode/utf8.h"

enum { EXTENDS_EMOJI = 16, EXTENDS_CONJUNCT = 32, LINKS_CONJUNCT = 64, ZERO_WIDTH_JOINER = 0x200D };

/* Looks back from `offset` past the characters with the flag `skipped`, and returns the kind of the
 * one before them. `*seen` collects their flags. */
static tkm_grapheme_kind kind_before(const char *text, size_t offset, unsigned skipped,
                                     unsigned *seen) {
    while (offset > 0) {
        uint32_t character = tkm_utf8_previous(text, &offset);
        unsigned flags = TKM_LOOK_UP(tkm_grapheme, character);
        if (!(flags & skipped)) return tkm_grapheme_kind_of(character);
        *seen |= flags;
    }
    return TKM_GRAPHEME_OTHER;
}

bool tkm_grapheme_breaks_at(tkm_bytes text, size_t offset) {
    if (offset == 0 || offset == text.size) return true;
    size_t before = offset;
    uint32_t previous = tkm_utf8_previous(text.data, &before),
             next = tkm_utf8_at(text.data, offset);
    tkm_grapheme_kind left = tkm_grapheme_kind_of(previous), right = tkm_grapheme_kind_of(next);
    if (left == TKM_GRAPHEME_CONTROL || right == TKM_GRAPHEME_CONTROL)
        return previous != '\r' || next != '\n';
    if (left == TKM_GRAPHEME_PREFIX) return false;
    unsigned seen = 0;
    switch (right) {
    case TKM_GRAPHEME_ATTACHED: return false;
    case TKM_GRAPHEME_PICTOGRAPH:
        return previous != ZERO_WIDTH_JOINER ||
               kind_before(text.data, before, EXTENDS_EMOJI, &seen) != TKM_GRAPHEME_PICTOGRAPH;
    case TKM_GRAPHEME_CONSONANT:
        return kind_before(text.data, offset, EXTENDS_CONJUNCT, &seen) != TKM_GRAPHEME_CONSONANT ||
               !(seen & LINKS_CONJUNCT);
    case TKM_GRAPHEME_L:
    case TKM_GRAPHEME_LV:
    case TKM_GRAPHEME_LVT: return left != TKM_GRAPHEME_L;
    case TKM_GRAPHEME_V:
        return left != TKM_GRAPHEME_L && left != TKM_GRAPHEME_V && left != TKM_GRAPHEME_LV;
    case TKM_GRAPHEME_T: return left < TKM_GRAPHEME_V;
    default: return true;
    }
}
