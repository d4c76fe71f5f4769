#include "recipe/recipe.h"

#include <stdlib.h>

#include "base/storage/objects.h"
#include "job/naming.h"

/* From the file `name` unless there is a `text`. */
static tkm_status read_from(tkm_recipe *self, const char *name, const tkm_bytes *text,
                            tkm_error *error) {
    bool has_folder = !text && (tkm_is_remote(name) || tkm_path_kind_of(name) == TKM_PATH_FILE);
    char *folder = tkm_arena_copy(&self->arena, tkm_bytes_of(has_folder ? name : ""));
    if (!folder) return tkm_fail_memory(error);
    tkm_address_strip(folder);
    folder[tkm_path_name(folder) - folder] = '\0';
    self->folder = folder;
    TKM_TRY(text ? tkm_tree_parse(name, *text, &self->arena, &self->root, error)
                 : tkm_tree_load(name, &self->arena, &self->root, error));
    tkm_name_options_as_keys(NULL);
    tkm_status status = tkm_recipe_read(self, error);
    tkm_name_options_as_usual();
    return status;
}

static tkm_status make(const char *name, const tkm_bytes *text, tkm_recipe **out,
                       tkm_error *error) {
    *out = NULL;
    tkm_recipe *recipe = calloc(1, sizeof *recipe);
    if (!recipe) return tkm_fail_memory(error);
    tkm_status status = read_from(recipe, name, text, error);
    if (status == TKM_OK)
        *out = recipe;
    else
        tkm_recipe_free(recipe);
    return status;
}

tkm_status tkm_recipe_parse(const char *label, tkm_bytes text, tkm_recipe **out, tkm_error *error) {
    return make(label ? label : "<recipe>", &text, out, error);
}

tkm_status tkm_recipe_new(tkm_recipe **out, tkm_error *error) {
    TKM_TRY(tkm_recipe_parse(NULL, tkm_bytes_of("{}"), out, error));
    (*out)->is_blank = true;
    return TKM_OK;
}

tkm_status tkm_recipe_load_built_in(const char *name, tkm_recipe **out, tkm_error *error) {
    *out = NULL;
    for (const tkm_named_bytes *known = tkm_built_in_recipes; known->name; known++)
        if (strcmp(known->name, name) == 0) return make(name, &known->content, out, error);
    tkm_error_format(error, "%s: there is no such recipe file; the built-in recipes are", name);
    for (const tkm_named_bytes *known = tkm_built_in_recipes; known->name; known++)
        tkm_error_append(error, "%s %s", known == tkm_built_in_recipes ? "" : ",", known->name);
    return TKM_ERR_NOT_FOUND;
}

/* A folder does not hide a built-in recipe, whose output may well have its name. */
tkm_status tkm_recipe_load(const char *name, tkm_recipe **out, tkm_error *error) {
    *out = NULL;
    if (!name || !*name) return tkm_fail(error, TKM_ERR_ARGUMENT, "the recipe has no name");
    tkm_path_kind kind = tkm_is_remote(name) ? TKM_PATH_FILE : tkm_path_kind_of(name);
    if (kind == TKM_PATH_ABSENT || kind == TKM_PATH_FOLDER)
        return tkm_recipe_load_built_in(name, out, error);
    return make(name, NULL, out, error);
}

void tkm_recipe_free(tkm_recipe *recipe) {
    if (!recipe) return;
    for (size_t i = 0; i < recipe->sources.size; i++) {
        tkm_corpus_free(recipe->sources.data[i].corpus);
        free(recipe->sources.data[i].inputs.data);
        tkm_option_values_free(recipe->sources.data[i].values);
    }
    tkm_option_values_free(recipe->values);
    free(recipe->sources.data);
    free(recipe->splits.data);
    free(recipe->parts.data);
    free(recipe->rules.data);
    tkm_tokenizer_free(recipe->own_tokenizer);
    tkm_arena_free(&recipe->arena);
    free(recipe);
}

