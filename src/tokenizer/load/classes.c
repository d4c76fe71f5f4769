/* Building the stages that the table of classes describes. */
#include "tokenizer/load/classes.h"
#include "tokenizer/load/patterns.h"
#include "tokenizer/load/stages.h"
#include "tokenizer/load/values.h"

static tkm_status set_defaults(tkm_loader *loader) {
    json_t *defaults, *value;
    const char *key;
    TKM_TRY(tkm_class_part(loader, "defaults", &defaults));
    json_object_foreach(defaults, key, value) {
        /* Null empties a role, and for any other setting it asks for the default. */
        bool is_role = tkm_bytes_ends_with(tkm_bytes_of(key), tkm_bytes_of("_token"));
        if (!is_role && !tkm_value_get(loader->settings, key))
            json_object_del(loader->settings, key);
        TKM_TRY(tkm_value_set_default(loader->settings, key, json_incref(value), loader->error));
    }
    json_t *pad = json_object_get(loader->blueprint->padding, "pad_token");
    return pad ? tkm_value_set_default(loader->settings, "pad_token", json_incref(pad),
                                       loader->error)
               : TKM_OK;
}

static tkm_status check_fixed_settings(tkm_loader *loader) {
    json_t *fixed, *usual;
    const char *key;
    TKM_TRY(tkm_class_part(loader, "fixed_settings", &fixed));
    json_object_foreach(fixed, key, usual) {
        json_t *given = tkm_value_get(loader->settings, key);
        if (given && !json_equal(given, usual) &&
            !json_equal(tkm_value_token_content(given), usual))
            return tkm_fail(loader->error, TKM_ERR_UNSUPPORTED,
                            "the class %s is covered only with its default \"%s\"",
                            loader->class->name, key);
    }
    return TKM_OK;
}

/* NULL if the settings name none. */
static json_t *unknown_token(const tkm_loader *loader) {
    return tkm_value_token_content(json_object_get(loader->settings, "unk_token"));
}

static tkm_status use_unk_id(tkm_loader *loader) {
    tkm_model_spec *model = &loader->blueprint->model;
    json_t *rule;
    TKM_TRY(tkm_class_part(loader, "unk_id", &rule));
    if (!rule) return TKM_OK;
    const json_t *number = NULL;
    if (tkm_value_flag(rule, "by_setting", false))
        number = tkm_value_get(loader->settings, "unk_id");
    if (!number) number = tkm_value_get(rule, "otherwise");
    uint64_t id = number ? (uint64_t)json_integer_value(number) : TKM_NO_ID;
    if (tkm_value_flag(rule, "by_spelling", false) && unknown_token(loader)) {
        uint32_t found = tkm_vocab_find(&model->vocab, tkm_value_text(unknown_token(loader)));
        if (found != TKM_NO_ID) id = found;
    }
    if (id >= model->scores.size)
        return tkm_fail(loader->error, TKM_ERR_FORMAT,
                        "the vocabulary lacks the unknown token that %s needs",
                        loader->class->name);
    model->unk_id = (uint32_t)id;
    return TKM_OK;
}

static tkm_status use_model_options(tkm_loader *loader) {
    tkm_model_spec *model = &loader->blueprint->model;
    json_t *options;
    TKM_TRY(tkm_class_part(loader, "model", &options));
    model->fuse_unk = tkm_value_flag(options, "fuse_unk", false);
    model->byte_fallback = tkm_value_flag(options, "byte_fallback", false);
    model->ignore_merges = false;
    model->max_input_chars_per_word =
        (size_t)json_integer_value(json_object_get(options, "max_input_chars_per_word"));
    const struct {
        char **slot;
        const json_t *value;
    } strings[] = {
        {&model->unk_token, json_object_get(options, "unk_token") ? unknown_token(loader) : NULL},
        {&model->continuing_subword_prefix, json_object_get(options, "continuing_subword_prefix")},
        {&model->end_of_word_suffix, json_object_get(options, "end_of_word_suffix")}};
    for (size_t i = 0; i < TKM_COUNT(strings); i++)
        TKM_TRY(tkm_model_set_string(strings[i].slot, json_string_value(strings[i].value),
                                     loader->error));
    if (model->kind == TKM_MODEL_WORDPIECE && !model->unk_token)
        return tkm_fail(loader->error, TKM_ERR_FORMAT, "WordPiece needs an \"unk_token\"");
    return use_unk_id(loader);
}

static tkm_status use_stage(tkm_loader *loader, const char *part, json_t **slot) {
    json_t *stage;
    TKM_TRY(tkm_class_part(loader, part, &stage));
    json_t *members = json_object_get(stage, "normalizers");
    for (size_t i = 0; i < json_array_size(members); i++)
        if (json_is_string(json_array_get(members, i)))
            json_array_set(members, i, loader->precompiled);
    json_decref(*slot);
    *slot = json_incref(json_is_string(stage) ? loader->precompiled : stage);
    return TKM_OK;
}

