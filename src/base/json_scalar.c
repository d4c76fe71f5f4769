/* Eight bytes at a time in an ordinary register. */
#include "base/json_kernels.h"

#define EACH_BYTE(value) (UINT64_C(0x0101010101010101) * (value))

/* Borrows can flag bytes after the first special one, so only the lowest bit counts. */
static uint64_t special_bits(uint64_t word) {
    uint64_t quotes = word ^ EACH_BYTE('"'), backslashes = word ^ EACH_BYTE('\\');
    return ((quotes - EACH_BYTE(1)) | (backslashes - EACH_BYTE(1)) | (word - EACH_BYTE(0x20))) &
           ~word & EACH_BYTE(0x80);
}

static size_t span(const char *from, size_t size) {
    size_t at = 0;
    for (; at + 8 <= size; at += 8) {
        uint64_t found = special_bits(tkm_load64(from + at));
        if (found) return at + (size_t)__builtin_ctzll(found) / 8;
    }
    while (at < size && from[at] != '"' && from[at] != '\\' && (uint8_t)from[at] >= 0x20) at++;
    return at;
}

static size_t copy(const char *from, size_t size, char **to) {
    size_t plain = span(from, size);
    memmove(*to, from, plain);
    *to += plain;
    return plain;
}

const tkm_json_kernels tkm_json_scalar = {span, copy};
