/* Character classes, each as the part of the reference that uses it sees it. Those parts follow
 * different versions of Unicode, so one class cannot be derived from another. */
#ifndef TKM_UNICODE_CLASSES_H
#define TKM_UNICODE_CLASSES_H

#include "unicode/table.h"

// clang-format off
typedef enum tkm_category {
    TKM_CN, TKM_CC, TKM_CF, TKM_CO,
    TKM_LU, TKM_LL, TKM_LT, TKM_LM, TKM_LO,
    TKM_MN, TKM_MC, TKM_ME,
    TKM_ND, TKM_NL, TKM_NO,
    TKM_PC, TKM_PD, TKM_PS, TKM_PE, TKM_PI, TKM_PF, TKM_PO,
    TKM_SM, TKM_SC, TKM_SK, TKM_SO,
    TKM_ZS, TKM_ZL, TKM_ZP,
    TKM_CATEGORY_COUNT
} tkm_category;
// clang-format on

/* Sets of categories, one bit for each. */
enum {
    TKM_LETTERS = (2 << TKM_LO) - (1 << TKM_LU),
    TKM_MARKS = (2 << TKM_ME) - (1 << TKM_MN),
    TKM_NUMBERS = (2 << TKM_NO) - (1 << TKM_ND),
    TKM_PUNCTUATION = (2 << TKM_PO) - (1 << TKM_PC),
    TKM_SYMBOLS = (2 << TKM_SO) - (1 << TKM_SM)
};

typedef enum tkm_trait {
    TKM_TRAIT_WHITESPACE = 1 << 0,   /* Both Rust's is_whitespace and Oniguruma's \s. */
    TKM_TRAIT_NUMERIC = 1 << 1,      /* What Digits splits at. */
    TKM_TRAIT_PUNCTUATION = 1 << 2,  /* What Punctuation and BertPreTokenizer split at. */
    TKM_TRAIT_WORD = 1 << 3,         /* The \w of Whitespace and of single-word added tokens. */
    TKM_TRAIT_BERT_DROPPED = 1 << 4, /* What BertNormalizer's clean_text removes. */
    TKM_TRAIT_BERT_CHINESE = 1 << 5, /* What it puts spaces around. */
    TKM_TRAIT_BERT_ACCENT = 1 << 6,  /* What its strip_accents removes after NFD. */
    TKM_TRAIT_MARK = 1 << 7          /* What StripAccents removes. */
} tkm_trait;

TKM_DECLARE_TABLE(uint8_t, tkm_category);
TKM_DECLARE_TABLE(uint8_t, tkm_traits);

/* The general category that \p{...} tests in a pattern. */
TKM_ALWAYS_INLINE tkm_category tkm_category_of(uint32_t code_point) {
    return (tkm_category)TKM_LOOK_UP(tkm_category, code_point);
}

TKM_ALWAYS_INLINE bool tkm_in_categories(uint32_t code_point, uint32_t categories) {
    return categories >> tkm_category_of(code_point) & 1;
}

TKM_ALWAYS_INLINE unsigned tkm_traits_of(uint32_t code_point) {
    return TKM_LOOK_UP(tkm_traits, code_point);
}

TKM_ALWAYS_INLINE bool tkm_has_trait(uint32_t code_point, tkm_trait trait) {
    return (tkm_traits_of(code_point) & trait) != 0;
}

TKM_ALWAYS_INLINE bool tkm_is_whitespace(uint32_t code_point) {
    return tkm_has_trait(code_point, TKM_TRAIT_WHITESPACE);
}

#endif
