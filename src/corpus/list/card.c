/* The `configs` of a dataset card, which say what files make each split of each config. A folder
 * may hold only some of them, so the card is judged by the files that are there. */
#include <stdlib.h>
#include <strings.h>

#include "corpus/list/selection.h"
#include "corpus/list/walk.h"
#include "store/yaml_tree.h"

/* One split of one config. */
typedef struct card_group {
    const char *config, *split, *folder;
    const tkm_node *paths; /* A text or a list of them. NULL stands for all files. */
    size_t files;
    bool is_default;
} card_group;

typedef struct card_reading {
    tkm_selection *selection;
    TKM_ARRAY(card_group) groups; /* Those that have files here. */
    bool *is_named;               /* For each of the selection's names. */
    size_t named;
    tkm_buffer pattern;
} card_reading;

static const char *text_at(const tkm_node *map, const char *key, const char *fallback) {
    const tkm_node *child = tkm_node_child(map, key);
    return child && child->text ? child->text : fallback;
}

static const char *without_dot(const char *path) {
    while (strncmp(path, "./", 2) == 0) path += 2;
    return strcmp(path, ".") == 0 ? "" : path;
}

/* Marks the files of one path in `is_in`. `*missing` is set to a plain name that is not there. */
static tkm_status match_path(card_reading *self, const card_group *group, const char *path,
                             bool *is_in, const char **missing) {
    const tkm_strings *names = &self->selection->names;
    const char *folder = without_dot(group->folder);
    self->pattern.size = 0;
    TKM_TRY(tkm_buffer_printf(&self->pattern, self->selection->error, "%s%s%s", folder,
                              *folder && !tkm_path_has_suffix(folder, "/") ? "/" : "",
                              without_dot(path)));
    const char *pattern = self->pattern.data;
    size_t plain = strcspn(pattern, "*?[");
    bool is_found = false;
    for (size_t i = 0; i < names->size; i++)
        if (strncmp(names->data[i], pattern, plain) == 0 &&
            tkm_glob_matches(pattern, names->data[i]))
            is_in[i] = is_found = true;
    if (!is_found && !pattern[plain]) *missing = path;
    return TKM_OK;
}

static tkm_status add_group(card_reading *self, card_group group) {
    tkm_selection *selection = self->selection;
    bool *is_in = calloc(selection->names.size + 1, sizeof *is_in);
    if (!is_in) return tkm_fail_memory(selection->error);
    const char *only = group.paths ? group.paths->text : "**", *missing = NULL;
    tkm_status status = only ? match_path(self, &group, only, is_in, &missing) : TKM_OK;
    TKM_EACH_CHILD (path, group.paths) {
        if (status == TKM_OK && path->text)
            status = match_path(self, &group, path->text, is_in, &missing);
    }
    for (size_t i = 0; i < selection->names.size; i++) {
        if (!is_in[i] || tkm_selection_is_held_out(selection, i)) continue;
        group.files++;
        self->named += !self->is_named[i];
        self->is_named[i] = true;
    }
    free(is_in);
    if (status != TKM_OK || group.files == 0) return status;
    if (!missing) return TKM_PUSH(&self->groups, selection->error, group);
    return tkm_fail(selection->error, TKM_ERR_NOT_FOUND,
                    "%s: %.200s is missing, which its dataset card lists; fetch it, or take the "
                    "rest with a glob in quotes",
                    selection->search->label, missing);
}

static tkm_status add_config(card_reading *self, const tkm_node *config) {
    const tkm_node *files = tkm_node_child(config, "data_files");
    card_group group = {text_at(config, "config_name", ""), "train",
                        text_at(config, "data_dir", ""), files};
    group.is_default = strcmp(group.config, "default") == 0 ||
                       strcasecmp(text_at(config, "default", ""), "true") == 0;
    if (!files || !files->first || (files->kind == TKM_NODE_LIST && files->first->text))
        return add_group(self, group);
    TKM_EACH_CHILD (split, files) {
        group.split = split->key ? split->key : text_at(split, "split", "");
        group.paths = split->key ? split : tkm_node_child(split, "path");
        if (group.paths) TKM_TRY(add_group(self, group));
    }
    return TKM_OK;
}

static tkm_status refuse_groups(tkm_selection *selection, const card_group *one,
                                const card_group *other) {
    if (strcmp(one->config, other->config) == 0)
        return tkm_selection_refuse(selection, "mixes splits, as its dataset card says", one->split,
                                    other->split);
    return tkm_selection_refuse(selection, "mixes configs, as its dataset card says", one->config,
                                other->config);
}

