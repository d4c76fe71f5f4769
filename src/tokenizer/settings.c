/* A tokenizer's roles, chat templates and other settings: reading, describing and changing them. */
#include "base/json_out.h"
#include "store/json_tree.h"
#include "tokenizer/pipeline.h"

static tkm_bytes string_bytes(const json_t *string) {
    return (tkm_bytes){json_string_value(string), json_string_length(string)};
}

uint32_t tkm_tokenizer_role_id(const tkm_tokenizer *tokenizer, const char *role) {
    tkm_bytes spelling = string_bytes(json_object_get(tokenizer->blueprint->roles, role));
    return spelling.data ? tkm_tokenizer_token_to_id(tokenizer, spelling) : TKM_NO_ID;
}

tkm_bytes tkm_tokenizer_chat_template(const tkm_tokenizer *tokenizer, const char *name) {
    return string_bytes(
        json_object_get(tokenizer->blueprint->chat_templates, name ? name : "default"));
}

/* The functions that make JSON give NULL when memory runs out. */

static json_t *unless_failed(json_t *json, bool failed) {
    if (!failed) return json;
    json_decref(json);
    return NULL;
}

static json_t *id_list(const tkm_ids *ids) {
    json_t *list = json_array();
    bool failed = false;
    for (size_t i = 0; i < ids->size && !failed; i++)
        failed = json_array_append_new(list, json_integer(ids->data[i])) != 0;
    return unless_failed(list, failed);
}

static json_t *role_ids(const tkm_tokenizer *tokenizer) {
    json_t *ids = json_object();
    bool failed = false;
    const char *role;
    const json_t *spelling;
    json_object_foreach(tokenizer->blueprint->roles, role, spelling) {
        uint32_t id = tkm_tokenizer_token_to_id(tokenizer, string_bytes(spelling));
        json_t *value = id == TKM_NO_ID ? json_null() : json_integer(id);
        failed |= json_object_set_new(ids, role, value) != 0;
    }
    return unless_failed(ids, failed);
}

static json_t *key_list(json_t *object) {
    json_t *list = json_array();
    bool failed = false;
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at))
        failed |= json_array_append_new(list, json_string(json_object_iter_key(at))) != 0;
    return unless_failed(list, failed);
}

/* A Sequence is named by its stages, joined with " + ". */
static tkm_status append_stage_name(tkm_buffer *name, const json_t *stage, const char *list_key,
                                    tkm_error *error) {
    const json_t *stages = json_object_get(stage, list_key);
    for (size_t i = 0; i < json_array_size(stages); i++)
        TKM_TRY(append_stage_name(name, json_array_get(stages, i), list_key, error));
    if (stages || !json_is_object(stage)) return TKM_OK;
    const char *type = json_string_value(json_object_get(stage, "type"));
    return tkm_buffer_printf(name, error, "%s%s", name->size ? " + " : "", type ? type : "unnamed");
}

static json_t *stage_name(const json_t *stage, const char *list_key) {
    tkm_buffer name = {0};
    json_t *json = NULL;
    if (append_stage_name(&name, stage, list_key, NULL) == TKM_OK)
        json = name.size ? json_stringn(name.data, name.size) : json_null();
    tkm_buffer_free(&name);
    return json;
}

static const char *side_name(bool left) {
    return left ? "left" : "right";
}

