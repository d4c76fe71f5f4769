/* The pattern's outline becomes a small program. A state of the table is then the list of places
 * that the program may have reached, in the order in which backtracking would try them. */
#include "tokenizer/automaton/match_table.h"

#include "tokenizer/automaton/states.h"
#include "tokenizer/regex/reader.h"

enum { MOST_INSTRUCTIONS = 512, MOST_ATOMS = 8192 };
#define UNBOUNDED UINT32_MAX

typedef enum opcode { TAKE, PEEK, FORK, LAZY_FORK, JUMP, MATCH } opcode;

/* FORK tries the next instruction and then `target`; LAZY_FORK tries them the other way round. */
typedef struct instruction {
    opcode op;
    uint32_t target;
    uint64_t classes;
} instruction;

typedef struct outline_place {
    tkm_regex_reader reader;
    size_t use;
} outline_place;

typedef struct compiler {
    const tkm_translation *pattern;
    const tkm_alphabet *alphabet;
    outline_place at;
    size_t atoms; /* Counts each time that one is read, which repeats multiply. */
    uint32_t size;
    instruction code[MOST_INSTRUCTIONS];
} compiler;

static tkm_status compile_alternatives(compiler *self);
static tkm_status compile_item(compiler *self, bool is_atomic);

static bool accept(compiler *self, const char *text) {
    return tkm_regex_accept(&self->at.reader, text);
}

static tkm_status emit(compiler *self, opcode op, uint32_t target, uint64_t classes) {
    if (self->size == MOST_INSTRUCTIONS) return TKM_NOT_COMPILED;
    self->code[self->size++] = (instruction){op, target, classes};
    return TKM_OK;
}

/* Instructions that wait for their target are chained through it, by their place + 1. */
static tkm_status emit_waiting(compiler *self, opcode op, uint32_t *chain) {
    TKM_TRY(emit(self, op, *chain, 0));
    *chain = self->size;
    return TKM_OK;
}

static void point_here(compiler *self, uint32_t chain) {
    while (chain > 0) {
        instruction *waiting = &self->code[chain - 1];
        chain = waiting->target;
        waiting->target = self->size;
    }
}

static uint64_t take_set(compiler *self) {
    size_t set = self->pattern->uses.data[self->at.use++];
    return tkm_alphabet_classes(self->alphabet, &self->pattern->sets.data[set]);
}

static tkm_status compile_look_ahead(compiler *self, bool is_negative) {
    uint64_t classes = 0;
    do {
        if (accept(self, TKM_SET_MARK))
            classes |= take_set(self);
        else if (accept(self, "\\n"))
            classes |= UINT64_C(1) << tkm_alphabet_class(self->alphabet, '\n');
        else if (accept(self, "\\z"))
            classes |= UINT64_C(1) << self->alphabet->size;
        else
            return TKM_NOT_COMPILED;
    } while (accept(self, "|"));
    return emit(self, PEEK, 0, is_negative ? ~classes : classes);
}

static tkm_status compile_atom(compiler *self) {
    if (++self->atoms > MOST_ATOMS) return TKM_NOT_COMPILED;
    if (accept(self, TKM_SET_MARK)) return emit(self, TAKE, 0, take_set(self));
    if (accept(self, "\\z")) return emit(self, PEEK, 0, UINT64_C(1) << self->alphabet->size);
    if (accept(self, "(?=")) {
        TKM_TRY(compile_look_ahead(self, false));
    } else if (accept(self, "(?!")) {
        TKM_TRY(compile_look_ahead(self, true));
    } else if (accept(self, "(?>")) {
        if (!tkm_regex_sees(&self->at.reader, TKM_SET_MARK)) return TKM_NOT_COMPILED;
        TKM_TRY(compile_item(self, true));
    } else {
        if (!accept(self, "(?:") || self->at.reader.depth++ > TKM_REGEX_MAX_DEPTH)
            return TKM_NOT_COMPILED;
        TKM_TRY(compile_alternatives(self));
        self->at.reader.depth--;
    }
    return accept(self, ")") ? TKM_OK : TKM_NOT_COMPILED;
}

static tkm_status compile_again(compiler *self, outline_place atom) {
    outline_place after = self->at;
    self->at = atom;
    TKM_TRY(compile_atom(self));
    self->at = after;
    return TKM_OK;
}

