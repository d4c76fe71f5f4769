/* One pattern as a table that finds the match at a given place. The match that a backtracking
 * engine would choose is the last one that the table reports before it reaches its dead state. */
#ifndef TKM_TOKENIZER_AUTOMATON_MATCH_TABLE_H
#define TKM_TOKENIZER_AUTOMATON_MATCH_TABLE_H

#include "tokenizer/automaton/alphabet.h"
#include "tokenizer/regex/translate.h"

/* Fills `table` with a row for each state. A row has an entry for each class, and then one for the
 * end of the text: the next state * 2, plus 1 if a match ends before that character.
 *
 * `alphabet` was refined by the pattern's sets and by the line feed. TKM_NOT_COMPILED for a pattern
 * that can match the empty text, looks behind or more than one character ahead, or has an atomic
 * group or possessive repeat of more than one set. */
tkm_status tkm_match_table_build(const tkm_translation *pattern, const tkm_alphabet *alphabet,
                                 tkm_ids *table, tkm_error *error);

#endif
