/* The model: the stage that turns one word into ids. */
#ifndef TKM_TOKENIZER_MODEL_MODEL_H
#define TKM_TOKENIZER_MODEL_MODEL_H

#include "tokenizer/vocab.h"

typedef enum tkm_model_kind {
    TKM_MODEL_BPE,
    TKM_MODEL_UNIGRAM,
    TKM_MODEL_WORDPIECE,
    TKM_MODEL_WORDLEVEL
} tkm_model_kind;

typedef struct tkm_merge {
    uint32_t left, right, merged;
} tkm_merge;

/* What the "model" of a tokenizer.json says. It owns its strings; NULL means absent. */
typedef struct tkm_model_spec {
    tkm_model_kind kind;
    tkm_vocab vocab;
    TKM_ARRAY(tkm_merge) merges; /* BPE, best first. Every id is in `vocab`. */
    TKM_ARRAY(double) scores;    /* Unigram, one for each id. */
    uint32_t unk_id;             /* Unigram; TKM_NO_ID if there is none. */
    char *unk_token;             /* The other kinds. */
    char *continuing_subword_prefix, *end_of_word_suffix;
    size_t max_input_chars_per_word;
    bool fuse_unk, byte_fallback, ignore_merges;
} tkm_model_spec;

void tkm_model_spec_free(tkm_model_spec *spec);

/* The models count a word's symbols in 32 bits. */
#define TKM_MAX_WORD_SIZE TKM_GIB
#define tkm_fail_long_word(error)                                                                  \
    tkm_fail(error, TKM_ERR_LIMIT, "one word is past the limit of 1 GiB; break up the text")

/* Immutable, so threads may share it. */
typedef struct tkm_model tkm_model;

/* One thread's working memory. Start from {0}. */
typedef struct tkm_model_scratch {
    tkm_buffer work, spelling, lattice;
    tkm_ids firsts;
} tkm_model_scratch;

/* The bytes of the word that a token stands for, as the reference's model reports them. */
typedef struct tkm_token_span {
    size_t begin, end;
} tkm_token_span;
typedef TKM_ARRAY(tkm_token_span) tkm_token_spans;

/* `spec` must outlive the model, unchanged and at the same address. */
tkm_status tkm_model_create(const tkm_model_spec *spec, tkm_model **out, tkm_error *error);
void tkm_model_free(tkm_model *model);

/* Appends the ids of `word`, valid UTF-8 as the pre-tokenizer left it, and a span for each unless
 * `spans` is NULL. */
tkm_status tkm_model_encode(const tkm_model *model, tkm_bytes word, tkm_model_scratch *scratch,
                            tkm_ids *ids, tkm_token_spans *spans, tkm_error *error);

void tkm_model_scratch_free(tkm_model_scratch *scratch);

#endif
