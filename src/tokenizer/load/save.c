/* Saving as tokenizer.json and tokenizer_config.json. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/decimal.h"
#include "base/file.h"
#include "base/folder.h"
#include "base/publish.h"
#include "tokenizer/load/classes.h"
#include "tokenizer/load/stages.h"
#include "tokenizer/load/values.h"
#include "tokenizer/load/writer.h"
#include "tokenizer/tokenizer.h"

/* The generic class under the name that transformers 4 knows too. */
#define SAVED_GENERIC_CLASS "PreTrainedTokenizerFast"

static void put(tkm_text_writer *out, const char *text) {
    tkm_write_bytes(out, tkm_bytes_of(text));
}

TKM_PRINTF(2) static void put_format(tkm_text_writer *out, const char *format, ...) {
    char text[256];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    put(out, text);
}

static void put_string(tkm_text_writer *out, tkm_bytes text) {
    put(out, "\"");
    size_t written = 0;
    for (size_t i = 0; i < text.size; i++) {
        unsigned char byte = (unsigned char)text.data[i];
        if (byte >= ' ' && byte != '"' && byte != '\\') continue;
        tkm_write_bytes(out, tkm_bytes_slice(text, written, i));
        put_format(out, byte < ' ' ? "\\u%04x" : "\\%c", byte);
        written = i + 1;
    }
    tkm_write_bytes(out, tkm_bytes_slice(text, written, text.size));
    put(out, "\"");
}

/* Starts a line for the next item or member of the open container. */
static void next_line(tkm_text_writer *out) {
    if (out->status != TKM_OK) return;
    char last = out->bytes.data[out->bytes.size - 1];
    put(out, last == '{' || last == '[' ? "\n" : ",\n");
}

static void put_key(tkm_text_writer *out, const char *key) {
    next_line(out);
    put_format(out, "\"%s\": ", key);
}

static void put_member(tkm_text_writer *out, const char *key, const json_t *value) {
    put_key(out, key);
    tkm_write_value(out, value, 0);
}

static void put_string_member(tkm_text_writer *out, const char *key, const char *value) {
    put_key(out, key);
    if (value)
        put_string(out, tkm_bytes_of(value));
    else
        put(out, "null");
}

static const char *truth(bool value) {
    return value ? "true" : "false";
}

static void put_token_members(tkm_text_writer *out, const tkm_blueprint_token *token) {
    put(out, "\"content\": ");
    put_string(out, (tkm_bytes){token->content, token->size});
    put_format(out,
               ", \"single_word\": %s, \"lstrip\": %s, \"rstrip\": %s, \"normalized\": %s, "
               "\"special\": %s}",
               truth(token->single_word), truth(token->lstrip), truth(token->rstrip),
               truth(token->normalized), truth(token->special));
}

static void put_token_item(tkm_text_writer *out, const tkm_blueprint_token *token) {
    next_line(out);
    put_format(out, "{\"id\": %u, ", token->id);
    put_token_members(out, token);
}

static void put_token_by_id(tkm_text_writer *out, const tkm_blueprint_token *token) {
    next_line(out);
    put_format(out, "\"%u\": {", token->id);
    put_token_members(out, token);
}

static void put_vocab_entry(tkm_text_writer *out, tkm_bytes spelling, uint32_t id) {
    next_line(out);
    put_string(out, spelling);
    put_format(out, ": %u", id);
}

static void put_unigram(tkm_text_writer *out, const tkm_model_spec *model) {
    put_key(out, "unk_id");
    put_format(out, model->unk_id == TKM_NO_ID ? "null" : "%u", model->unk_id);
    put_member(out, "byte_fallback", json_boolean(model->byte_fallback));
    put(out, ",\n\"vocab\": [");
    for (uint32_t id = 0; id < model->scores.size; id++) {
        next_line(out);
        put(out, "[");
        put_string(out, tkm_vocab_spelling(&model->vocab, id));
        put_format(out, ", %s]", tkm_format_real(model->scores.data[id]).text);
    }
    put(out, "\n]");
}

static void put_bpe(tkm_text_writer *out, const tkm_model_spec *model) {
    put_member(out, "dropout", NULL);
    put_string_member(out, "end_of_word_suffix", model->end_of_word_suffix);
    put_member(out, "fuse_unk", json_boolean(model->fuse_unk));
    put_member(out, "byte_fallback", json_boolean(model->byte_fallback));
    put_member(out, "ignore_merges", json_boolean(model->ignore_merges));
    put(out, ",\n\"merges\": [");
    for (size_t i = 0; i < model->merges.size; i++) {
        next_line(out);
        put(out, "[");
        put_string(out, tkm_vocab_spelling(&model->vocab, model->merges.data[i].left));
        put(out, ", ");
        put_string(out, tkm_vocab_spelling(&model->vocab, model->merges.data[i].right));
        put(out, "]");
    }
    put(out, "\n]");
}