static json_t *description(const tkm_tokenizer *tokenizer) {
    static const char *const models[] = {[TKM_MODEL_BPE] = "BPE",
                                         [TKM_MODEL_UNIGRAM] = "Unigram",
                                         [TKM_MODEL_WORDPIECE] = "WordPiece",
                                         [TKM_MODEL_WORDLEVEL] = "WordLevel"};
    const tkm_blueprint *blueprint = tokenizer->blueprint;
    json_int_t max_length = (json_int_t)TKM_MIN(blueprint->model_max_length, (uint64_t)INT64_MAX);
    /* Copies, since threads may not share a reference count. */
    const struct {
        const char *key;
        json_t *value;
    } fields[] = {
        {"class", blueprint->class_name ? json_string(blueprint->class_name) : json_null()},
        {"model", json_string(models[blueprint->model.kind])},
        {"normalizer", stage_name(blueprint->normalizer, "normalizers")},
        {"pre_tokenizer", stage_name(blueprint->pre_tokenizer, "pretokenizers")},
        {"post_processor", stage_name(blueprint->post_processor, "processors")},
        {"decoder", stage_name(blueprint->decoder, "decoders")},
        {"splitter", json_string(tkm_fast_plan_name(tokenizer->plan))},
        {"vocab_size", json_integer((json_int_t)tokenizer->vocab_size)},
        {"model_vocab_size", json_integer((json_int_t)blueprint->model.vocab.distinct)},
        {"max_id", json_integer(tokenizer->max_id)},
        {"added_tokens", json_integer((json_int_t)blueprint->added.size)},
        {"special_tokens", json_deep_copy(blueprint->roles)},
        {"special_token_ids", role_ids(tokenizer)},
        {"extra_special_tokens", json_deep_copy(blueprint->extra_special_tokens)},
        {"prefix_ids", id_list(&tokenizer->post_processor.prefix)},
        {"suffix_ids", id_list(&tokenizer->post_processor.suffix)},
        {"model_max_length", max_length ? json_integer(max_length) : json_null()},
        {"padding_side", json_string(side_name(blueprint->pad_left))},
        {"truncation_side", json_string(side_name(blueprint->truncate_left))},
        {"split_special_tokens", json_boolean(blueprint->split_special_tokens)},
        {"clean_up_tokenization_spaces", json_boolean(blueprint->clean_up_tokenization_spaces)},
        {"model_input_names", json_deep_copy(blueprint->model_input_names)},
        {"chat_templates", key_list(blueprint->chat_templates)},
    };
    json_t *object = json_object();
    bool failed = false;
    for (size_t i = 0; i < TKM_COUNT(fields); i++)
        failed |= json_object_set_new(object, fields[i].key, fields[i].value) != 0;
    return unless_failed(object, failed);
}

tkm_status tkm_tokenizer_describe(const tkm_tokenizer *tokenizer, tkm_buffer *json,
                                  tkm_error *error) {
    json_t *object = description(tokenizer);
    return object ? tkm_json_emit(TKM_OK, object, json, error) : tkm_fail_memory(error);
}

tkm_status tkm_tokenizer_loaded_settings(const tkm_tokenizer *tokenizer, tkm_buffer *json,
                                         tkm_error *error) {
    /* A copy, since threads share the tokenizer, and Jansson's counts of owners with it. */
    json_t *object = json_deep_copy(tokenizer->blueprint->config);
    return object ? tkm_json_emit(TKM_OK, object, json, error) : tkm_fail_memory(error);
}

static tkm_status wrong_value(tkm_error *error, const char *key, const char *expected) {
    return tkm_fail(error, TKM_ERR_ARGUMENT, "the setting \"%s\" must be %s", key, expected);
}

static tkm_status read_list(const char *key, json_t *value, json_t **list, tkm_error *error) {
    bool valid = json_is_array(value);
    for (size_t i = 0; i < json_array_size(value); i++)
        valid &= json_is_string(json_array_get(value, i));
    *list = value;
    return valid ? TKM_OK : wrong_value(error, key, "a list of strings");
}

static tkm_status read_table(const char *key, json_t *value, bool allows_null, json_t **table,
                             tkm_error *error) {
    bool valid = json_is_object(value);
    for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at)) {
        const json_t *member = json_object_iter_value(at);
        valid &= json_is_string(member) || (allows_null && json_is_null(member));
    }
    *table = value;
    return valid ? TKM_OK : wrong_value(error, key, "an object of strings");
}

static tkm_status read_side(const char *key, const json_t *value, bool *left, tkm_error *error) {
    *left = tkm_bytes_is(string_bytes(value), "left");
    if (*left || tkm_bytes_is(string_bytes(value), "right")) return TKM_OK;
    return wrong_value(error, key, "\"left\" or \"right\"");
}

static tkm_status read_switch(const char *key, const json_t *value, bool *on, tkm_error *error) {
    *on = json_is_true(value);
    return json_is_boolean(value) ? TKM_OK : wrong_value(error, key, "true or false");
}

