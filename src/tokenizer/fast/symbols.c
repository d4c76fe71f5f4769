/* In most scripts, byte-level BPE spends half of its merges or more on putting characters together.
 * A character may start as one symbol if its own merges all rank before these two kinds:
 *   - those that use its token, which would otherwise get their turn too early;
 *   - those that could join a fragment of it to a neighbour, which would otherwise get none.
 * No merge of either kind then happens before the character is whole, so the order of all other
 * merges stays as it was. */
#include "tokenizer/fast/symbols.h"

#include <stdlib.h>

#include "tokenizer/split/byte_alphabet.h"

enum { LONGEST_CHARACTER = 3, NO_BYTE = 0xFF };

typedef enum token_shape { OTHER, WHOLE_CHARACTER, START_FRAGMENT, END_FRAGMENT } token_shape;

static uint8_t first_byte(tkm_bytes spelling) {
    return (uint8_t)tkm_character_to_byte(tkm_utf8_at(spelling.data, 0));
}

static uint8_t last_byte(tkm_bytes spelling) {
    return (uint8_t)tkm_character_to_byte(tkm_utf8_previous(spelling.data, &spelling.size));
}

/* Fills `bytes` unless the shape is OTHER. */
static token_shape shape_of(tkm_bytes spelling, char bytes[LONGEST_CHARACTER]) {
    if (spelling.size == 0 || spelling.size > 2 * LONGEST_CHARACTER) return OTHER;
    size_t size = 0;
    for (size_t at = 0; at < spelling.size; size++) {
        int byte = tkm_character_to_byte(tkm_utf8_next(spelling.data, &at));
        if (byte < 0x80 || size == LONGEST_CHARACTER || (size > 0 && byte >= 0xC0)) return OTHER;
        bytes[size] = (char)byte;
    }
    if (tkm_utf8_is_continuation(bytes[0])) return END_FRAGMENT;
    size_t needed = tkm_utf8_size(bytes[0]);
    if (size < needed) return START_FRAGMENT;
    /* An overlong form has a code point, but is not that character. */
    char usual[TKM_UTF8_MAX_SIZE];
    return size == needed && tkm_utf8_encode(tkm_utf8_at(bytes, 0), usual) == size ? WHOLE_CHARACTER
                                                                                   : OTHER;
}

/* The rank of the merge that completes the character, unless one before it has a later rank. */
static uint32_t rank_of_character(const tkm_pairs *pairs, const uint32_t *byte_ids,
                                  const char *bytes) {
    uint32_t first = byte_ids[(uint8_t)bytes[0]], second = byte_ids[(uint8_t)bytes[1]];
    uint32_t left = tkm_pairs_rank(pairs, first, second);
    if (tkm_utf8_size(bytes[0]) == 2) return left;
    uint32_t third = byte_ids[(uint8_t)bytes[2]], right = tkm_pairs_rank(pairs, second, third);
    uint32_t earlier = TKM_MIN(left, right);
    if (earlier == TKM_NO_RANK) return TKM_NO_RANK;
    uint32_t both = tkm_pairs_merged(pairs, earlier);
    uint32_t later =
        earlier == left ? tkm_pairs_rank(pairs, both, third) : tkm_pairs_rank(pairs, first, both);
    return later > earlier ? later : TKM_NO_RANK;
}

/* `shapes` receives each id's shape, and `code_points` that of each whole character. */
static void find_characters(tkm_symbol_tables *self, const tkm_model *model, uint8_t *shapes,
                            uint16_t *code_points) {
    const tkm_vocab *vocab = &model->spec->vocab;
    for (size_t i = 0; i < vocab->entries.size; i++) {
        char bytes[TKM_UTF8_MAX_SIZE] = {0};
        uint32_t id = vocab->entries.data[i].id;
        shapes[id] = (uint8_t)shape_of(tkm_vocab_entry_spelling(vocab, i), bytes);
        if (shapes[id] != WHOLE_CHARACTER) continue;
        code_points[id] = (uint16_t)tkm_utf8_at(bytes, 0);
        uint32_t rank = rank_of_character(&model->pairs, self->byte_ids, bytes);
        if (rank != TKM_NO_RANK) self->completes[code_points[id]] = ~rank;
    }
}

static void note_use(uint32_t *completes, uint32_t urgency) {
    if (urgency >= *completes) *completes = 0;
}

