#include "tokenizer/fast/split_table.h"

#include <stdlib.h>

#include "unicode/utf8.h"

/* A state's row begins up to three entries late, so that its place also holds its verdict. */
enum { ROW_SIZE = 256 + 4 };

/* A state's list is its verdict, and then its claims: a state of the automaton * 2, plus 1 if it
 * was reached by the claim that the last byte starts a piece. */
enum { VERDICT, CLAIMS };

static uint32_t verdict_of(const bool claimed[2]) {
    return claimed[0] && claimed[1] ? 1U << TKM_UNSURE_BIT : (uint32_t)claimed[1] << TKM_STARTS_BIT;
}

/* The class after the last stands for a continuation byte. */
static tkm_status follow_claims(const tkm_automaton *automaton, const tkm_state_list *now,
                                size_t class, tkm_state_list *next) {
    bool claimed[2] = {false, false};
    next->size = CLAIMS;
    for (size_t i = CLAIMS; i < now->size; i++) {
        for (uint32_t starts = 0; starts < 2; starts++) {
            uint32_t state = now->items[i] / 2;
            if (class < automaton->alphabet.size)
                state = tkm_automaton_next(automaton, state, class, starts);
            else if (starts)
                continue;
            if (state == TKM_DEAD_STATE) continue;
            claimed[now->items[i] % 2] = true;
            TKM_TRY(tkm_state_list_insert(next, CLAIMS, state * 2 + starts));
        }
    }
    next->items[VERDICT] = verdict_of(claimed);
    return TKM_OK;
}

static bool can_end(const tkm_automaton *automaton, const tkm_state_list *state) {
    for (size_t i = CLAIMS; i < state->size; i++)
        if (tkm_automaton_accepts(automaton, state->items[i] / 2)) return true;
    return false;
}

static tkm_status tabulate(tkm_splitter *splitter, tkm_states *states, tkm_error *error) {
    tkm_split_table *table = splitter->table;
    size_t classes = table->automaton.alphabet.size;
    tkm_state_list now = {CLAIMS + 1, {0, TKM_START_STATE * 2}}, next;
    TKM_TRY(tkm_states_begin(states, &now, error));
    for (size_t state = TKM_START_STATE; state < states->ends.size; state++) {
        tkm_states_get(states, state, &now);
        if (!can_end(&table->automaton, &now)) return TKM_NOT_COMPILED;
        uint32_t by_class[TKM_MOST_CLASSES + 1] = {0}, number;
        for (size_t class = 0; class <= classes; class ++) {
            TKM_TRY(follow_claims(&table->automaton, &now, class, &next));
            TKM_TRY(tkm_states_number(states, &next, &number, error));
            by_class[class] = (number - TKM_START_STATE) * ROW_SIZE + next.items[VERDICT];
        }
        TKM_TRY(TKM_RESERVE(&table->next, ROW_SIZE, error));
        uint32_t *row = table->next.data + table->next.size + now.items[VERDICT];
        table->next.size += ROW_SIZE;
        for (size_t byte = 0; byte < 256; byte++)
            row[byte] = by_class[byte < 0x80                  ? splitter->classes[byte]
                                 : byte < TKM_FIRST_LEAD_BYTE ? classes
                                                              : byte - TKM_FIRST_LEAD_BYTE];
    }
    return TKM_OK;
}

tkm_status tkm_splitter_compile(tkm_splitter *splitter, tkm_automaton *automaton,
                                tkm_error *error) {
    TKM_TRY(tkm_automaton_check_restarts(automaton, error));
    tkm_split_table *table = splitter->table = calloc(1, sizeof *table);
    if (!table) return tkm_fail_memory(error);
    splitter->rule = TKM_SPLIT_TABLE;
    table->automaton = *automaton;
    *automaton = (tkm_automaton){0};
    tkm_automaton_find_cuts(&table->automaton, table->cuts);
    const tkm_ids *runs = &table->automaton.alphabet.runs;
    for (size_t i = runs->size, end = sizeof splitter->classes; i-- > 0;) {
        size_t begin = TKM_MIN(runs->data[i] >> 8, end);
        memset(splitter->classes + begin, (uint8_t)runs->data[i], end - begin);
        end = begin;
    }
    tkm_states states = {0};
    tkm_status status = tabulate(splitter, &states, error);
    tkm_states_free(&states);
    return status;
}

/* A way to split the text so far that the automaton has not refuted. */
typedef struct candidate {
    uint32_t state;
    size_t end; /* Of its first piece; the text's size while that goes on. */
} candidate;

size_t tkm_split_table_match(const tkm_splitter *splitter, tkm_bytes text, size_t start,
                             size_t known_end) {
    const tkm_automaton *automaton = &splitter->table->automaton;
    /* There are as many as the table's state has claims, since no two share a state. */
    candidate lists[2][TKM_LONGEST_STATE], *now = lists[0];
    size_t at = start, count = 1;
    unsigned class = tkm_splitter_class(splitter, tkm_utf8_next(text.data, &at));
    uint32_t state = tkm_automaton_next(automaton, TKM_START_STATE, class, true);
    while (at < known_end) {
        class = tkm_splitter_class(splitter, tkm_utf8_next(text.data, &at));
        state = tkm_automaton_next(automaton, state, class, false);
    }
    now[0] = (candidate){state, text.size};
    while (at < text.size) {
        candidate *next = lists[now == lists[0]];
        size_t here = at, kept = 0, earliest = text.size, latest = 0;
        class = tkm_splitter_class(splitter, tkm_utf8_next(text.data, &at));
        for (size_t i = 0; i < 2 * count; i++) {
            candidate way = {tkm_automaton_next(automaton, now[i / 2].state, class, i % 2),
                             i % 2 ? TKM_MIN(now[i / 2].end, here) : now[i / 2].end};
            if (way.state == TKM_DEAD_STATE) continue;
            next[kept++] = way;
            earliest = TKM_MIN(earliest, way.end);
            latest = TKM_MAX(latest, way.end);
        }
        if (earliest == latest && earliest < text.size) return earliest;
        now = next;
        count = kept;
    }
    for (size_t i = 0; i < count; i++)
        if (tkm_automaton_accepts(automaton, now[i].state)) return now[i].end;
    return text.size;
}
