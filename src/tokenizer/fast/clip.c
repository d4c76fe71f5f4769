/* CLIP: byte-level BPE in which white space is dropped and a word's last byte has ids of its own.
 */
#include <stdlib.h>

#include "tokenizer/fast/resolve.h"
#include "tokenizer/model/kinds.h"
#include "tokenizer/split/byte_alphabet.h"

/* Follows a part that does not end its word. UTF-8 never holds this byte. */
#define WORD_GOES_ON "\xFE"

static bool find_byte_ids(tkm_fast_plan *plan) {
    const tkm_model *model = plan->pipeline.model;
    char spelling[16];
    if (model->suffix.size > sizeof spelling - 2) return false;
    for (unsigned byte = 0; byte < 256; byte++) {
        size_t size = tkm_byte_alphabet_spell((tkm_bytes){&(char){(char)byte}, 1}, spelling);
        memcpy(spelling + size, model->suffix.data, model->suffix.size);
        plan->byte_ids[byte] = tkm_vocab_find(&model->spec->vocab, (tkm_bytes){spelling, size});
        plan->last_byte_ids[byte] =
            tkm_vocab_find(&model->spec->vocab, (tkm_bytes){spelling, size + model->suffix.size});
        if (plan->byte_ids[byte] == TKM_NO_ID || plan->last_byte_ids[byte] == TKM_NO_ID)
            return false;
    }
    return true;
}

tkm_status tkm_plan_clip_words(tkm_fast_plan *plan, const tkm_stages *splits, tkm_error *error) {
    const tkm_model *model = plan->pipeline.model;
    const json_t *second = splits->count == 2 ? splits->at[1] : NULL;
    if (!tkm_stage_is(second, "ByteLevel") ||
        !json_is_false(json_object_get(second, "add_prefix_space")) ||
        json_is_false(json_object_get(second, "use_regex")) || model->spec->kind != TKM_MODEL_BPE ||
        model->prefix.size > 0 || model->spec->ignore_merges ||
        !tkm_plan_has_distinct_tokens(plan) || !find_byte_ids(plan))
        return TKM_OK;
    plan->name = "clip";
    plan->piece_kind = TKM_PIECE_CLIP;
    plan->word_matcher = calloc(1, sizeof *plan->word_matcher);
    if (!plan->word_matcher) return tkm_fail_memory(error);
    plan->word_matcher->rule = TKM_SPLIT_GPT2;
    tkm_splitter_classify(plan->word_matcher);
    return tkm_junctions_create(&model->spec->vocab, true, &plan->junctions, error);
}

size_t tkm_write_clip_symbols(const tkm_fast_plan *plan, tkm_bytes part, uint32_t *out) {
    bool goes_on = part.data[part.size - 1] == *WORD_GOES_ON;
    part = tkm_bytes_slice(part, part.data[0] == ' ', part.size - goes_on);
    tkm_write_byte_ids(plan, part, out);
    if (!goes_on) out[part.size - 1] = plan->last_byte_ids[(uint8_t)part.data[part.size - 1]];
    return part.size;
}

static tkm_status add_parts(tkm_fast_state *self, tkm_bytes word, tkm_error *error) {
    tkm_buffer *text = &self->part_text;
    if (text->size + 2 * word.size > UINT32_MAX) return tkm_fail_long_word(error);
    TKM_TRY(TKM_RESERVE(text, 2 * word.size, error));
    TKM_TRY(TKM_RESERVE(&self->part_ends, word.size, error));
    uint32_t *ends = self->part_ends.data + self->part_ends.size;
    size_t count = tkm_junctions_split(self->plan->junctions, word, 0, ends);
    for (size_t i = 0, at = 0; i < count; i++) {
        while (at < ends[i]) text->data[text->size++] = word.data[at++];
        text->data[text->size] = *WORD_GOES_ON;
        text->size += i + 1 < count;
        ends[i] = (uint32_t)text->size;
    }
    self->part_ends.size += count;
    return TKM_OK;
}

static size_t spelled_special_size(tkm_bytes text) {
    static const char *const spellings[] = {"<|startoftext|>", "<|endoftext|>"};
    for (size_t i = 0; text.data[0] == '<' && i < TKM_COUNT(spellings); i++)
        if (tkm_bytes_starts_with(text, tkm_bytes_of(spellings[i]))) return strlen(spellings[i]);
    return 0;
}

/* GPT-2's pattern follows CLIP's, and finds the same words but for three things: white space is
 * gone, each digit stands alone, and no word runs on past a spelled-out special token. */
tkm_status tkm_divide_clip_piece(tkm_fast_state *self, tkm_bytes piece, tkm_error *error) {
    const tkm_splitter *matcher = self->plan->word_matcher;
    for (size_t at = 0, end = 0, special_end = 0; at < piece.size; at = end) {
        unsigned class = tkm_splitter_class(matcher, tkm_utf8_next(piece.data, &end));
        if (class >> TKM_BIT_SPACE & 1) continue;
        if (at >= special_end)
            special_end = at + spelled_special_size(tkm_bytes_slice(piece, at, piece.size));
        tkm_bytes within = {piece.data, at < special_end ? special_end : piece.size};
        if (!(class >> TKM_BIT_NUMBER & 1)) end = tkm_match_piece(matcher, within, at);
        TKM_TRY(add_parts(self, tkm_bytes_slice(piece, at, end), error));
    }
    return TKM_OK;
}
