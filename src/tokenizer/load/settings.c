/* The files beside the vocabulary, merged into one object in transformers' order of precedence. */
#include <stdlib.h>

#include "store/json_tree.h"
#include "tokenizer/load/classes.h"
#include "tokenizer/load/stages.h"
#include "tokenizer/load/text_files.h"
#include "tokenizer/load/values.h"

#define EXTRA "extra_special_tokens"
#define ADDITIONAL "additional_special_tokens"
#define OWN_ROLES "model_specific_special_tokens"
#define TEMPLATE_FOLDER "additional_chat_templates"

static tkm_status read_listed_token(tkm_loader *loader, tkm_json *json, tkm_bytes key,
                                    void *unused) {
    (void)unused;
    uint32_t id = tkm_parse_id(key);
    if (id == TKM_NO_ID)
        return tkm_fail(loader->error, TKM_ERR_FORMAT,
                        "\"%.*s\" in added_tokens_decoder is not an id up to %u", TKM_SHOW(key),
                        TKM_MAX_ID);
    return tkm_load_listed_token(loader, json, id, &loader->listed);
}

static tkm_status read_setting(tkm_loader *loader, tkm_json *json, tkm_bytes key, void *settings) {
    if (!tkm_bytes_is(key, "added_tokens_decoder"))
        return tkm_load_keep_member(loader, json, key, settings);
    loader->settings_list_tokens = true;
    return tkm_load_members(loader, json, read_listed_token, NULL);
}

tkm_status tkm_load_settings(tkm_loader *loader) {
    if (tkm_store_has(loader->store, "tokenizer_config.json"))
        TKM_TRY(
            tkm_load_object_file(loader, "tokenizer_config.json", read_setting, loader->settings));
    return tkm_load_optional_object(loader, "config.json", &loader->model_config);
}

/* Extra special tokens that come as an object are roles. */
static tkm_status move_named_extras(tkm_loader *loader) {
    json_t *named = json_object_get(loader->settings, EXTRA);
    if (!json_is_object(named)) return TKM_OK;
    json_t *own = json_object_get(loader->settings, OWN_ROLES);
    if (!json_is_object(own))
        TKM_TRY(tkm_json_put(loader->settings, OWN_ROLES, json_incref(named), loader->error));
    else if (json_object_update(own, named) != 0)
        return tkm_fail_memory(loader->error);
    json_object_del(loader->settings, EXTRA);
    return TKM_OK;
}

static tkm_status make_special(tkm_loader *loader, json_t *token) {
    if (!json_is_object(token)) return TKM_OK;
    TKM_TRY(tkm_json_put(token, "__type", json_string("AddedToken"), loader->error));
    return tkm_json_put(token, "special", json_true(), loader->error);
}

static tkm_status merge_special_tokens_map(tkm_loader *loader, json_t *map) {
    const char *key;
    json_t *value;
    json_object_foreach(map, key, value) {
        bool is_extra = strcmp(key, EXTRA) == 0;
        if (!is_extra) TKM_TRY(make_special(loader, value));
        for (size_t i = 0; i < json_array_size(value); i++)
            TKM_TRY(make_special(loader, json_array_get(value, i)));
        json_t *known = json_object_get(loader->settings, key);
        if (!is_extra || !json_is_array(known) || !json_is_array(value))
            TKM_TRY(tkm_json_put(loader->settings, key, json_incref(value), loader->error));
        else if (json_array_extend(known, value) != 0)
            return tkm_fail_memory(loader->error);
    }
    return move_named_extras(loader);
}

static tkm_status note_spelling(tkm_loader *loader, tkm_vocab *special, json_t *token) {
    tkm_bytes spelling = tkm_value_text(tkm_value_token_content(token));
    return spelling.data ? tkm_vocab_add(special, spelling, 0, loader->error) : TKM_OK;
}

static tkm_status read_older_token(tkm_loader *loader, tkm_json *json, tkm_bytes key,
                                   void *special) {
    tkm_listed_token listed = {{tkm_arena_copy(&loader->arena, key), key.size},
                               .has_normalized = true};
    if (!listed.token.content) return tkm_fail_memory(loader->error);
    listed.token.special = tkm_vocab_find(special, key) != TKM_NO_ID;
    listed.token.normalized = !listed.token.special;
    TKM_TRY(tkm_load_id(json, &listed.token.id));
    return TKM_PUSH(&loader->listed, loader->error, listed);
}

