/* There are two kinds of store: a folder, whose files are mapped when they are first read, and a
 * table of bytes that are at hand already (an archive, a single file, or memory). */
#include "store/store.h"

#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/spelling.h"
#include "base/storage/objects.h"
#include "store/zip.h"

/* Deep enough for any repository, and it ends a cycle of links. */
enum { MAX_FOLDER_DEPTH = 16 };

struct tkm_store {
    atomic_size_t owners;
    const char *label; /* A folder's is its path. */
    bool is_folder, is_single_file;
    tkm_strings files, folders;

    /* A table's entries are sorted. A folder's are its mappings, and `lock` guards them. */
    TKM_ARRAY(tkm_named_bytes) entries;
    pthread_mutex_t lock;

    /* What the label and the entries point into. */
    tkm_arena arena;
    tkm_bytes mapping;
    tkm_zip zip;
    tkm_store *parent;
};

static tkm_status create(const char *label, tkm_store **out, tkm_error *error) {
    tkm_store *store = *out = calloc(1, sizeof *store);
    if (!store) return tkm_fail_memory(error);
    atomic_init(&store->owners, 1);
    pthread_mutex_init(&store->lock, NULL);
    char *shown = tkm_arena_copy(&store->arena, tkm_bytes_of(label));
    if (!shown) return tkm_fail_memory(error);
    tkm_address_strip(shown);
    store->label = shown;
    return TKM_OK;
}

static tkm_status keep_if_ok(tkm_status status, tkm_store **store) {
    if (status == TKM_OK) return TKM_OK;
    tkm_store_free(*store);
    *store = NULL;
    return status;
}

tkm_store *tkm_store_retain(const tkm_store *store) {
    tkm_store *shared = (tkm_store *)store;
    atomic_fetch_add(&shared->owners, 1);
    return shared;
}

void tkm_store_free(tkm_store *store) {
    if (!store || atomic_fetch_sub(&store->owners, 1) > 1) return;
    for (size_t i = 0; store->is_folder && i < store->entries.size; i++)
        tkm_file_unmap(&store->entries.data[i].content);
    free(store->entries.data);
    tkm_strings_free(&store->files);
    tkm_strings_free(&store->folders);
    pthread_mutex_destroy(&store->lock);
    tkm_arena_free(&store->arena);
    tkm_file_unmap(&store->mapping);
    tkm_zip_close(&store->zip);
    tkm_store_free(store->parent);
    free(store);
}

/* A store that does not answer must not make a file look absent, so it then counts as `doubt`, and
 * opening it gives the reason. */
static tkm_path_kind kind_in_folder(const tkm_store *store, const char *name, const char *path,
                                    tkm_path_kind doubt) {
    if (!tkm_is_remote(store->label)) return tkm_path_kind_of(path);
    tkm_path_kind kind;
    if (strchr(name, '/')) return tkm_path_examine(path, &kind, NULL) == TKM_OK ? kind : doubt;
    if (tkm_strings_hold(&store->folders, name)) return TKM_PATH_FOLDER;
    return tkm_strings_hold(&store->files, name) ? TKM_PATH_FILE : TKM_PATH_ABSENT;
}

static tkm_status add_object(void *context, const tkm_object *object, tkm_error *error) {
    tkm_store *store = context;
    return tkm_strings_take(object->is_folder ? &store->folders : &store->files,
                            strdup(object->name), error);
}

static tkm_status list_address(tkm_store *store, tkm_error *error) {
    tkm_status status = tkm_storage_list(store->label, TKM_LIST_CHILDREN, add_object, store, error);
    if (status == TKM_ERR_UNSUPPORTED)
        tkm_error_append(error, "; a model's files belong together, so download their folder");
    tkm_strings_sort(&store->files);
    tkm_strings_sort(&store->folders);
    return status;
}

