/* A digest of all that decides a tokenizer's ids. Datasets record it, so what goes in is fixed. */
#include "tokenizer/load/digest.h"

#include "tokenizer/load/writer.h"
#include "tokenizer/tokenizer.h"

/* Each part is preceded by its size, so that no two tokenizers give the same bytes. */
static void put_part(tkm_text_writer *out, const void *data, size_t size) {
    uint64_t count = size;
    tkm_write_bytes(out, (tkm_bytes){(const char *)&count, sizeof count});
    tkm_write_bytes(out, (tkm_bytes){data, size});
}

static void put_table(tkm_text_writer *out, const void *data, size_t size) {
    tkm_digest digest = tkm_digest_block((tkm_bytes){size > 0 ? data : "", size});
    put_part(out, digest.bytes, sizeof digest.bytes);
}

static void put_string(tkm_text_writer *out, const char *string) {
    put_part(out, string, string ? strlen(string) : 0);
}

static void put_token(tkm_text_writer *out, tkm_bytes spelling, uint32_t id) {
    uint32_t head[] = {id, (uint32_t)spelling.size};
    tkm_write_bytes(out, (tkm_bytes){(const char *)head, sizeof head});
    tkm_write_bytes(out, spelling);
}

static void put_model(tkm_text_writer *out, const tkm_model_spec *model) {
    uint64_t numbers[] = {model->kind,
                          model->unk_id,
                          model->max_input_chars_per_word,
                          model->fuse_unk,
                          model->byte_fallback,
                          model->ignore_merges,
                          model->vocab.entries.size};
    put_part(out, numbers, sizeof numbers);
    put_string(out, model->unk_token);
    put_string(out, model->continuing_subword_prefix);
    put_string(out, model->end_of_word_suffix);
    put_table(out, model->merges.data, model->merges.size * sizeof *model->merges.data);
    put_table(out, model->scores.data, model->scores.size * sizeof *model->scores.data);
    tkm_write_each_token(out, &model->vocab, put_token);
}

static void put_added_spelling(tkm_text_writer *out, const tkm_blueprint_token *token) {
    put_token(out, (tkm_bytes){token->content, token->size}, token->id);
}

static void put_added_token(tkm_text_writer *out, const tkm_blueprint_token *token) {
    bool flags[] = {token->special, token->normalized, token->single_word, token->lstrip,
                    token->rstrip};
    put_part(out, flags, sizeof flags);
    put_added_spelling(out, token);
}

static tkm_hex digest_from(const tkm_text_writer *out, size_t start) {
    tkm_bytes written = tkm_buffer_bytes(&out->bytes);
    return tkm_digest_hex(tkm_digest_block(tkm_bytes_slice(written, start, written.size)));
}

tkm_status tkm_tokenizer_take_digests(const tkm_tokenizer *tokenizer, tkm_tokenizer_digests *out,
                                      tkm_error *error) {
    const tkm_blueprint *blueprint = tkm_tokenizer_blueprint(tokenizer);
    tkm_text_writer text = {.error = error};
    const json_t *values[] = {blueprint->normalizer,     blueprint->pre_tokenizer,
                              blueprint->post_processor, blueprint->decoder,
                              blueprint->roles,          blueprint->chat_templates};
    for (size_t i = 0; i < TKM_COUNT(values); i++)
        tkm_write_value(&text, values[i], JSON_COMPACT | JSON_SORT_KEYS);
    put_part(&text, &blueprint->split_special_tokens, sizeof blueprint->split_special_tokens);
    size_t model_start = text.bytes.size;
    put_model(&text, &blueprint->model);
    size_t model_end = text.bytes.size;
    tkm_write_each_added(&text, blueprint, put_added_token);
    if (text.status == TKM_OK) out->whole = digest_from(&text, 0);
    /* Spelling out the vocabulary takes most of the time, so the second digest uses it again. */
    text.bytes.size = model_end;
    tkm_write_each_added(&text, blueprint, put_added_spelling);
    tkm_write_value(&text, blueprint->normalizer, JSON_COMPACT | JSON_SORT_KEYS);
    tkm_write_value(&text, blueprint->pre_tokenizer, JSON_COMPACT | JSON_SORT_KEYS);
    if (text.status == TKM_OK) out->encoding = digest_from(&text, model_start);
    tkm_buffer_free(&text.bytes);
    return text.status;
}

tkm_status tkm_tokenizer_digest(const tkm_tokenizer *tokenizer, char hex[TKM_TOKENIZER_DIGEST_SIZE],
                                tkm_error *error) {
    tkm_tokenizer_digests digests;
    TKM_TRY(tkm_tokenizer_take_digests(tokenizer, &digests, error));
    memcpy(hex, digests.whole.text, TKM_TOKENIZER_DIGEST_SIZE);
    return TKM_OK;
}
