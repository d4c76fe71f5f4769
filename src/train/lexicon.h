/* The distinct words that merges are learned from, with their counts.
 *
 * Words are ranked by count, then by a hash of their bytes. Where not all fit, the lexicon keeps
 * the longest start of that ranking that does, in whatever order the words came. */
#ifndef TKM_TRAIN_LEXICON_H
#define TKM_TRAIN_LEXICON_H

#include "base/buffer.h"

typedef struct tkm_lexicon_word {
    uint64_t count, hash;
    size_t offset; /* In `text`. */
    size_t size;
} tkm_lexicon_word;

/* Start from {0}, with a `room`. */
typedef struct tkm_lexicon {
    size_t room; /* For the words' bytes, and one more for each word. */
    TKM_ARRAY(tkm_lexicon_word) words;
    tkm_buffer text;
    uint64_t left_out;        /* Distinct words. */
    tkm_lexicon_word cut_off; /* The best of those, if there are any. */
} tkm_lexicon;

/* Each word comes once. */
tkm_status tkm_lexicon_add(tkm_lexicon *self, tkm_bytes word, uint64_t hash, uint64_t count,
                           tkm_error *error);

/* Puts the words in the order of their rank, and leaves out those past the room. */
tkm_status tkm_lexicon_settle(tkm_lexicon *self, tkm_error *error);

static inline tkm_bytes tkm_lexicon_text(const tkm_lexicon *self, size_t index) {
    const tkm_lexicon_word *word = &self->words.data[index];
    return (tkm_bytes){self->text.data + word->offset, word->size};
}

/* Keeps `left_out`. */
void tkm_lexicon_free(tkm_lexicon *self);

#endif