static tkm_status list_folder(tkm_store *store, tkm_error *error) {
    store->is_folder = true;
    if (tkm_is_remote(store->label)) return list_address(store, error);
    tkm_strings names = {0};
    tkm_status status = tkm_folder_list(store->label, &names, error);
    for (size_t i = 0; i < names.size && status == TKM_OK; i++) {
        char *path = tkm_path_join(store->label, names.data[i]);
        tkm_path_kind kind = path ? tkm_path_kind_of(path) : TKM_PATH_ABSENT;
        if (!path) status = tkm_fail_memory(error);
        if (kind == TKM_PATH_FILE || kind == TKM_PATH_FOLDER)
            status = tkm_strings_take(kind == TKM_PATH_FILE ? &store->files : &store->folders,
                                      strdup(names.data[i]), error);
        free(path);
    }
    tkm_strings_free(&names);
    return status;
}

tkm_status tkm_store_open_folder(const char *path, tkm_store **out, tkm_error *error) {
    tkm_status status = create(path, out, error);
    if (status == TKM_OK) status = list_folder(*out, error);
    return keep_if_ok(status, out);
}

/* Entries must arrive sorted, which keeps those of one folder together. */
static tkm_status add_to_table(tkm_store *store, tkm_named_bytes entry, tkm_error *error) {
    TKM_TRY(TKM_PUSH(&store->entries, error, entry));
    tkm_bytes top = {entry.name, strcspn(entry.name, "/")};
    tkm_strings *list = entry.name[top.size] ? &store->folders : &store->files;
    if (list->size > 0 && tkm_bytes_is(top, list->data[list->size - 1])) return TKM_OK;
    return tkm_strings_take(list, strndup(top.data, top.size), error);
}

/* Orders `name` against "FOLDER/"; 0 means that it lies inside. Every name lies inside "". */
static int compare_to_folder(const char *name, tkm_bytes folder) {
    if (folder.size == 0) return 0;
    int order = strncmp(name, folder.data, folder.size);
    return order ? order : (unsigned char)name[folder.size] - '/';
}

static tkm_status fill_table(tkm_store *store, const tkm_named_bytes *sorted, size_t count,
                             const char *subfolder, tkm_error *error) {
    tkm_bytes folder = tkm_bytes_of(subfolder);
    size_t first = 0;
    for (size_t end = count; first < end;) {
        size_t middle = first + (end - first) / 2;
        if (compare_to_folder(sorted[middle].name, folder) < 0)
            first = middle + 1;
        else
            end = middle;
    }
    for (size_t i = first; i < count && compare_to_folder(sorted[i].name, folder) == 0; i++) {
        tkm_named_bytes entry = sorted[i];
        entry.name += folder.size > 0 ? folder.size + 1 : 0;
        TKM_TRY(add_to_table(store, entry, error));
    }
    tkm_strings_sort(&store->folders);
    return TKM_OK;
}

static tkm_status refuse_lfs_pointer(tkm_bytes content, tkm_error *error) {
    if (!tkm_bytes_starts_with(content, tkm_bytes_of("version https://git-lfs."))) return TKM_OK;
    return tkm_fail(error, TKM_ERR_FORMAT,
                    "is a Git LFS pointer, not the file itself; run `git lfs pull` in its clone");
}

static tkm_status map_file(tkm_store *store, const char *path, tkm_error *error) {
    TKM_TRY(tkm_file_map(path, &store->mapping, error));
    if (!tkm_path_has_suffix(store->label, ".dduf")) {
        store->is_single_file = true;
        tkm_named_bytes only = {tkm_path_name(store->label), store->mapping};
        return add_to_table(store, only, error);
    }
    tkm_status status = refuse_lfs_pointer(store->mapping, error);
    if (status == TKM_OK) status = tkm_zip_open(&store->zip, store->mapping, error);
    if (status == TKM_OK) return fill_table(store, store->zip.entries, store->zip.count, "", error);
    tkm_error_prefix(error, "%s", store->label);
    return status;
}

tkm_status tkm_store_open_file(const char *path, tkm_store **out, tkm_error *error) {
    tkm_status status = create(path, out, error);
    if (status == TKM_OK) status = map_file(*out, path, error);
    return keep_if_ok(status, out);
}

