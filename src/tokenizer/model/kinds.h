/* What the kinds of model share. Each kind has a file of its own. */
#ifndef TKM_TOKENIZER_MODEL_KINDS_H
#define TKM_TOKENIZER_MODEL_KINDS_H

#include "tokenizer/model/merge.h"
#include "tokenizer/model/trie.h"

struct tkm_model {
    const tkm_model_spec *spec;
    tkm_bytes prefix, suffix;   /* Empty where the spec has none. */
    uint32_t unk_id;            /* TKM_NO_ID if there is none. */
    uint32_t fallback_ids[256]; /* Of <0x00> to <0xFF>; TKM_NO_ID without byte fallback. */

    tkm_pairs pairs; /* BPE */
    tkm_merge_fn *merge;
    uint32_t *character_ids; /* By code point, for the Basic Multilingual Plane. */

    tkm_trie trie;       /* Unigram and WordPiece */
    uint32_t continuing; /* The node that `prefix` leads to. */
    double unk_score;
};

typedef tkm_status tkm_prepare_fn(tkm_model *model, tkm_error *error);
typedef tkm_status tkm_encode_word_fn(const tkm_model *model, tkm_bytes word,
                                      tkm_model_scratch *scratch, tkm_ids *ids,
                                      tkm_token_spans *spans, tkm_error *error);

tkm_prepare_fn tkm_bpe_prepare, tkm_unigram_prepare, tkm_wordpiece_prepare;
tkm_encode_word_fn tkm_bpe_encode, tkm_unigram_encode, tkm_wordpiece_encode;

/* BPE's first half: the symbols that are then merged. */
tkm_encode_word_fn tkm_bpe_symbols;

static inline tkm_status tkm_emit_token(uint32_t id, size_t begin, size_t end, tkm_ids *ids,
                                        tkm_token_spans *spans, tkm_error *error) {
    if (spans) TKM_TRY(TKM_PUSH(spans, error, (tkm_token_span){begin, end}));
    return TKM_PUSH(ids, error, id);
}

/* Fails if the model has no token for unknown text. */
tkm_status tkm_model_need_unk(const tkm_model *model, tkm_bytes text, tkm_error *error);

/* True if byte fallback has a token for each byte. */
bool tkm_model_can_fall_back(const tkm_model *model, tkm_bytes text);

/* The id of one character, or TKM_NO_ID. For BPE only. */
static inline uint32_t tkm_bpe_character_id(const tkm_model *model, uint32_t code_point,
                                            tkm_bytes character) {
    return code_point <= UINT16_MAX ? model->character_ids[code_point]
                                    : tkm_vocab_find(&model->spec->vocab, character);
}

tkm_status tkm_bpe_merge(const tkm_model *model, tkm_model_scratch *scratch, tkm_merge_job *jobs,
                         size_t count, tkm_error *error);

/* Appends the ids of words that are not empty. `id_ends` receives the size of `ids` after each. */
tkm_status tkm_unigram_encode_many(const tkm_model *model, const tkm_bytes *words, size_t count,
                                   tkm_model_scratch *scratch, tkm_ids *ids, size_t *id_ends,
                                   tkm_error *error);

#endif
