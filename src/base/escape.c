#include "tokenmill/escape.h"

#include <stdio.h>

#include "base/common.h"

static bool is_unsafe(uint32_t code) {
    return code < 0x20 || (code >= 0x7F && code <= 0x9F) || code == 0x061C || code == 0x200E ||
           code == 0x200F || (code >= 0x2028 && code <= 0x202E) ||
           (code >= 0x2066 && code <= 0x2069);
}

/* Returns the character's size, or 0 where the bytes are not UTF-8. */
static size_t decode(tkm_bytes text, uint32_t *code) {
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text.data;
    *code = bytes[0];
    if (*code < 0x80) return 1;
    size_t size = *code >= 0xF0 ? 4 : *code >= 0xE0 ? 3 : 2;
    if (*code < 0xC0 || *code > 0xF4 || size > text.size) return 0;
    *code &= 0x7FU >> size;
    for (size_t i = 1; i < size; i++) {
        if ((bytes[i] & 0xC0) != 0x80) return 0;
        *code = *code << 6 | (bytes[i] & 0x3FU);
    }
    bool is_surrogate = *code >= 0xD800 && *code <= 0xDFFF;
    return *code >= least[size] && *code <= 0x10FFFF && !is_surrogate ? size : 0;
}

size_t tkm_escape_character(tkm_bytes text, char *escape) {
    uint32_t code = 0;
    size_t size = decode(text, &code);
    *escape = '\0';
    if (size == 0)
        snprintf(escape, TKM_ESCAPE_SIZE, "\\x%02x", (unsigned char)*text.data);
    else if (is_unsafe(code))
        snprintf(escape, TKM_ESCAPE_SIZE, "\\u%04x", (uint16_t)code);
    return TKM_MAX(size, (size_t)1);
}

void tkm_escape_line(const char *text, char *out, size_t capacity) {
    size_t used = 0;
    for (tkm_bytes rest = tkm_bytes_of(text); rest.size > 0;) {
        char escape[TKM_ESCAPE_SIZE];
        size_t size = tkm_escape_character(rest, escape);
        tkm_bytes shown = *rest.data == '\n' ? tkm_bytes_of(" ")
                          : *escape          ? tkm_bytes_of(escape)
                                             : tkm_bytes_slice(rest, 0, size);
        if (used + shown.size >= capacity) break;
        memcpy(out + used, shown.data, shown.size);
        used += shown.size;
        rest = tkm_bytes_slice(rest, size, rest.size);
    }
    out[used] = '\0';
}