/* An atom and its repeat, if it has one. */
static tkm_status compile_item(compiler *self, bool is_atomic) {
    outline_place atom = self->at;
    uint32_t first = self->size, least, most, exits = 0, past_check = 0;
    TKM_TRY(compile_atom(self));
    if (!accept(self, "{")) return TKM_OK;
    tkm_regex_read_number(&self->at.reader, 10, 9, &least);
    accept(self, ",");
    if (tkm_regex_read_number(&self->at.reader, 10, 9, &most) == 0) most = UNBOUNDED;
    accept(self, "}");
    bool is_lazy = accept(self, "?"), is_possessive = accept(self, "+") || is_atomic;
    if (is_possessive && (is_lazy || !tkm_regex_sees(&atom.reader, TKM_SET_MARK)))
        return TKM_NOT_COMPILED;
    uint64_t repeated = self->code[first].classes;

    self->size = first;
    for (uint32_t turn = 0; turn < least; turn++) TKM_TRY(compile_again(self, atom));
    uint32_t loop = self->size;
    for (uint32_t turn = least; turn < (most == UNBOUNDED ? least + 1 : most); turn++) {
        TKM_TRY(emit_waiting(self, is_lazy ? LAZY_FORK : FORK, &exits));
        TKM_TRY(compile_again(self, atom));
    }
    TKM_TRY(most == UNBOUNDED ? emit(self, JUMP, loop, 0) : emit_waiting(self, JUMP, &past_check));
    point_here(self, exits);
    /* A possessive repeat may stop early only where it could not go on. */
    if (is_possessive) TKM_TRY(emit(self, PEEK, 0, ~repeated));
    point_here(self, past_check);
    return TKM_OK;
}

static tkm_status compile_alternatives(compiler *self) {
    const tkm_regex_reader *reader = &self->at.reader;
    for (uint32_t ends = 0;;) {
        uint32_t fork = self->size, next = 0;
        TKM_TRY(emit_waiting(self, FORK, &next));
        while (reader->rest.size > 0 && !tkm_regex_sees(reader, ")") &&
               !tkm_regex_sees(reader, "|"))
            TKM_TRY(compile_item(self, false));
        if (!accept(self, "|")) {
            self->code[fork] = (instruction){JUMP, fork + 1};
            point_here(self, ends);
            return TKM_OK;
        }
        TKM_TRY(emit_waiting(self, JUMP, &ends));
        point_here(self, next);
    }
}

/* The program's step over one character. */
typedef struct program_step {
    const instruction *code;
    unsigned class;
    bool has_matched;
    uint64_t seen[MOST_INSTRUCTIONS / 64];
} program_step;

/* After a match, backtracking tries nothing that it likes less. */
static tkm_status follow(program_step *self, uint32_t place, tkm_state_list *next) {
    if (self->has_matched || self->seen[place / 64] >> place % 64 & 1) return TKM_OK;
    self->seen[place / 64] |= UINT64_C(1) << place % 64;
    instruction now = self->code[place];
    bool fits = now.classes >> self->class & 1;
    switch (now.op) {
    case TAKE: return fits ? tkm_state_list_push(next, place + 1) : TKM_OK;
    case PEEK: return fits ? follow(self, place + 1, next) : TKM_OK;
    case FORK: TKM_TRY(follow(self, place + 1, next)); return follow(self, now.target, next);
    case LAZY_FORK: TKM_TRY(follow(self, now.target, next)); return follow(self, place + 1, next);
    case JUMP: return follow(self, now.target, next);
    default: self->has_matched = true; return TKM_OK;
    }
}

static tkm_status tabulate(const compiler *self, tkm_states *states, tkm_ids *table,
                           tkm_error *error) {
    tkm_state_list places = {1, {0}}, next;
    TKM_TRY(tkm_states_begin(states, &places, error));
    for (size_t state = 0; state < states->ends.size; state++) {
        tkm_states_get(states, state, &places);
        for (unsigned class = 0; class <= self->alphabet->size; class ++) {
            program_step step = {self->code, class};
            uint32_t number;
            next.size = 0;
            for (size_t i = 0; i < places.size; i++) TKM_TRY(follow(&step, places.items[i], &next));
            if (state == TKM_START_STATE && step.has_matched) return TKM_NOT_COMPILED;
            TKM_TRY(tkm_states_number(states, &next, &number, error));
            TKM_TRY(TKM_PUSH(table, error, number * 2 + step.has_matched));
        }
    }
    return TKM_OK;
}

tkm_status tkm_match_table_build(const tkm_translation *pattern, const tkm_alphabet *alphabet,
                                 tkm_ids *table, tkm_error *error) {
    compiler self = {pattern, alphabet, {{.rest = tkm_buffer_bytes(&pattern->outline)}}};
    TKM_TRY(compile_alternatives(&self));
    TKM_TRY(emit(&self, MATCH, 0, 0));
    tkm_states states = {0};
    table->size = 0;
    tkm_status status = tabulate(&self, &states, table, error);
    tkm_states_free(&states);
    return status;
}
