#include "stages/rules/python_regex.h"

/* PCRE2's own \w takes marks too from 10.43 on, and its \s differs in five characters. */
#define WORD "0-9A-Za-z_\\p{L}\\p{N}"
#define SPACE                                                                                      \
    "\\t-\\r\\x1c-\\x20\\x85\\xa0\\x{1680}\\x{2000}-\\x{200a}\\x{2028}\\x{2029}\\x{202f}\\x{205f}" \
    "\\x{3000}"
#define NOT_SPACE                                                                                  \
    "\\x00-\\x08\\x0e-\\x1b\\x21-\\x84\\x86-\\x9f\\xa1-\\x{167f}\\x{1681}-\\x{1fff}"               \
    "\\x{200b}-\\x{2027}\\x{202a}-\\x{202e}\\x{2030}-\\x{205e}\\x{2060}-\\x{2fff}"                 \
    "\\x{3001}-\\x{10ffff}"
#define BOUNDARY "(?<=[" WORD "])(?![" WORD "])|(?<![" WORD "])(?=[" WORD "])"

static const struct escape {
    char letter;
    const char *outside, *inside; /* A class. NULL where it has no meaning. */
} escapes[] = {
    {'w', "[" WORD "]", WORD},
    {'W', "[^" WORD "]", "\\W"},
    {'s', "[" SPACE "]", SPACE},
    {'S', "[^" SPACE "]", NOT_SPACE},
    {'b', "(?:" BOUNDARY ")", "\\x08"},
    {'B', "(?!" BOUNDARY ")", NULL},
    {'A', "\\A", NULL},
    {'Z', "\\z", NULL},
    {'v', "\\x0b", "\\x0b"},
};

typedef struct translator {
    const char *at;
    bool in_class;
    tkm_buffer *out;
    tkm_error *error;
} translator;

static tkm_status emit(translator *self, size_t consumed, const char *text) {
    self->at += consumed;
    return tkm_buffer_append(self->out, text, strlen(text), self->error);
}

static tkm_status copy(translator *self, size_t size) {
    self->at += size;
    return tkm_buffer_append(self->out, self->at - size, size, self->error);
}

static tkm_status translate_escape(translator *self) {
    char letter = self->at[1];
    size_t digits = letter == 'x' ? 2 : letter == 'u' ? 4 : letter == 'U' ? 8 : 0;
    if (digits > 0 && strspn(self->at + 2, "0123456789abcdefABCDEF") >= digits) {
        self->at += 2 + digits;
        return tkm_buffer_printf(self->out, self->error, "\\x{%.*s}", (int)digits,
                                 self->at - digits);
    }
    for (size_t i = 0; i < TKM_COUNT(escapes); i++) {
        const char *spelling = self->in_class ? escapes[i].inside : escapes[i].outside;
        if (escapes[i].letter == letter && spelling) return emit(self, 2, spelling);
    }
    bool is_letter = (letter | 0x20) >= 'a' && (letter | 0x20) <= 'z';
    if (letter != '\0' && (!is_letter || strchr("afnrtdD", letter))) return copy(self, 2);
    return tkm_fail(self->error, TKM_ERR_ARGUMENT, "the escape %.2s is not supported here",
                    self->at);
}

static tkm_status translate_next(translator *self) {
    const char *at = self->at;
    if (*at == '\\') return translate_escape(self);
    if (self->in_class) {
        self->in_class = *at != ']';
        /* Python has no [:alpha:], [.a.] or [=a=]. */
        return strchr("[:.=", *at)
                   ? (self->at++, tkm_buffer_printf(self->out, self->error, "\\%c", *at))
                   : copy(self, 1);
    }
    if (*at == '[') {
        self->in_class = true;
        size_t opening = at[1] == '^' ? 2 : 1;
        return copy(self, opening + (at[opening] == ']'));
    }
    if (strncmp(at, "{,", 2) == 0 && at[2 + strspn(at + 2, "0123456789")] == '}')
        return emit(self, 1, "{0");
    if (strncmp(at, "(?#", 3) == 0) return copy(self, strcspn(at, ")"));
    if (strncmp(at, "(?", 2) == 0 && strchr("aLux", at[2 + strspn(at + 2, "ims-")]))
        return tkm_fail(self->error, TKM_ERR_ARGUMENT,
                        "of the flags, only i, m and s are supported");
    return copy(self, 1);
}

/* Runs of plain characters outside any group or class. */
typedef struct runs {
    tkm_required_text current, longest;
    size_t depth;
    bool is_void; /* A choice, flag or verb may let a match do without them. */
    bool is_over; /* What follows a brace may be a count. */
} runs;

static void end_run(runs *self) {
    if (self->current.size > self->longest.size) self->longest = self->current;
    self->current.size = 0;
}

/* `at` is the next item of the pattern, and not in a class. */
static void note_item(runs *self, const char *at) {
    bool is_escaped = *at == '\\';
    char byte = at[is_escaped];
    bool is_letter = (byte | 0x20) >= 'a' && (byte | 0x20) <= 'z';
    bool is_plain = byte >= ' ' && byte <= '~' && (byte < '0' || byte > '9') &&
                    (is_escaped ? !is_letter : !strchr("^$.|?*+()[{", byte));
    if (strchr("?*{", *at) && self->current.size > 0) self->current.size--;
    if (!is_plain || self->current.size == sizeof self->current.data) end_run(self);
    if (is_plain && self->depth == 0 && !self->is_over)
        self->current.data[self->current.size++] = byte;
    self->is_over |= *at == '{';
    self->is_void |= *at == '|' && self->depth == 0;
    self->is_void |= *at == '(' && (at[1] == '*' || (at[1] == '?' && !strchr(":=!<P", at[2])));
    self->depth += (*at == '(') - (*at == ')');
}

tkm_status tkm_python_regex_translate(const char *pattern, tkm_buffer *out,
                                      tkm_required_text *required, tkm_error *error) {
    translator self = {pattern, false, out, error};
    runs found = {0};
    while (*self.at) {
        if (!self.in_class) note_item(&found, self.at);
        TKM_TRY(translate_next(&self));
    }
    end_run(&found);
    *required = found.is_void ? (tkm_required_text){0} : found.longest;
    return TKM_OK;
}