tkm_recipe_source *tkm_recipe_find_source(const tkm_recipe *recipe, const char *name) {
    for (size_t i = 0; i < recipe->sources.size; i++)
        if (strcmp(recipe->sources.data[i].given.name, name) == 0) return &recipe->sources.data[i];
    return NULL;
}

tkm_recipe_split *tkm_recipe_find_split(const tkm_recipe *recipe, const char *name) {
    for (size_t i = 0; i < recipe->splits.size; i++)
        if (strcmp(recipe->splits.data[i].given.name, name) == 0) return &recipe->splits.data[i];
    return NULL;
}

tkm_status tkm_recipe_fail_source(const tkm_recipe *recipe, const char *name, tkm_error *error) {
    tkm_error_format(error, "no source is named \"%.100s\"; the recipe has%s", name,
                     recipe->sources.size > 0 ? "" : " none");
    for (size_t i = 0; i < recipe->sources.size; i++)
        tkm_error_append(error, "%s %s", i > 0 ? "," : "", recipe->sources.data[i].given.name);
    return TKM_ERR_ARGUMENT;
}

/* A store has no "." or "..", so those that begin `*path` are followed here, up to the bucket.
 * Returns how much of `folder` is left. */
static size_t follow_dots(const char *folder, const char **path) {
    size_t size = strlen(folder);
    if (!tkm_is_remote(folder)) return size;
    const char *top = strchr(strstr(folder, "://") + 3, '/');
    for (;; *path = strchr(*path, '/') + 1) {
        if (strncmp(*path, "./", 2) == 0) continue;
        if (strncmp(*path, "../", 3) != 0 || !top || folder + size - 1 == top) return size;
        for (size--; folder[size - 1] != '/';) size--;
    }
}

const char *tkm_recipe_path(tkm_recipe *recipe, const char *path) {
    if (!*path || *path == '/' || strcmp(path, "-") == 0 || strstr(path, "://")) return path;
    const char *home = strncmp(path, "~/", 2) == 0 ? getenv("HOME") : NULL;
    int size = (int)follow_dots(recipe->folder, &path);
    char *joined = home ? tkm_format("%s%s", home, path + 1)
                        : tkm_format("%.*s%s", size, recipe->folder, path);
    const char *kept = joined ? tkm_arena_copy(&recipe->arena, tkm_bytes_of(joined)) : NULL;
    free(joined);
    return kept;
}

static const char *source_name(const tkm_recipe *recipe, const char *given) {
    if (given) return given;
    return recipe->sources.size == 1 ? recipe->sources.data[0].given.name : "train";
}

tkm_status tkm_recipe_give_input(tkm_recipe *recipe, const char *source, const tkm_input *input,
                                 tkm_error *error) {
    if (!input) return tkm_fail(error, TKM_ERR_ARGUMENT, "there is no input");
    const char *name = source_name(recipe, source);
    tkm_recipe_source *found = tkm_recipe_find_source(recipe, name);
    if (!found) {
        tkm_status status = tkm_recipe_fail_source(recipe, name, error);
        tkm_error_prefix(error, "%s", recipe->root->file);
        tkm_error_append(error, "; give inputs as --source NAME=INPUT");
        return status;
    }
    tkm_input kept = *input;
    if (kept.name && !(kept.name = tkm_arena_copy(&recipe->arena, tkm_bytes_of(kept.name))))
        return tkm_fail_memory(error);
    if (!found->has_callers_inputs) found->inputs.size = 0;
    found->has_callers_inputs = true;
    return TKM_PUSH(&found->inputs, error, kept);
}

const tkm_tokenizer *tkm_recipe_tokenizer(const tkm_recipe *recipe) {
    return recipe->tokenizer;
}

const char *tkm_recipe_option(const tkm_recipe *recipe, const char *source, const char *name) {
    const tkm_recipe_source *found = tkm_recipe_find_source(recipe, source_name(recipe, source));
    const tkm_option *option = tkm_option_find(tkm_option_at, name, &(bool){false});
    return found && option ? tkm_option_text(found->values, option->name) : NULL;
}
