#include "tokenizer/fast/junctions.h"

#include <stdlib.h>

#include "tokenizer/split/byte_alphabet.h"

/* Two characters have three bits in one word of a Bloom filter. Returns the word's index. */
TKM_ALWAYS_INLINE size_t filter_bits(uint32_t before, uint32_t after, uint64_t *bits) {
    uint64_t hash = ((uint64_t)before << 21 | after) * UINT64_C(0x9E3779B97F4A7C15);
    *bits = UINT64_C(1) << (hash >> 32) % 64 | UINT64_C(1) << (hash >> 38) % 64 |
            UINT64_C(1) << (hash >> 44) % 64;
    return (size_t)(hash >> (64 - TKM_JUNCTION_FILTER_BITS));
}

static void set_bit(uint64_t *bits, size_t index) {
    bits[index / 64] |= UINT64_C(1) << index % 64;
}

TKM_ALWAYS_INLINE bool may_join(const tkm_junctions *self, uint32_t before, uint32_t after) {
    uint64_t bits, word = self->whole[filter_bits(before, after, &bits)];
    return (bits & ~word) == 0;
}

static void join(tkm_junctions *self, uint32_t before, uint32_t after) {
    if ((before | after) < 128) {
        self->ascii[before][after] = true;
        return;
    }
    uint64_t bits, *word = &self->whole[filter_bits(before, after, &bits)];
    *word |= bits;
}

TKM_ALWAYS_INLINE uint32_t next_character(bool is_byte_level, const char *text, size_t *at) {
    uint32_t character = tkm_utf8_next(text, at);
    return character == TKM_SPACE_MARK_CODE && !is_byte_level ? ' ' : character;
}

static void add_text_token(tkm_junctions *self, tkm_bytes token) {
    size_t at = 0;
    for (uint32_t before = next_character(false, token.data, &at), after; at < token.size;
         before = after) {
        after = next_character(false, token.data, &at);
        join(self, before, after);
        if (after == ' ' && before <= UINT16_MAX) set_bit(self->before_space, before);
    }
}

/* Such a token may begin or end inside a character. */
static void add_byte_token(tkm_junctions *self, tkm_bytes token) {
    size_t start = 0;
    for (size_t at = 1; at < token.size; at++) {
        if (tkm_utf8_is_continuation(token.data[at])) continue;
        size_t size = tkm_utf8_size(token.data[at]);
        bool is_whole = !tkm_utf8_is_continuation(token.data[start]) &&
                        start + tkm_utf8_size(token.data[start]) == at && at + size <= token.size;
        if (is_whole)
            join(self, tkm_utf8_at(token.data, start), tkm_utf8_at(token.data, at));
        else
            self->fragments[(uint8_t)token.data[at]][(uint8_t)token.data[at - 1]] |=
                size > 1 && at + 1 < token.size ? UINT64_C(1) << (uint8_t)token.data[at + 1] % 64
                                                : UINT64_MAX;
        start = at;
    }
}

/* Returns the bytes' count, or 0 for a token that is ASCII or that no text can produce. */
static size_t unspell_wide(tkm_bytes spelling, char *bytes) {
    size_t size = 0;
    int seen = 0;
    for (size_t at = 0; at < spelling.size;) {
        int byte = tkm_character_to_byte(tkm_utf8_next(spelling.data, &at));
        if (byte < 0) return 0;
        seen |= byte;
        bytes[size++] = (char)byte;
    }
    return seen < 0x80 ? 0 : size;
}

tkm_status tkm_junctions_create(const tkm_vocab *vocab, bool is_byte_level, tkm_junctions **out,
                                tkm_error *error) {
    tkm_junctions *self = calloc(1, sizeof *self);
    char *bytes = malloc(vocab->longest + 1);
    if (!self || !bytes) {
        free(self);
        free(bytes);
        return tkm_fail_memory(error);
    }
    self->is_byte_level = is_byte_level;
    /* Byte-level vocabularies join nearly every pair of ASCII letters, so those are not sought. */
    memset(self->ascii, is_byte_level, sizeof self->ascii);
    for (size_t i = 0; i < vocab->entries.size; i++) {
        tkm_bytes token = tkm_vocab_entry_spelling(vocab, i);
        if (is_byte_level)
            add_byte_token(self, (tkm_bytes){bytes, unspell_wide(token, bytes)});
        else if (token.size > 0)
            add_text_token(self, token);
    }
    free(bytes);
    *out = self;
    return TKM_OK;
}

bool tkm_junctions_join(const tkm_junctions *self, uint32_t before, uint32_t after) {
    return may_join(self, before, after);
}

TKM_ALWAYS_INLINE size_t split(const tkm_junctions *self, bool is_byte_level, tkm_bytes text,
                               size_t base, uint32_t *restrict ends) {
    const uint8_t *bytes = (const uint8_t *)text.data;
    size_t count = 0, at = 0;
    uint32_t before = next_character(is_byte_level, text.data, &at);
    while (at < text.size) {
        size_t junction = at;
        uint32_t after = next_character(is_byte_level, text.data, &at);
        uint64_t joined;
        if ((before | after) < 128) {
            joined = self->ascii[before][after];
        } else {
            joined = may_join(self, before, after);
            if (is_byte_level)
                joined |= self->fragments[bytes[junction]][bytes[junction - 1]] >>
                          bytes[junction + (after >= 128)] % 64;
        }
        ends[count] = (uint32_t)(base + junction);
        count += ~joined & 1;
        before = after;
    }
    ends[count++] = (uint32_t)(base + text.size);
    return count;
}

size_t tkm_junctions_split(const tkm_junctions *self, tkm_bytes text, size_t base, uint32_t *ends) {
    return self->is_byte_level ? split(self, true, text, base, ends)
                               : split(self, false, text, base, ends);
}
