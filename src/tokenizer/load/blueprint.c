#include "tokenizer/load/blueprint.h"

#include <stdlib.h>

tkm_status tkm_blueprint_create(tkm_blueprint **out, tkm_error *error) {
    *out = NULL;
    tkm_blueprint *blueprint = calloc(1, sizeof *blueprint);
    if (!blueprint) return tkm_fail_memory(error);
    blueprint->model.unk_id = TKM_NO_ID;
    blueprint->roles = json_object();
    blueprint->extra_special_tokens = json_array();
    blueprint->chat_templates = json_object();
    blueprint->model_input_names = json_array();
    blueprint->config = json_object();
    if (!blueprint->roles || !blueprint->extra_special_tokens || !blueprint->chat_templates ||
        !blueprint->model_input_names || !blueprint->config) {
        tkm_blueprint_free(blueprint);
        return tkm_fail_memory(error);
    }
    *out = blueprint;
    return TKM_OK;
}

void tkm_blueprint_free(tkm_blueprint *blueprint) {
    if (!blueprint) return;
    json_t *values[] = {blueprint->normalizer,     blueprint->pre_tokenizer,
                        blueprint->post_processor, blueprint->decoder,
                        blueprint->truncation,     blueprint->padding,
                        blueprint->roles,          blueprint->extra_special_tokens,
                        blueprint->chat_templates, blueprint->model_input_names,
                        blueprint->config};
    for (size_t i = 0; i < TKM_COUNT(values); i++) json_decref(values[i]);
    for (size_t i = 0; i < blueprint->added.size; i++) free(blueprint->added.data[i].content);
    free(blueprint->added.data);
    tkm_vocab_free(&blueprint->added_index);
    tkm_model_spec_free(&blueprint->model);
    free(blueprint->origin);
    free(blueprint->class_name);
    free(blueprint);
}

tkm_blueprint_token *tkm_blueprint_find_added(const tkm_blueprint *blueprint, tkm_bytes content) {
    uint32_t place = tkm_vocab_find(&blueprint->added_index, content);
    return place == TKM_NO_ID ? NULL : &blueprint->added.data[place];
}

uint32_t tkm_blueprint_token_id(const tkm_blueprint *blueprint, tkm_bytes spelling) {
    const tkm_blueprint_token *added = tkm_blueprint_find_added(blueprint, spelling);
    return added ? added->id : tkm_vocab_find(&blueprint->model.vocab, spelling);
}

/* The reference counts the model's tokens, whatever their ids are. */
static uint32_t unused_id(const tkm_blueprint *blueprint) {
    const tkm_model_spec *model = &blueprint->model;
    size_t size =
        model->kind == TKM_MODEL_UNIGRAM ? model->vocab.entries.size : model->vocab.distinct;
    return TKM_MAX(blueprint->next_added_id, (uint32_t)size);
}

tkm_status tkm_blueprint_add_token(tkm_blueprint *blueprint, const tkm_blueprint_token *token,
                                   tkm_error *error) {
    if (token->size == 0) return TKM_OK;
    tkm_bytes content = {token->content, token->size};
    tkm_blueprint_token copy = *token;
    tkm_blueprint_token *known = tkm_blueprint_find_added(blueprint, content);
    if (known) {
        copy.content = known->content;
        copy.id = known->id;
        copy.special |= known->special;
        *known = copy;
        return TKM_OK;
    }

    copy.id = tkm_vocab_find(&blueprint->model.vocab, content);
    if (copy.id == TKM_NO_ID) copy.id = unused_id(blueprint);
    if (copy.id > TKM_MAX_ID)
        return tkm_fail(error, TKM_ERR_LIMIT, "added token \"%.*s\" is past the limit of id %u",
                        TKM_SHOW(content), TKM_MAX_ID);
    TKM_TRY(TKM_RESERVE(&blueprint->added, 1, error));
    copy.content = calloc(content.size + 1, 1);
    if (!copy.content) return tkm_fail_memory(error);
    memcpy(copy.content, content.data, content.size);
    uint32_t place = (uint32_t)blueprint->added.size++;
    blueprint->added.data[place] = copy;
    blueprint->next_added_id = TKM_MAX(blueprint->next_added_id, copy.id + 1);
    return tkm_vocab_add(&blueprint->added_index, content, place, error);
}
