/* A text as the quality filters see it: split at white space, with punctuation and clitics as words
 * of their own, and addresses whole. datatrove's thresholds assume these words, which are spaCy's.
 */
#ifndef TKM_STAGES_WORDS_ENGLISH_H
#define TKM_STAGES_WORDS_ENGLISH_H

#include "stages/words/runs.h"

typedef struct tkm_english_word {
    uint64_t hash; /* By tkm_hash_word(). */
    uint32_t start, characters;
} tkm_english_word;

/* Start from {0}. One value serves many texts in turn. */
typedef struct tkm_english {
    TKM_ARRAY(tkm_english_word) words;
    size_t without_letters;            /* Words. */
    size_t symbols, symbol_characters; /* Words that are all punctuation, and their length. */
    tkm_byte_runs runs;
    TKM_ARRAY(uint32_t) suffixes;
} tkm_english;

tkm_status tkm_english_split(tkm_english *english, tkm_isa isa, tkm_bytes text, tkm_error *error);

/* Of the text that was split last, as spaCy's sentencizer counts them. */
size_t tkm_english_sentences(const tkm_english *english);

void tkm_english_free(tkm_english *english);

#endif