static void put_model(tkm_text_writer *out, const tkm_model_spec *model) {
    put_string_member(out, "type", tkm_model_type_names[model->kind]);
    if (model->kind == TKM_MODEL_UNIGRAM) {
        put_unigram(out, model);
        return;
    }
    put_string_member(out, "unk_token", model->unk_token);
    if (model->kind != TKM_MODEL_WORDLEVEL)
        put_string_member(out, "continuing_subword_prefix", model->continuing_subword_prefix);
    if (model->kind == TKM_MODEL_WORDPIECE)
        put_format(out, ",\n\"max_input_chars_per_word\": %zu", model->max_input_chars_per_word);
    put(out, ",\n\"vocab\": {");
    tkm_write_each_token(out, &model->vocab, put_vocab_entry);
    put(out, "\n}");
    if (model->kind == TKM_MODEL_BPE) put_bpe(out, model);
}

static void put_tokenizer_json(tkm_text_writer *out, const tkm_blueprint *blueprint) {
    put(out, "{\n\"version\": \"1.0\"");
    put_member(out, "truncation", blueprint->truncation);
    put_member(out, "padding", blueprint->padding);
    put(out, ",\n\"added_tokens\": [");
    tkm_write_each_added(out, blueprint, put_token_item);
    put(out, "\n]");
    put_member(out, "normalizer", blueprint->normalizer);
    put_member(out, "pre_tokenizer", blueprint->pre_tokenizer);
    put_member(out, "post_processor", blueprint->post_processor);
    put_member(out, "decoder", blueprint->decoder);
    put(out, ",\n\"model\": {");
    put_model(out, &blueprint->model);
    put(out, "\n}\n}\n");
}

/* An empty role is written as null, or the class would fill it. */
static tkm_status set_roles(json_t *config, json_t *roles, tkm_error *error) {
    json_t *own = json_object();
    TKM_TRY(tkm_json_put(config, "model_specific_special_tokens", own, error));
    if (json_object_update(own, roles) != 0) return tkm_fail_memory(error);
    for (size_t i = 0; i < TKM_COUNT(tkm_role_names); i++) {
        json_t *spelling = json_object_get(roles, tkm_role_names[i]);
        TKM_TRY(tkm_json_put(config, tkm_role_names[i],
                             spelling ? json_incref(spelling) : json_null(), error));
        json_object_del(own, tkm_role_names[i]);
    }
    if (json_object_size(own) == 0) json_object_del(config, "model_specific_special_tokens");
    return TKM_OK;
}

static tkm_status set_chat_templates(json_t *config, json_t *templates, tkm_error *error) {
    if (json_object_size(templates) == 0) return TKM_OK;
    json_t *source = json_object_get(templates, "default");
    if (source && json_object_size(templates) == 1)
        return tkm_json_put(config, "chat_template", json_incref(source), error);
    json_t *list = json_array();
    TKM_TRY(tkm_json_put(config, "chat_template", list, error));
    const char *name;
    json_object_foreach(templates, name, source) {
        TKM_TRY(tkm_json_push(list, json_pack("{ss sO}", "name", name, "template", source), error));
    }
    return TKM_OK;
}

static tkm_status fill_config(json_t *config, const tkm_blueprint *blueprint,
                              const char *class_name, tkm_error *error) {
    if (!config || json_object_update(config, blueprint->config) != 0)
        return tkm_fail_memory(error);
    json_t *current = json_pack(
        "{ss ss ss sb sb sO sO}", "tokenizer_class", class_name, "padding_side",
        blueprint->pad_left ? "left" : "right", "truncation_side",
        blueprint->truncate_left ? "left" : "right", "clean_up_tokenization_spaces",
        blueprint->clean_up_tokenization_spaces, "split_special_tokens",
        blueprint->split_special_tokens, "model_input_names", blueprint->model_input_names,
        "additional_special_tokens", blueprint->extra_special_tokens);
    if (json_object_update_new(config, current) != 0) return tkm_fail_memory(error);
    json_object_del(config, "model_max_length");
    if (blueprint->model_max_length > 0)
        TKM_TRY(tkm_json_put(config, "model_max_length",
                             json_integer((json_int_t)blueprint->model_max_length), error));
    TKM_TRY(set_roles(config, blueprint->roles, error));
    return set_chat_templates(config, blueprint->chat_templates, error);
}

static void put_config(tkm_text_writer *out, const tkm_blueprint *blueprint,
                       const char *class_name) {
    json_t *config = json_object(), *value;
    out->status = fill_config(config, blueprint, class_name, out->error);
    put(out, "{\n\"added_tokens_decoder\": {");
    tkm_write_each_added(out, blueprint, put_token_by_id);
    put(out, "\n}");
    const char *key;
    json_object_foreach(config, key, value) {
        next_line(out);
        put_string(out, tkm_bytes_of(key));
        put(out, ": ");
        tkm_write_value(out, value, 0);
    }
    put(out, "\n}\n");
    json_decref(config);
}

