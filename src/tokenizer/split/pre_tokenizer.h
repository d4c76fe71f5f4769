/* The pre-tokenizer: the stage that splits normalized text into the words that the model sees.
 * This is the general one, and the oracle for the tuned splitters. */
#ifndef TKM_TOKENIZER_SPLIT_PRE_TOKENIZER_H
#define TKM_TOKENIZER_SPLIT_PRE_TOKENIZER_H

#include <jansson.h>

#include "tokenizer/normalize/aligned_text.h"
#include "tokenizer/regex/pattern.h"

/* Immutable, so threads may share it. */
typedef struct tkm_pre_tokenizer tkm_pre_tokenizer;

/* One thread's working memory, for any pre-tokenizer. Start from {0}. */
typedef struct tkm_pre_tokenizer_scratch {
    tkm_aligned_buffer texts[2];
    tkm_text_ranges words[2];
    tkm_pattern_scratch pattern;
} tkm_pre_tokenizer_scratch;

/* Borrowed from the input and the scratch, until its next use. No word is empty. */
typedef struct tkm_words {
    tkm_aligned_text source;
    const tkm_text_range *ranges;
    size_t count;
} tkm_words;

static inline tkm_aligned_text tkm_words_at(const tkm_words *words, size_t index) {
    return tkm_aligned_slice(words->source, words->ranges[index].begin, words->ranges[index].end);
}

/* `json` is tokenizer.json's "pre_tokenizer", and is not kept. NULL or null yields text whole. */
tkm_status tkm_pre_tokenizer_create(const json_t *json, tkm_pre_tokenizer **out, tkm_error *error);
void tkm_pre_tokenizer_free(tkm_pre_tokenizer *pre_tokenizer);

/* True if it has a Metaspace with the scheme "first". That marks each word that is aligned to the
 * original's first byte, so after a normalizer the text at the start needs its alignments. */
bool tkm_pre_tokenizer_marks_start(const tkm_pre_tokenizer *pre_tokenizer);

/* Splits valid UTF-8; the words have alignments if `input` has. `at_start` says that offset 0, of
 * the alignments or else of the text, is the first byte of the original text. */
tkm_status tkm_pre_tokenize(const tkm_pre_tokenizer *pre_tokenizer, tkm_aligned_text input,
                            bool at_start, tkm_pre_tokenizer_scratch *scratch, tkm_words *out,
                            tkm_error *error);

/* Takes a word that the steps before `first_step` have made through the others. */
tkm_status tkm_pre_tokenize_from(const tkm_pre_tokenizer *pre_tokenizer, size_t first_step,
                                 tkm_bytes word, tkm_pre_tokenizer_scratch *scratch, tkm_words *out,
                                 tkm_error *error);

void tkm_pre_tokenizer_scratch_free(tkm_pre_tokenizer_scratch *scratch);

#endif
