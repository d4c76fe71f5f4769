#include "tokenizer/split/pre_tokenizer.h"

#include <stdlib.h>

#include "tokenizer/normalize/fields.h"
#include "tokenizer/split/step.h"
#include "unicode/utf8.h"

struct tkm_pre_tokenizer {
    tkm_split_steps steps;
};

tkm_status tkm_pre_tokenizer_create(const json_t *json, tkm_pre_tokenizer **out, tkm_error *error) {
    *out = calloc(1, sizeof **out);
    if (!*out) return tkm_fail_memory(error);
    tkm_status status =
        tkm_each_component(json, "pretokenizers", tkm_split_steps_add, &(*out)->steps, error);
    if (status == TKM_OK) return TKM_OK;
    tkm_error_prefix(error, "pre_tokenizer");
    tkm_pre_tokenizer_free(*out);
    *out = NULL;
    return status;
}

void tkm_pre_tokenizer_free(tkm_pre_tokenizer *pre_tokenizer) {
    if (!pre_tokenizer) return;
    for (size_t i = 0; i < pre_tokenizer->steps.size; i++)
        tkm_pattern_free(pre_tokenizer->steps.data[i].pattern);
    free(pre_tokenizer->steps.data);
    free(pre_tokenizer);
}

const tkm_split_steps *tkm_pre_tokenizer_steps(const tkm_pre_tokenizer *pre_tokenizer) {
    return &pre_tokenizer->steps;
}

static bool marks_start_from(const tkm_pre_tokenizer *pre_tokenizer, size_t first_step) {
    for (size_t i = first_step; i < pre_tokenizer->steps.size; i++)
        if (pre_tokenizer->steps.data[i].prefix == TKM_PREFIX_FIRST) return true;
    return false;
}

bool tkm_pre_tokenizer_marks_start(const tkm_pre_tokenizer *pre_tokenizer) {
    return marks_start_from(pre_tokenizer, 0);
}

static tkm_status mark_spaces(const tkm_split_step *step, tkm_aligned_text word, bool at_start,
                              tkm_aligned_buffer *out, tkm_error *error) {
    char bytes[TKM_UTF8_MAX_SIZE];
    tkm_bytes mark = {bytes, tkm_utf8_encode(step->character, bytes)}, text = word.text;
    bool is_first = at_start && (!word.alignments || word.alignments[0].begin == 0);
    if ((step->prefix == TKM_PREFIX_ALWAYS || (step->prefix == TKM_PREFIX_FIRST && is_first)) &&
        text.data[0] != ' ' && !tkm_bytes_starts_with(text, mark))
        TKM_TRY(tkm_aligned_insert(out, mark, word, 1, error));
    size_t copied = 0;
    for (const char *space; (space = memchr(text.data + copied, ' ', text.size - copied));) {
        size_t offset = (size_t)(space - text.data);
        TKM_TRY(tkm_aligned_append(out, tkm_aligned_slice(word, copied, offset), error));
        copied = offset + 1;
        TKM_TRY(tkm_aligned_insert(out, mark, word, copied, error));
    }
    return tkm_aligned_append(out, tkm_aligned_slice(word, copied, text.size), error);
}

/* Rebuilds the words in `out`, and points `*source` there. */
static tkm_status rewrite_words(const tkm_split_step *step, tkm_aligned_text *source,
                                tkm_text_ranges *words, bool at_start, tkm_aligned_buffer *out,
                                tkm_error *error) {
    tkm_aligned_reset(out, source->alignments != NULL);
    for (size_t i = 0; i < words->size; i++) {
        tkm_aligned_text word =
            tkm_aligned_slice(*source, words->data[i].begin, words->data[i].end);
        words->data[i].begin = out->text.size;
        TKM_TRY(step->kind == TKM_SPLIT_SPELL_BYTES
                    ? tkm_aligned_spell_bytes(out, word, error)
                    : mark_spaces(step, word, at_start, out, error));
        words->data[i].end = out->text.size;
    }
    *source = tkm_aligned_view(out);
    return TKM_OK;
}

static tkm_status cut_words(const tkm_split_step *step, tkm_bytes text,
                            tkm_pre_tokenizer_scratch *scratch, tkm_error *error) {
    tkm_text_ranges *words = &scratch->words[0], *pieces = &scratch->words[1];
    pieces->size = 0;
    for (size_t i = 0; i < words->size; i++)
        TKM_TRY(tkm_split_cut(step, text, words->data[i], &scratch->pattern, pieces, error));
    tkm_text_ranges spare = *words;
    *words = *pieces;
    *pieces = spare;
    return TKM_OK;
}

static tkm_status run_steps(const tkm_pre_tokenizer *pre_tokenizer, size_t first_step,
                            tkm_aligned_text input, bool at_start,
                            tkm_pre_tokenizer_scratch *scratch, tkm_words *out, tkm_error *error) {
    tkm_aligned_text source = input;
    /* After the first step, only alignments tell which words begin in the first character. */
    if (at_start && !input.alignments && marks_start_from(pre_tokenizer, 1)) {
        TKM_TRY(tkm_aligned_start(&scratch->texts[1], input.text, error));
        source = tkm_aligned_view(&scratch->texts[1]);
    }
    tkm_text_ranges *words = &scratch->words[0];
    words->size = 0;
    if (input.text.size > 0) TKM_TRY(TKM_PUSH(words, error, (tkm_text_range){0, input.text.size}));
    for (size_t i = first_step, rewrites = 0; i < pre_tokenizer->steps.size; i++) {
        const tkm_split_step *step = &pre_tokenizer->steps.data[i];
        if (step->kind < TKM_SPLIT_MARK_SPACES)
            TKM_TRY(cut_words(step, source.text, scratch, error));
        else
            TKM_TRY(rewrite_words(step, &source, words, at_start, &scratch->texts[rewrites++ % 2],
                                  error));
        TKM_TRY(tkm_check_growth(input.text.size, source.text.size, error));
    }
    if (!input.alignments) source.alignments = NULL;
    *out = (tkm_words){source, words->data, words->size};
    return TKM_OK;
}

tkm_status tkm_pre_tokenize(const tkm_pre_tokenizer *pre_tokenizer, tkm_aligned_text input,
                            bool at_start, tkm_pre_tokenizer_scratch *scratch, tkm_words *out,
                            tkm_error *error) {
    return run_steps(pre_tokenizer, 0, input, at_start, scratch, out, error);
}

tkm_status tkm_pre_tokenize_from(const tkm_pre_tokenizer *pre_tokenizer, size_t first_step,
                                 tkm_bytes word, tkm_pre_tokenizer_scratch *scratch, tkm_words *out,
                                 tkm_error *error) {
    return run_steps(pre_tokenizer, first_step, (tkm_aligned_text){word}, false, scratch, out,
                     error);
}

void tkm_pre_tokenizer_scratch_free(tkm_pre_tokenizer_scratch *scratch) {
    for (size_t i = 0; i < 2; i++) {
        tkm_aligned_free(&scratch->texts[i]);
        free(scratch->words[i].data);
    }
    tkm_pattern_scratch_free(&scratch->pattern);
    *scratch = (tkm_pre_tokenizer_scratch){0};
}
