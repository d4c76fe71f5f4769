/* The classes of characters that a pre-tokenizer's patterns tell apart. */
#ifndef TKM_TOKENIZER_AUTOMATON_ALPHABET_H
#define TKM_TOKENIZER_AUTOMATON_ALPHABET_H

#include "tokenizer/regex/char_set.h"

/* A set of classes is 64 bits, of which one stands for the end of the text. */
enum { TKM_MOST_CLASSES = 63 };

/* Start from {0}. */
typedef struct tkm_alphabet {
    tkm_ids runs; /* As in unicode/table.h. */
    unsigned size;
    uint32_t examples[TKM_MOST_CLASSES]; /* A character of each class. */
} tkm_alphabet;

/* Splits each class that lies partly inside `set` in two. */
tkm_status tkm_alphabet_refine(tkm_alphabet *alphabet, const tkm_char_set *set, tkm_error *error);

unsigned tkm_alphabet_class(const tkm_alphabet *alphabet, uint32_t character);

/* A bit for each class in `set`, by which the alphabet was refined. */
uint64_t tkm_alphabet_classes(const tkm_alphabet *alphabet, const tkm_char_set *set);

#endif
