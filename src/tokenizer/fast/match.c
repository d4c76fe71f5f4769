/* One piece at a time, a character at a time: the oracle for window.h, which also hands over what
 * is too long or too rare for bit masks. The patterns themselves stand in plan_byte_level.c. */
#include "tokenizer/fast/split_table.h"
#include "unicode/utf8.h"

enum {
    LETTER = 1 << TKM_BIT_LETTER,
    NUMBER = 1 << TKM_BIT_NUMBER,
    SPACE = 1 << TKM_BIT_SPACE,
    NEWLINE = 1 << TKM_BIT_NEWLINE,
    UPPER = 1 << TKM_BIT_UPPER,
    LOWER = 1 << TKM_BIT_LOWER,
    MARK = 1 << TKM_BIT_MARK,
    SYMBOL = 1 << TKM_BIT_SYMBOL,
    CJK = 1 << TKM_BIT_CJK,
    END = 1 << TKM_CLASS_BITS
};

/* DeepSeek applies its main pattern inside runs of CJK and between them, and never to numbers.
 * A character whose `segment_bits` differ from `segment` therefore reads as the end of the text. */
typedef struct reader {
    const tkm_splitter *splitter;
    tkm_bytes text;
    unsigned segment_bits, segment;
} reader;

TKM_ALWAYS_INLINE unsigned take(const reader *in, size_t *at) {
    if (*at >= in->text.size) return END;
    unsigned bits = tkm_splitter_class(in->splitter, tkm_utf8_next(in->text.data, at));
    return (bits & in->segment_bits) == in->segment ? bits : END;
}

TKM_ALWAYS_INLINE unsigned class_at(const reader *in, size_t at) {
    return take(in, &at);
}

static size_t after(const reader *in, size_t at) {
    return at + tkm_utf8_size(in->text.data[at]);
}

/* Skips the characters whose `bits` equal `wanted`. */
TKM_ALWAYS_INLINE size_t skip(const reader *in, size_t at, unsigned bits, unsigned wanted) {
    for (size_t next = at; (take(in, &next) & (bits | END)) == wanted;) at = next;
    return at;
}

static size_t skip_newlines(const reader *in, size_t at) {
    return skip(in, at, NEWLINE, NEWLINE);
}

static bool is_other(unsigned bits) {
    return (bits & (LETTER | NUMBER | SPACE | END)) == 0;
}

size_t tkm_match_contraction(tkm_bytes text, size_t at, bool any_case) {
    if (text.size - at < 2 || text.data[at] != '\'') return 0;
    int fold = any_case ? 0x20 : 0;
    int first = text.data[at + 1] | fold,
        second = text.size - at > 2 ? text.data[at + 2] | fold : 0;
    if (first == 's' || first == 't' || first == 'm' || first == 'd') return 2;
    if (((first == 'r' || first == 'v') && second == 'e') || (first == 'l' && second == 'l'))
        return 3;
    /* The long s, U+017F, folds to s. */
    return any_case && tkm_utf8_at(text.data, at + 1) == 0x17F ? 3 : 0;
}

static size_t match_number(const reader *in, size_t at) {
    at = after(in, at);
    for (int i = 0; i < 2 && in->splitter->groups_digits && class_at(in, at) & NUMBER; i++)
        at = after(in, at);
    return at;
}

/* Up to the run's last newline, where the pattern says so; else all but the one character that a
 * following word may take. */
static size_t match_space(const reader *in, size_t start, bool to_last_newline) {
    size_t at = start, last = start, after_newline = start;
    unsigned bits;
    for (size_t next = at; (bits = take(in, &next)) & SPACE; at = next) {
        last = at;
        if (bits & NEWLINE) after_newline = next;
    }
    if (to_last_newline && after_newline > start) return after_newline;
    return bits == END || last == start ? at : last;
}

static size_t after_blank(const reader *in, size_t start) {
    return start + (in->text.data[start] == ' ');
}

static size_t match_gpt2(const reader *in, size_t start) {
    size_t contraction = tkm_match_contraction(in->text, start, false);
    if (contraction > 0) return start + contraction;
    size_t body = after_blank(in, start);
    unsigned bits = class_at(in, body);
    if (bits & (SPACE | END)) return match_space(in, start, false);
    return skip(in, body, LETTER | NUMBER | SPACE, bits & (LETTER | NUMBER));
}

