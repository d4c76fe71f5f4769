#include "chat/jinja/lexer.h"

#include <stdio.h>

#include "base/decimal.h"
#include "chat/jinja/text.h"
#include "unicode/classes.h"

jinja_lexer tkm_jinja_start_lexer(jinja_run *run, tkm_bytes source) {
    /* The NUL at the end lets every rule look one byte ahead. */
    char *text = tkm_jinja_alloc(run, source.size + 1, 1);
    size_t size = 0;
    for (size_t i = 0; i < source.size; i++) {
        bool is_return = source.data[i] == '\r';
        text[size++] = is_return ? '\n' : source.data[i];
        i += is_return && i + 1 < source.size && source.data[i + 1] == '\n';
    }
    size -= size > 0 && text[size - 1] == '\n';
    text[size] = '\0';
    return (jinja_lexer){run, jinja_string((tkm_bytes){text, size}), .line = 1};
}

static const char *here(const jinja_lexer *lexer) {
    return lexer->source.text + lexer->at;
}

static void move_to(jinja_lexer *lexer, size_t at) {
    for (; lexer->at < at; lexer->at++) lexer->line += *here(lexer) == '\n';
    lexer->run->line = lexer->line;
}

static bool take(jinja_lexer *lexer, const char *text) {
    if (*here(lexer) != *text || strncmp(here(lexer), text, strlen(text)) != 0) return false;
    move_to(lexer, lexer->at + strlen(text));
    return true;
}

static void skip_space(jinja_lexer *lexer) {
    size_t at = lexer->at;
    for (size_t next = at; tkm_jinja_is_space(tkm_utf8_next(lexer->source.text, &next));) at = next;
    move_to(lexer, at);
}

/* Takes the end of a tag, and the whitespace that goes with it. */
static bool take_closer(jinja_lexer *lexer, const char *closer) {
    bool is_block = closer[0] != '}';
    char sign = *here(lexer);
    bool has_sign = sign == '-' || (sign == '+' && is_block);
    if (strncmp(here(lexer) + has_sign, closer, 2) != 0) return false;
    lexer->at += 2 + (size_t)has_sign;
    if (sign == '-') skip_space(lexer);
    if (!has_sign && is_block) take(lexer, "\n");
    return true;
}

/* Takes the text before the tag at `tag`, less the whitespace that goes with the tag. */
static jinja_value take_text(jinja_lexer *lexer, size_t tag) {
    const char *source = lexer->source.text;
    jinja_value text = tkm_jinja_substring(lexer->run, lexer->source, lexer->at, tag);
    move_to(lexer, tag);
    if (tag == lexer->source.size || source[tag + 2] == '+') return text;
    jinja_value stripped = tkm_jinja_strip(lexer->run, text, jinja_none(), JINJA_RIGHT);
    if (source[tag + 2] == '-') return stripped;
    if (source[tag + 1] == '{') return text;
    size_t line_start = text.size;
    while (line_start > stripped.size && text.text[line_start - 1] != '\n') line_start--;
    bool starts_line = text.text + line_start == source || (text.text + line_start)[-1] == '\n';
    return starts_line ? tkm_jinja_substring(lexer->run, text, 0, line_start) : text;
}

static void take_opener(jinja_lexer *lexer) {
    lexer->at += 2;
    lexer->at += *here(lexer) == '-' || *here(lexer) == '+';
}

/* Takes "{% WORD" and the space after it, if the tag ends there. */
static bool take_bare_tag(jinja_lexer *lexer, const char *word) {
    jinja_lexer ahead = *lexer;
    take_opener(&ahead);
    skip_space(&ahead);
    if (!take(&ahead, word)) return false;
    skip_space(&ahead);
    jinja_lexer closed = ahead;
    if (!take_closer(&closed, "%}")) return false;
    *lexer = ahead;
    return true;
}

static size_t find(const jinja_lexer *lexer, const char *text, size_t from, const char *what) {
    size_t at = tkm_jinja_find(lexer->run, jinja_bytes(lexer->source), tkm_bytes_of(text), from);
    if (at == SIZE_MAX) jinja_fail(lexer->run, "the %s is never closed", what);
    return at;
}

static jinja_value take_raw_block(jinja_lexer *lexer) {
    /* Alone among block tags, this one keeps the line break after it. */
    if (!take(lexer, "%}")) take_closer(lexer, "%}");
    for (size_t tag = lexer->at;; tag += 2) {
        tag = find(lexer, "{%", tag, "raw block");
        jinja_lexer ahead = *lexer;
        ahead.at = tag;
        if (!take_bare_tag(&ahead, "endraw")) continue;
        jinja_value text = take_text(lexer, tag);
        move_to(lexer, ahead.at);
        take_closer(lexer, "%}");
        return text;
    }
}

