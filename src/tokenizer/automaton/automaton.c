/* Each step is added to the automaton of the steps before it. The new automaton follows every
 * guess at where the step's matches begin and end, and drops a guess once the pattern refutes it.
 */
#include "tokenizer/automaton/automaton.h"

#include <stdlib.h>

#include "tokenizer/automaton/match_table.h"
#include "unicode/utf8.h"

enum { MOST_STEPS = 8 };

/* The items of a guess. From RIVALS on, it lists the states of the match table that must never
 * report a match: one would have begun in a gap, or outlasted a match that the guess has ended. */
enum { EARLIER_STATE, MATCH_STATE, RIVALS };

/* As a guess's MATCH_STATE, the dead state says that it is in a gap between matches. */
enum { IN_GAP = TKM_DEAD_STATE };

typedef struct builder {
    const tkm_automaton *earlier;
    const tkm_split_step *step;
    tkm_translation spelled[MOST_STEPS]; /* The patterns of steps that have no regex. */
    tkm_ids matches, rows;
    tkm_states guesses, states; /* A state is a set of guesses. */
    tkm_state_list next[2]; /* The state after a character: if no piece starts, and if one does. */
    tkm_error *error;
} builder;

static uint32_t match_entry(const builder *self, size_t state, unsigned class) {
    return self->matches.data[state * (self->earlier->alphabet.size + 1) + class];
}

/* Whether the word that the earlier steps made can end here. */
static bool can_end(const builder *self, const tkm_state_list *guess) {
    unsigned end = self->earlier->alphabet.size;
    for (size_t i = RIVALS; i < guess->size; i++)
        if (match_entry(self, guess->items[i], end) % 2) return false;
    return guess->items[MATCH_STATE] == IN_GAP ||
           match_entry(self, guess->items[MATCH_STATE], end) % 2;
}

static tkm_status add_rival(tkm_state_list *guess, uint32_t entry) {
    return entry / 2 == TKM_DEAD_STATE ? TKM_OK : tkm_state_list_insert(guess, RIVALS, entry / 2);
}

static tkm_status keep(builder *self, tkm_state_list *guess, uint32_t match_state,
                       bool starts_piece) {
    bool is_match = (match_state != IN_GAP) != self->step->inverts;
    if (self->step->behavior == TKM_REMOVED && is_match) return TKM_OK;
    uint32_t number;
    guess->items[MATCH_STATE] = match_state;
    TKM_TRY(tkm_states_number(&self->guesses, guess, &number, self->error));
    return tkm_state_list_insert(&self->next[starts_piece], 0, number);
}

static bool parts(const tkm_split_step *step, bool after_match, bool is_match) {
    return (after_match || is_match) &&
           !tkm_split_joins(step->behavior, after_match != step->inverts,
                            is_match != step->inverts);
}

/* Where no match goes on, the character either begins one or lies in a gap. */
static tkm_status guess_anew(builder *self, tkm_state_list *guess, unsigned class, bool starts_word,
                             bool after_match) {
    uint32_t entry = match_entry(self, TKM_START_STATE, class);
    if (entry / 2 != TKM_DEAD_STATE)
        TKM_TRY(keep(self, guess, entry / 2, starts_word || parts(self->step, after_match, true)));
    TKM_TRY(add_rival(guess, entry));
    return keep(self, guess, IN_GAP, starts_word || parts(self->step, after_match, false));
}

static tkm_status advance(builder *self, const tkm_state_list *guess, unsigned class) {
    uint32_t earlier = guess->items[EARLIER_STATE], state = guess->items[MATCH_STATE];
    tkm_state_list next;
    next.size = RIVALS;
    next.items[EARLIER_STATE] = tkm_automaton_next(self->earlier, earlier, class, true);
    if (next.items[EARLIER_STATE] != TKM_DEAD_STATE && can_end(self, guess))
        TKM_TRY(guess_anew(self, &next, class, true, false));

    next.size = RIVALS;
    next.items[EARLIER_STATE] = tkm_automaton_next(self->earlier, earlier, class, false);
    if (next.items[EARLIER_STATE] == TKM_DEAD_STATE) return TKM_OK;
    for (size_t i = RIVALS; i < guess->size; i++) {
        uint32_t entry = match_entry(self, guess->items[i], class);
        if (entry % 2) return TKM_OK;
        TKM_TRY(add_rival(&next, entry));
    }
    if (state == IN_GAP) return guess_anew(self, &next, class, false, false);
    uint32_t entry = match_entry(self, state, class);
    if (entry / 2 != TKM_DEAD_STATE) TKM_TRY(keep(self, &next, entry / 2, false));
    if (entry % 2 == 0) return TKM_OK;
    TKM_TRY(add_rival(&next, entry));
    return guess_anew(self, &next, class, false, true);
}

static tkm_status add_row(builder *self, size_t state) {
    tkm_state_list members, guess;
    tkm_states_get(&self->states, state, &members);
    for (unsigned class = 0; class < self->earlier->alphabet.size; class ++) {
        self->next[0].size = self->next[1].size = 0;
        for (size_t i = 0; i < members.size; i++) {
            tkm_states_get(&self->guesses, members.items[i], &guess);
            TKM_TRY(advance(self, &guess, class));
        }
        for (size_t claim = 0; claim < 2; claim++) {
            uint32_t number;
            TKM_TRY(tkm_states_number(&self->states, &self->next[claim], &number, self->error));
            TKM_TRY(TKM_PUSH(&self->rows, self->error, number));
        }
    }
    bool accepts = false;
    for (size_t i = 0; i < members.size; i++) {
        tkm_states_get(&self->guesses, members.items[i], &guess);
        accepts |= tkm_automaton_accepts(self->earlier, guess.items[EARLIER_STATE]) &&
                   can_end(self, &guess);
    }
    return TKM_PUSH(&self->rows, self->error, accepts);
}

