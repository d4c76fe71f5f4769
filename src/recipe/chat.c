/* A recipe's chat template, which is a file, and its variables, which are a mapping. */
#include <strings.h>

#include "base/file.h"
#include "base/json_out.h"
#include "recipe/recipe.h"
#include "store/json_tree.h"

static tkm_status read_template(tkm_recipe *self, const tkm_node *node, tkm_error *error) {
    const char *path = NULL;
    TKM_TRY(tkm_node_text(node, &path, error));
    if (tkm_option_given(self->values, "chat_template_name"))
        return tkm_node_fail(node, error, "give chat_template or chat_template_name, not both");
    self->chat_template_path = tkm_recipe_path(self, path);
    return self->chat_template_path ? TKM_OK : tkm_fail_memory(error);
}

/* As with --chat-var, a value is JSON, or else text. */
static tkm_status add_variable(json_t *variables, const tkm_node *entry, tkm_error *error) {
    const char *text = "null";
    if (entry->kind != TKM_NODE_NULL && entry->kind != TKM_NODE_TEXT)
        return tkm_node_fail(entry, error,
                             "write a list or mapping in chat_vars as JSON in quotes");
    if (entry->text) text = entry->text;
    if (strcasecmp(text, "true") == 0) text = "true";
    if (strcasecmp(text, "false") == 0) text = "false";
    json_t *value = NULL;
    tkm_status status = tkm_json_parse(tkm_bytes_of(text), &value, error);
    if (status == TKM_ERR_MEMORY || (status != TKM_OK && (*text == '[' || *text == '{')))
        return tkm_node_blame(entry, status, error);
    return tkm_json_put(variables, entry->key, value ? value : json_string(text), error);
}

static tkm_status read_variables(tkm_recipe *self, const tkm_node *map, tkm_error *error) {
    if (map->kind != TKM_NODE_MAP)
        return tkm_node_fail(map, error, "chat_vars takes lines of the form `NAME: VALUE`");
    json_t *variables = json_object();
    tkm_status status = TKM_OK;
    TKM_EACH_CHILD (entry, map)
        if (status == TKM_OK) status = add_variable(variables, entry, error);
    tkm_buffer text = {0};
    status = tkm_json_emit(status, variables, &text, error);
    if (status == TKM_OK) status = tkm_buffer_append(&text, "", 1, error);
    if (status == TKM_OK) status = tkm_option_set(self->values, "chat_vars", text.data, error);
    tkm_buffer_free(&text);
    return status;
}

tkm_status tkm_recipe_read_chat(tkm_recipe *recipe, const tkm_node *template,
                                const tkm_node *variables, tkm_error *error) {
    if (template) TKM_TRY(read_template(recipe, template, error));
    return variables ? read_variables(recipe, variables, error) : TKM_OK;
}

tkm_status tkm_recipe_load_template(tkm_recipe *recipe, tkm_pack_options *options,
                                    tkm_error *error) {
    if (!recipe->chat_template_path) return TKM_OK;
    tkm_bytes file, mark = tkm_bytes_of("\xEF\xBB\xBF");
    TKM_TRY(tkm_file_map(recipe->chat_template_path, &file, error));
    size_t lead = tkm_bytes_starts_with(file, mark) ? mark.size : 0;
    const char *text = tkm_arena_copy(&recipe->arena, file);
    bool is_text = text && strlen(text) == file.size;
    tkm_file_unmap(&file);
    if (!text) return tkm_fail_memory(error);
    options->chat_template = text + lead;
    options->chat_template_name = recipe->chat_template_path;
    return is_text ? TKM_OK
                   : tkm_fail(error, TKM_ERR_FORMAT, "%s: holds a NUL byte; save it as UTF-8",
                              recipe->chat_template_path);
}
