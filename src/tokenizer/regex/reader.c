#include "tokenizer/regex/reader.h"

#include "unicode/utf8.h"

static bool is_letter(uint32_t c) {
    return (c | 0x20) - 'a' < 26;
}

static unsigned digit_value(char c) {
    if (c >= '0' && c <= '9') return (unsigned)(c - '0');
    return is_letter((unsigned char)c) ? (unsigned)((c | 0x20) - 'a' + 10) : UINT32_MAX;
}

size_t tkm_regex_read_number(tkm_regex_reader *reader, unsigned base, size_t most,
                             uint32_t *value) {
    size_t count = 0;
    *value = 0;
    for (; count < TKM_MIN(most, reader->rest.size); count++) {
        unsigned digit = digit_value(reader->rest.data[count]);
        if (digit >= base) break;
        *value = *value * base + digit;
    }
    tkm_regex_skip(reader, count);
    return count;
}

tkm_status tkm_regex_read_until(tkm_regex_reader *reader, char closer, tkm_bytes *inside) {
    const char *end = memchr(reader->rest.data, closer, reader->rest.size);
    if (!end) return tkm_fail(reader->error, TKM_ERR_FORMAT, "a \"%c\" is missing", closer);
    *inside = tkm_bytes_slice(reader->rest, 0, (size_t)(end - reader->rest.data));
    tkm_regex_skip(reader, inside->size + 1);
    return TKM_OK;
}

tkm_status tkm_regex_descend(tkm_regex_reader *reader) {
    if (++reader->depth <= TKM_REGEX_MAX_DEPTH) return TKM_OK;
    return tkm_fail(reader->error, TKM_ERR_LIMIT, "it nests deeper than %d levels",
                    TKM_REGEX_MAX_DEPTH);
}

static uint32_t read_character(tkm_regex_reader *reader) {
    size_t size = 0;
    uint32_t character = tkm_utf8_next(reader->rest.data, &size);
    tkm_regex_skip(reader, size);
    return character;
}

static tkm_status read_property(tkm_regex_reader *reader, bool inverted, tkm_char_set *set) {
    tkm_bytes name;
    inverted ^= tkm_regex_accept(reader, "^");
    TKM_TRY(tkm_regex_read_until(reader, '}', &name));
    return tkm_char_set_add_named(set, name, inverted, reader->error);
}

/* \xHH above 7F is one byte of a character, which has no place among whole characters. */
static bool read_code_point(tkm_regex_reader *reader, uint32_t letter, uint32_t *value) {
    if (letter == 'u') return tkm_regex_read_number(reader, 16, 4, value) == 4;
    if (letter == '0') {
        tkm_regex_read_number(reader, 8, 2, value);
        return true;
    }
    if (letter != 'x') return false;
    if (!tkm_regex_accept(reader, "{"))
        return tkm_regex_read_number(reader, 16, 2, value) > 0 && *value < 0x80;
    return tkm_regex_read_number(reader, 16, 8, value) > 0 && *value < TKM_CODE_POINT_COUNT &&
           tkm_regex_accept(reader, "}");
}

tkm_status tkm_regex_read_item(tkm_regex_reader *reader, uint32_t *character, tkm_char_set *set) {
    static const char control_letters[] = "abtnvfre", controls[] = "\a\b\t\n\v\f\r\x1B";
    static const char class_letters[] = "dhsw";
    static const char *const classes[] = {"digit", "xdigit", "space", "word"};
    const char *start = reader->rest.data;
    bool is_escaped = tkm_regex_accept(reader, "\\");
    if (reader->rest.size == 0) return tkm_regex_malformed(reader, "it ends too early");
    uint32_t letter = *character = read_character(reader);
    if (!is_escaped || !(is_letter(letter) || letter - '0' < 10)) return TKM_OK;

    const char *control = strchr(control_letters, (int)letter);
    *character = control ? (uint32_t)controls[control - control_letters] : TKM_NO_CHARACTER;
    if (control) return TKM_OK;
    const char *class = strchr(class_letters, (int)letter | 0x20);
    if (class)
        return tkm_char_set_add_named(set, tkm_bytes_of(classes[class - class_letters]),
                                      letter < 'a', reader->error);
    if ((letter | 0x20) == 'p' && tkm_regex_accept(reader, "{"))
        return read_property(reader, letter == 'P', set);
    if (read_code_point(reader, letter, character)) return TKM_OK;
    tkm_bytes escape = {start, (size_t)(reader->rest.data - start)};
    return tkm_regex_unsupported(reader, letter - '1' < 9 ? "the back-reference" : "the escape",
                                 escape);
}

