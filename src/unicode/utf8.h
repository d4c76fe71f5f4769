/* UTF-8. Only tkm_utf8_valid_prefix(), _check() and _repair() accept bytes that are not valid. */
#ifndef TKM_UNICODE_UTF8_H
#define TKM_UNICODE_UTF8_H

#include "base/buffer.h"
#include "base/cpu.h"

enum { TKM_UTF8_MAX_SIZE = 4, TKM_CODE_POINT_COUNT = 0x110000, TKM_REPLACEMENT_CHARACTER = 0xFFFD };

static inline bool tkm_utf8_is_continuation(char byte) {
    return ((unsigned char)byte & 0xC0) == 0x80;
}

/* The size of the character that begins with `first`. */
static inline size_t tkm_utf8_size(char first) {
    unsigned char byte = (unsigned char)first;
    return (size_t)1 + (byte >= 0xC0) + (byte >= 0xE0) + (byte >= 0xF0);
}

/* Reads the character at `text[*offset]`, and moves `*offset` past it. */
TKM_ALWAYS_INLINE uint32_t tkm_utf8_next(const char *text, size_t *offset) {
    const unsigned char *at = (const unsigned char *)text + *offset;
    uint32_t first = at[0];
    if (first < 0x80) {
        *offset += 1;
        return first;
    }
    if (first < 0xE0) {
        *offset += 2;
        return (first & 0x1F) << 6 | (at[1] & 0x3FU);
    }
    if (first < 0xF0) {
        *offset += 3;
        return (first & 0x0F) << 12 | (at[1] & 0x3FU) << 6 | (at[2] & 0x3FU);
    }
    *offset += 4;
    return (first & 0x07) << 18 | (at[1] & 0x3FU) << 12 | (at[2] & 0x3FU) << 6 | (at[3] & 0x3FU);
}

TKM_ALWAYS_INLINE uint32_t tkm_utf8_at(const char *text, size_t offset) {
    return tkm_utf8_next(text, &offset);
}

/* Reads the character that ends just before `text[*offset]`, and moves `*offset` to its start. */
static inline uint32_t tkm_utf8_previous(const char *text, size_t *offset) {
    do --*offset;
    while (tkm_utf8_is_continuation(text[*offset]));
    return tkm_utf8_at(text, *offset);
}

/* Writes up to TKM_UTF8_MAX_SIZE bytes, and returns how many. */
TKM_ALWAYS_INLINE size_t tkm_utf8_encode(uint32_t code_point, char *out) {
    if (code_point < 0x80) {
        out[0] = (char)code_point;
        return 1;
    }
    if (code_point < 0x800) {
        out[0] = (char)(0xC0 | code_point >> 6);
        out[1] = (char)(0x80 | (code_point & 0x3F));
        return 2;
    }
    if (code_point < 0x10000) {
        out[0] = (char)(0xE0 | code_point >> 12);
        out[1] = (char)(0x80 | (code_point >> 6 & 0x3F));
        out[2] = (char)(0x80 | (code_point & 0x3F));
        return 3;
    }
    out[0] = (char)(0xF0 | code_point >> 18);
    out[1] = (char)(0x80 | (code_point >> 12 & 0x3F));
    out[2] = (char)(0x80 | (code_point >> 6 & 0x3F));
    out[3] = (char)(0x80 | (code_point & 0x3F));
    return 4;
}

static inline tkm_status tkm_utf8_append(tkm_buffer *out, uint32_t code_point, tkm_error *error) {
    TKM_TRY(TKM_RESERVE(out, TKM_UTF8_MAX_SIZE, error));
    out->size += tkm_utf8_encode(code_point, out->data + out->size);
    return TKM_OK;
}

/* The number of characters. */
size_t tkm_utf8_count(tkm_bytes text);

/* The number of ASCII bytes at the start. */
size_t tkm_ascii_prefix(tkm_bytes text);

/* The offset of the first character that is malformed or cut short; `text.size` if there is none.
 * Surrogates and overlong forms are malformed. TKM_ISA_SCALAR is always a correct `isa`. */
size_t tkm_utf8_valid_prefix(tkm_isa isa, tkm_bytes text);

typedef enum tkm_utf8_verdict {
    TKM_UTF8_VALID,
    TKM_UTF8_MALFORMED,
    TKM_UTF8_INCOMPLETE /* The text ends, and more bytes could complete the character. */
} tkm_utf8_verdict;

/* Judges the first character of `text`, which is not empty. `*size` is the character's size, or
 * that of the longest start of a character there, and at least 1. */
tkm_utf8_verdict tkm_utf8_check(tkm_bytes text, size_t *size);

/* Appends `text` with U+FFFD for each malformed or incomplete character, as Rust and Python do. */
tkm_status tkm_utf8_repair(tkm_isa isa, tkm_bytes text, tkm_buffer *out, tkm_error *error);

#endif
