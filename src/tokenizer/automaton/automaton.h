/* The cutting steps of a pre-tokenizer as one finite automaton.
 *
 * It reads a text together with a claim, for each character, that a piece does or does not start
 * there, and accepts if every claim is right. So it is deterministic however far the patterns look
 * ahead, and its smallest form depends only on how text is split, not on how that was spelled. */
#ifndef TKM_TOKENIZER_AUTOMATON_AUTOMATON_H
#define TKM_TOKENIZER_AUTOMATON_AUTOMATON_H

#include "tokenizer/automaton/alphabet.h"
#include "tokenizer/automaton/states.h"
#include "tokenizer/split/step.h"

/* Start from {0}, and free it after a failure too. */
typedef struct tkm_automaton {
    tkm_alphabet alphabet;
    /* For each state: two next states for each class, the second where a piece starts; and then
     * whether the text may end. Every state but the dead one leads to such an end. */
    tkm_ids rows;
} tkm_automaton;

static inline size_t tkm_automaton_width(const tkm_automaton *self) {
    return 2 * (size_t)self->alphabet.size + 1;
}

static inline size_t tkm_automaton_size(const tkm_automaton *self) {
    return self->rows.size / tkm_automaton_width(self);
}

static inline uint32_t tkm_automaton_next(const tkm_automaton *self, size_t state, size_t class,
                                          bool starts_piece) {
    return self->rows.data[state * tkm_automaton_width(self) + 2 * class + starts_piece];
}

static inline bool tkm_automaton_accepts(const tkm_automaton *self, size_t state) {
    return self->rows.data[(state + 1) * tkm_automaton_width(self) - 1];
}

/* TKM_NOT_COMPILED if a step rewrites text, or its pattern is too large or of another kind than
 * match_table.h takes. A text from which a step removes something is never accepted. */
tkm_status tkm_automaton_build(tkm_automaton *self, const tkm_split_step *steps, size_t count,
                               tkm_error *error);
void tkm_automaton_free(tkm_automaton *self);

/* properties.c */

/* Merges the states that accept the same. */
tkm_status tkm_automaton_minimize(tkm_automaton *self, tkm_error *error);

/* Whether the two split every text alike. */
bool tkm_automata_equal(const tkm_automaton *a, const tkm_automaton *b);

/* TKM_NOT_COMPILED unless the text from any piece on is split as it would be if it stood alone. */
tkm_status tkm_automaton_check_restarts(const tkm_automaton *self, tkm_error *error);

/* For each class, sets a bit for each class that may follow it such that a piece always ends
 * between the two, and the text up to there is split as it would be if it stood alone. */
void tkm_automaton_find_cuts(const tkm_automaton *self, uint64_t cuts[TKM_MOST_CLASSES]);

#endif
