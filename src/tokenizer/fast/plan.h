/* The inside of a tkm_fast_plan. */
#ifndef TKM_TOKENIZER_FAST_PLAN_H
#define TKM_TOKENIZER_FAST_PLAN_H

#include "tokenizer/fast/fast.h"
#include "tokenizer/fast/junctions.h"
#include "tokenizer/fast/splitter.h"
#include "tokenizer/fast/symbols.h"
#include "tokenizer/split/step.h"

/* How a piece that the cache lacks becomes ids. */
typedef enum tkm_piece_kind {
    TKM_PIECE_GENERAL,    /* Through the general pre-tokenizer and the model. */
    TKM_PIECE_BYTE_LEVEL, /* It is one word: a symbol for each byte, then BPE. */
    TKM_PIECE_SENTENCE,   /* A symbol for each character, or for its bytes, then BPE. */
    TKM_PIECE_CLIP,       /* clip.c finds its words, and their symbols. */
    TKM_PIECE_BYTES       /* There are no merges, so an id for each byte is all. */
} tkm_piece_kind;

/* When a space is put before text that does not begin with one. */
typedef enum tkm_prefix_rule {
    TKM_ADD_SPACE_NEVER,
    TKM_ADD_SPACE_AT_START,
    TKM_ADD_SPACE_ALWAYS
} tkm_prefix_rule;

/* See odd_bytes.c. */
typedef struct tkm_odd_bytes {
    size_t spelling_step; /* The pre-tokenizer's step that spells bytes. */
    bool has_later_steps; /* Then an odd piece may be several words. */
    bool lacks_bytes;
    bool is_odd[256];
} tkm_odd_bytes;

struct tkm_fast_plan {
    tkm_fast_pipeline pipeline;
    const char *name;
    tkm_piece_kind piece_kind;
    tkm_splitter *splitter;     /* NULL if the text is one piece. */
    tkm_junctions *junctions;   /* For the kinds that merge. */
    tkm_symbol_tables *symbols; /* For byte-level pieces and sentences. */
    tkm_model *early_merges;    /* For superwords.c, else NULL. It borrows the model's tables. */
    tkm_odd_bytes odd;
    tkm_prefix_rule prefix;
    bool marks_spaces; /* TKM_SPACE_MARK_CODE counts as a space. */
    bool marks_words;  /* A space before a word becomes that mark, and nothing else happens. */
    bool normalizes;
    uint32_t byte_ids[256]; /* The symbol of each byte; for sentences, of each ASCII character. */
    uint32_t last_byte_ids[256]; /* These two are CLIP's. */
    tkm_splitter *word_matcher;

    bool cuts_at_spaces, cuts_at_punctuation;
    bool cuts_by_table; /* Wherever the compiled splitter allows, as nothing rewrites the text. */
};

/* The stages of a normalizer or pre-tokenizer, with every Sequence unfolded. */
typedef struct tkm_stages {
    const json_t *at[8];
    size_t count;
    bool overflowed;
} tkm_stages;

tkm_stages tkm_stages_of(const json_t *json, const char *list_key);
bool tkm_stage_has(const json_t *stage, const char *key, const char *value);
bool tkm_stage_is(const json_t *stage, const char *type);

/* True for a Replace of each space by TKM_SPACE_MARK_CODE. */
bool tkm_stage_marks_spaces(const json_t *stage);

/* Each sets `name`, and what else its way needs, only if that way is exact for the pipeline. */
tkm_status tkm_plan_byte_level(tkm_fast_plan *plan, const tkm_stages *splits, tkm_error *error);
tkm_status tkm_plan_sentences(tkm_fast_plan *plan, const tkm_stages *splits, tkm_error *error);
tkm_status tkm_plan_neighbours(tkm_fast_plan *plan, const tkm_stages *splits, tkm_error *error);

/* For a plan whose first stage is CLIP's pattern. It changes nothing unless the rest fits too. */
tkm_status tkm_plan_clip_words(tkm_fast_plan *plan, const tkm_stages *splits, tkm_error *error);

/* Sets `odd` and `byte_ids`, unless a step after `spelling_step` could change any word. */
bool tkm_plan_odd_bytes(tkm_fast_plan *plan, size_t spelling_step);

static inline bool tkm_plan_has_odd_bytes(const tkm_fast_plan *plan) {
    return plan->odd.has_later_steps || plan->odd.lacks_bytes;
}

/* Gives the piece's words, spelled in the byte-level alphabet, or none if it has no odd byte. */
tkm_status tkm_split_odd_piece(const tkm_fast_plan *plan, tkm_bytes piece,
                               tkm_pre_tokenizer_scratch *scratch, tkm_words *words,
                               tkm_error *error);

/* For a byte-level splitter whose pieces run on over spaces. */
tkm_status tkm_plan_superwords(tkm_fast_plan *plan, tkm_error *error);

/* Gives the plan a splitter, whose classes are all 0. */
tkm_status tkm_plan_add_splitter(tkm_fast_plan *plan, tkm_split_rule rule, tkm_error *error);

/* True if a spelling and an id each name one token. */
bool tkm_plan_has_distinct_tokens(const tkm_fast_plan *plan);

/* True for BPE with distinct tokens and no affixes. */
bool tkm_plan_has_plain_bpe(const tkm_fast_plan *plan);

void tkm_plan_cuts(tkm_fast_plan *plan);

#endif