/* At this point transformers has read the objects of `map` as tokens, but not the config's. */
static tkm_status read_added_tokens_file(tkm_loader *loader, const json_t *map,
                                         tkm_vocab *special) {
    if (!tkm_store_has(loader->store, "added_tokens.json")) return TKM_OK;
    for (size_t i = 0; i < TKM_COUNT(tkm_role_names); i++) {
        json_t *token = json_object_get(loader->settings, tkm_role_names[i]);
        if (json_is_string(token) || json_object_get(map, tkm_role_names[i]))
            TKM_TRY(note_spelling(loader, special, token));
    }
    size_t i;
    json_t *token;
    json_array_foreach(json_object_get(loader->settings, EXTRA), i, token) {
        if (json_is_string(token)) TKM_TRY(note_spelling(loader, special, token));
    }
    json_array_foreach(json_object_get(map, EXTRA), i, token) {
        TKM_TRY(note_spelling(loader, special, token));
    }
    return tkm_load_object_file(loader, "added_tokens.json", read_older_token, special);
}

static tkm_status read_older_files(tkm_loader *loader) {
    json_t *map = NULL;
    tkm_vocab special = {0};
    tkm_status status = tkm_load_optional_object(loader, "special_tokens_map.json", &map);
    if (status == TKM_OK) status = merge_special_tokens_map(loader, map);
    if (status == TKM_OK) status = read_added_tokens_file(loader, map, &special);
    json_decref(map);
    tkm_vocab_free(&special);
    return status;
}

/* Python reads the file in text mode, where CRLF and CR become LF. */
static tkm_status read_template_file(tkm_loader *loader, const char *file, tkm_bytes name) {
    tkm_bytes text;
    TKM_TRY(tkm_load_text(loader, file, &text));
    tkm_buffer *source = &loader->scratch;
    source->size = 0;
    TKM_TRY(TKM_RESERVE(source, text.size, loader->error));
    for (size_t i = 0; i < text.size; i++) {
        if (i > 0 && text.data[i - 1] == '\r' && text.data[i] == '\n') continue;
        source->data[source->size++] = (char)(text.data[i] == '\r' ? '\n' : text.data[i]);
    }
    json_t *template = json_stringn_nocheck(source->data, source->size);
    if (json_object_setn_new(loader->blueprint->chat_templates, name.data, name.size, template) !=
        0)
        return tkm_fail_memory(loader->error);
    return TKM_OK;
}

static tkm_status read_named_template_files(tkm_loader *loader, const tkm_store *folder) {
    tkm_bytes suffix = tkm_bytes_of(".jinja");
    for (size_t i = 0; tkm_store_file_name(folder, i); i++) {
        tkm_bytes name = tkm_bytes_of(tkm_store_file_name(folder, i));
        if (!tkm_bytes_ends_with(name, suffix)) continue;
        char *file = tkm_format(TEMPLATE_FOLDER "/%s", name.data);
        name.size -= suffix.size;
        tkm_status status =
            file ? read_template_file(loader, file, name) : tkm_fail_memory(loader->error);
        free(file);
        TKM_TRY(status);
    }
    return TKM_OK;
}

static tkm_status read_template_files(tkm_loader *loader) {
    if (tkm_store_has(loader->store, "chat_template.jinja"))
        TKM_TRY(read_template_file(loader, "chat_template.jinja", tkm_bytes_of("default")));
    for (size_t i = 0; tkm_store_folder_name(loader->store, i); i++) {
        if (strcmp(tkm_store_folder_name(loader->store, i), TEMPLATE_FOLDER) != 0) continue;
        tkm_store *folder;
        TKM_TRY(tkm_store_enter(loader->store, TEMPLATE_FOLDER, &folder, loader->error));
        tkm_status status = read_named_template_files(loader, folder);
        tkm_store_free(folder);
        return status;
    }
    return TKM_OK;
}

static tkm_status take_given_settings(tkm_loader *loader) {
    if (!loader->options.settings) return TKM_OK;
    json_t *given;
    tkm_error fault;
    if (tkm_json_parse(tkm_bytes_of(loader->options.settings), &given, &fault) == TKM_ERR_MEMORY)
        return tkm_fail_memory(loader->error);
    if (json_is_object(given))
        return json_object_update_new(loader->settings, given) == 0
                   ? TKM_OK
                   : tkm_fail_memory(loader->error);
    tkm_status status =
        tkm_fail(loader->error, TKM_ERR_ARGUMENT, "the settings must be a JSON object: %s",
                 given ? "this is another kind of value" : fault.message);
    json_decref(given);
    return status;
}

tkm_status tkm_load_companion_files(tkm_loader *loader) {
    json_t *settings = loader->settings;
    if (loader->form == TKM_FORM_TOKENIZER_JSON) {
        json_object_del(settings, "add_bos_token");
        json_object_del(settings, "add_eos_token");
    }
    json_t *additional = json_object_get(settings, ADDITIONAL);
    if (additional)
        TKM_TRY(tkm_value_set_default(settings, EXTRA, json_incref(additional), loader->error));
    json_object_del(settings, ADDITIONAL);
    TKM_TRY(move_named_extras(loader));
    if (!loader->settings_list_tokens) TKM_TRY(read_older_files(loader));
    TKM_TRY(take_given_settings(loader));
    return read_template_files(loader);
}

