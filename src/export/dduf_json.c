#include "export/dduf_json.h"

#include <stdlib.h>

#include "store/members.h"

static void blame(const tkm_export_plan *plan, const tkm_component *part, const char *name,
                  tkm_error *error) {
    tkm_error_prefix(error, "%s/%s%s%s", plan->label, part->folder, *part->folder ? "/" : "", name);
}

/* An absent file reads as an empty object. */
static tkm_status read_object(tkm_export_plan *plan, const tkm_component *part, const char *name,
                              tkm_members *out, tkm_error *error) {
    const tkm_named_bytes *file = tkm_component_file(part, name);
    tkm_bytes text = file ? file->content : tkm_bytes_of("{}\n");
    tkm_status status = tkm_members_parse(text, &plan->arena, out, error);
    if (status != TKM_OK) blame(plan, part, name, error);
    return status;
}

static tkm_status append_key(tkm_buffer *text, const char *key, tkm_error *error) {
    TKM_TRY(tkm_buffer_printf(text, error, "%s\n  ", text->size ? "," : "{"));
    TKM_TRY(tkm_json_emit(TKM_OK, json_string(key), text, error));
    return tkm_buffer_printf(text, error, ": ");
}

/* The old values are copied as written, so that no number is rounded. */
static tkm_status amend(const tkm_members *old, json_t *changes, tkm_buffer *text,
                        tkm_error *error) {
    if (json_object_size(changes) == 0)
        return tkm_buffer_append(text, old->text.data, old->text.size, error);
    for (const tkm_named_bytes *member = old->data; member < old->data + old->size; member++) {
        if (json_object_get(changes, member->name)) continue;
        TKM_TRY(append_key(text, member->name, error));
        TKM_TRY(tkm_buffer_append(text, member->content.data, member->content.size, error));
    }
    const char *key;
    json_t *value;
    json_object_foreach(changes, key, value) {
        TKM_TRY(append_key(text, key, error));
        TKM_TRY(tkm_json_emit(TKM_OK, json_incref(value), text, error));
    }
    return tkm_buffer_printf(text, error, "\n}\n");
}

static tkm_status add_amended(tkm_export_plan *plan, const char *folder, const char *name,
                              const tkm_members *old, json_t *changes, tkm_error *error) {
    tkm_buffer text = {0};
    tkm_status status = amend(old, changes, &text, error);
    tkm_bytes kept = {tkm_arena_copy(&plan->arena, tkm_buffer_bytes(&text)), text.size};
    tkm_buffer_free(&text);
    TKM_TRY(status);
    return kept.data ? tkm_export_add(plan, folder, name, kept, error) : tkm_fail_memory(error);
}

/* transformers reads the file in text mode, which turns every line ending into LF. */
static json_t *template_text(tkm_bytes content) {
    char *text = malloc(content.size + 1);
    size_t size = 0;
    for (size_t i = 0; text && i < content.size; i++) {
        if (i > 0 && content.data[i - 1] == '\r' && content.data[i] == '\n') continue;
        text[size++] = (char)(content.data[i] == '\r' ? '\n' : content.data[i]);
    }
    json_t *string = text ? json_stringn(text, size) : NULL;
    free(text);
    return string;
}

static tkm_status push_template(json_t *list, const tkm_named_bytes *file, tkm_error *error) {
    tkm_bytes name =
        tkm_bytes_of(strchr(file->name, '/') ? tkm_path_name(file->name) : "default.jinja");
    name.size -= strlen(".jinja");
    if (!tkm_is_utf8(file->content) || !tkm_is_utf8(name))
        return tkm_fail(error, TKM_ERR_FORMAT, "is not UTF-8; save it as UTF-8");
    return tkm_json_push(list,
                         json_pack("{ss% so}", "name", name.data, name.size, "template",
                                   template_text(file->content)),
                         error);
}

/* The files replace the configuration's own templates, as they do when transformers loads. */
static tkm_status collect_templates(const tkm_export_plan *plan, const tkm_component *part,
                                    json_t *changes, tkm_error *error) {
    json_t *list = json_array();
    TKM_TRY(tkm_json_put(changes, "chat_template", list, error));
    for (size_t i = 0; i < part->files.size; i++) {
        const tkm_named_bytes *file = &part->files.data[i];
        if (!tkm_is_chat_template_file(file->name)) continue;
        tkm_status status = push_template(list, file, error);
        if (status != TKM_OK) blame(plan, part, file->name, error);
        TKM_TRY(status);
    }
    if (json_array_size(list) == 0)
        json_object_clear(changes);
    else if (json_array_size(list) == 1 && tkm_component_file(part, "chat_template.jinja"))
        return tkm_json_put(changes, "chat_template",
                            json_incref(json_object_get(json_array_get(list, 0), "template")),
                            error);
    return TKM_OK;
}

tkm_status tkm_dduf_add_tokenizer_config(tkm_export_plan *plan, const tkm_component *part,
                                         tkm_error *error) {
    static const char name[] = "tokenizer_config.json";
    tkm_members old;
    TKM_TRY(read_object(plan, part, name, &old, error));
    json_t *changes = json_object();
    tkm_status status = collect_templates(plan, part, changes, error);
    if (status == TKM_OK) status = add_amended(plan, part->folder, name, &old, changes, error);
    json_decref(changes);
    return status;
}

tkm_status tkm_dduf_classify(tkm_export_plan *plan, const tkm_component *part,
                             const char *const *configs, json_t *classes, tkm_error *error) {
    static const struct {
        const char *key, *library;
    } class_keys[] = {{"_class_name", "diffusers"},
                      {"architectures", "transformers"},
                      {"tokenizer_class", "transformers"},
                      {"image_processor_type", "transformers"},
                      {"feature_extractor_type", "transformers"}};
    const char *class_name = NULL, *library = NULL;
    for (; *configs && !class_name; configs++) {
        tkm_members config;
        TKM_TRY(read_object(plan, part, *configs, &config, error));
        for (size_t i = 0; i < TKM_COUNT(class_keys) && !class_name; i++) {
            tkm_bytes value = tkm_value_first(tkm_members_get(&config, class_keys[i].key));
            TKM_TRY(tkm_value_string(value, &plan->arena, &class_name, error));
            if (class_name) library = class_keys[i].library;
        }
    }
    return tkm_json_put(classes, part->folder, json_pack("[s?s?]", library, class_name), error);
}

tkm_status tkm_dduf_add_index(tkm_export_plan *plan, const tkm_component *top, json_t *classes,
                              tkm_error *error) {
    static const char name[] = "model_index.json";
    tkm_members old;
    TKM_TRY(read_object(plan, top, name, &old, error));
    for (size_t i = 0; i < old.size; i++) json_object_del(classes, old.data[i].name);
    return add_amended(plan, "", name, &old, classes, error);
}
