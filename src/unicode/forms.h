/* What the normal forms (Unicode annex 15) know of single characters. */
#ifndef TKM_UNICODE_FORMS_H
#define TKM_UNICODE_FORMS_H

#include "unicode/table.h"

typedef enum tkm_form { TKM_NFD, TKM_NFKD, TKM_NFC, TKM_NFKC } tkm_form;

enum { TKM_RANK_COUNT = 64, TKM_MAX_DECOMPOSITION = 18 };

/* The rank, and above it a bit for each form. */
TKM_DECLARE_TABLE(uint16_t, tkm_form_facts);

/* A place in the pool, which has two counts (`compatible << 8 | canonical`) and then those
 * characters. The compatible decomposition is left out where it is the canonical one. */
TKM_DECLARE_TABLE(uint16_t, tkm_decomposition);
extern const uint32_t tkm_decomposition_pool[];

/* Sorted; each is `first << 42 | second << 21 | composite`. */
extern const uint64_t tkm_compositions[];
extern const size_t tkm_composition_count;

/* Orders marks as their combining classes do; 0 for a starter. Of decomposed characters only. */
TKM_ALWAYS_INLINE unsigned tkm_combining_rank(uint32_t code_point) {
    return TKM_LOOK_UP(tkm_form_facts, code_point) % TKM_RANK_COUNT;
}

/* False if the form can at most move the character past another mark: the annex's quick check. */
TKM_ALWAYS_INLINE bool tkm_form_may_change(tkm_form form, uint32_t code_point) {
    return (TKM_LOOK_UP(tkm_form_facts, code_point) & TKM_RANK_COUNT << form) != 0;
}

/* Writes the full decomposition, which may be the character itself, and returns its length. */
size_t tkm_decompose(uint32_t code_point, bool compatible, uint32_t out[TKM_MAX_DECOMPOSITION]);

/* 0 if the two do not compose. */
uint32_t tkm_compose(uint32_t first, uint32_t second);

#endif