static tkm_status keep_template(tkm_loader *loader, const char *name, json_t *source) {
    if (!name || !json_is_string(source))
        return tkm_fail(loader->error, TKM_ERR_FORMAT,
                        "\"chat_template\" must be a string, or a list of objects with \"name\" "
                        "and \"template\"");
    return tkm_json_put(loader->blueprint->chat_templates, name, json_incref(source),
                        loader->error);
}

/* Template files hide those in the settings. */
static tkm_status apply_chat_templates(tkm_loader *loader) {
    json_t *given = tkm_value_get(loader->settings, "chat_template"), *item;
    if (!given || json_object_size(loader->blueprint->chat_templates) > 0) return TKM_OK;
    if (!json_is_array(given) && !json_is_object(given))
        return keep_template(loader, "default", given);
    size_t i;
    json_array_foreach(given, i, item) {
        TKM_TRY(keep_template(loader, json_string_value(json_object_get(item, "name")),
                              json_object_get(item, "template")));
    }
    const char *name;
    json_object_foreach(given, name, item) {
        TKM_TRY(keep_template(loader, name, item));
    }
    return TKM_OK;
}

/* `stage` is tokenizer.json's padding or truncation, which gives the default where it is there. */
static tkm_status apply_side(tkm_loader *loader, const char *key, const json_t *stage, bool *left) {
    if (stage) *left = tkm_value_is(json_object_get(stage, "direction"), "Left");
    const json_t *side = tkm_value_get(loader->settings, key);
    if (!side) return TKM_OK;
    *left = tkm_value_is(side, "left");
    if (*left || tkm_value_is(side, "right")) return TKM_OK;
    return tkm_fail(loader->error, TKM_ERR_FORMAT, "\"%s\" must be \"left\" or \"right\"", key);
}

static tkm_status apply_input_names(tkm_loader *loader) {
    json_t *names = tkm_value_get(loader->settings, "model_input_names");
    bool valid = !names || json_is_array(names);
    for (size_t i = 0; i < json_array_size(names); i++)
        valid &= json_is_string(json_array_get(names, i));
    if (!valid)
        return tkm_fail(loader->error, TKM_ERR_FORMAT,
                        "\"model_input_names\" must be a list of strings");
    if (names)
        json_incref(names);
    else
        names = json_pack("[ss]", "input_ids", "attention_mask");
    return tkm_value_replace(&loader->blueprint->model_input_names, names, loader->error);
}

tkm_status tkm_load_apply_settings(tkm_loader *loader) {
    tkm_blueprint *blueprint = loader->blueprint;
    json_t *settings = loader->settings;
    TKM_TRY(apply_chat_templates(loader));
    TKM_TRY(apply_input_names(loader));
    blueprint->pad_left = loader->class->pads_left;
    TKM_TRY(apply_side(loader, "padding_side", blueprint->padding, &blueprint->pad_left));
    TKM_TRY(
        apply_side(loader, "truncation_side", blueprint->truncation, &blueprint->truncate_left));

    const json_t *given = json_object_get(settings, "model_max_length");
    double length = json_number_value(given ? given : json_object_get(settings, "max_len"));
    blueprint->model_max_length = length >= 1 && length < 0x1p63 ? (uint64_t)length : 0;
    if (!tkm_loader_as_written(loader)) {
        blueprint->split_special_tokens = tkm_value_flag(settings, "split_special_tokens", false);
        blueprint->clean_up_tokenization_spaces =
            tkm_value_flag(settings, "clean_up_tokenization_spaces", false) &&
            (blueprint->model.kind != TKM_MODEL_BPE ||
             tkm_value_flag(
                 settings,
                 "clean_up_tokenization_spaces_for_bpe_even_though_it_will_corrupt_output", false));
    }

    /* What the blueprint now holds elsewhere, and what describes the files that were read. */
    static const char *const spent[] = {"chat_template",
                                        "max_len",
                                        EXTRA,
                                        ADDITIONAL,
                                        OWN_ROLES,
                                        "add_bos_token",
                                        "add_eos_token",
                                        "fix_mistral_regex",
                                        "auto_map",
                                        "fast_tokenizer_files",
                                        "name_or_path",
                                        "special_tokens_map_file",
                                        "tokenizer_file",
                                        "vocab_file",
                                        "merges_file"};
    for (size_t i = 0; i < TKM_COUNT(spent); i++) json_object_del(settings, spent[i]);
    /* A class that is written in Python would not read the tokenizer.json that saving writes. */
    bool keeps_name = tkm_loader_applies_class(loader) && !loader->class->make_vocabulary;
    const char *name = keeps_name ? loader->class->name : TKM_GENERIC_CLASS;
    return tkm_model_set_string(&blueprint->class_name, name, loader->error);
}