static tkm_status read_posix_class(tkm_regex_reader *reader, tkm_char_set *set) {
    bool inverted = tkm_regex_accept(reader, "^");
    tkm_bytes name;
    TKM_TRY(tkm_regex_read_until(reader, ':', &name));
    static const char known[] =
        " alnum alpha ascii blank cntrl digit graph lower print punct space upper word xdigit ";
    const char *found = memmem(known, sizeof known - 1, name.data, name.size);
    if (name.size == 0 || !found || found == known || found[-1] != ' ' || found[name.size] != ' ' ||
        !tkm_regex_accept(reader, "]"))
        return tkm_regex_unsupported(reader, "the POSIX class", name);
    if (tkm_bytes_is(name, "punct")) name = tkm_bytes_of("posixpunct");
    return tkm_char_set_add_named(set, name, inverted, reader->error);
}

static tkm_status read_inner_brackets(tkm_regex_reader *reader, tkm_char_set *set) {
    tkm_char_set inner = {0};
    bool inverted = tkm_regex_accept(reader, "^");
    tkm_status status = tkm_regex_read_brackets(reader, &inner);
    if (status == TKM_OK && inverted) status = tkm_char_set_invert(&inner, reader->error);
    if (status == TKM_OK) status = tkm_char_set_unite(set, &inner, reader->error);
    tkm_char_set_free(&inner);
    return status;
}

static bool accept_range_dash(tkm_regex_reader *reader) {
    return !tkm_regex_sees(reader, "-]") && !tkm_regex_sees(reader, "-&&") &&
           tkm_regex_accept(reader, "-");
}

static tkm_status read_member(tkm_regex_reader *reader, tkm_char_set *set) {
    uint32_t first = TKM_NO_CHARACTER, last = TKM_NO_CHARACTER;
    if (tkm_regex_accept(reader, "[:"))
        TKM_TRY(read_posix_class(reader, set));
    else if (tkm_regex_accept(reader, "["))
        TKM_TRY(read_inner_brackets(reader, set));
    else
        TKM_TRY(tkm_regex_read_item(reader, &first, set));
    if (!accept_range_dash(reader))
        return first == TKM_NO_CHARACTER ? TKM_OK
                                         : tkm_char_set_add(set, first, first, reader->error);
    if (!tkm_regex_sees(reader, "[")) TKM_TRY(tkm_regex_read_item(reader, &last, set));
    if (last == TKM_NO_CHARACTER || first > last)
        return tkm_regex_malformed(reader, "a range must rise from one character to another; "
                                           "write \\- for a hyphen");
    return tkm_char_set_add(set, first, last, reader->error);
}

/* Reads up to the next "&&" or the closing bracket. */
static tkm_status read_members(tkm_regex_reader *reader, tkm_char_set *set) {
    while (!tkm_regex_sees(reader, "]") && !tkm_regex_sees(reader, "&&"))
        TKM_TRY(read_member(reader, set));
    return TKM_OK;
}

tkm_status tkm_regex_read_brackets(tkm_regex_reader *reader, tkm_char_set *set) {
    TKM_TRY(tkm_regex_descend(reader));
    /* In first place a closing bracket is a member. */
    if (tkm_regex_sees(reader, "]")) TKM_TRY(read_member(reader, set));
    TKM_TRY(read_members(reader, set));
    while (tkm_regex_accept(reader, "&&")) {
        tkm_char_set operand = {0};
        tkm_status status = read_members(reader, &operand);
        if (status == TKM_OK) status = tkm_char_set_intersect(set, &operand, reader->error);
        tkm_char_set_free(&operand);
        TKM_TRY(status);
    }
    tkm_regex_skip(reader, 1);
    reader->depth--;
    return TKM_OK;
}
