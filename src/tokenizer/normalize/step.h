/* One step of a normalizer. */
#ifndef TKM_TOKENIZER_NORMALIZE_STEP_H
#define TKM_TOKENIZER_NORMALIZE_STEP_H

#include "tokenizer/normalize/normalizer.h"
#include "unicode/forms.h"

/* Rewrites `*text`, which is not empty: leaves it, narrows it, or builds the new text in the empty
 * `out` and points it there. */
typedef tkm_status (*tkm_normalize_fn)(const void *self, tkm_aligned_text *text,
                                       tkm_aligned_buffer *out, tkm_normalizer_scratch *scratch,
                                       tkm_error *error);

typedef struct tkm_step_ops {
    size_t size; /* Of `self`, which starts zeroed. */
    tkm_status (*init)(void *self, const json_t *json, unsigned variant, tkm_error *error);
    tkm_normalize_fn plain;      /* Keeps the alignments, if the text has any. */
    tkm_normalize_fn tuned;      /* Gives the same, and looks only at what may change. */
    void (*release)(void *self); /* Also after a failed `init`. Either may be NULL. */
} tkm_step_ops;

/* What a step does to each character, in this order. */
typedef enum tkm_character_rule {
    TKM_RULE_NMT = 1 << 0,
    TKM_RULE_CLEAN = 1 << 1,
    TKM_RULE_SPACE_CHINESE = 1 << 2,
    TKM_RULE_DECOMPOSE = 1 << 3,
    TKM_RULE_DROP_ACCENTS = 1 << 4,
    TKM_RULE_DROP_MARKS = 1 << 5,
    TKM_RULE_LOWERCASE = 1 << 6
} tkm_character_rule;

extern const tkm_step_ops tkm_character_step; /* The variant is its rules, or 0 for BERT's. */
extern const tkm_step_ops tkm_form_step;      /* The variant is a tkm_form. */
extern const tkm_step_ops tkm_precompiled_step, tkm_replace_step;
extern const tkm_step_ops tkm_strip_step, tkm_prepend_step, tkm_byte_level_step;

/* Appends the normal form of `text`. */
tkm_status tkm_append_form(tkm_form form, tkm_aligned_text text, tkm_aligned_buffer *out,
                           tkm_normalizer_scratch *scratch, tkm_error *error);

#endif
