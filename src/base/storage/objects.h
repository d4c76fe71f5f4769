/* A listing of a store, kept so that it can be searched as a tree of folders is. */
#ifndef TKM_BASE_STORAGE_OBJECTS_H
#define TKM_BASE_STORAGE_OBJECTS_H

#include "base/arena.h"
#include "base/folder.h"
#include "base/storage/storage.h"

/* Start from {0}. The names lie below one root, and none is a folder's. */
typedef struct tkm_objects {
    tkm_object *data;
    size_t size, capacity;
    tkm_arena strings;
} tkm_objects;

/* Appends the objects in `folder`, which lies below `root` or is "". Its direct subfolders, if the
 * depth gives any, go to `folders`. Call tkm_objects_sort() before searching. */
tkm_status tkm_objects_add(tkm_objects *objects, const char *root, const char *folder,
                           tkm_list_depth depth, tkm_strings *folders, tkm_error *error);
void tkm_objects_sort(tkm_objects *objects);

/* Both of those, for all that lies below `root`. */
tkm_status tkm_objects_list(tkm_objects *objects, const char *root, tkm_error *error);
void tkm_objects_free(tkm_objects *objects);

const tkm_object *tkm_objects_find(const tkm_objects *objects, const char *name);
tkm_path_kind tkm_objects_kind_of(const tkm_objects *objects, const char *name);

/* As tkm_folder_list(). "" is the root. */
tkm_status tkm_objects_children(const tkm_objects *objects, const char *folder, tkm_strings *names,
                                tkm_error *error);

/* As tkm_path_kind_of(), for an address too. A store that does not answer is a failure, and never
 * looks like an absent file. */
tkm_status tkm_path_examine(const char *path, tkm_path_kind *kind, tkm_error *error);

#endif
