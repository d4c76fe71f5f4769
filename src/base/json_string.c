/* JSON strings: finding their end, and undoing their escapes. */
#include "base/json_string.h"

#include "base/json_kernels.h"

static const char short_escapes[256] = {['"'] = '"',  ['\\'] = '\\', ['/'] = '/',  ['b'] = '\b',
                                        ['f'] = '\f', ['n'] = '\n',  ['r'] = '\r', ['t'] = '\t'};

/* Each digit's value, with bit 4 set to tell it from a byte that is no digit. */
static const uint8_t hex_digits[256] = {
    ['0'] = 16, 17, 18, 19, 20, 21,         22, 23, 24, 25, ['A'] = 26,
    27,         28, 29, 30, 31, ['a'] = 26, 27, 28, 29, 30, 31};

/* The value of the \uXXXX at `at`, or -1. */
TKM_ALWAYS_INLINE int32_t code_unit(const char *at, const char *end) {
    if (end - at < 6 || at[0] != '\\' || at[1] != 'u') return -1;
    int32_t a = hex_digits[(uint8_t)at[2]], b = hex_digits[(uint8_t)at[3]];
    int32_t c = hex_digits[(uint8_t)at[4]], d = hex_digits[(uint8_t)at[5]];
    if (!(a & b & c & d & 16)) return -1;
    return (a << 12) + (b << 8) + (c << 4) + d - 0x11110;
}

TKM_ALWAYS_INLINE char *put_utf8(char *out, int32_t code) {
    if (code < 0x80) {
        *out++ = (char)code;
        return out;
    }
    if (code < 0x800) {
        *out++ = (char)(0xC0 | code >> 6);
    } else {
        if (code < 0x10000) {
            *out++ = (char)(0xE0 | code >> 12);
        } else {
            *out++ = (char)(0xF0 | code >> 18);
            *out++ = (char)(0x80 | (code >> 12 & 0x3F));
        }
        *out++ = (char)(0x80 | (code >> 6 & 0x3F));
    }
    *out++ = (char)(0x80 | (code & 0x3F));
    return out;
}

/* Says why the string cannot go on at `at`. */
static tkm_status fail_at(tkm_json *json, const char *at) {
    json->at = at;
    if (at == json->end || (*at == '\\' && at + 1 == json->end))
        return tkm_fail(json->error, TKM_ERR_FORMAT, "malformed JSON: a string is not closed");
    if (*at != '\\')
        return tkm_fail(json->error, TKM_ERR_FORMAT,
                        "malformed JSON: a string holds the raw control character U+%04X",
                        (unsigned)*at);
    if (code_unit(at, json->end) >= 0)
        return tkm_fail(json->error, TKM_ERR_FORMAT,
                        "a string holds the lone surrogate %.6s, which is half a character", at);
    if (at[1] == 'u')
        return tkm_fail(json->error, TKM_ERR_FORMAT,
                        "malformed JSON: \\u must be followed by four hexadecimal digits");
    return tkm_fail(json->error, TKM_ERR_FORMAT,
                    "malformed JSON: a backslash in a string starts no known escape");
}

tkm_status tkm_json_pass_string(tkm_json *json, bool *has_escapes) {
    const char *at = json->at + 1, *end = json->end;
    *has_escapes = false;
    for (;;) {
        at += json->kernels->span(at, (size_t)(end - at));
        if (at < end && *at == '"') break;
        if (end - at >= 2 && *at == '\\' && short_escapes[(uint8_t)at[1]])
            at += 2;
        else if (code_unit(at, end) >= 0)
            at += 6;
        else
            return fail_at(json, at);
        *has_escapes = true;
    }
    json->at = at + 1;
    return TKM_OK;
}

tkm_status tkm_json_unescape_string(tkm_json *json, char *out, size_t *size) {
    const char *at = json->at + 1, *end = json->end;
    char *to = out;
    for (;;) {
        char *copied = to; /* Were its address taken, `to` could not stay in a register. */
        at += json->kernels->copy(at, (size_t)(end - at), &copied);
        to = copied;
        if (at < end && *at == '"') break;
        if (end - at < 2 || *at != '\\') return fail_at(json, at);
        /* Writers that keep to ASCII turn most scripts into long runs of escapes. */
        do {
            if (short_escapes[(uint8_t)at[1]]) {
                *to++ = short_escapes[(uint8_t)at[1]];
                at += 2;
                continue;
            }
            int32_t code = code_unit(at, end);
            if (code < 0) return fail_at(json, at);
            if (code >> 11 == 0xD800 >> 11) {
                int32_t low = code_unit(at + 6, end);
                if (code >= 0xDC00 || low < 0xDC00 || low > 0xDFFF) return fail_at(json, at);
                code = 0x10000 + ((code - 0xD800) << 10) + (low - 0xDC00);
                at += 6;
            }
            to = put_utf8(to, code);
            at += 6;
        } while (end - at >= 2 && *at == '\\');
    }
    json->at = at + 1;
    *size = (size_t)(to - out);
    return TKM_OK;
}