static tkm_status add_step(builder *self, tkm_automaton *automaton,
                           const tkm_translation *pattern) {
    tkm_error *error = self->error;
    TKM_TRY(tkm_match_table_build(pattern, &automaton->alphabet, &self->matches, error));
    TKM_TRY(tkm_states_begin(&self->guesses, &(tkm_state_list){RIVALS, {TKM_START_STATE, IN_GAP}},
                             error));
    TKM_TRY(tkm_states_begin(&self->states, &(tkm_state_list){1, {TKM_START_STATE}}, error));
    self->rows.size = 0;
    for (size_t state = 0; state < self->states.ends.size; state++) TKM_TRY(add_row(self, state));
    tkm_ids spare = automaton->rows;
    automaton->rows = self->rows;
    self->rows = spare;
    return tkm_automaton_minimize(automaton, error);
}

/* Before any step, the text is one piece. */
static tkm_status start_with_whole_text(tkm_automaton *self, tkm_error *error) {
    enum { INSIDE = TKM_START_STATE + 1 };
    size_t width = tkm_automaton_width(self);
    TKM_TRY(TKM_RESERVE(&self->rows, 3 * width, error));
    uint32_t *rows = memset(self->rows.data, 0, 3 * width * sizeof *rows);
    self->rows.size = 3 * width;
    for (size_t class = 0; class < self->alphabet.size; class ++)
        rows[TKM_START_STATE * width + 2 * class + 1] = rows[INSIDE * width + 2 * class] = INSIDE;
    rows[2 * width - 1] = rows[3 * width - 1] = true;
    return TKM_OK;
}

/* Appends an empty set to the pattern. */
static tkm_status add_set(tkm_translation *pattern, tkm_char_set **set, tkm_error *error) {
    if (pattern->sets.size == TKM_MOST_CLASSES) return TKM_NOT_COMPILED;
    TKM_TRY(TKM_PUSH(&pattern->uses, error, pattern->sets.size));
    TKM_TRY(TKM_PUSH(&pattern->sets, error, (tkm_char_set){0}));
    *set = &pattern->sets.data[pattern->sets.size - 1];
    return TKM_PUSH(&pattern->outline, error, TKM_SET_MARK[0]);
}

/* The pattern of a step that looks for a string, a character or a trait. */
static tkm_status spell_pattern(const tkm_split_step *step, tkm_translation *out,
                                tkm_error *error) {
    tkm_char_set *set;
    if (step->kind == TKM_SPLIT_PATTERN) {
        tkm_bytes literal = tkm_buffer_bytes(&tkm_pattern_shape_of(step->pattern)->literal);
        for (size_t at = 0; at < literal.size;) {
            uint32_t character = tkm_utf8_next(literal.data, &at);
            TKM_TRY(add_set(out, &set, error));
            TKM_TRY(tkm_char_set_add(set, character, character, error));
        }
        return TKM_OK;
    }
    TKM_TRY(add_set(out, &set, error));
    if (step->kind == TKM_SPLIT_CHARACTER)
        return tkm_char_set_add(set, step->character, step->character, error);
    if (step->kind != TKM_SPLIT_TRAIT) return TKM_NOT_COMPILED;
    for (uint32_t c = 0; c < TKM_CODE_POINT_COUNT; c++)
        if (tkm_has_trait(c, step->trait) != set->size % 2) TKM_TRY(TKM_PUSH(set, error, c));
    return TKM_OK;
}

static tkm_status build(builder *self, tkm_automaton *automaton, const tkm_split_step *steps,
                        size_t count) {
    tkm_error *error = self->error;
    tkm_alphabet *alphabet = &automaton->alphabet;
    const tkm_translation *patterns[MOST_STEPS];
    TKM_TRY(tkm_alphabet_refine(alphabet, &(tkm_char_set){(uint32_t[]){'\n', '\n' + 1}, 2}, error));
    for (size_t i = 0; i < count; i++) {
        patterns[i] = steps[i].pattern ? tkm_pattern_translation(steps[i].pattern) : NULL;
        if (!patterns[i]) {
            TKM_TRY(spell_pattern(&steps[i], &self->spelled[i], error));
            patterns[i] = &self->spelled[i];
        }
        for (size_t set = 0; set < patterns[i]->sets.size; set++)
            TKM_TRY(tkm_alphabet_refine(alphabet, &patterns[i]->sets.data[set], error));
    }
    TKM_TRY(start_with_whole_text(automaton, error));
    for (size_t i = 0; i < count; i++) {
        self->step = &steps[i];
        TKM_TRY(add_step(self, automaton, patterns[i]));
    }
    return TKM_OK;
}

tkm_status tkm_automaton_build(tkm_automaton *self, const tkm_split_step *steps, size_t count,
                               tkm_error *error) {
    if (count > MOST_STEPS) return TKM_NOT_COMPILED;
    builder *work = calloc(1, sizeof *work);
    if (!work) return tkm_fail_memory(error);
    work->earlier = self;
    work->error = error;
    tkm_status status = build(work, self, steps, count);
    for (size_t i = 0; i < count; i++) tkm_translation_free(&work->spelled[i]);
    tkm_ids_free(&work->matches);
    tkm_ids_free(&work->rows);
    tkm_states_free(&work->guesses);
    tkm_states_free(&work->states);
    free(work);
    return status;
}

void tkm_automaton_free(tkm_automaton *self) {
    tkm_ids_free(&self->alphabet.runs);
    tkm_ids_free(&self->rows);
    *self = (tkm_automaton){0};
}