/* Of the file, a class keeps the vocabulary, the merges and the post-processor. */
static tkm_status rebuild(tkm_loader *loader) {
    tkm_blueprint *blueprint = loader->blueprint;
    TKM_TRY(check_fixed_settings(loader));
    TKM_TRY(use_model_options(loader));
    TKM_TRY(use_stage(loader, "normalizer", &blueprint->normalizer));
    TKM_TRY(use_stage(loader, "pre_tokenizer", &blueprint->pre_tokenizer));
    TKM_TRY(use_stage(loader, "decoder", &blueprint->decoder));
    const char *pattern = tkm_load_given_pattern(loader);
    return pattern && loader->form == TKM_FORM_VOCAB_JSON ? tkm_load_use_pattern(loader, pattern)
                                                          : TKM_OK;
}

/* Seamless names a language "eng", and spells its token "__eng__". */
static tkm_status find_language(tkm_loader *loader, const char *key, json_t **out) {
    json_t *code = tkm_value_get(loader->settings, key);
    const char *text = json_string_value(code);
    if (!text)
        return tkm_fail(loader->error, TKM_ERR_ARGUMENT, "\"%s\" must be a language's code", key);
    *out = json_sprintf("__%s__", text);
    if (!*out) return tkm_fail_memory(loader->error);
    if (tkm_blueprint_token_id(loader->blueprint, tkm_value_text(*out)) != TKM_NO_ID) return TKM_OK;
    return tkm_value_replace(out, json_incref(code), loader->error);
}

/* Gives a new reference to the spelling that `name` stands for: a JSON null if a role is empty. */
static tkm_status resolve_token(tkm_loader *loader, json_t *name, json_t **out) {
    const char *text = json_string_value(name);
    if (text[0] == '$' && strstr(text, "_lang")) return find_language(loader, text + 1, out);
    json_t *found = text[0] == '$' ? json_object_get(loader->blueprint->roles, text + 1) : name;
    *out = found ? json_incref(found) : json_null();
    return TKM_OK;
}

/* The processors of BERT and RoBERTa hold the spelling and the id of two tokens. */
static tkm_status fill_in_token(tkm_loader *loader, json_t *stage, const char *key) {
    json_t *spelling, *name = json_object_get(stage, key);
    if (!name) return TKM_OK;
    TKM_TRY(resolve_token(loader, name, &spelling));
    int id;
    tkm_status status = tkm_template_token_id(loader->blueprint, spelling, &id, loader->error);
    if (status == TKM_OK)
        status = tkm_json_put(stage, key, json_pack("[Oi]", spelling, id), loader->error);
    json_decref(spelling);
    return status;
}

static tkm_status use_template(tkm_loader *loader, const char *part) {
    json_t *rule;
    TKM_TRY(tkm_class_part(loader, part, &rule));
    if (!rule) return TKM_OK;
    json_t *tokens = json_object_get(rule, "tokens");
    if (!tokens) {
        TKM_TRY(fill_in_token(loader, rule, "cls"));
        TKM_TRY(fill_in_token(loader, rule, "sep"));
        return tkm_value_replace(&loader->blueprint->post_processor, json_incref(rule),
                                 loader->error);
    }
    for (size_t i = 0; i < json_array_size(tokens); i++) {
        json_t *spelling;
        TKM_TRY(resolve_token(loader, json_array_get(tokens, i), &spelling));
        json_array_set_new(tokens, i, spelling);
    }
    return tkm_use_template(loader->blueprint, json_string_value(json_object_get(rule, "single")),
                            json_string_value(json_object_get(rule, "pair")), json_incref(tokens),
                            loader->error);
}

static tkm_status choose_template(tkm_loader *loader, bool applies_class) {
    const json_t *settings = loader->settings;
    if (applies_class && !loader->blueprint->post_processor)
        TKM_TRY(use_template(loader, "fallback_template"));
    if (!loader->blueprint->post_processor || json_object_get(settings, "add_bos_token") ||
        json_object_get(settings, "add_eos_token") ||
        (applies_class && tkm_class_has_part(loader, "bos_eos_template")))
        TKM_TRY(tkm_use_bos_eos_template(
            loader->blueprint, tkm_value_flag(settings, "add_bos_token", false),
            tkm_value_flag(settings, "add_eos_token", false), loader->error));
    if (!applies_class) return TKM_OK;
    return loader->class->decode_finish == TKM_FINISH_WHISPER ? tkm_load_whisper_template(loader)
                                                              : use_template(loader, "template");
}

tkm_status tkm_load_run_class(tkm_loader *loader) {
    bool applies_class = tkm_loader_applies_class(loader);
    TKM_TRY(set_defaults(loader));
    if (tkm_loader_rebuilds(loader)) TKM_TRY(rebuild(loader));
    if (applies_class) {
        loader->blueprint->decode_finish = loader->class->decode_finish;
        TKM_TRY(tkm_load_class_tokens(loader));
    }
    TKM_TRY(tkm_load_special_tokens(loader));
    if (tkm_loader_as_written(loader) && loader->form == TKM_FORM_TOKENIZER_JSON) return TKM_OK;
    TKM_TRY(tkm_load_fix_mistral_pattern(loader));
    if (applies_class) TKM_TRY(tkm_load_reset_class_tokens(loader));
    return choose_template(loader, applies_class);
}
