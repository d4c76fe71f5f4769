#include "tokenizer/fast/junctions.h"

#include <stdlib.h>

#include "tokenizer/split/byte_alphabet.h"

static size_t hash_to_bits(uint64_t key, int bits) {
    return (size_t)(key * UINT64_C(0x9E3779B97F4A7C15) >> (64 - bits));
}

static size_t whole_bit(uint32_t before, uint32_t after) {
    return hash_to_bits((uint64_t)before << 21 | after, TKM_WHOLE_JUNCTION_BITS);
}

/* The last byte before the junction, and the one or two after it. */
static size_t part_bit(const char *after, bool has_second) {
    uint64_t second = has_second ? (uint8_t)after[1] : 0;
    return hash_to_bits(tkm_load16(after - 1) | second << 16, TKM_PART_JUNCTION_BITS);
}

static void set_bit(uint64_t *bits, size_t index) {
    bits[index / 64] |= UINT64_C(1) << index % 64;
}

static bool has_bit(const uint64_t *bits, size_t index) {
    return bits[index / 64] >> index % 64 & 1;
}

static void join(tkm_junctions *self, uint32_t before, uint32_t after) {
    if ((before | after) < 128)
        self->ascii[before][after] = true;
    else
        set_bit(self->whole, whole_bit(before, after));
}

static uint32_t next_character(const tkm_junctions *self, const char *text, size_t *at) {
    uint32_t character = tkm_utf8_next(text, at);
    return character == TKM_SPACE_MARK_CODE && !self->is_byte_level ? ' ' : character;
}

static void add_text_token(tkm_junctions *self, tkm_bytes token) {
    size_t at = 0;
    for (uint32_t before = next_character(self, token.data, &at), after; at < token.size;
         before = after) {
        after = next_character(self, token.data, &at);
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
            set_bit(self->parts, part_bit(token.data + at, size > 1 && at + 1 < token.size));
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
    return has_bit(self->whole, whole_bit(before, after));
}

size_t tkm_junctions_split(const tkm_junctions *self, tkm_bytes text, size_t base, uint32_t *ends) {
    size_t count = 0, at = 0;
    uint32_t before = next_character(self, text.data, &at);
    while (at < text.size) {
        size_t junction = at;
        uint32_t after = next_character(self, text.data, &at);
        bool joined;
        if ((before | after) < 128) {
            joined = self->ascii[before][after];
        } else {
            joined = tkm_junctions_join(self, before, after);
            if (self->is_byte_level) {
                joined |= has_bit(self->parts, part_bit(text.data + junction, false));
                joined |= has_bit(self->parts, part_bit(text.data + junction, after >= 128));
            }
        }
        ends[count] = (uint32_t)(base + junction);
        count += !joined;
        before = after;
    }
    ends[count++] = (uint32_t)(base + text.size);
    return count;
}
