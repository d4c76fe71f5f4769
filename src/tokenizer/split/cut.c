/* Cutting one word. It is a row of segments, matches and the gaps between them, and the step's
 * behaviour says which neighbours join. */
#include "tokenizer/split/step.h"
#include "unicode/scripts.h"
#include "unicode/utf8.h"

typedef struct cutter {
    const tkm_split_step *step;
    tkm_bytes word;
    size_t base;          /* Where the word begins in the text. */
    tkm_text_range piece; /* The one that is growing. It ends where the last segment did. */
    bool last_was_match;
    tkm_text_ranges *pieces;
    tkm_error *error;
} cutter;

static tkm_status end_piece(cutter *self) {
    tkm_text_range piece = {self->base + self->piece.begin, self->base + self->piece.end};
    self->piece.begin = self->piece.end;
    return piece.begin < piece.end ? TKM_PUSH(self->pieces, self->error, piece) : TKM_OK;
}

static tkm_status add_segment(cutter *self, size_t end, bool is_match) {
    is_match ^= self->step->inverts;
    tkm_split_behavior behavior = self->step->behavior;
    if (!tkm_split_joins(behavior, self->last_was_match, is_match)) TKM_TRY(end_piece(self));
    self->piece.end = end;
    if (behavior == TKM_REMOVED && is_match) self->piece.begin = end;
    self->last_was_match = is_match;
    return TKM_OK;
}

static tkm_status add_gap(cutter *self, size_t end) {
    return end > self->piece.end ? add_segment(self, end, false) : TKM_OK;
}

static tkm_status add_match(cutter *self, size_t begin, size_t end) {
    TKM_TRY(add_gap(self, begin));
    return add_segment(self, end, true);
}

static tkm_status match_pattern(cutter *self, tkm_pattern_scratch *scratch) {
    TKM_TRY(tkm_pattern_find_all(self->step->pattern, self->word, scratch, self->error));
    for (size_t i = 0; i < scratch->matches.size; i++)
        TKM_TRY(add_match(self, scratch->matches.data[i].begin, scratch->matches.data[i].end));
    return TKM_OK;
}

static tkm_status match_characters(cutter *self) {
    const tkm_split_step *step = self->step;
    for (size_t begin = 0, end = 0; begin < self->word.size; begin = end) {
        uint32_t character = tkm_utf8_next(self->word.data, &end);
        if (step->kind == TKM_SPLIT_TRAIT ? tkm_has_trait(character, step->trait)
                                          : character == step->character)
            TKM_TRY(add_match(self, begin, end));
    }
    return TKM_OK;
}

/* Runs of word characters, and runs of the others but whitespace. */
static tkm_status match_word_runs(cutter *self) {
    const unsigned told_apart = TKM_TRAIT_WORD | TKM_TRAIT_WHITESPACE;
    const char *text = self->word.data;
    for (size_t begin = 0, end = 0; begin < self->word.size; begin = end) {
        unsigned kind = tkm_traits_of(tkm_utf8_next(text, &end)) & told_apart;
        while (end < self->word.size &&
               (tkm_traits_of(tkm_utf8_at(text, end)) & told_apart) == kind)
            end += tkm_utf8_size(text[end]);
        if (kind != TKM_TRAIT_WHITESPACE) TKM_TRY(add_match(self, begin, end));
    }
    return TKM_OK;
}

/* Characters of any script stay with the run before them, and are lost where there is none. */
static tkm_status match_scripts(cutter *self) {
    uint8_t current = TKM_ANY_SCRIPT;
    size_t start = 0;
    for (size_t begin = 0, end = 0; begin < self->word.size; begin = end) {
        uint8_t script = tkm_script_of(tkm_utf8_next(self->word.data, &end));
        if (script == TKM_ANY_SCRIPT || script == current) continue;
        if (current != TKM_ANY_SCRIPT) TKM_TRY(add_match(self, start, begin));
        current = script;
        start = begin;
    }
    return current == TKM_ANY_SCRIPT ? TKM_OK : add_match(self, start, self->word.size);
}

static tkm_status match_fixed_length(cutter *self) {
    for (size_t begin = 0, end = 0; begin < self->word.size; begin = end) {
        for (size_t i = 0; i < self->step->length && end < self->word.size; i++)
            end += tkm_utf8_size(self->word.data[end]);
        TKM_TRY(add_match(self, begin, end));
    }
    return TKM_OK;
}

tkm_status tkm_split_cut(const tkm_split_step *step, tkm_bytes text, tkm_text_range word,
                         tkm_pattern_scratch *scratch, tkm_text_ranges *pieces, tkm_error *error) {
    cutter self = {step, tkm_bytes_slice(text, word.begin, word.end), word.begin, .pieces = pieces,
                   .error = error};
    switch (step->kind) {
    case TKM_SPLIT_PATTERN: TKM_TRY(match_pattern(&self, scratch)); break;
    case TKM_SPLIT_WORD_RUNS: TKM_TRY(match_word_runs(&self)); break;
    case TKM_SPLIT_SCRIPTS: TKM_TRY(match_scripts(&self)); break;
    case TKM_SPLIT_FIXED_LENGTH: TKM_TRY(match_fixed_length(&self)); break;
    default: TKM_TRY(match_characters(&self));
    }
    TKM_TRY(add_gap(&self, self.word.size));
    return end_piece(&self);
}
