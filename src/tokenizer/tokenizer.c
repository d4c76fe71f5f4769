/* Building a tokenizer, and its vocabulary. */
#include <stdlib.h>

#include "tokenizer/decode/table.h"
#include "tokenizer/model/kinds.h"
#include "tokenizer/pipeline.h"
#include "unicode/utf8.h"

/* Derives all that depends on the added tokens. */
static tkm_status index_added_tokens(tkm_tokenizer *tokenizer, tkm_error *error) {
    const tkm_blueprint *blueprint = tokenizer->blueprint;
    const tkm_vocab *vocab = &blueprint->model.vocab;
    tkm_decode_table_free(atomic_exchange(&tokenizer->caches->decode_table, NULL));
    tkm_added_set_free(&tokenizer->added);
    TKM_TRY(tkm_added_set_init(&tokenizer->added, blueprint, tokenizer->normalizer, error));

    tokenizer->vocab_size = vocab->distinct;
    for (size_t i = 0; i < blueprint->added.size; i++) {
        const tkm_blueprint_token *token = &blueprint->added.data[i];
        tokenizer->vocab_size +=
            tkm_vocab_find(vocab, (tkm_bytes){token->content, token->size}) == TKM_NO_ID;
    }
    size_t id_limit = TKM_MAX(vocab->entry_of_id.size, tokenizer->added.id_limit);
    tokenizer->max_id =
        (uint32_t)(TKM_MAX(id_limit, (size_t)tokenizer->post_processor.max_id + 1) - 1);
    tokenizer->hot_path_normalizes =
        tokenizer->has_normalizer &&
        (!tkm_fast_plan_normalizes(tokenizer->plan) || tokenizer->added.normalized.longest > 0);
    return TKM_OK;
}

static tkm_status build_stages(tkm_tokenizer *tokenizer, tkm_error *error) {
    const tkm_blueprint *blueprint = tokenizer->blueprint;
    tokenizer->caches = calloc(1, sizeof *tokenizer->caches);
    if (!tokenizer->caches) return tkm_fail_memory(error);
    TKM_TRY(tkm_isa_select(&tokenizer->isa, error));
    TKM_TRY(tkm_normalizer_create(blueprint->normalizer, &tokenizer->normalizer, error));
    TKM_TRY(tkm_pre_tokenizer_create(blueprint->pre_tokenizer, &tokenizer->pre_tokenizer, error));
    TKM_TRY(tkm_post_processor_init(&tokenizer->post_processor, blueprint->post_processor, error));
    TKM_TRY(tkm_decoder_init(&tokenizer->decoder, blueprint->decoder, error));
    TKM_TRY(tkm_model_create(&blueprint->model, &tokenizer->model, error));
    tkm_fast_pipeline pipeline = {.normalizer_json = blueprint->normalizer,
                                  .pre_tokenizer_json = blueprint->pre_tokenizer,
                                  .pre_tokenizer = tokenizer->pre_tokenizer,
                                  .model_spec = &blueprint->model,
                                  .model = tokenizer->model};
    TKM_TRY(tkm_fast_plan_create(&pipeline, &tokenizer->plan, error));
    tokenizer->has_normalizer = !tkm_normalizer_is_empty(tokenizer->normalizer);
    tokenizer->start_needs_alignments =
        tokenizer->has_normalizer && tkm_pre_tokenizer_marks_start(tokenizer->pre_tokenizer);
    return index_added_tokens(tokenizer, error);
}

tkm_status tkm_tokenizer_build(tkm_blueprint *blueprint, tkm_tokenizer **out, tkm_error *error) {
    *out = NULL;
    tkm_tokenizer *tokenizer = calloc(1, sizeof *tokenizer);
    if (!tokenizer) {
        tkm_blueprint_free(blueprint);
        return tkm_fail_memory(error);
    }
    tokenizer->blueprint = blueprint;
    tkm_status status = build_stages(tokenizer, error);
    if (status != TKM_OK) {
        if (blueprint->origin) tkm_error_prefix(error, "%s", blueprint->origin);
        tkm_tokenizer_free(tokenizer);
        return status;
    }
    *out = tokenizer;
    return TKM_OK;
}

void tkm_tokenizer_free(tkm_tokenizer *tokenizer) {
    if (!tokenizer) return;
    if (tokenizer->caches) {
        for (size_t i = 0; i < TKM_POOL_SLOTS; i++)
            tkm_encoder_free(tokenizer->caches->idle_encoders[i]);
        tkm_decode_table_free(tokenizer->caches->decode_table);
        free(tokenizer->caches->locator);
        free(tokenizer->caches);
    }
    tkm_added_set_free(&tokenizer->added);
    tkm_fast_plan_free(tokenizer->plan);
    tkm_model_free(tokenizer->model);
    tkm_decoder_free(&tokenizer->decoder);
    tkm_post_processor_free(&tokenizer->post_processor);
    tkm_pre_tokenizer_free(tokenizer->pre_tokenizer);
    tkm_normalizer_free(tokenizer->normalizer);
    tkm_blueprint_free(tokenizer->blueprint);
    free(tokenizer);
}