/* `draft` borrows its JSON; its `roles` becomes the changes to them. */
static tkm_status read_setting(tkm_blueprint *draft, const char *key, json_t *value,
                               tkm_error *error) {
    tkm_bytes name = tkm_bytes_of(key);
    if (tkm_bytes_is(name, "special_tokens"))
        return read_table(key, value, true, &draft->roles, error);
    if (tkm_bytes_is(name, "chat_templates"))
        return read_table(key, value, false, &draft->chat_templates, error);
    if (tkm_bytes_is(name, "extra_special_tokens"))
        return read_list(key, value, &draft->extra_special_tokens, error);
    if (tkm_bytes_is(name, "model_input_names"))
        return read_list(key, value, &draft->model_input_names, error);
    if (tkm_bytes_is(name, "padding_side")) return read_side(key, value, &draft->pad_left, error);
    if (tkm_bytes_is(name, "truncation_side"))
        return read_side(key, value, &draft->truncate_left, error);
    if (tkm_bytes_is(name, "split_special_tokens"))
        return read_switch(key, value, &draft->split_special_tokens, error);
    if (tkm_bytes_is(name, "clean_up_tokenization_spaces")) {
        TKM_TRY(read_switch(key, value, &draft->clean_up_tokenization_spaces, error));
        draft->clean_up_tokenization_spaces &= tkm_can_clean_up(draft);
        return TKM_OK;
    }
    if (!tkm_bytes_is(name, "model_max_length"))
        return tkm_fail(error, TKM_ERR_ARGUMENT, "there is no setting \"%.120s\"", key);
    draft->model_max_length = (uint64_t)json_integer_value(value);
    if (json_is_null(value) || json_integer_value(value) > 0) return TKM_OK;
    return wrong_value(error, key, "a positive whole number, or null");
}

static bool copy_role(json_t *merged, const char *role, json_t *roles, json_t *changes) {
    json_t *spelling = json_object_get(changes, role);
    if (!spelling) spelling = json_object_get(roles, role);
    return !json_is_string(spelling) || json_object_set(merged, role, spelling) == 0;
}

/* The standard roles come first, in the reference's order. */
static json_t *merge_roles(json_t *roles, json_t *changes) {
    static const char *const standard[] = {"bos_token", "eos_token", "unk_token", "sep_token",
                                           "pad_token", "cls_token", "mask_token"};
    json_t *merged = json_object();
    json_t *sources[] = {roles, changes};
    bool failed = false;
    for (size_t i = 0; i < TKM_COUNT(standard); i++)
        failed |= !copy_role(merged, standard[i], roles, changes);
    for (size_t i = 0; i < TKM_COUNT(sources); i++) {
        for (void *at = json_object_iter(sources[i]); at;
             at = json_object_iter_next(sources[i], at))
            failed |= !copy_role(merged, json_object_iter_key(at), roles, changes);
    }
    return unless_failed(merged, failed);
}

static void trade_reference(json_t *old, json_t *replacement) {
    json_incref(replacement);
    json_decref(old);
}

/* Changes all settings or none. */
static tkm_status apply_settings(tkm_blueprint *blueprint, json_t *settings, tkm_error *error) {
    if (!json_is_object(settings))
        return tkm_fail(error, TKM_ERR_ARGUMENT, "the settings must be a JSON object");
    tkm_blueprint draft = *blueprint;
    const char *key;
    json_t *value;
    json_object_foreach(settings, key, value) {
        TKM_TRY(read_setting(&draft, key, value, error));
    }
    draft.roles = merge_roles(blueprint->roles, draft.roles);
    if (!draft.roles) return tkm_fail_memory(error);
    json_decref(blueprint->roles);
    trade_reference(blueprint->chat_templates, draft.chat_templates);
    trade_reference(blueprint->extra_special_tokens, draft.extra_special_tokens);
    trade_reference(blueprint->model_input_names, draft.model_input_names);
    *blueprint = draft;
    return TKM_OK;
}

tkm_status tkm_tokenizer_configure(tkm_tokenizer *tokenizer, tkm_bytes json, tkm_error *error) {
    json_t *settings;
    tkm_status status = tkm_json_parse(json, &settings, error);
    if (status == TKM_ERR_FORMAT) {
        tkm_error_prefix(error, "the settings are not JSON");
        return TKM_ERR_ARGUMENT;
    }
    if (status == TKM_OK) status = apply_settings(tokenizer->blueprint, settings, error);
    json_decref(settings);
    return status;
}
