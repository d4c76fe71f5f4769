#include "corpus/list/store_checks.h"

#include <stdlib.h>

#include "base/lock.h"
#include "base/thread.h"

/* Keys that may read only `root` are refused here, and that must not stop them. */
static bool exists(tkm_bytes folder, const char *rest) {
    char *address = tkm_format("%.*s%s", (int)folder.size, folder.data, rest);
    bool is_there = address && tkm_storage_stat(address, &(tkm_object_facts){0}, NULL) == TKM_OK;
    free(address);
    return is_there;
}

tkm_status tkm_refuse_half_published(const char *root, const tkm_objects *objects,
                                     tkm_error *error) {
    tkm_bytes output = tkm_bytes_of(root);
    while (output.data[output.size - 1] == '/') output.size--;
    bool is_half = false;
    if (tkm_bytes_ends_with(output, tkm_bytes_of("/kept"))) {
        output.size -= strlen("/kept");
        is_half = exists(output, ".staging/" TKM_LOCK_NAME) && !exists(output, "/tokenmill.json");
    } else if (tkm_objects_kind_of(objects, "kept") == TKM_PATH_FOLDER &&
               !tkm_objects_find(objects, "tokenmill.json")) {
        /* A manifest that is there now has come since the listing. */
        is_half = exists(output, ".staging/" TKM_LOCK_NAME) || exists(output, "/tokenmill.json");
    }
    if (!is_half) return TKM_OK;
    return tkm_fail(error, TKM_ERR_BUSY,
                    "%.*s: is not finished yet; wait for the run that writes it, or run that again "
                    "if it was interrupted",
                    (int)output.size, output.data);
}

typedef struct listing {
    const char *root;
    tkm_object *objects;
} listing;

/* Spark leaves an empty _SUCCESS in each folder, which is not worth a request. */
static bool may_be_marker(const tkm_object *object) {
    return object->size == 0 && *tkm_path_name(object->name) != '_';
}

static tkm_status ask_if_marker(void *context, size_t worker, size_t index, tkm_error *error) {
    (void)worker;
    const listing *self = context;
    tkm_object *object = &self->objects[index];
    if (!may_be_marker(object)) return TKM_OK;
    char *address = tkm_path_join(self->root, object->name);
    if (!address) return tkm_fail_memory(error);
    tkm_status status = tkm_storage_stat(address, &(tkm_object_facts){0}, error);
    free(address);
    object->is_folder = status == TKM_ERR_NOT_FOUND;
    return object->is_folder ? TKM_OK : status;
}

tkm_status tkm_drop_folder_markers(const char *root, tkm_objects *objects, tkm_error *error) {
    size_t doubtful = 0, kept = 0;
    for (size_t i = 0; i < objects->size; i++) doubtful += may_be_marker(&objects->data[i]);
    if (doubtful == 0) return TKM_OK;
    TKM_TRY(tkm_parallel_for(TKM_MOST_REQUESTS, objects->size, ask_if_marker,
                             &(listing){root, objects->data}, error));
    for (size_t i = 0; i < objects->size; i++)
        if (!objects->data[i].is_folder) objects->data[kept++] = objects->data[i];
    objects->size = kept;
    return TKM_OK;
}