static void skip_comment(jinja_lexer *lexer) {
    take_opener(lexer);
    size_t end = find(lexer, "#}", lexer->at, "comment");
    char sign = lexer->source.text[end - 1];
    move_to(lexer, end - (end > lexer->at && (sign == '-' || sign == '+')));
    take_closer(lexer, "#}");
}

static jinja_token next_in_text(jinja_lexer *lexer) {
    const char *source = lexer->source.text;
    while (lexer->at < lexer->source.size) {
        unsigned line = lexer->line;
        size_t tag = lexer->at;
        while (tag < lexer->source.size &&
               !(source[tag] == '{' && source[tag + 1] && strchr("{%#", source[tag + 1])))
            tag++;
        if (tag > lexer->at) return (jinja_token){JINJA_TOKEN_TEXT, line, take_text(lexer, tag)};
        if (source[tag + 1] == '#') {
            skip_comment(lexer);
            continue;
        }
        bool is_block = source[tag + 1] == '%';
        if (is_block && take_bare_tag(lexer, "raw"))
            return (jinja_token){JINJA_TOKEN_TEXT, line, take_raw_block(lexer)};
        take_opener(lexer);
        lexer->closer = is_block ? "%}" : "}}";
        return (jinja_token){is_block ? JINJA_TOKEN_STATEMENT : JINJA_TOKEN_PRINT, line,
                             jinja_word(is_block ? "{%" : "{{")};
    }
    return (jinja_token){JINJA_TOKEN_END, lexer->line, jinja_word("")};
}

static int digit_value(char byte) {
    if (byte >= '0' && byte <= '9') return byte - '0';
    return (byte | 0x20) >= 'a' && (byte | 0x20) <= 'f' ? (byte | 0x20) - 'a' + 10 : 16;
}

/* Writes what the escape after a backslash stands for, and returns the bytes written. */
static size_t take_escape(jinja_lexer *lexer, char *out) {
    static const char letters[] = "\\'\"abfnrtv", meanings[] = "\\'\"\a\b\f\n\r\t\v";
    if (take(lexer, "\n")) return 0;
    char letter = *here(lexer);
    uint32_t character = 0;
    if (letter && strchr(letters, letter)) {
        character = (uint32_t)meanings[strchr(letters, letter) - letters];
        lexer->at++;
    } else if (digit_value(letter) < 8) {
        for (int i = 0; i < 3 && digit_value(*here(lexer)) < 8; i++, lexer->at++)
            character = character * 8 + (uint32_t)digit_value(*here(lexer));
    } else if (take(lexer, "x") || take(lexer, "u") || take(lexer, "U")) {
        for (int left = letter == 'x' ? 2 : letter == 'u' ? 4 : 8; left > 0; left--, lexer->at++) {
            if (digit_value(*here(lexer)) == 16)
                jinja_fail(lexer->run, "an escape has too few digits");
            character = character * 16 + (uint32_t)digit_value(*here(lexer));
        }
        if (character >= TKM_CODE_POINT_COUNT)
            jinja_fail(lexer->run, "an escape is past Unicode's end");
        if (character >> 11 == 0xD800 >> 11) jinja_unsupported(lexer->run, "a surrogate");
    } else if (letter == 'N') {
        jinja_unsupported(lexer->run, "a character by its name");
    } else if ((unsigned char)letter >= 0x80) {
        /* Jinja spells the character as an escape, whose backslash the first one then escapes. */
        character = tkm_utf8_next(lexer->source.text, &lexer->at);
        return (size_t)snprintf(out, 11,
                                character < 0x100     ? "\\x%02x"
                                : character < 0x10000 ? "\\u%04x"
                                                      : "\\U%08x",
                                character);
    } else {
        character = '\\';
    }
    return tkm_utf8_encode(character, out);
}

static jinja_value take_string(jinja_lexer *lexer) {
    const char *source = lexer->source.text;
    char quote = source[lexer->at++];
    size_t end = lexer->at;
    while (end < lexer->source.size && source[end] != quote) end += 1 + (source[end] == '\\');
    if (end >= lexer->source.size) jinja_fail(lexer->run, "the string is never closed");
    char *text = tkm_jinja_alloc(lexer->run, 2 * (end - lexer->at) + 16, 1);
    size_t size = 0;
    while (lexer->at < end) {
        if (take(lexer, "\\")) {
            size += take_escape(lexer, text + size);
        } else {
            text[size++] = *here(lexer);
            move_to(lexer, lexer->at + 1);
        }
    }
    lexer->at++;
    return jinja_string((tkm_bytes){text, size});
}

