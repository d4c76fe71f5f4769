#include "tokenizer/regex/translate.h"

#include <stdlib.h>

#include "tokenizer/regex/reader.h"
#include "unicode/properties.h"

enum { MAX_REGEX_SIZE = 32 * 1024, MAX_SETS = 1024 };
#define UNBOUNDED UINT32_MAX
#define SET TKM_SET_MARK

typedef struct options {
    bool ignores_case, dot_matches_newline;
} options;

typedef struct translator {
    tkm_regex_reader reader;
    tkm_translation *out;
    tkm_char_set set;       /* The one being read. */
    size_t caseless_before; /* The set of the literal just before, if it ignores case, plus 1. */
    bool may_be_empty;      /* What was translated last can match no character. */
} translator;

static tkm_status translate_alternatives(translator *self, options active);

static tkm_status emit(translator *self, const char *text) {
    return tkm_buffer_append(&self->out->outline, text, strlen(text), self->reader.error);
}

static bool sets_are_equal(const tkm_char_set *a, const tkm_char_set *b) {
    return a->size == b->size &&
           (a->size == 0 || memcmp(a->data, b->data, a->size * sizeof *a->data) == 0);
}

/* Emits `text`, each mark of which stands for the set that was read, and empties that set. */
static tkm_status emit_with_set(translator *self, const char *text) {
    tkm_translation *out = self->out;
    tkm_error *error = self->reader.error;
    size_t index = 0;
    while (index < out->sets.size && !sets_are_equal(&out->sets.data[index], &self->set)) index++;
    if (index == MAX_SETS)
        return tkm_fail(error, TKM_ERR_LIMIT, "it has over %d different characters and classes",
                        MAX_SETS);
    if (index == out->sets.size) {
        TKM_TRY(TKM_PUSH(&out->sets, error, self->set));
        self->set = (tkm_char_set){0};
    }
    self->set.size = 0;
    self->may_be_empty = strcmp(text, SET) != 0;
    for (const char *c = text; *c; c++)
        if (*c == SET[0]) TKM_TRY(TKM_PUSH(&out->uses, error, index));
    return emit(self, text);
}

/* Ignoring case, Oniguruma lets U+00DF match "ss", and "ss" match it. One symbol cannot do that.
 * `before` is the literal before the set, or NULL. */
static tkm_status refuse_long_folds(translator *self, const tkm_char_set *before) {
    for (size_t i = 0; i < tkm_long_fold_count; i++) {
        tkm_long_fold fold = tkm_long_folds[i];
        if (tkm_char_set_has(&self->set, fold.character) ||
            (before && tkm_char_set_has(before, fold.first) &&
             tkm_char_set_has(&self->set, fold.second)))
            return tkm_fail(self->reader.error, TKM_ERR_UNSUPPORTED,
                            "ignoring case is not supported where it makes several letters equal "
                            "to one (U+%04X); spell the cases out",
                            fold.character);
    }
    return TKM_OK;
}

static tkm_status translate_literal(translator *self, uint32_t character, options active) {
    tkm_translation *out = self->out;
    TKM_TRY(tkm_char_set_add(&self->set, character, character, self->reader.error));
    if (active.ignores_case) {
        TKM_TRY(tkm_char_set_add_other_cases(&self->set, self->reader.error));
        TKM_TRY(refuse_long_folds(
            self, self->caseless_before ? &out->sets.data[self->caseless_before - 1] : NULL));
    }
    TKM_TRY(emit_with_set(self, SET));
    self->caseless_before = active.ignores_case ? out->uses.data[out->uses.size - 1] + 1 : 0;
    return TKM_OK;
}

static tkm_status translate_brackets(translator *self, options active) {
    bool inverted = tkm_regex_accept(&self->reader, "^");
    TKM_TRY(tkm_regex_read_brackets(&self->reader, &self->set));
    if (active.ignores_case) TKM_TRY(tkm_char_set_add_other_cases(&self->set, self->reader.error));
    if (active.ignores_case && !inverted) TKM_TRY(refuse_long_folds(self, NULL));
    if (inverted) TKM_TRY(tkm_char_set_invert(&self->set, self->reader.error));
    return emit_with_set(self, SET);
}

/* Outside brackets, Oniguruma also takes six numbers of Latin-1 for word characters. */
static tkm_status add_word_characters(tkm_char_set *set, tkm_error *error) {
    TKM_TRY(tkm_char_set_add_named(set, tkm_bytes_of("word"), false, error));
    TKM_TRY(tkm_char_set_add(set, 0xB2, 0xB3, error));
    TKM_TRY(tkm_char_set_add(set, 0xB9, 0xB9, error));
    return tkm_char_set_add(set, 0xBC, 0xBE, error);
}