/* Where the letters would begin, after at most one character of another kind. */
static size_t after_prefix(const reader *in, size_t start, unsigned never_a_prefix) {
    return class_at(in, start) & (LETTER | NEWLINE | never_a_prefix) ? start : after(in, start);
}

static size_t match_llama3(const reader *in, size_t start) {
    size_t contraction = tkm_match_contraction(in->text, start, true);
    if (contraction > 0) return start + contraction;
    if (class_at(in, start) & NUMBER) return match_number(in, start);
    size_t body = after_prefix(in, start, 0);
    if (class_at(in, body) & LETTER) return skip(in, body, LETTER, LETTER);
    body = after_blank(in, start);
    if (!is_other(class_at(in, body))) return match_space(in, start, true);
    return skip_newlines(in, skip(in, body, LETTER | NUMBER | SPACE, 0));
}

/* Upper case, then lower case. Letters without case, and marks, count as either. */
static size_t match_cased_word(const reader *in, size_t at) {
    size_t after_caseless = 0;
    unsigned bits;
    for (size_t next = at; ((bits = take(in, &next)) & (LETTER | LOWER)) == LETTER; at = next) {
        if (!(bits & UPPER)) after_caseless = next;
    }
    if (bits & LOWER) return skip(in, at, LETTER | UPPER, LETTER);
    return after_caseless > 0 ? after_caseless : at;
}

static size_t match_o200k(const reader *in, size_t start) {
    if (class_at(in, start) & NUMBER) return match_number(in, start);
    size_t at = after_prefix(in, start, 0);
    if (class_at(in, at) & LETTER) {
        at = match_cased_word(in, at);
        return at +
               (in->splitter->has_contractions ? tkm_match_contraction(in->text, at, true) : 0);
    }
    at = after_blank(in, start);
    if (!is_other(class_at(in, at))) return match_space(in, start, true);
    while (is_other(class_at(in, at)) || class_at(in, at) & MARK) at = after(in, at);
    while (at < in->text.size && (class_at(in, at) & NEWLINE || in->text.data[at] == '/')) at++;
    return at;
}

static bool is_ascii_letter(const reader *in, size_t at) {
    return at < in->text.size && (unsigned)(in->text.data[at] | 0x20) - 'a' < 26;
}

static size_t match_deepseek(reader in, size_t start) {
    unsigned bits = class_at(&in, start);
    if (bits & NUMBER) return match_number(&in, start);
    in.segment_bits = NUMBER | CJK;
    in.segment = bits & CJK;
    size_t at = start + 1;
    if (bits & SYMBOL && is_ascii_letter(&in, at)) {
        while (is_ascii_letter(&in, at)) at++;
        return at;
    }
    at = after_prefix(&in, start, SYMBOL);
    if (class_at(&in, at) & LETTER) return skip(&in, at, LETTER, LETTER);
    at = after_blank(&in, start);
    if (class_at(&in, at) & SYMBOL) return skip_newlines(&in, skip(&in, at, SYMBOL, SYMBOL));
    if (bits & SPACE) return match_space(&in, start, true);
    /* What the pattern does not match is a piece too, less a last character that letters take. */
    at = skip(&in, start, LETTER | SPACE | SYMBOL, 0);
    if (class_at(&in, at) & LETTER) tkm_utf8_previous(in.text.data, &at);
    return at;
}

static size_t match_neighbours(const reader *in, size_t at) {
    unsigned before = take(in, &at);
    for (size_t next = at; at < in->text.size; at = next) {
        unsigned bits = take(in, &next);
        if (tkm_classes_part(before, bits)) break;
        before = bits;
    }
    return at;
}

size_t tkm_match_piece(const tkm_splitter *splitter, tkm_bytes text, size_t start) {
    reader in = {splitter, text};
    switch (splitter->rule) {
    case TKM_SPLIT_GPT2: return match_gpt2(&in, start);
    case TKM_SPLIT_LLAMA3: return match_llama3(&in, start);
    case TKM_SPLIT_O200K: return match_o200k(&in, start);
    case TKM_SPLIT_DEEPSEEK: return match_deepseek(in, start);
    case TKM_SPLIT_TABLE: return tkm_split_table_match(splitter, text, start, start);
    default: return match_neighbours(&in, start);
    }
}
