/* Folders that `save_to_disk` of `datasets` wrote. It does not remove the files of an earlier save:
 * state.json lists the shards that count, and dataset_dict.json the splits. */
#include <stdlib.h>

#include "corpus/list/selection.h"
#include "store/json_tree.h"

#define REASON "from an older save"

/* A list from the metadata in one folder. */
typedef struct saved_list {
    tkm_bytes folder; /* With its slash, or empty. */
    tkm_strings names;
} saved_list;

static int compare_name(const void *key, const void *name) {
    return strcmp(key, *(char *const *)name);
}

static bool has_name(const tkm_strings *names, const char *name) {
    return names->size > 0 && bsearch(name, names->data, names->size, sizeof name, compare_name);
}

/* Each item of the array `key` is a name, or an object with a "filename". Another program's file of
 * the same name gives none. */
static tkm_status read_list(const tkm_selection *self, const char *file, const char *key,
                            saved_list *out) {
    tkm_buffer text = {0};
    json_t *root = NULL;
    tkm_status status = tkm_selection_read(self, file, &text);
    if (status == TKM_OK && tkm_json_parse(tkm_buffer_bytes(&text), &root, NULL) == TKM_ERR_MEMORY)
        status = tkm_fail_memory(self->error);
    const json_t *items = json_object_get(root, key);
    for (size_t i = 0; status == TKM_OK && i < json_array_size(items); i++) {
        const json_t *item = json_array_get(items, i);
        const char *name =
            json_string_value(json_is_object(item) ? json_object_get(item, "filename") : item);
        if (name)
            status = tkm_strings_take(
                &out->names, tkm_format("%.*s%s", (int)out->folder.size, out->folder.data, name),
                self->error);
    }
    tkm_strings_sort(&out->names);
    json_decref(root);
    tkm_buffer_free(&text);
    return status;
}

static bool is_old_shard(const tkm_selection *self, const void *context, size_t index) {
    const saved_list *shards = context;
    const char *name = self->names.data[index];
    return tkm_bytes_equal(shards->folder,
                           (tkm_bytes){name, (size_t)(tkm_path_name(name) - name)}) &&
           strncmp(tkm_path_name(name), "data-", 5) == 0 && tkm_path_has_suffix(name, ".arrow") &&
           !has_name(&shards->names, name);
}

static tkm_status keep_shards(tkm_selection *self, const saved_list *shards) {
    for (size_t i = 0; i < shards->names.size; i++)
        if (!has_name(&self->names, shards->names.data[i]))
            return tkm_fail(self->error, TKM_ERR_NOT_FOUND,
                            "%s: %s is missing, which its state.json lists; copy the whole folder, "
                            "or take the rest with a glob in quotes",
                            self->search->label, shards->names.data[i]);
    return tkm_selection_drop(self, is_old_shard, shards, REASON);
}

static bool is_in_split(const char *name, const char *split) {
    return strncmp(name, split, strlen(split)) == 0 && name[strlen(split)] == '/';
}

static bool is_in_old_split(const tkm_selection *self, const void *context, size_t index) {
    const saved_list *splits = context;
    const char *name = self->names.data[index];
    if (!tkm_bytes_starts_with(tkm_bytes_of(name), splits->folder) ||
        !strchr(name + splits->folder.size, '/'))
        return false;
    for (size_t i = 0; i < splits->names.size; i++)
        if (is_in_split(name, splits->names.data[i])) return false;
    return true;
}

static tkm_status keep_split(tkm_selection *self, const saved_list *splits) {
    TKM_TRY(tkm_selection_drop(self, is_in_old_split, splits, REASON));
    const char *first = NULL;
    for (size_t i = 0; i < self->names.size; i++) {
        const char *name = self->names.data[i];
        if (!tkm_bytes_starts_with(tkm_bytes_of(name), splits->folder) ||
            !tkm_path_has_suffix(name, ".arrow") || tkm_selection_is_held_out(self, i))
            continue;
        if (!first) first = name;
        size_t size = (size_t)(tkm_path_name(first) - first);
        if (tkm_path_name(name) != name + size || strncmp(name, first, size) != 0)
            return tkm_selection_refuse(self, "mixes splits", first, name);
    }
    return TKM_OK;
}

static tkm_status follow_each(tkm_selection *self, const char *file_name, const char *key,
                              tkm_status (*follow)(tkm_selection *, const saved_list *)) {
    tkm_strings files = {0};
    tkm_status status = TKM_OK;
    for (size_t i = 0; status == TKM_OK && i < self->names.size; i++)
        if (strcmp(tkm_path_name(self->names.data[i]), file_name) == 0)
            status = tkm_strings_take(&files, strdup(self->names.data[i]), self->error);
    for (size_t i = 0; status == TKM_OK && i < files.size; i++) {
        const char *file = files.data[i];
        saved_list list = {{file, strlen(file) - strlen(file_name)}};
        if (has_name(&self->names, file)) status = read_list(self, file, key, &list);
        if (status == TKM_OK && list.names.size > 0) status = follow(self, &list);
        tkm_strings_free(&list.names);
    }
    tkm_strings_free(&files);
    return status;
}

tkm_status tkm_follow_saved_dataset(tkm_selection *selection) {
    TKM_TRY(follow_each(selection, "state.json", "_data_files", keep_shards));
    return follow_each(selection, "dataset_dict.json", "splits", keep_split);
}
