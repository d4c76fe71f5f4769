/* The few steps that every pre-tokenizer is made of. Each works on one word at a time. */
#ifndef TKM_TOKENIZER_SPLIT_STEP_H
#define TKM_TOKENIZER_SPLIT_STEP_H

#include "tokenizer/split/pre_tokenizer.h"
#include "unicode/classes.h"

typedef enum tkm_split_kind {
    /* These cut a word, by what they match and their behaviour. */
    TKM_SPLIT_PATTERN,
    TKM_SPLIT_CHARACTER,
    TKM_SPLIT_TRAIT,
    TKM_SPLIT_WORD_RUNS,
    TKM_SPLIT_SCRIPTS,
    TKM_SPLIT_FIXED_LENGTH,
    /* These rewrite it. */
    TKM_SPLIT_MARK_SPACES,
    TKM_SPLIT_SPELL_BYTES
} tkm_split_kind;

/* What becomes of a match. */
typedef enum tkm_split_behavior {
    TKM_ISOLATED,
    TKM_REMOVED,
    TKM_MERGED_WITH_PREVIOUS,
    TKM_MERGED_WITH_NEXT,
    TKM_CONTIGUOUS
} tkm_split_behavior;

/* Whether a segment, which is a match or a gap between matches, joins the one before it. */
static inline bool tkm_split_joins(tkm_split_behavior behavior, bool after_match, bool is_match) {
    return (behavior == TKM_MERGED_WITH_PREVIOUS && is_match && !after_match) ||
           (behavior == TKM_MERGED_WITH_NEXT && !is_match && after_match) ||
           (behavior == TKM_CONTIGUOUS && is_match == after_match);
}

typedef enum tkm_prefix_scheme {
    TKM_PREFIX_ALWAYS,
    TKM_PREFIX_FIRST,
    TKM_PREFIX_NEVER
} tkm_prefix_scheme;

typedef struct tkm_split_step {
    tkm_split_kind kind;
    tkm_split_behavior behavior;
    bool inverts; /* What lies between the matches counts as the matches. */
    tkm_pattern *pattern;
    uint32_t character; /* The one to match, or the mark that stands for a space. */
    tkm_trait trait;
    size_t length;
    tkm_prefix_scheme prefix; /* When a word that does not begin with the mark gets one. */
} tkm_split_step;
typedef TKM_ARRAY(tkm_split_step) tkm_split_steps;

const tkm_split_steps *tkm_pre_tokenizer_steps(const tkm_pre_tokenizer *pre_tokenizer);

/* Appends the steps of one component of tokenizer.json to `steps`, a tkm_split_steps. */
tkm_status tkm_split_steps_add(void *steps, const json_t *component, tkm_error *error);

/* Appends the pieces of `word`, a range of `text`. */
tkm_status tkm_split_cut(const tkm_split_step *step, tkm_bytes text, tkm_text_range word,
                         tkm_pattern_scratch *scratch, tkm_text_ranges *pieces, tkm_error *error);

#endif
