/* The byte-level alphabet: a visible character for each byte. Visible Latin-1 stands for itself;
 * the other 68 bytes take U+0100 onwards, in order. */
#ifndef TKM_TOKENIZER_SPLIT_BYTE_ALPHABET_H
#define TKM_TOKENIZER_SPLIT_BYTE_ALPHABET_H

#include "unicode/utf8.h"

static inline uint32_t tkm_byte_to_character(uint8_t byte) {
    if (byte <= 0x20) return 0x100U + byte;
    if (byte >= 0x7F && byte <= 0xA0) return 0x121U + byte - 0x7F;
    return byte == 0xAD ? 0x143 : byte;
}

/* -1 for a character outside the alphabet. */
static inline int tkm_character_to_byte(uint32_t character) {
    if (character > 0x143) return -1;
    if (character == 0x143) return 0xAD;
    if (character >= 0x121) return (int)character - 0x121 + 0x7F;
    if (character >= 0x100) return (int)character - 0x100;
    return tkm_byte_to_character((uint8_t)character) == character ? (int)character : -1;
}

/* Spells `bytes` in the alphabet. Writes up to 2 * `bytes.size` bytes, and returns how many. */
static inline size_t tkm_byte_alphabet_spell(tkm_bytes bytes, char *out) {
    size_t size = 0;
    for (size_t i = 0; i < bytes.size; i++)
        size += tkm_utf8_encode(tkm_byte_to_character((uint8_t)bytes.data[i]), out + size);
    return size;
}

#endif
