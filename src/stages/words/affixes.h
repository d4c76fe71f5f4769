/* Where a stretch of English without white space divides into words. These follow the rules of
 * spaCy's tokenizer, without its rarest exceptions. Sizes are in bytes, and 0 means none. */
#ifndef TKM_STAGES_WORDS_AFFIXES_H
#define TKM_STAGES_WORDS_AFFIXES_H

#include "base/common.h"

/* Punctuation that comes off the start, or off the end. `text` is not empty. */
size_t tkm_prefix_size(tkm_bytes text);
size_t tkm_suffix_size(tkm_bytes text);

/* Punctuation at `text[at]` that parts the words on its two sides. `at` is not 0. */
size_t tkm_infix_size(tkm_bytes text, size_t at);

/* The ending of a contraction, such as "n't". */
size_t tkm_clitic_size(tkm_bytes text);

/* Abbreviations and emoticons, which keep their punctuation. */
bool tkm_is_fixed_word(tkm_bytes text);

/* Web and mail addresses, which have no infixes. */
bool tkm_is_web_address(tkm_bytes text);

#endif