uint32_t tkm_tokenizer_unknown_id(const tkm_tokenizer *tokenizer) {
    return tokenizer->model->unk_id;
}

const tkm_blueprint *tkm_tokenizer_blueprint(const tkm_tokenizer *tokenizer) {
    return tokenizer->blueprint;
}

size_t tkm_tokenizer_vocab_size(const tkm_tokenizer *tokenizer) {
    return tokenizer->vocab_size;
}

uint32_t tkm_tokenizer_max_id(const tkm_tokenizer *tokenizer) {
    return tokenizer->max_id;
}

uint32_t tkm_tokenizer_token_to_id(const tkm_tokenizer *tokenizer, tkm_bytes token) {
    return tkm_blueprint_token_id(tokenizer->blueprint, token);
}

tkm_bytes tkm_tokenizer_id_to_token(const tkm_tokenizer *tokenizer, uint32_t id) {
    const tkm_added_entry *added = tkm_added_set_find(&tokenizer->added, id);
    return added ? added->spelling : tkm_vocab_spelling(&tokenizer->blueprint->model.vocab, id);
}

bool tkm_tokenizer_is_special(const tkm_tokenizer *tokenizer, uint32_t id) {
    const tkm_added_entry *added = tkm_added_set_find(&tokenizer->added, id);
    return added && added->token->special;
}

const uint32_t *tkm_tokenizer_prefix_ids(const tkm_tokenizer *tokenizer, size_t *count) {
    *count = tokenizer->post_processor.prefix.size;
    return tokenizer->post_processor.prefix.data;
}

const uint32_t *tkm_tokenizer_suffix_ids(const tkm_tokenizer *tokenizer, size_t *count) {
    *count = tokenizer->post_processor.suffix.size;
    return tokenizer->post_processor.suffix.data;
}

size_t tkm_tokenizer_template_size(const tkm_tokenizer *tokenizer, bool pair) {
    const tkm_post_processor *processor = &tokenizer->post_processor;
    return pair ? processor->pair.token_count : processor->single.token_count;
}

static uint32_t flags_of(const tkm_blueprint_token *token) {
    return (token->special ? TKM_TOKEN_SPECIAL : 0U) |
           (token->normalized ? TKM_TOKEN_NORMALIZED : 0U) |
           (token->single_word ? TKM_TOKEN_SINGLE_WORD : 0U) |
           (token->lstrip ? TKM_TOKEN_LSTRIP : 0U) | (token->rstrip ? TKM_TOKEN_RSTRIP : 0U);
}

bool tkm_tokenizer_added_token(const tkm_tokenizer *tokenizer, size_t index,
                               tkm_added_token *token) {
    if (index >= tokenizer->blueprint->added.size) return false;
    const tkm_blueprint_token *found = &tokenizer->blueprint->added.data[index];
    *token = (tkm_added_token){{found->content, found->size}, found->id, flags_of(found)};
    return true;
}

static tkm_blueprint_token blueprint_token(const tkm_added_token *token) {
    return (tkm_blueprint_token){.content = (char *)token->content.data,
                                 .size = token->content.size,
                                 .special = token->flags & TKM_TOKEN_SPECIAL,
                                 .normalized = token->flags & TKM_TOKEN_NORMALIZED,
                                 .single_word = token->flags & TKM_TOKEN_SINGLE_WORD,
                                 .lstrip = token->flags & TKM_TOKEN_LSTRIP,
                                 .rstrip = token->flags & TKM_TOKEN_RSTRIP};
}

static tkm_status check_tokens(const tkm_tokenizer *tokenizer, const tkm_added_token *tokens,
                               size_t count, tkm_error *error) {
    for (size_t i = 0; i < count; i++) {
        tkm_blueprint_token token = blueprint_token(&tokens[i]);
        if (flags_of(&token) != tokens[i].flags)
            return tkm_fail(error, TKM_ERR_ARGUMENT, "token %zu has an unknown flag", i);
        if (tkm_utf8_valid_prefix(tokenizer->isa, tokens[i].content) < token.size)
            return tkm_fail(error, TKM_ERR_FORMAT, "token %zu is not valid UTF-8", i);
    }
    return TKM_OK;
}

tkm_status tkm_tokenizer_add_tokens(tkm_tokenizer *tokenizer, const tkm_added_token *tokens,
                                    size_t count, size_t *changed, tkm_error *error) {
    TKM_TRY(check_tokens(tokenizer, tokens, count, error));
    size_t changes = 0;
    tkm_status status = TKM_OK;
    for (size_t i = 0; i < count && status == TKM_OK; i++) {
        const tkm_blueprint_token *known =
            tkm_blueprint_find_added(tokenizer->blueprint, tokens[i].content);
        if (tokens[i].content.size == 0 || (known && flags_of(known) == tokens[i].flags)) continue;
        tkm_blueprint_token token = blueprint_token(&tokens[i]);
        status = tkm_blueprint_add_token(tokenizer->blueprint, &token, error);
        changes++;
    }
    if (changed) *changed = changes;
    /* Also after a failure: the tokens before it were added, and may have moved the others. */
    if (changes > 0) TKM_TRY(index_added_tokens(tokenizer, error));
    return status;
}