static tkm_status make_store(const tkm_blueprint *blueprint, const char *class_name,
                             tkm_store **out, tkm_error *error) {
    tkm_text_writer stages = {.error = error}, config = {.error = error};
    put_tokenizer_json(&stages, blueprint);
    put_config(&config, blueprint, class_name);
    tkm_named_bytes files[] = {{"tokenizer.json", tkm_buffer_bytes(&stages.bytes)},
                               {"tokenizer_config.json", tkm_buffer_bytes(&config.bytes)}};
    tkm_status status = stages.status == TKM_OK ? config.status : stages.status;
    if (status == TKM_OK)
        status = tkm_store_from_memory(blueprint->origin, files, TKM_COUNT(files), out, error);
    tkm_buffer_free(&stages.bytes);
    tkm_buffer_free(&config.bytes);
    return status;
}

/* TKM_OK if `store` loads as `tokenizer` does. */
static tkm_status check_reload(const tkm_tokenizer *tokenizer, const tkm_store *store,
                               tkm_error *error) {
    char ours[TKM_TOKENIZER_DIGEST_SIZE], theirs[TKM_TOKENIZER_DIGEST_SIZE];
    TKM_TRY(tkm_tokenizer_digest(tokenizer, ours, error));
    tkm_tokenizer *reloaded;
    TKM_TRY(tkm_tokenizer_load_from_store(store, NULL, &reloaded, error));
    tkm_status status = tkm_tokenizer_digest(reloaded, theirs, error);
    tkm_tokenizer_free(reloaded);
    TKM_TRY(status);
    return strcmp(ours, theirs) == 0 ? TKM_OK : TKM_ERR_MISMATCH;
}

/* A class rebuilds stages on loading, which can undo a rename or a setting that it ignores beside
 * tokenizer.json. So it is named only where that changes nothing. */
tkm_status tkm_tokenizer_save_to_store(const tkm_tokenizer *tokenizer, tkm_store **out,
                                       tkm_error *error) {
    *out = NULL;
    const tkm_blueprint *blueprint = tkm_tokenizer_blueprint(tokenizer);
    if (strcmp(blueprint->class_name, TKM_GENERIC_CLASS) != 0) {
        TKM_TRY(make_store(blueprint, blueprint->class_name, out, error));
        tkm_status status = check_reload(tokenizer, *out, error);
        if (status == TKM_OK) return status;
        tkm_store_free(*out);
        *out = NULL;
        if (status == TKM_ERR_MEMORY) return status;
    }
    return make_store(blueprint, SAVED_GENERIC_CLASS, out, error);
}

/* Through a rename, so that a link into the hub cache is replaced and not written through. */
static tkm_status replace_file(const char *folder, const char *name, tkm_bytes content,
                               tkm_error *error) {
    char *path = tkm_path_join(folder, name);
    char *partial = tkm_format("%s/.%s.%ld", folder, name, (long)getpid());
    tkm_status status =
        path && partial ? tkm_publish_bytes(partial, path, content, error) : tkm_fail_memory(error);
    free(path);
    free(partial);
    return status;
}

static tkm_status remove_named_templates(const char *folder, tkm_error *error) {
    if (tkm_path_kind_of(folder) != TKM_PATH_FOLDER) return TKM_OK;
    tkm_strings names = {0};
    tkm_status status = tkm_folder_list(folder, &names, error);
    for (size_t i = 0; status == TKM_OK && i < names.size; i++) {
        if (!tkm_path_has_suffix(names.data[i], ".jinja")) continue;
        char *path = tkm_path_join(folder, names.data[i]);
        status = path ? tkm_path_remove(path, error) : tkm_fail_memory(error);
        free(path);
    }
    tkm_strings_free(&names);
    return status;
}

/* Template files hide the templates of tokenizer_config.json, so none from an earlier save may
 * stay. A processor reads chat_template.jinja too, so that one is kept up to date where it can be.
 */
static tkm_status update_template_files(const json_t *templates, const char *folder,
                                        tkm_error *error) {
    const char *name = "chat_template.jinja";
    tkm_bytes source = tkm_value_text(json_object_get(templates, "default"));
    /* Reading the file would turn CRLF into LF. */
    bool fits_file =
        source.data && json_object_size(templates) == 1 && !memchr(source.data, '\r', source.size);
    char *file = tkm_path_join(folder, name);
    char *others = tkm_path_join(folder, "additional_chat_templates");
    tkm_status status =
        file && others ? remove_named_templates(others, error) : tkm_fail_memory(error);
    if (status == TKM_OK && tkm_path_kind_of(file) == TKM_PATH_FILE)
        status =
            fits_file ? replace_file(folder, name, source, error) : tkm_path_remove(file, error);
    free(file);
    free(others);
    return status;
}

tkm_status tkm_tokenizer_save(const tkm_tokenizer *tokenizer, const char *folder,
                              tkm_error *error) {
    tkm_store *store;
    TKM_TRY(tkm_tokenizer_save_to_store(tokenizer, &store, error));
    tkm_status status = tkm_folder_create(folder, error);
    for (size_t i = 0; status == TKM_OK && tkm_store_file_name(store, i); i++) {
        const char *name = tkm_store_file_name(store, i);
        tkm_bytes content;
        status = tkm_store_read(store, name, &content, error);
        if (status == TKM_OK) status = replace_file(folder, name, content, error);
    }
    tkm_store_free(store);
    TKM_TRY(status);
    return update_template_files(tkm_tokenizer_blueprint(tokenizer)->chat_templates, folder, error);
}
