/* WordPiece: the longest token that fits, again and again; one unknown token if that fails. */
#include "tokenizer/model/kinds.h"
#include "unicode/utf8.h"

tkm_status tkm_wordpiece_prepare(tkm_model *model, tkm_error *error) {
    TKM_TRY(tkm_trie_build(&model->trie, &model->spec->vocab, error));
    model->continuing = TKM_TRIE_ROOT;
    for (size_t i = 0; i < model->prefix.size && model->continuing != TKM_TRIE_NOWHERE; i++)
        model->continuing = tkm_trie_step(&model->trie, model->continuing, model->prefix.data[i]);
    return TKM_OK;
}

/* Returns the token's end, which is `begin` if none fits. No walk outruns the longest token, so
 * the time for a word is linear in its length. */
static size_t longest_token(const tkm_model *model, tkm_bytes word, size_t begin, uint32_t *id) {
    size_t end = begin;
    uint32_t node = begin == 0 ? TKM_TRIE_ROOT : model->continuing;
    for (size_t i = begin; i < word.size && node != TKM_TRIE_NOWHERE; i++) {
        node = tkm_trie_step(&model->trie, node, word.data[i]);
        uint32_t found = model->trie.data[node].id;
        *id = found != TKM_NO_ID ? found : *id;
        end = found != TKM_NO_ID ? i + 1 : end;
    }
    return end;
}

tkm_status tkm_wordpiece_encode(const tkm_model *model, tkm_bytes word, tkm_model_scratch *scratch,
                                tkm_ids *ids, tkm_token_spans *spans, tkm_error *error) {
    (void)scratch;
    size_t limit = model->spec->max_input_chars_per_word, begin = 0, count = 0;
    bool too_long = word.size > limit && tkm_utf8_count(word) > limit;
    for (; !too_long && begin < word.size; count++) {
        uint32_t id = TKM_NO_ID;
        size_t end = longest_token(model, word, begin, &id);
        if (end == begin) break;
        TKM_TRY(tkm_emit_token(id, begin, end, ids, spans, error));
        begin = end;
    }
    if (begin == word.size) return TKM_OK;
    ids->size -= count;
    if (spans) spans->size -= count;
    TKM_TRY(tkm_model_need_unk(model, word, error));
    return tkm_emit_token(model->unk_id, 0, word.size, ids, spans, error);
}