/* For a class outside brackets, which has been read. \w has several spellings. */
static tkm_status translate_class(translator *self) {
    tkm_error *error = self->reader.error;
    bool inverted = tkm_char_set_has(&self->set, ' ');
    tkm_char_set word = {0};
    tkm_status status = tkm_char_set_add_named(&word, tkm_bytes_of("word"), inverted, error);
    bool is_word = sets_are_equal(&word, &self->set);
    tkm_char_set_free(&word);
    TKM_TRY(status);
    if (is_word) {
        self->set.size = 0;
        TKM_TRY(add_word_characters(&self->set, error));
        if (inverted) TKM_TRY(tkm_char_set_invert(&self->set, error));
    }
    self->caseless_before = 0;
    return emit_with_set(self, SET);
}

/* Returns whether there was a "(?i" or the like, and leaves the reader at its ":" or ")". */
static bool read_options(tkm_regex_reader *reader, options *active) {
    tkm_regex_reader ahead = *reader;
    options changed = *active;
    if (!tkm_regex_accept(&ahead, "(?") || tkm_regex_sees(&ahead, ")")) return false;
    for (bool value = true; !tkm_regex_sees(&ahead, ":") && !tkm_regex_sees(&ahead, ")");) {
        if (tkm_regex_accept(&ahead, "-"))
            value = false;
        else if (tkm_regex_accept(&ahead, "i"))
            changed.ignores_case = value;
        else if (tkm_regex_accept(&ahead, "m"))
            changed.dot_matches_newline = value;
        else
            return false;
    }
    *reader = ahead;
    *active = changed;
    return true;
}

static tkm_status translate_nested(translator *self, const char *opener, options active) {
    TKM_TRY(tkm_regex_descend(&self->reader));
    TKM_TRY(emit(self, opener));
    TKM_TRY(translate_alternatives(self, active));
    self->reader.depth--;
    return emit(self, ")");
}

/* No group captures, since nothing can refer to one. */
static tkm_status translate_group(translator *self, options active) {
    static const char *const shared_openers[] = {"(?=", "(?!", "(?<=", "(?<!", "(?>"};
    tkm_regex_reader *reader = &self->reader;
    const char *opener = NULL;
    for (size_t i = 0; i < TKM_COUNT(shared_openers) && !opener; i++)
        if (tkm_regex_accept(reader, shared_openers[i])) opener = shared_openers[i];
    if (opener) {
        /* It is read already. */
    } else if (read_options(reader, &active)) {
        /* Bare options wrap the rest of the enclosing group: a(?i)b|c is a(?i:b|c). */
        if (tkm_regex_accept(reader, ")")) return translate_nested(self, "(?:", active);
        tkm_regex_skip(reader, 1);
    } else if (tkm_regex_accept(reader, "(?<")) {
        tkm_bytes name;
        TKM_TRY(tkm_regex_read_until(reader, '>', &name));
    } else if (tkm_regex_sees(reader, "(?") || tkm_regex_sees(reader, "(*")) {
        size_t shown = 2 + (reader->rest.size > 2 && (unsigned char)reader->rest.data[2] < 0x80);
        return tkm_regex_unsupported(reader, "the group", tkm_bytes_slice(reader->rest, 0, shown));
    } else {
        tkm_regex_skip(reader, 1);
    }
    TKM_TRY(translate_nested(self, opener ? opener : "(?:", active));
    self->may_be_empty |= opener && strcmp(opener, "(?>") != 0;
    return tkm_regex_accept(reader, ")") ? TKM_OK
                                         : tkm_regex_malformed(reader, "a \")\" is missing");
}

static tkm_status translate_atom(translator *self, options active) {
    static const struct {
        const char *theirs, *ours;
    } anchors[] = {{"^", "(?:\\A|(?<=\\n)(?!\\z))"},
                   {"$", "(?=\\n|\\z)"},
                   {"\\Z", "(?=\\n?\\z)"},
                   {"\\A", "\\A"},
                   {"\\z", "\\z"},
                   {"\\G", "\\G"},
                   {"\\b", "(?:(?<=" SET ")(?!" SET ")|(?<!" SET ")(?=" SET "))"},
                   {"\\B", "(?:(?<=" SET ")(?=" SET ")|(?<!" SET ")(?!" SET "))"}};
    tkm_regex_reader *reader = &self->reader;
    if (tkm_regex_sees(reader, "(")) return translate_group(self, active);
    for (size_t i = 0; i < TKM_COUNT(anchors); i++) {
        if (!tkm_regex_accept(reader, anchors[i].theirs)) continue;
        if (strstr(anchors[i].ours, SET)) TKM_TRY(add_word_characters(&self->set, reader->error));
        return emit_with_set(self, anchors[i].ours);
    }
    if (tkm_regex_accept(reader, "[")) return translate_brackets(self, active);
    if (tkm_regex_accept(reader, ".")) {
        if (!active.dot_matches_newline)
            TKM_TRY(tkm_char_set_add(&self->set, '\n', '\n', reader->error));
        TKM_TRY(tkm_char_set_invert(&self->set, reader->error));
        return emit_with_set(self, SET);
    }
    uint32_t character;
    TKM_TRY(tkm_regex_read_item(reader, &character, &self->set));
    return character == TKM_NO_CHARACTER ? translate_class(self)
                                         : translate_literal(self, character, active);
}