/* The end of the digits at `at`, each of which may follow an underscore. */
static const char *past_digits(const char *at, int base) {
    while (digit_value(at[*at == '_']) < base) at += 1 + (*at == '_');
    return at;
}

/* NULL if no float begins here. */
static const char *end_of_real(const char *begin) {
    const char *whole = past_digits(begin, 10), *at = whole;
    if (*at == '.' && digit_value(at[1]) < 10) at = past_digits(at + 1, 10);
    if ((*at | 0x20) == 'e') {
        const char *exponent = at + 1 + (at[1] == '+' || at[1] == '-');
        if (digit_value(*exponent) < 10) at = past_digits(exponent, 10);
    }
    return at == whole || begin[-1] == '.' ? NULL : at;
}

static jinja_value take_number(jinja_lexer *lexer) {
    const char *begin = here(lexer), *end = end_of_real(begin);
    if (end) {
        char *digits = tkm_jinja_alloc(lexer->run, (size_t)(end - begin), 1);
        size_t size = 0;
        for (; here(lexer) < end; lexer->at++)
            if (*here(lexer) != '_') digits[size++] = *here(lexer);
        return jinja_real(tkm_parse_real((tkm_bytes){digits, size}));
    }
    int base = 10;
    if (*begin == '0') {
        char letter = (char)(begin[1] | 0x20);
        base = letter == 'x' ? 16 : letter == 'o' ? 8 : letter == 'b' ? 2 : 1;
        /* Without a base, only zeros may follow a zero. */
        if (base > 1 && past_digits(begin + 2, base) == begin + 2) base = 1;
        lexer->at += base > 1 ? 2 : 0;
    }
    int64_t value = 0;
    for (end = past_digits(here(lexer), base); here(lexer) < end; lexer->at++) {
        if (*here(lexer) == '_') continue;
        if (__builtin_mul_overflow(value, base, &value) ||
            __builtin_add_overflow(value, digit_value(*here(lexer)), &value))
            jinja_unsupported(lexer->run, "an integer past 64 bits");
    }
    return jinja_integer(value);
}

static void take_sign(jinja_lexer *lexer) {
    static const char *const pairs[] = {"//", "**", "==", "!=", ">=", "<="};
    for (size_t i = 0; i < TKM_COUNT(pairs); i++)
        if (take(lexer, pairs[i])) return;
    char sign = *here(lexer);
    if (!sign || !strchr("+-/*%~[](){}><=.:|,;", sign))
        jinja_fail(lexer->run, "unexpected character '%.*s'", (int)tkm_utf8_size(sign),
                   here(lexer));
    if (strchr("[({", sign)) lexer->brackets++;
    if (strchr("])}", sign) && lexer->brackets > 0) lexer->brackets--;
    lexer->at++;
}

static bool take_name(jinja_lexer *lexer) {
    size_t begin = lexer->at;
    for (size_t next = begin;; lexer->at = next) {
        uint32_t character = tkm_utf8_next(lexer->source.text, &next);
        if (character != '_' &&
            !tkm_in_categories(character, TKM_LETTERS | TKM_MARKS | 1 << TKM_ND))
            break;
    }
    return lexer->at > begin;
}

jinja_token tkm_jinja_next_token(jinja_lexer *lexer) {
    if (!lexer->closer) return next_in_text(lexer);
    skip_space(lexer);
    jinja_token token = {JINJA_TOKEN_CLOSE, lexer->line, jinja_word(lexer->closer)};
    size_t begin = lexer->at;
    if (begin == lexer->source.size)
        jinja_fail(lexer->run, "the template ends before '%s'", lexer->closer);
    char first = *here(lexer);
    if (lexer->brackets == 0 && take_closer(lexer, lexer->closer)) {
        lexer->closer = NULL;
    } else if (first == '\'' || first == '"' || digit_value(first) < 10) {
        token.kind = JINJA_TOKEN_LITERAL;
        token.value = digit_value(first) < 10 ? take_number(lexer) : take_string(lexer);
    } else {
        token.kind = take_name(lexer) ? JINJA_TOKEN_NAME : JINJA_TOKEN_SIGN;
        if (token.kind == JINJA_TOKEN_SIGN) take_sign(lexer);
        token.value = tkm_jinja_substring(lexer->run, lexer->source, begin, lexer->at);
    }
    return token;
}
