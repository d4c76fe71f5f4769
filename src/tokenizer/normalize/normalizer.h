/* The normalizer: the stage that rewrites text before it is split. */
#ifndef TKM_TOKENIZER_NORMALIZE_NORMALIZER_H
#define TKM_TOKENIZER_NORMALIZE_NORMALIZER_H

#include <jansson.h>

#include "tokenizer/normalize/changes.h"

/* Immutable, so threads may share it. */
typedef struct tkm_normalizer tkm_normalizer;

/* One thread's working memory, for any normalizer. Start from {0}. */
typedef struct tkm_normalizer_scratch {
    tkm_aligned_buffer results[2], stages[2];
    tkm_changes changes, sorted;
    tkm_pattern_scratch pattern;
} tkm_normalizer_scratch;

typedef enum tkm_normalize_mode {
    TKM_NORMALIZE_WHOLE,
    TKM_NORMALIZE_AFTER_CUT /* For the right side of a text that was cut: Prepend is left out. */
} tkm_normalize_mode;

/* `json` is tokenizer.json's "normalizer", and is not kept. NULL or null changes no text. */
tkm_status tkm_normalizer_create(const json_t *json, tkm_normalizer **out, tkm_error *error);
void tkm_normalizer_free(tkm_normalizer *normalizer);

/* True for one with no steps. */
bool tkm_normalizer_is_empty(const tkm_normalizer *normalizer);

/* `text` is valid UTF-8 that does not lie in `scratch`. `*out` lies in `text` where no step
 * rewrote it, and else in `scratch`, until its next use. */
tkm_status tkm_normalize(const tkm_normalizer *normalizer, tkm_bytes text, tkm_normalize_mode mode,
                         tkm_normalizer_scratch *scratch, tkm_bytes *out, tkm_error *error);

/* The same text the plain way, with alignments that count from the start of `text`. */
tkm_status tkm_normalize_aligned(const tkm_normalizer *normalizer, tkm_bytes text,
                                 tkm_normalize_mode mode, tkm_normalizer_scratch *scratch,
                                 tkm_aligned_text *out, tkm_error *error);

/* The same text and alignments the tuned way. A text that is unchanged may have no alignments. */
tkm_status tkm_normalize_located(const tkm_normalizer *normalizer, tkm_bytes text,
                                 tkm_normalize_mode mode, tkm_normalizer_scratch *scratch,
                                 tkm_aligned_text *out, tkm_error *error);

void tkm_normalizer_scratch_free(tkm_normalizer_scratch *scratch);

#endif
