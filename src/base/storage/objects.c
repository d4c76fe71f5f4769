#include "base/storage/objects.h"

#include <stdlib.h>

typedef struct adding {
    tkm_objects *objects;
    const char *folder;
    tkm_strings *folders;
} adding;

static tkm_status add_object(void *context, const tkm_object *found, tkm_error *error) {
    const adding *self = context;
    if (found->is_folder)
        return self->folders ? tkm_strings_take(self->folders, strdup(found->name), error) : TKM_OK;
    tkm_arena *strings = &self->objects->strings;
    char *name = tkm_path_join(self->folder, found->name);
    tkm_object kept = *found;
    kept.name = name ? tkm_arena_copy(strings, tkm_bytes_of(name)) : NULL;
    kept.version = tkm_arena_copy(strings, tkm_bytes_of(found->version));
    free(name);
    return kept.name && kept.version ? TKM_PUSH(self->objects, error, kept)
                                     : tkm_fail_memory(error);
}

tkm_status tkm_objects_add(tkm_objects *objects, const char *root, const char *folder,
                           tkm_list_depth depth, tkm_strings *folders, tkm_error *error) {
    char *address = tkm_path_join(root, folder);
    if (!address) return tkm_fail_memory(error);
    tkm_status status =
        tkm_storage_list(address, depth, add_object, &(adding){objects, folder, folders}, error);
    free(address);
    return status;
}

static int by_name(const void *one, const void *other) {
    return strcmp(((const tkm_object *)one)->name, ((const tkm_object *)other)->name);
}

/* Orders `name` against "FOLDER/"; 0 means that it lies inside. Every name lies inside "". */
static int compare_to_folder(const char *name, tkm_bytes folder) {
    if (folder.size == 0) return 0;
    int order = strncmp(name, folder.data, folder.size);
    return order ? order : (unsigned char)name[folder.size] - '/';
}

/* The place of the first object, from `low` on, that lies inside the folder; or the size. */
static size_t first_inside(const tkm_objects *objects, size_t low, tkm_bytes folder) {
    for (size_t high = objects->size; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (compare_to_folder(objects->data[middle].name, folder) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    bool is_inside = low < objects->size && compare_to_folder(objects->data[low].name, folder) == 0;
    return is_inside ? low : objects->size;
}

/* Consoles and Hadoop mark a folder with an empty object, which a client may list without its last
 * slash. Those are dropped. */
void tkm_objects_sort(tkm_objects *objects) {
    if (objects->size > 1) qsort(objects->data, objects->size, sizeof *objects->data, by_name);
    size_t kept = 0;
    for (size_t i = 0; i < objects->size; i++) {
        tkm_object object = objects->data[i];
        if (object.size > 0 ||
            first_inside(objects, i + 1, tkm_bytes_of(object.name)) == objects->size)
            objects->data[kept++] = object;
    }
    objects->size = kept;
}

tkm_status tkm_objects_list(tkm_objects *objects, const char *root, tkm_error *error) {
    TKM_TRY(tkm_objects_add(objects, root, "", TKM_LIST_ALL, NULL, error));
    tkm_objects_sort(objects);
    return TKM_OK;
}

void tkm_objects_free(tkm_objects *objects) {
    free(objects->data);
    tkm_arena_free(&objects->strings);
    *objects = (tkm_objects){0};
}

const tkm_object *tkm_objects_find(const tkm_objects *objects, const char *name) {
    if (objects->size == 0) return NULL;
    return bsearch(&(tkm_object){name}, objects->data, objects->size, sizeof(tkm_object), by_name);
}

tkm_path_kind tkm_objects_kind_of(const tkm_objects *objects, const char *name) {
    if (first_inside(objects, 0, tkm_bytes_of(name)) < objects->size) return TKM_PATH_FOLDER;
    return tkm_objects_find(objects, name) ? TKM_PATH_FILE : TKM_PATH_ABSENT;
}

tkm_status tkm_objects_children(const tkm_objects *objects, const char *folder, tkm_strings *names,
                                tkm_error *error) {
    tkm_bytes parent = tkm_bytes_of(folder);
    for (size_t i = first_inside(objects, 0, parent);
         i < objects->size && compare_to_folder(objects->data[i].name, parent) == 0; i++) {
        const char *rest = objects->data[i].name + (parent.size > 0 ? parent.size + 1 : 0);
        tkm_bytes child = {rest, strcspn(rest, "/")};
        if (names->size == 0 || !tkm_bytes_is(child, names->data[names->size - 1]))
            TKM_TRY(tkm_strings_take(names, strndup(child.data, child.size), error));
    }
    tkm_strings_sort(names);
    return TKM_OK;
}

static tkm_status note_folder(void *kind, const tkm_object *object, tkm_error *error) {
    (void)object, (void)error;
    *(tkm_path_kind *)kind = TKM_PATH_FOLDER;
    return TKM_OK;
}

tkm_status tkm_path_examine(const char *path, tkm_path_kind *kind, tkm_error *error) {
    *kind = tkm_is_remote(path) ? TKM_PATH_ABSENT : tkm_path_kind_of(path);
    if (!tkm_is_remote(path)) return TKM_OK;
    bool is_web = tkm_is_http(path);
    bool has_key = strchr(strstr(path, "://") + 3, '/') && !tkm_path_has_suffix(path, "/");
    tkm_object_facts facts = {0};
    tkm_status status =
        has_key || is_web ? tkm_storage_stat(path, &facts, error) : TKM_ERR_NOT_FOUND;
    if (status == TKM_OK) *kind = TKM_PATH_FILE;
    if (status != TKM_ERR_NOT_FOUND) TKM_TRY(status);
    if (is_web || facts.size > 0) return TKM_OK;
    return tkm_storage_list(path, TKM_LIST_ANY, note_folder, kind, error);
}
