/* Runs a normalizer and a pre-tokenizer for the Python tests. Each line in is
 * {"normalizer", "pre_tokenizer", "texts"}; each line out is {"error"}, or {"results"} with the
 * [word, begin, end] of each text. It fails where the ways with and without alignments differ. */
#include <stdio.h>
#include <stdlib.h>

#include "tokenizer/normalize/normalizer.h"
#include "tokenizer/split/pre_tokenizer.h"

typedef struct stages {
    tkm_normalizer *normalizer;
    tkm_pre_tokenizer *pre_tokenizer;
    tkm_normalizer_scratch normalizing[2];
    tkm_pre_tokenizer_scratch splitting[2];
} stages;

static bool words_are_equal(const tkm_words *a, const tkm_words *b) {
    for (size_t i = 0; i < TKM_MIN(a->count, b->count); i++)
        if (!tkm_bytes_equal(tkm_words_at(a, i).text, tkm_words_at(b, i).text)) return false;
    return a->count == b->count;
}

static tkm_status run_text(stages *self, tkm_bytes text, json_t *results, tkm_error *error) {
    tkm_aligned_text aligned, bare = {0};
    tkm_words words, bare_words;
    TKM_TRY(tkm_normalize_aligned(self->normalizer, text, TKM_NORMALIZE_WHOLE,
                                  &self->normalizing[0], &aligned, error));
    TKM_TRY(tkm_normalize(self->normalizer, text, TKM_NORMALIZE_WHOLE, &self->normalizing[1],
                          &bare.text, error));
    TKM_TRY(
        tkm_pre_tokenize(self->pre_tokenizer, aligned, true, &self->splitting[0], &words, error));
    TKM_TRY(
        tkm_pre_tokenize(self->pre_tokenizer, bare, true, &self->splitting[1], &bare_words, error));
    bool needs_alignments = tkm_pre_tokenizer_marks_start(self->pre_tokenizer) &&
                            !tkm_normalizer_is_empty(self->normalizer);
    if (!tkm_bytes_equal(aligned.text, bare.text) ||
        !(needs_alignments || words_are_equal(&words, &bare_words)))
        return tkm_fail(error, TKM_ERR_MISMATCH, "the two ways differ on text %zu",
                        json_array_size(results));
    json_t *result = json_array();
    for (size_t i = 0; i < words.count; i++) {
        tkm_aligned_text word = tkm_words_at(&words, i);
        if (!word.alignments) return tkm_fail(error, TKM_ERR_MISMATCH, "a word has no alignments");
        json_array_append_new(result,
                              json_pack("[s%II]", word.text.data, word.text.size,
                                        (json_int_t)word.alignments[0].begin,
                                        (json_int_t)word.alignments[word.text.size - 1].end));
    }
    json_array_append_new(results, result);
    return TKM_OK;
}

static tkm_status run_job(stages *self, const json_t *job, json_t *results, tkm_error *error) {
    TKM_TRY(tkm_normalizer_create(json_object_get(job, "normalizer"), &self->normalizer, error));
    TKM_TRY(tkm_pre_tokenizer_create(json_object_get(job, "pre_tokenizer"), &self->pre_tokenizer,
                                     error));
    const json_t *texts = json_object_get(job, "texts");
    for (size_t i = 0; i < json_array_size(texts); i++) {
        const json_t *text = json_array_get(texts, i);
        TKM_TRY(run_text(self, (tkm_bytes){json_string_value(text), json_string_length(text)},
                         results, error));
    }
    return TKM_OK;
}

int main(void) {
    for (json_t *job; (job = json_loadf(stdin, JSON_DISABLE_EOF_CHECK | JSON_ALLOW_NUL, NULL));) {
        stages self = {0};
        tkm_error error;
        json_t *results = json_array();
        json_t *answer = run_job(&self, job, results, &error) == TKM_OK
                             ? json_pack("{sO}", "results", results)
                             : json_pack("{ss}", "error", error.message);
        json_dumpf(answer, stdout, JSON_COMPACT);
        putchar('\n');
        fflush(stdout);
        json_decref(answer);
        json_decref(results);
        json_decref(job);
        tkm_normalizer_free(self.normalizer);
        tkm_pre_tokenizer_free(self.pre_tokenizer);
        for (size_t i = 0; i < 2; i++) {
            tkm_normalizer_scratch_free(&self.normalizing[i]);
            tkm_pre_tokenizer_scratch_free(&self.splitting[i]);
        }
    }
    return EXIT_SUCCESS;
}