/* The folder is read if every group has the same files, or the default config has all as one. */
static tkm_status choose_group(const card_reading *self, const card_group **out) {
    const card_group *groups = self->groups.data, *partial = NULL, *whole = NULL;
    size_t defaults = 0;
    for (const card_group *group = groups; group < groups + self->groups.size; group++) {
        defaults += group->is_default;
        if (group->files < self->named && !partial) partial = group;
        if (group->files == self->named && (!whole || group->is_default)) whole = group;
    }
    *out = whole;
    if (whole && (!partial || (whole->is_default && defaults == 1))) return TKM_OK;
    return refuse_groups(self->selection, groups,
                         partial && partial != groups ? partial : groups + 1);
}

static bool is_unnamed(const tkm_selection *selection, const void *is_named, size_t index) {
    return !((const bool *)is_named)[index] && !tkm_selection_is_held_out(selection, index);
}

/* A card from the time of loading scripts names configs but no files. Each mostly has a folder. */
static tkm_status check_folders(tkm_selection *selection, const tkm_node *configs) {
    if (!configs || configs->kind != TKM_NODE_LIST || !configs->first || !configs->first->next)
        return TKM_OK;
    const char *first = NULL;
    for (size_t i = 0; i < selection->names.size; i++) {
        const char *name = selection->names.data[i];
        if (!strchr(name, '/') || tkm_selection_is_held_out(selection, i)) continue;
        if (!first) first = name;
        if (strncmp(name, first, (size_t)(tkm_path_name(first) - first)) != 0)
            return tkm_selection_refuse(selection, "mixes configs, as its dataset card says", first,
                                        name);
    }
    return TKM_OK;
}

static tkm_status follow_configs(card_reading *self, const tkm_node *card) {
    tkm_selection *selection = self->selection;
    const tkm_node *configs = tkm_node_child(card, "configs");
    TKM_EACH_CHILD (config, configs) {
        if (config->kind == TKM_NODE_MAP) TKM_TRY(add_config(self, config));
    }
    if (self->groups.size == 0)
        return check_folders(selection, tkm_node_child(card, "dataset_info"));
    const card_group *chosen;
    TKM_TRY(choose_group(self, &chosen));
    TKM_TRY(tkm_selection_drop(selection, is_unnamed, self->is_named, "not in its dataset card"));
    selection->is_declared = chosen->paths != NULL;
    return chosen->paths || *chosen->folder ? TKM_OK : check_folders(selection, configs);
}

/* The YAML between the two lines of dashes at the top, with the first, so that lines keep their
 * numbers. */
static tkm_bytes front_matter(tkm_bytes text) {
    size_t start = tkm_bytes_starts_with(text, tkm_bytes_of("\xEF\xBB\xBF")) ? 3 : 0, at = start;
    while (at < text.size && memchr(" \t\r\n", text.data[at], 4)) at++;
    tkm_bytes rest = tkm_bytes_slice(text, at, text.size);
    const char *end = memmem(rest.data, rest.size, "\n---", 4);
    if (!tkm_bytes_starts_with(rest, tkm_bytes_of("---"))) return tkm_bytes_of("");
    /* Only the start of a huge card is read. Its YAML is then refused, and not passed over. */
    if (!end) return rest.size > TKM_MOST_YAML_BYTES ? rest : tkm_bytes_of("");
    return tkm_bytes_slice(text, start, (size_t)(end + 1 - text.data));
}

static bool names_configs(tkm_bytes yaml) {
    return memmem(yaml.data, yaml.size, "config_name", strlen("config_name")) != NULL;
}

static tkm_status read_card(const tkm_selection *selection, tkm_buffer *text, tkm_arena *arena,
                            const tkm_node **card) {
    const char *name = ".huggingface.yaml";
    TKM_TRY(tkm_selection_read(selection, name, text));
    tkm_bytes yaml = tkm_buffer_bytes(text);
    if (!names_configs(yaml)) {
        name = "README.md";
        TKM_TRY(tkm_selection_read(selection, name, text));
        yaml = front_matter(tkm_buffer_bytes(text));
    }
    if (!names_configs(yaml)) return TKM_OK;
    tkm_status status = tkm_tree_parse(name, yaml, arena, card, selection->error);
    if (status == TKM_OK || status == TKM_ERR_MEMORY) return status;
    tkm_error_prefix(selection->error,
                     "%s: name the files that you want with a glob in quotes, since its dataset "
                     "card cannot be read",
                     selection->search->label);
    return status;
}

tkm_status tkm_follow_card(tkm_selection *selection) {
    tkm_buffer text = {0};
    tkm_arena arena = {0};
    const tkm_node *card = NULL;
    card_reading self = {selection};
    tkm_status status = read_card(selection, &text, &arena, &card);
    if (status == TKM_OK && card) {
        self.is_named = tkm_arena_alloc(&arena, selection->names.size + 1, sizeof *self.is_named);
        status = self.is_named ? follow_configs(&self, card) : tkm_fail_memory(selection->error);
    }
    free(self.groups.data);
    tkm_buffer_free(&self.pattern);
    tkm_buffer_free(&text);
    tkm_arena_free(&arena);
    return status;
}
