#include <stdio.h>
#include <stdlib.h>

#include "tokenizer/model/kinds.h"

static tkm_status encode_whole_word(const tkm_model *model, tkm_bytes word,
                                    tkm_model_scratch *scratch, tkm_ids *ids,
                                    tkm_token_spans *spans, tkm_error *error) {
    (void)scratch;
    uint32_t id = tkm_vocab_find(&model->spec->vocab, word);
    if (id == TKM_NO_ID) TKM_TRY(tkm_model_need_unk(model, word, error));
    return tkm_emit_token(id == TKM_NO_ID ? model->unk_id : id, 0, word.size, ids, spans, error);
}

static const struct {
    tkm_prepare_fn *prepare; /* NULL if the vocabulary is all that it needs. */
    tkm_encode_word_fn *encode;
} kinds[] = {
    [TKM_MODEL_BPE] = {tkm_bpe_prepare, tkm_bpe_encode},
    [TKM_MODEL_UNIGRAM] = {tkm_unigram_prepare, tkm_unigram_encode},
    [TKM_MODEL_WORDPIECE] = {tkm_wordpiece_prepare, tkm_wordpiece_encode},
    [TKM_MODEL_WORDLEVEL] = {NULL, encode_whole_word},
};

static tkm_bytes bytes_or_empty(const char *string) {
    return tkm_bytes_of(string ? string : "");
}

tkm_status tkm_model_create(const tkm_model_spec *spec, tkm_model **out, tkm_error *error) {
    tkm_model *model = *out = calloc(1, sizeof *model);
    if (!model) return tkm_fail_memory(error);
    model->spec = spec;
    model->prefix = bytes_or_empty(spec->continuing_subword_prefix);
    model->suffix = bytes_or_empty(spec->end_of_word_suffix);
    model->unk_id = spec->kind == TKM_MODEL_UNIGRAM ? spec->unk_id : TKM_NO_ID;
    if (spec->kind != TKM_MODEL_UNIGRAM && spec->unk_token)
        model->unk_id = tkm_vocab_find(&spec->vocab, tkm_bytes_of(spec->unk_token));
    memset(model->fallback_ids, 0xFF, sizeof model->fallback_ids);
    for (unsigned byte = 0; spec->byte_fallback && byte < 256; byte++) {
        char spelling[sizeof "<0x00>"];
        snprintf(spelling, sizeof spelling, "<0x%02X>", byte);
        model->fallback_ids[byte] = tkm_vocab_find(&spec->vocab, tkm_bytes_of(spelling));
    }
    tkm_prepare_fn *prepare = kinds[spec->kind].prepare;
    tkm_status status = prepare ? prepare(model, error) : TKM_OK;
    if (status != TKM_OK) {
        tkm_model_free(model);
        *out = NULL;
    }
    return status;
}

void tkm_model_free(tkm_model *model) {
    if (!model) return;
    tkm_pairs_free(&model->pairs);
    free(model->character_ids);
    free(model->trie.data);
    free(model);
}

tkm_status tkm_model_encode(const tkm_model *model, tkm_bytes word, tkm_model_scratch *scratch,
                            tkm_ids *ids, tkm_token_spans *spans, tkm_error *error) {
    if (word.size == 0) return TKM_OK;
    if (word.size > TKM_MAX_WORD_SIZE) return tkm_fail_long_word(error);
    return kinds[model->spec->kind].encode(model, word, scratch, ids, spans, error);
}

tkm_status tkm_model_need_unk(const tkm_model *model, tkm_bytes text, tkm_error *error) {
    if (model->unk_id != TKM_NO_ID) return TKM_OK;
    return tkm_fail(error, TKM_ERR_FORMAT,
                    "the vocabulary cannot spell \"%.*s\" and has no token for unknown text; add "
                    "the model's unknown token to the tokenizer",
                    TKM_SHOW(text));
}

bool tkm_model_can_fall_back(const tkm_model *model, tkm_bytes text) {
    for (size_t i = 0; i < text.size; i++) {
        if (model->fallback_ids[(uint8_t)text.data[i]] == TKM_NO_ID) return false;
    }
    return true;
}

void tkm_model_scratch_free(tkm_model_scratch *scratch) {
    tkm_buffer_free(&scratch->work);
    tkm_buffer_free(&scratch->spelling);
    tkm_buffer_free(&scratch->lattice);
    tkm_ids_free(&scratch->firsts);
}

void tkm_model_spec_free(tkm_model_spec *spec) {
    tkm_vocab_free(&spec->vocab);
    free(spec->merges.data);
    free(spec->scores.data);
    free(spec->unk_token);
    free(spec->continuing_subword_prefix);
    free(spec->end_of_word_suffix);
    *spec = (tkm_model_spec){0};
}
