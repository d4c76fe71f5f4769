#include "stages/rules/rules.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <stdlib.h>

#include "base/arena.h"
#include "corpus/corpus.h"
#include "stages/rules/python_regex.h"

enum { MAX_GROUPS = 99, NO_GROUP = -1 };

/* Some of a replacement: a group of the match, or else text. */
typedef struct step {
    tkm_bytes text;
    int group;
} step;

typedef struct rule {
    /* For a regex, some text that every match holds, or none. On short documents most rules end
     * with one memchr() for the rarest byte of this. */
    tkm_bytes literal;
    size_t rarest;     /* That byte's offset. */
    pcre2_code *regex; /* NULL for a literal. */
    bool has_jit;
    TKM_ARRAY(step) steps;
} rule;

struct tkm_rules {
    TKM_ARRAY(rule) list;
    tkm_arena strings;
};

struct tkm_rewriter {
    const tkm_rules *rules;
    tkm_buffer texts[2]; /* Each rule reads one and writes the other. */
    pcre2_match_data *match;
    pcre2_match_context *context;
    pcre2_jit_stack *stack;
};

tkm_status tkm_rules_new(tkm_rules **out, tkm_error *error) {
    *out = calloc(1, sizeof **out);
    return *out ? TKM_OK : tkm_fail_memory(error);
}

static void free_rule(rule *self) {
    pcre2_code_free(self->regex);
    free(self->steps.data);
}

void tkm_rules_free(tkm_rules *rules) {
    if (!rules) return;
    for (size_t i = 0; i < rules->list.size; i++) free_rule(&rules->list.data[i]);
    free(rules->list.data);
    tkm_arena_free(&rules->strings);
    free(rules);
}

static bool is_letter(int byte) {
    return (byte | 0x20) >= 'a' && (byte | 0x20) <= 'z';
}

static int commonness(int byte) {
    return byte == ' ' ? 2 : is_letter(byte);
}

static uint32_t fact(const pcre2_code *regex, uint32_t which) {
    uint32_t value = 0;
    pcre2_pattern_info(regex, which, &value);
    return value;
}

static tkm_status compile(rule *self, tkm_bytes pattern, tkm_error *error) {
    pcre2_compile_context *context = pcre2_compile_context_create(NULL);
    if (!context) return tkm_fail_memory(error);
    pcre2_set_newline(context, PCRE2_NEWLINE_LF);
    int code = 0;
    size_t offset = 0;
    self->regex =
        pcre2_compile((PCRE2_SPTR)pattern.data, pattern.size,
                      PCRE2_UTF | PCRE2_UCP | PCRE2_ALT_CIRCUMFLEX, &code, &offset, context);
    pcre2_compile_context_free(context);
    if (!self->regex) {
        PCRE2_UCHAR cause[256];
        pcre2_get_error_message(code, cause, sizeof cause);
        return tkm_fail(error, code == PCRE2_ERROR_HEAP_FAILED ? TKM_ERR_MEMORY : TKM_ERR_ARGUMENT,
                        "%s", cause);
    }
    if (fact(self->regex, PCRE2_INFO_CAPTURECOUNT) > MAX_GROUPS)
        return tkm_fail(error, TKM_ERR_LIMIT, "it has more than %d groups", MAX_GROUPS);
    self->has_jit = pcre2_jit_compile(self->regex, PCRE2_JIT_COMPLETE) == 0;
    return TKM_OK;
}

/* `*at` is just past a backslash, on a digit or a g. Negative if there is no such group. */
static int read_group(const rule *self, const char **at) {
    static const char digits[] = "0123456789";
    const char *name = *at;
    bool is_bracketed = *name == 'g';
    if (is_bracketed && name[1] != '<') return NO_GROUP;
    if (is_bracketed) name += 2;
    size_t size = is_bracketed ? strcspn(name, ">") : TKM_MIN(strspn(name, digits), 2);
    bool is_octal = !is_bracketed && (*name == '0' || strspn(name, "01234567") >= 3);
    char spelled[64] = "";
    if (size == 0 || size >= sizeof spelled || is_octal || (is_bracketed && name[size] != '>'))
        return NO_GROUP;
    memcpy(spelled, name, size);
    *at = name + size + is_bracketed;
    if (strspn(spelled, digits) < size)
        return pcre2_substring_number_from_name(self->regex, (PCRE2_SPTR)spelled);
    unsigned long number = strtoul(spelled, NULL, 10);
    return number <= fact(self->regex, PCRE2_INFO_CAPTURECOUNT) ? (int)number : NO_GROUP;
}

