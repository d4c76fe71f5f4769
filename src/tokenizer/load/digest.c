/* A digest of all that decides a tokenizer's ids. Datasets record it, so what goes in is fixed. */
#include "base/digest.h"
#include "tokenizer/load/writer.h"
#include "tokenizer/tokenizer.h"
#include "tokenmill/tokenizer_load.h"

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

static void put_added_token(tkm_text_writer *out, const tkm_blueprint_token *token) {
    bool flags[] = {token->special, token->normalized, token->single_word, token->lstrip,
                    token->rstrip};
    put_part(out, flags, sizeof flags);
    put_token(out, (tkm_bytes){token->content, token->size}, token->id);
}

tkm_status tkm_tokenizer_digest(const tkm_tokenizer *tokenizer, char hex[TKM_TOKENIZER_DIGEST_SIZE],
                                tkm_error *error) {
    const tkm_blueprint *blueprint = tkm_tokenizer_blueprint(tokenizer);
    tkm_text_writer out = {.error = error};
    const json_t *values[] = {blueprint->normalizer,     blueprint->pre_tokenizer,
                              blueprint->post_processor, blueprint->decoder,
                              blueprint->roles,          blueprint->chat_templates};
    for (size_t i = 0; i < TKM_COUNT(values); i++)
        tkm_write_value(&out, values[i], JSON_COMPACT | JSON_SORT_KEYS);
    put_part(&out, &blueprint->split_special_tokens, sizeof blueprint->split_special_tokens);
    put_model(&out, &blueprint->model);
    tkm_write_each_added(&out, blueprint, put_added_token);
    if (out.status == TKM_OK)
        memcpy(hex, tkm_digest_hex(tkm_digest_block(tkm_buffer_bytes(&out.bytes))).text,
               TKM_TOKENIZER_DIGEST_SIZE);
    tkm_buffer_free(&out.bytes);
    return out.status;
}
