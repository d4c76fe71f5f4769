#include "tokenizer/words.h"

#include "tokenizer/fast/plan.h"
#include "tokenizer/load/stages.h"
#include "tokenizer/split/byte_alphabet.h"
#include "unicode/classes.h"

bool tkm_blueprint_is_byte_level(const tkm_blueprint *blueprint) {
    return tkm_stage_find(blueprint->pre_tokenizer, "ByteLevel") != NULL;
}

static tkm_status split_tuned(tkm_word_reader *self, tkm_bytes text, tkm_error *error) {
    const tkm_fast_plan *plan = self->tokenizer->plan;
    if (plan->prefix == TKM_ADD_SPACE_ALWAYS && *text.data != ' ') {
        self->text.size = 0;
        TKM_TRY(tkm_buffer_append(&self->text, " ", 1, error));
        TKM_TRY(tkm_buffer_append(&self->text, text.data, text.size, error));
        text = tkm_buffer_bytes(&self->text);
    }
    uint32_t ends[TKM_BATCH_ROOM];
    while (text.size > 0) {
        size_t count = plan->splitter->split(plan->splitter, text, ends);
        TKM_TRY(self->take(self->context, text, ends, count, error));
        text = tkm_bytes_slice(text, ends[count - 1], text.size);
    }
    return TKM_OK;
}

static tkm_status end_word(tkm_word_reader *self, tkm_error *error) {
    return TKM_PUSH(&self->ends, error, (uint32_t)self->text.size);
}

static tkm_status add_as_bytes(tkm_word_reader *self, tkm_bytes word, tkm_error *error) {
    for (size_t at = 0; at < word.size; at++) {
        if (tkm_utf8_is_continuation(word.data[at])) continue;
        int byte = tkm_character_to_byte(tkm_utf8_at(word.data, at));
        if (byte < 0)
            return tkm_fail(error, TKM_ERR_UNSUPPORTED,
                            "the pre-tokenizer adds characters after its ByteLevel stage, so its "
                            "words are not bytes; train like another tokenizer");
        self->text.data[self->text.size++] = (char)byte;
    }
    return end_word(self, error);
}

typedef enum character_kind { SPACE_MARK, LETTER, DIGIT, LINE_END, SYMBOL } character_kind;

static character_kind kind_of(uint32_t character) {
    if (character == TKM_SPACE_MARK_CODE) return SPACE_MARK;
    if (tkm_is_whitespace(character)) return LINE_END;
    if (tkm_in_categories(character, TKM_NUMBERS)) return DIGIT;
    return tkm_in_categories(character, TKM_LETTERS | TKM_MARKS) ? LETTER : SYMBOL;
}

/* A word is spaces, and then letters or symbols. Each digit and line end stands alone. */
static tkm_status add_divided(tkm_word_reader *self, tkm_bytes word, tkm_error *error) {
    character_kind before = SPACE_MARK;
    for (size_t at = 0; at < word.size; at++) {
        if (!tkm_utf8_is_continuation(word.data[at])) {
            character_kind kind = kind_of(tkm_utf8_at(word.data, at));
            bool joins =
                kind != DIGIT && kind != LINE_END && (kind == before || before == SPACE_MARK);
            if (at > 0 && !joins) TKM_TRY(end_word(self, error));
            before = kind;
        }
        self->text.data[self->text.size++] = word.data[at];
    }
    return end_word(self, error);
}

static tkm_status split_generally(tkm_word_reader *self, tkm_bytes text, bool at_start,
                                  tkm_error *error) {
    tkm_words words;
    TKM_TRY(tkm_pre_tokenize(self->tokenizer->pre_tokenizer, (tkm_aligned_text){text}, at_start,
                             &self->pre_tokenizer, &words, error));
    bool is_byte_level = tkm_blueprint_is_byte_level(self->tokenizer->blueprint);
    for (size_t i = 0; i < words.count;) {
        self->text.size = self->ends.size = 0;
        for (; i < words.count && self->text.size < 16 * TKM_KIB; i++) {
            tkm_bytes word = tkm_words_at(&words, i).text;
            if (word.size > TKM_MAX_WORD_SIZE) return tkm_fail_long_word(error);
            TKM_TRY(TKM_RESERVE(&self->text, word.size, error));
            TKM_TRY((is_byte_level ? add_as_bytes : add_divided)(self, word, error));
        }
        TKM_TRY(self->take(self->context, tkm_buffer_bytes(&self->text), self->ends.data,
                           self->ends.size, error));
    }
    return TKM_OK;
}

static tkm_status split(tkm_word_reader *self, tkm_bytes text, bool at_start, tkm_error *error) {
    const tkm_fast_plan *plan = self->tokenizer->plan;
    if (text.size == 0) return TKM_OK;
    if (plan->piece_kind == TKM_PIECE_BYTE_LEVEL && plan->splitter && !plan->odd.has_later_steps)
        return split_tuned(self, text, error);
    return split_generally(self, text, at_start, error);
}

static tkm_added_walk walk_of(tkm_word_reader *self, const tkm_finder *finder, tkm_bytes text) {
    return (tkm_added_walk){.set = &self->tokenizer->added,
                            .finder = finder,
                            .text = text,
                            .special_count = &self->special_count};
}

/* `text` lies between two raw added tokens. */
static tkm_status read_stretch(tkm_word_reader *self, tkm_bytes text, bool is_first,
                               bool is_continued, tkm_error *error) {
    const tkm_tokenizer *tokenizer = self->tokenizer;
    tkm_normalize_mode mode =
        is_first && is_continued ? TKM_NORMALIZE_AFTER_CUT : TKM_NORMALIZE_WHOLE;
    if (tokenizer->has_normalizer)
        TKM_TRY(tkm_normalize(tokenizer->normalizer, text, mode, &self->normalizer, &text, error));
    bool at_start = is_first && !is_continued;
    if (tokenizer->added.normalized.longest == 0) return split(self, text, at_start, error);
    tkm_added_walk walk = walk_of(self, &tokenizer->added.normalized, text);
    for (tkm_added_step step; tkm_added_next(&walk, &step);)
        TKM_TRY(split(self, tkm_bytes_slice(text, step.text_begin, step.text_end),
                      at_start && step.text_begin == 0, error));
    return TKM_OK;
}

tkm_status tkm_read_words(tkm_word_reader *self, tkm_bytes text, bool is_continued,
                          tkm_error *error) {
    if (text.size == 0) return TKM_OK;
    tkm_added_walk walk = walk_of(self, &self->tokenizer->added.raw, text);
    for (tkm_added_step step; tkm_added_next(&walk, &step);)
        if (step.text_begin < step.text_end)
            TKM_TRY(read_stretch(self, tkm_bytes_slice(text, step.text_begin, step.text_end),
                                 step.text_begin == 0, is_continued, error));
    return TKM_OK;
}

void tkm_word_reader_free(tkm_word_reader *self) {
    tkm_normalizer_scratch_free(&self->normalizer);
    tkm_pre_tokenizer_scratch_free(&self->pre_tokenizer);
    tkm_buffer_free(&self->text);
    tkm_ids_free(&self->ends);
}