static tkm_status parse_replacement(rule *self, const char *at, tkm_error *error) {
    static const char letters[] = "abfnrtv\\", meanings[] = "\a\b\f\n\r\t\v\\";
    while (*at) {
        const char *start = at, *letter = *at == '\\' && at[1] ? strchr(letters, at[1]) : NULL;
        step next = {{at, 1 + strcspn(at + 1, "\\")}, NO_GROUP};
        if (letter) {
            next.text = (tkm_bytes){&meanings[letter - letters], 1};
            at += 2;
        } else if (*at == '\\' && (!at[1] || is_letter(at[1]) || (at[1] >= '0' && at[1] <= '9'))) {
            at++;
            next = (step){{"", 0}, read_group(self, &at)};
            if (next.group < 0)
                return tkm_fail(error, TKM_ERR_ARGUMENT,
                                "its replacement has no group or escape %.20s", start);
        } else {
            at += next.text.size;
        }
        TKM_TRY(TKM_PUSH(&self->steps, error, next));
    }
    return TKM_OK;
}

static tkm_status set_literal(rule *self, tkm_bytes text, tkm_arena *strings, tkm_error *error) {
    self->literal = (tkm_bytes){tkm_arena_copy(strings, text), text.size};
    for (size_t i = 1; i < text.size; i++)
        if (commonness(text.data[i]) < commonness(text.data[self->rarest])) self->rarest = i;
    return self->literal.data ? TKM_OK : tkm_fail_memory(error);
}

static tkm_status make_regex(rule *self, const char *pattern, const char *replacement,
                             tkm_arena *strings, tkm_error *error) {
    tkm_buffer translated = {0};
    tkm_required_text required = {0};
    tkm_status status = tkm_python_regex_translate(pattern, &translated, &required, error);
    if (status == TKM_OK) status = compile(self, tkm_buffer_bytes(&translated), error);
    if (status == TKM_OK) status = parse_replacement(self, replacement, error);
    tkm_buffer_free(&translated);
    if (status != TKM_OK) tkm_error_prefix(error, "regex \"%.200s\"", pattern);
    TKM_TRY(status);
    return set_literal(self, (tkm_bytes){required.data, required.size}, strings, error);
}

static tkm_status make_literal(rule *self, const char *literal, const char *replacement,
                               tkm_arena *strings, tkm_error *error) {
    if (!*literal) return tkm_fail(error, TKM_ERR_ARGUMENT, "a rule's literal cannot be empty");
    TKM_TRY(set_literal(self, tkm_bytes_of(literal), strings, error));
    return TKM_PUSH(&self->steps, error, (step){tkm_bytes_of(replacement), NO_GROUP});
}

tkm_status tkm_rules_add(tkm_rules *rules, const tkm_text_rule *given, tkm_error *error) {
    const char *replacement = tkm_arena_copy(&rules->strings, tkm_bytes_of(given->replacement));
    if (!replacement) return tkm_fail_memory(error);
    rule made = {0};
    tkm_status status =
        given->regex ? make_regex(&made, given->regex, replacement, &rules->strings, error)
                     : make_literal(&made, given->literal, replacement, &rules->strings, error);
    if (status == TKM_OK) status = TKM_PUSH(&rules->list, error, made);
    if (status != TKM_OK) free_rule(&made);
    return status;
}

tkm_status tkm_rewriter_new(const tkm_rules *rules, tkm_rewriter **out, tkm_error *error) {
    tkm_rewriter *self = *out = calloc(1, sizeof *self);
    if (!self) return tkm_fail_memory(error);
    self->rules = rules;
    self->match = pcre2_match_data_create(MAX_GROUPS + 1, NULL);
    self->context = pcre2_match_context_create(NULL);
    if (!self->match || !self->context) {
        tkm_rewriter_free(self);
        *out = NULL;
        return tkm_fail_memory(error);
    }
    /* Without one, PCRE2 uses a small stack and reports the patterns that outgrow it. */
    self->stack = pcre2_jit_stack_create(32 * TKM_KIB, 64 * TKM_MIB, NULL);
    if (self->stack) pcre2_jit_stack_assign(self->context, NULL, self->stack);
    return TKM_OK;
}