static tkm_status copy_files(tkm_store *store, const tkm_named_bytes *files, size_t count,
                             tkm_error *error) {
    tkm_named_bytes *copies = tkm_arena_alloc(&store->arena, count, sizeof *copies);
    if (!copies) return tkm_fail_memory(error);
    for (size_t i = 0; i < count; i++) {
        TKM_TRY(tkm_name_check("the file", tkm_bytes_of(files[i].name), error));
        copies[i].name = tkm_arena_copy(&store->arena, tkm_bytes_of(files[i].name));
        copies[i].content.data = tkm_arena_copy(&store->arena, files[i].content);
        copies[i].content.size = files[i].content.size;
        if (!copies[i].name || !copies[i].content.data) return tkm_fail_memory(error);
    }
    const char *repeated = tkm_sort_by_name(copies, count, sizeof *copies);
    if (repeated)
        return tkm_fail(error, TKM_ERR_ARGUMENT, "%s: '%s' is given twice", store->label, repeated);
    return fill_table(store, copies, count, "", error);
}

tkm_status tkm_store_from_memory(const char *label, const tkm_named_bytes *files, size_t count,
                                 tkm_store **out, tkm_error *error) {
    tkm_status status = create(label, out, error);
    if (status == TKM_OK) status = copy_files(*out, files, count, error);
    return keep_if_ok(status, out);
}

void tkm_store_suggest_folders(const tkm_store *store, tkm_error *error) {
    const char *lead = "; choose with --subfolder among: ";
    for (size_t i = 0; i < store->folders.size; i++) {
        if (store->folders.data[i][0] == '.') continue;
        tkm_error_append(error, "%s%s", tkm_spell(lead).text, store->folders.data[i]);
        lead = ", ";
    }
}

static tkm_status enter(const tkm_store *store, const char *name, const char *path, tkm_store **out,
                        tkm_error *error) {
    if (store->is_folder && kind_in_folder(store, name, path, TKM_PATH_FOLDER) == TKM_PATH_FOLDER)
        return tkm_store_open_folder(path, out, error);
    if (!store->is_folder) {
        TKM_TRY(create(path, out, error));
        (*out)->parent = tkm_store_retain(store);
        TKM_TRY(fill_table(*out, store->entries.data, store->entries.size, name, error));
        if ((*out)->entries.size > 0) return TKM_OK;
    }
    tkm_error_format(error, "%s: has no subfolder '%s'", store->label, name);
    tkm_store_suggest_folders(store, error);
    return TKM_ERR_NOT_FOUND;
}

static tkm_status open_subfolder(const tkm_store *store, tkm_bytes subfolder, tkm_store **out,
                                 tkm_error *error) {
    *out = NULL;
    TKM_TRY(tkm_name_check("the subfolder", subfolder, error));
    char *name = strndup(subfolder.data, subfolder.size);
    char *path = name ? tkm_path_join(store->label, name) : NULL;
    tkm_status status = path ? enter(store, name, path, out, error) : tkm_fail_memory(error);
    free(path);
    free(name);
    return keep_if_ok(status, out);
}

tkm_status tkm_store_enter(const tkm_store *store, const char *subfolder, tkm_store **out,
                           tkm_error *error) {
    tkm_bytes tidy = tkm_name_tidy(subfolder);
    if (tidy.size > 0) return open_subfolder(store, tidy, out, error);
    *out = tkm_store_retain(store);
    return TKM_OK;
}

const char *tkm_store_label(const tkm_store *store) {
    return store->label;
}

const char *tkm_store_file_name(const tkm_store *store, size_t index) {
    return index < store->files.size ? store->files.data[index] : NULL;
}

const char *tkm_store_folder_name(const tkm_store *store, size_t index) {
    return index < store->folders.size ? store->folders.data[index] : NULL;
}

const char *tkm_store_single_file(const tkm_store *store) {
    return store->is_single_file ? store->files.data[0] : NULL;
}

const char *tkm_store_only_file(const tkm_store *store, const char *suffix) {
    const char *found = NULL;
    for (size_t i = 0; i < store->files.size; i++) {
        const char *name = store->files.data[i];
        if (name[0] == '.' || !tkm_path_has_suffix(name, suffix)) continue;
        if (found) return NULL;
        found = name;
    }
    return found;
}

