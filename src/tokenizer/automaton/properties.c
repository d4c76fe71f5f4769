/* What can be worked out about a splitter from its automaton. */
#include "tokenizer/automaton/automaton.h"
#include "unicode/utf8.h"

/* Each round of minimizing looks one character further ahead. */
enum { MOST_ROUNDS = 64 };

/* Puts two states in one group if they accept alike and lead to the same groups. A group is
 * described by its row, and the dead state's is the empty list. */
static tkm_status regroup(const tkm_automaton *self, uint16_t *groups, tkm_states *rows,
                          tkm_error *error) {
    size_t width = tkm_automaton_width(self), size = tkm_automaton_size(self);
    uint16_t renamed[TKM_MOST_STATES] = {0};
    tkm_state_list row;
    for (size_t state = TKM_START_STATE; state < size; state++) {
        uint32_t number, any = tkm_automaton_accepts(self, state);
        /* The start stays in a group of its own. */
        row.items[width - 1] = any += state == TKM_START_STATE;
        for (size_t i = 0; i + 1 < width; i++)
            any |= row.items[i] = groups[self->rows.data[state * width + i]];
        row.size = any ? (uint32_t)width : 0;
        if (state == TKM_START_STATE) TKM_TRY(tkm_states_begin(rows, &row, error));
        TKM_TRY(tkm_states_number(rows, &row, &number, error));
        renamed[state] = (uint16_t)number;
    }
    memcpy(groups, renamed, size * sizeof *groups);
    return TKM_OK;
}

static tkm_status minimize(tkm_automaton *self, tkm_states *rows, tkm_error *error) {
    uint16_t groups[TKM_MOST_STATES] = {0};
    for (size_t round = 0, before = 0; round == 0 || rows->ends.size > before; round++) {
        if (round == MOST_ROUNDS) return TKM_NOT_COMPILED;
        before = rows->ends.size;
        TKM_TRY(regroup(self, groups, rows, error));
    }
    /* The last round changed no group, so its rows are those of the smallest automaton. */
    self->rows.size = tkm_automaton_width(self);
    return tkm_ids_append(&self->rows, rows->items.data, rows->items.size, error);
}

tkm_status tkm_automaton_minimize(tkm_automaton *self, tkm_error *error) {
    tkm_states rows = {0};
    tkm_status status = minimize(self, &rows, error);
    tkm_states_free(&rows);
    return status;
}

/* For each class of `a`, a bit for each class of `b` that shares a character with it. */
static void find_overlaps(const tkm_ids *a, const tkm_ids *b, uint64_t *overlaps) {
    for (size_t i = 0, j = 0; i < a->size && j < b->size;) {
        overlaps[(uint8_t)a->data[i]] |= UINT64_C(1) << (uint8_t)b->data[j];
        uint32_t a_end = i + 1 < a->size ? a->data[i + 1] >> 8 : TKM_CODE_POINT_COUNT;
        uint32_t b_end = j + 1 < b->size ? b->data[j + 1] >> 8 : TKM_CODE_POINT_COUNT;
        i += a_end <= b_end;
        j += b_end <= a_end;
    }
}

/* Both are minimal, so they are equal only if each state of one has a single twin in the other. */
bool tkm_automata_equal(const tkm_automaton *a, const tkm_automaton *b) {
    uint64_t overlaps[TKM_MOST_CLASSES] = {0};
    find_overlaps(&a->alphabet.runs, &b->alphabet.runs, overlaps);
    uint16_t twins[TKM_MOST_STATES] = {[TKM_START_STATE] = TKM_START_STATE};
    uint16_t queue[TKM_MOST_STATES] = {TKM_START_STATE};
    for (size_t done = 0, queued = 1; done < queued; done++) {
        size_t state = queue[done];
        if (tkm_automaton_accepts(a, state) != tkm_automaton_accepts(b, twins[state])) return false;
        for (size_t column = 0; column < 2 * (size_t)a->alphabet.size; column++) {
            uint32_t ours = tkm_automaton_next(a, state, column / 2, column % 2);
            for (uint64_t left = overlaps[column / 2]; left; left &= left - 1) {
                uint32_t theirs =
                    tkm_automaton_next(b, twins[state], (size_t)__builtin_ctzll(left), column % 2);
                if (ours != TKM_DEAD_STATE && theirs != TKM_DEAD_STATE && !twins[ours]) {
                    twins[ours] = (uint16_t)theirs;
                    queue[queued++] = (uint16_t)ours;
                }
                if (twins[ours] != theirs || !ours != !theirs) return false;
            }
        }
    }
    return true;
}

/* A pair is the state in the whole text, and the state in the text from one of its pieces on. */
static tkm_status add_pair(tkm_states *pairs, uint32_t whole, uint32_t rest, tkm_error *error) {
    if (whole == TKM_DEAD_STATE || whole == rest) return TKM_OK;
    if (rest == TKM_DEAD_STATE) return TKM_NOT_COMPILED;
    tkm_state_list pair;
    pair.size = 2, pair.items[0] = whole, pair.items[1] = rest;
    uint32_t number;
    return tkm_states_number(pairs, &pair, &number, error);
}

static tkm_status check_restarts(const tkm_automaton *self, tkm_states *pairs, tkm_error *error) {
    size_t classes = self->alphabet.size;
    for (size_t state = 0; state < tkm_automaton_size(self); state++) {
        for (size_t class = 0; class < classes; class ++)
            TKM_TRY(add_pair(pairs, tkm_automaton_next(self, state, class, true),
                             tkm_automaton_next(self, TKM_START_STATE, class, true), error));
    }
    for (size_t i = 0; i < pairs->ends.size; i++) {
        uint32_t whole = pairs->items.data[2 * i], rest = pairs->items.data[2 * i + 1];
        if (tkm_automaton_accepts(self, whole) && !tkm_automaton_accepts(self, rest))
            return TKM_NOT_COMPILED;
        for (size_t column = 0; column < 2 * classes; column++)
            TKM_TRY(add_pair(pairs, tkm_automaton_next(self, whole, column / 2, column % 2),
                             tkm_automaton_next(self, rest, column / 2, column % 2), error));
    }
    return TKM_OK;
}

tkm_status tkm_automaton_check_restarts(const tkm_automaton *self, tkm_error *error) {
    tkm_states pairs = {0};
    tkm_status status = check_restarts(self, &pairs, error);
    tkm_states_free(&pairs);
    return status;
}

void tkm_automaton_find_cuts(const tkm_automaton *self, uint64_t cuts[TKM_MOST_CLASSES]) {
    size_t classes = self->alphabet.size, size = tkm_automaton_size(self);
    uint64_t unsafe[TKM_MOST_STATES] = {0}; /* By state, the classes that no cut may precede. */
    for (size_t state = 0; state < size; state++) {
        for (size_t class = 0; class < classes; class ++) {
            bool goes_on = tkm_automaton_next(self, state, class, false) != TKM_DEAD_STATE;
            bool needs_it = tkm_automaton_next(self, state, class, true) != TKM_DEAD_STATE &&
                            !tkm_automaton_accepts(self, state);
            unsafe[state] |= (uint64_t)(goes_on || needs_it) << class;
        }
    }
    for (size_t class = 0; class < classes; class ++) {
        cuts[class] = UINT64_MAX;
        for (size_t state = 0; state < size; state++)
            cuts[class] &= ~(unsafe[tkm_automaton_next(self, state, class, false)] |
                             unsafe[tkm_automaton_next(self, state, class, true)]);
    }
}