void tkm_rewriter_free(tkm_rewriter *rewriter) {
    if (!rewriter) return;
    tkm_buffer_free(&rewriter->texts[0]);
    tkm_buffer_free(&rewriter->texts[1]);
    pcre2_match_data_free(rewriter->match);
    pcre2_match_context_free(rewriter->context);
    pcre2_jit_stack_free(rewriter->stack);
    free(rewriter);
}

/* Like PCRE2's functions, it returns how many pairs of `spans` it has set. */
static int find_literal(const rule *self, tkm_bytes text, size_t from, size_t *spans) {
    while (text.size - from >= self->literal.size) {
        const char *first = text.data + from + self->rarest;
        const char *found = memchr(first, self->literal.data[self->rarest],
                                   text.size - from - self->literal.size + 1);
        if (!found) break;
        from += (size_t)(found - first);
        spans[0] = from;
        spans[1] = from + self->literal.size;
        if (memcmp(text.data + from++, self->literal.data, self->literal.size) == 0) return 1;
    }
    return PCRE2_ERROR_NOMATCH;
}

static int find_regex(tkm_rewriter *rewriter, const rule *self, tkm_bytes text, size_t from,
                      bool after_empty) {
    size_t span[2];
    if (self->literal.size > 0 && find_literal(self, text, from, span) < 0)
        return PCRE2_ERROR_NOMATCH;
    uint32_t options = PCRE2_NO_UTF_CHECK | (after_empty ? PCRE2_NOTEMPTY_ATSTART : 0);
    return (self->has_jit ? pcre2_jit_match : pcre2_match)(self->regex, (PCRE2_SPTR)text.data,
                                                           text.size, from, options,
                                                           rewriter->match, rewriter->context);
}

static tkm_status append_replacement(const rule *self, tkm_bytes text, const size_t *spans,
                                     int groups, tkm_buffer *out, tkm_error *error) {
    for (size_t i = 0; i < self->steps.size; i++) {
        step next = self->steps.data[i];
        if (next.group != NO_GROUP && next.group < groups) {
            const size_t *span = &spans[(size_t)next.group * 2];
            if (span[0] != PCRE2_UNSET) next.text = tkm_bytes_slice(text, span[0], span[1]);
        }
        TKM_TRY(tkm_buffer_append(out, next.text.data, next.text.size, error));
    }
    if (out->size <= TKM_MAX_RECORD_BYTES) return TKM_OK;
    return tkm_fail(error, TKM_ERR_LIMIT, "it makes a document longer than 1 GiB");
}

/* Where the rule matches, `*text` moves to `out`. */
static tkm_status apply_rule(tkm_rewriter *rewriter, const rule *self, tkm_bytes *text,
                             tkm_buffer *out, tkm_error *error) {
    size_t literal_span[2], copied = 0;
    const size_t *spans = self->regex ? pcre2_get_ovector_pointer(rewriter->match) : literal_span;
    bool has_matched = false;
    out->size = 0;
    for (;; copied = spans[1], has_matched = true) {
        int groups = self->regex ? find_regex(rewriter, self, *text, copied,
                                              has_matched && spans[0] == spans[1])
                                 : find_literal(self, *text, copied, literal_span);
        if (groups == PCRE2_ERROR_NOMATCH) break;
        if (groups == PCRE2_ERROR_NOMEMORY) return tkm_fail_memory(error);
        if (groups < 0)
            return tkm_fail(error, TKM_ERR_LIMIT, "its regex backtracks too much; simplify it");
        TKM_TRY(tkm_buffer_append(out, text->data + copied, spans[0] - copied, error));
        TKM_TRY(append_replacement(self, *text, spans, groups, out, error));
    }
    if (!has_matched) return TKM_OK;
    TKM_TRY(tkm_buffer_append(out, text->data + copied, text->size - copied, error));
    *text = tkm_buffer_bytes(out);
    return TKM_OK;
}

tkm_status tkm_rewriter_apply(tkm_rewriter *rewriter, tkm_bytes text, tkm_bytes *out,
                              tkm_error *error) {
    *out = text;
    for (size_t i = 0; i < rewriter->rules->list.size; i++) {
        tkm_buffer *unused = &rewriter->texts[out->data == rewriter->texts[0].data];
        tkm_status status =
            apply_rule(rewriter, &rewriter->rules->list.data[i], out, unused, error);
        if (status == TKM_OK) continue;
        tkm_error_prefix(error, "text rule %zu", i + 1);
        return status;
    }
    return TKM_OK;
}