void tkm_store_blame(const tkm_store *store, const char *name, tkm_error *error) {
    if (store->is_single_file)
        tkm_error_prefix(error, "%s", store->label);
    else
        tkm_error_prefix(error, "%s%s%s", store->label,
                         tkm_path_has_suffix(store->label, "/") ? "" : "/", name);
}

static const tkm_named_bytes *find_in_table(const tkm_store *store, const char *name) {
    return tkm_find_by_name(store->entries.data, store->entries.size, sizeof(tkm_named_bytes),
                            name);
}

bool tkm_store_has(const tkm_store *store, const char *name) {
    if (!store->is_folder) return find_in_table(store, name) != NULL;
    /* Not on the heap: a failed allocation must not make a file look absent. */
    char path[PATH_MAX];
    return tkm_name_stays_inside(tkm_bytes_of(name)) &&
           (size_t)snprintf(path, sizeof path, "%s/%s", store->label, name) < sizeof path &&
           kind_in_folder(store, name, path, TKM_PATH_FILE) == TKM_PATH_FILE;
}

static tkm_status map_once(tkm_store *store, const char *name, tkm_bytes *out, tkm_error *error) {
    for (size_t i = 0; i < store->entries.size; i++) {
        if (strcmp(store->entries.data[i].name, name) != 0) continue;
        *out = store->entries.data[i].content;
        return TKM_OK;
    }
    TKM_TRY(tkm_name_check("the file", tkm_bytes_of(name), error));
    TKM_TRY(TKM_RESERVE(&store->entries, 1, error));
    const char *copy = tkm_arena_copy(&store->arena, tkm_bytes_of(name));
    char *path = copy ? tkm_path_join(store->label, name) : NULL;
    tkm_status status = path ? tkm_file_map(path, out, error) : tkm_fail_memory(error);
    if (status == TKM_OK)
        store->entries.data[store->entries.size++] = (tkm_named_bytes){copy, *out};
    free(path);
    return status;
}

tkm_status tkm_store_read(const tkm_store *store, const char *name, tkm_bytes *out,
                          tkm_error *error) {
    *out = (tkm_bytes){0};
    if (store->is_folder) {
        tkm_store *shared = (tkm_store *)store;
        pthread_mutex_lock(&shared->lock);
        tkm_status status = map_once(shared, name, out, error);
        pthread_mutex_unlock(&shared->lock);
        TKM_TRY(status);
    } else {
        const tkm_named_bytes *entry = find_in_table(store, name);
        if (!entry) return tkm_fail(error, TKM_ERR_NOT_FOUND, "%s: has no %s", store->label, name);
        *out = entry->content;
    }
    tkm_status status = refuse_lfs_pointer(*out, error);
    if (status != TKM_OK) tkm_store_blame(store, name, error);
    return status;
}

static tkm_status walk(const tkm_store *store, const char *prefix, size_t depth, tkm_strings *names,
                       tkm_error *error) {
    if (depth > MAX_FOLDER_DEPTH)
        return tkm_fail(error, TKM_ERR_LIMIT,
                        "%s: is more than %d folders deep; is a link a cycle?", store->label,
                        MAX_FOLDER_DEPTH);
    for (size_t i = 0; i < store->files.size; i++)
        TKM_TRY(tkm_strings_take(names, tkm_path_join(prefix, store->files.data[i]), error));
    for (size_t i = 0; i < store->folders.size; i++) {
        const char *name = store->folders.data[i];
        if (name[0] == '.') continue;
        tkm_store *inner;
        TKM_TRY(open_subfolder(store, tkm_bytes_of(name), &inner, error));
        char *longer = tkm_path_join(prefix, name);
        tkm_status status =
            longer ? walk(inner, longer, depth + 1, names, error) : tkm_fail_memory(error);
        free(longer);
        tkm_store_free(inner);
        TKM_TRY(status);
    }
    return TKM_OK;
}

tkm_status tkm_store_walk(const tkm_store *store, tkm_strings *names, tkm_error *error) {
    tkm_status status = walk(store, "", 0, names, error);
    if (status != TKM_OK) tkm_strings_free(names);
    tkm_strings_sort(names);
    return status;
}
