/* The words that a tokenizer's model would see in a text, for training. */
#ifndef TKM_TOKENIZER_WORDS_H
#define TKM_TOKENIZER_WORDS_H

#include "tokenizer/encoder.h"

/* Word I is the bytes of `text` from the end of the one before, or 0, to `ends[I]`. */
typedef tkm_status (*tkm_words_fn)(void *context, tkm_bytes text, const uint32_t *ends,
                                   size_t count, tkm_error *error);

/* One thread's. Fill the first group of fields, and leave the rest 0. */
typedef struct tkm_word_reader {
    const tkm_tokenizer *tokenizer;
    tkm_words_fn take;
    void *context;

    tkm_normalizer_scratch normalizer;
    tkm_pre_tokenizer_scratch pre_tokenizer;
    tkm_buffer text;
    tkm_ids ends;
    uint64_t special_count; /* Of the special tokens that texts spelled out. */
} tkm_word_reader;

/* Whether the pre-tokenizer spells text in the byte-level alphabet. */
bool tkm_blueprint_is_byte_level(const tkm_blueprint *blueprint);

/* Hands over the words between the added tokens of `text`, which is valid UTF-8. A byte-level
 * tokenizer's words come as their plain bytes. Any other's are also divided as SentencePiece's
 * trainer divides them, since its pre-tokenizer may leave a whole document as one word. */
tkm_status tkm_read_words(tkm_word_reader *self, tkm_bytes text, bool is_continued,
                          tkm_error *error);

void tkm_word_reader_free(tkm_word_reader *self);

#endif
