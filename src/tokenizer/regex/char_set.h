/* Sets of code points. */
#ifndef TKM_TOKENIZER_REGEX_CHAR_SET_H
#define TKM_TOKENIZER_REGEX_CHAR_SET_H

#include "base/buffer.h"

/* Rising edges: at each, a range begins or has ended, in turn. {0} is the empty set. */
typedef TKM_ARRAY(uint32_t) tkm_char_set;

bool tkm_char_set_has(const tkm_char_set *set, uint32_t code_point);

/* All of these change `set`, and leave it valid when they fail. */
tkm_status tkm_char_set_add(tkm_char_set *set, uint32_t first, uint32_t last, tkm_error *error);
tkm_status tkm_char_set_unite(tkm_char_set *set, const tkm_char_set *other, tkm_error *error);
tkm_status tkm_char_set_intersect(tkm_char_set *set, const tkm_char_set *other, tkm_error *error);
tkm_status tkm_char_set_invert(tkm_char_set *set, tkm_error *error);

/* Adds the class that \p{name} stands for, or all that is outside it. */
tkm_status tkm_char_set_add_named(tkm_char_set *set, tkm_bytes name, bool inverted,
                                  tkm_error *error);

/* Adds each character that equals a member when case is ignored. */
tkm_status tkm_char_set_add_other_cases(tkm_char_set *set, tkm_error *error);

void tkm_char_set_free(tkm_char_set *set);

#endif