static void note_fragments(tkm_symbol_tables *self, const tkm_vocab *vocab, tkm_merge merge,
                           const uint8_t *shapes, uint32_t urgency) {
    tkm_bytes left = tkm_vocab_spelling(vocab, merge.left);
    tkm_bytes right = tkm_vocab_spelling(vocab, merge.right);
    if (left.size == 0 || right.size == 0) return;
    uint8_t before = last_byte(left), after = first_byte(right);
    uint32_t *start = &self->takes_start[after % 64][before];
    uint32_t *end = &self->takes_end[after][before % 64];
    if (shapes[merge.right] == START_FRAGMENT) *start = TKM_MAX(*start, urgency);
    if (shapes[merge.left] == END_FRAGMENT) *end = TKM_MAX(*end, urgency);
}

static tkm_status study_characters(tkm_symbol_tables *self, const tkm_model *model,
                                   tkm_error *error) {
    const tkm_model_spec *spec = model->spec;
    size_t id_count = spec->vocab.entry_of_id.size;
    uint16_t *code_points = calloc(id_count, sizeof *code_points + 1);
    if (!code_points) return tkm_fail_memory(error);
    uint8_t *shapes = (uint8_t *)(code_points + id_count);
    find_characters(self, model, shapes, code_points);
    for (size_t i = 0; i < spec->merges.size; i++) {
        tkm_merge merge = spec->merges.data[i];
        token_shape left = shapes[merge.left], right = shapes[merge.right];
        if (left == OTHER && right == OTHER) continue;
        uint32_t urgency = ~tkm_pairs_least_rank(&model->pairs, spec, i);
        if (left == WHOLE_CHARACTER) note_use(&self->completes[code_points[merge.left]], urgency);
        if (right == WHOLE_CHARACTER) note_use(&self->completes[code_points[merge.right]], urgency);
        if (left == END_FRAGMENT || right == START_FRAGMENT)
            note_fragments(self, &spec->vocab, merge, shapes, urgency);
    }
    free(code_points);
    return TKM_OK;
}

tkm_status tkm_symbol_tables_create(const tkm_model *model, const uint32_t *byte_ids,
                                    bool is_byte_level, tkm_symbol_tables **out, tkm_error *error) {
    tkm_symbol_tables *self = *out = calloc(1, sizeof *self);
    if (!self) return tkm_fail_memory(error);
    self->pairs = &model->pairs;
    self->byte_ids = byte_ids;
    for (size_t left = 0; left < 128; left++) {
        for (size_t right = 0; right < 128; right++)
            self->ascii_ranks.of[left][right] =
                tkm_pairs_rank(&model->pairs, byte_ids[left], byte_ids[right]);
    }
    return is_byte_level ? study_characters(self, model, error) : TKM_OK;
}

size_t tkm_write_byte_level_symbols(const tkm_symbol_tables *tables, tkm_bytes word,
                                    uint32_t *restrict out) {
    const uint8_t *bytes = (const uint8_t *)word.data;
    const uint32_t *byte_ids = tables->byte_ids;
    const tkm_pairs pairs = *tables->pairs;
    size_t count = 0;
    uint8_t before = NO_BYTE;
    for (size_t begin = 0, end = 0; begin < word.size; begin = end, before = bytes[end - 1]) {
        uint32_t code_point = tkm_utf8_next(word.data, &end);
        if (code_point < 0x80 || code_point > UINT16_MAX) {
            do out[count++] = byte_ids[bytes[begin++]];
            while (begin < end);
            continue;
        }
        uint8_t first = bytes[begin], last = bytes[end - 1];
        uint8_t after = end < word.size ? bytes[end] : NO_BYTE;
        uint32_t urgency = tables->completes[code_point];
        bool is_safe = (urgency > tables->takes_start[first % 64][before]) &
                       (urgency > tables->takes_end[after][last % 64]);
        /* The bytes are written either way, as a branch on `is_safe` would often be mispredicted.
         */
        uint32_t mask = -(uint32_t)is_safe;
        out[count] = (tkm_pairs_merged(&pairs, ~urgency & mask) & mask) | (byte_ids[first] & ~mask);
        out[count + 1] = byte_ids[bytes[begin + 1]];
        out[count + (end - begin - 1)] = byte_ids[last];
        count += 1 + ((end - begin - 1) & ~mask);
    }
    return count;
}