typedef struct repetition {
    uint32_t least, most;
    const char *mood; /* "", or "?" for lazy, or "+" for possessive. */
} repetition;

/* After braces, "+" repeats again; so does "?" after {n}. Other braces are plain characters. */
static bool read_braces(tkm_regex_reader *reader, repetition *out) {
    tkm_regex_reader ahead = *reader;
    if (!tkm_regex_accept(&ahead, "{")) return false;
    bool has_least = tkm_regex_read_number(&ahead, 10, 9, &out->least) > 0;
    bool has_comma = tkm_regex_accept(&ahead, ",");
    bool has_most = has_comma && tkm_regex_read_number(&ahead, 10, 9, &out->most) > 0;
    if (!(has_least || has_most) || !tkm_regex_accept(&ahead, "}")) return false;
    if (!has_most) out->most = has_comma ? UNBOUNDED : out->least;
    out->mood = has_comma && tkm_regex_accept(&ahead, "?") ? "?" : "";
    *reader = ahead;
    return true;
}

static bool read_repetition(tkm_regex_reader *reader, repetition *out) {
    if (tkm_regex_accept(reader, "?"))
        *out = (repetition){0, 1};
    else if (tkm_regex_accept(reader, "*"))
        *out = (repetition){0, UNBOUNDED};
    else if (tkm_regex_accept(reader, "+"))
        *out = (repetition){1, UNBOUNDED};
    else
        return read_braces(reader, out);
    out->mood = tkm_regex_accept(reader, "?") ? "?" : tkm_regex_accept(reader, "+") ? "+" : "";
    return true;
}

/* Repeats the outline from `start` on. */
static tkm_status emit_repetition(translator *self, size_t start, repetition repeat) {
    tkm_buffer *outline = &self->out->outline;
    size_t size = outline->size - start;
    /* The two engines end such a loop at different turns. */
    if (self->may_be_empty && repeat.most > 1)
        return tkm_fail(self->reader.error, TKM_ERR_UNSUPPORTED,
                        "repeating what can be empty is not supported; make it need a character");
    self->may_be_empty |= repeat.least == 0;
    if (size > 1) {
        TKM_TRY(emit(self, "(?:)"));
        memmove(outline->data + start + 3, outline->data + start, size);
        memcpy(outline->data + start, "(?:", 3);
    }
    if (repeat.most == UNBOUNDED)
        return tkm_buffer_printf(outline, self->reader.error, "{%u,}%s", repeat.least, repeat.mood);
    return tkm_buffer_printf(outline, self->reader.error, "{%u,%u}%s", repeat.least, repeat.most,
                             repeat.mood);
}

static tkm_status translate_alternatives(translator *self, options active) {
    tkm_regex_reader *reader = &self->reader;
    bool earlier_may_be_empty = false, current_may_be_empty = true;
    while (reader->rest.size > 0 && !tkm_regex_sees(reader, ")")) {
        repetition repeat;
        size_t start = self->out->outline.size;
        if (tkm_regex_accept(reader, "|")) {
            self->caseless_before = 0;
            earlier_may_be_empty |= current_may_be_empty;
            current_may_be_empty = true;
            TKM_TRY(emit(self, "|"));
            continue;
        }
        if (read_repetition(reader, &repeat))
            return tkm_regex_malformed(reader, "a repetition follows nothing");
        TKM_TRY(translate_atom(self, active));
        while (read_repetition(reader, &repeat)) TKM_TRY(emit_repetition(self, start, repeat));
        current_may_be_empty &= self->may_be_empty;
    }
    self->may_be_empty = earlier_may_be_empty || current_may_be_empty;
    return TKM_OK;
}

tkm_status tkm_regex_translate(tkm_bytes regex, tkm_translation *out, tkm_error *error) {
    if (regex.size > MAX_REGEX_SIZE)
        return tkm_fail(error, TKM_ERR_LIMIT, "it is longer than %d bytes", MAX_REGEX_SIZE);
    translator self = {.reader = {.rest = regex, .error = error}, .out = out};
    tkm_status status = translate_alternatives(&self, (options){0});
    if (status == TKM_OK && self.reader.rest.size > 0)
        status = tkm_regex_malformed(&self.reader, "a \")\" closes nothing");
    tkm_char_set_free(&self.set);
    return status;
}

void tkm_translation_free(tkm_translation *translation) {
    for (size_t i = 0; i < translation->sets.size; i++)
        tkm_char_set_free(&translation->sets.data[i]);
    free(translation->sets.data);
    free(translation->uses.data);
    tkm_buffer_free(&translation->outline);
    *translation = (tkm_translation){0};
}
