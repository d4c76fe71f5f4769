#include "corpus/list/walk.h"

#include <fnmatch.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/lock.h"
#include "corpus/list/store_checks.h"

enum { MAX_DEPTH = 128 };

typedef struct walk {
    const char *root;
    const tkm_objects *objects; /* In place of the disk, unless NULL. */
    tkm_strings *names, *hidden;
    struct {
        dev_t device;
        ino_t inode;
    } parents[MAX_DEPTH];
    size_t depth;
    tkm_error *error;
} walk;

/* A path is the root, a slash and a name. An object is found by its name. */
static const char *name_in(const walk *state, const char *path) {
    path += strlen(state->root);
    return path + (*path == '/');
}

static tkm_status holds_any(const walk *state, const char *folder, const char *const *names,
                            bool *is_found) {
    for (; *names && !*is_found; names++) {
        char *path = tkm_path_join(folder, *names);
        if (!path) return tkm_fail_memory(state->error);
        *is_found = (state->objects ? tkm_objects_kind_of(state->objects, name_in(state, path))
                                    : tkm_path_kind_of(path)) != TKM_PATH_ABSENT;
        free(path);
    }
    return TKM_OK;
}

/* So that an output inside its own input folder does not become input on the next run. A user's
 * folder may be named "x.staging" too. */
static tkm_status find_whether_ours(const walk *state, const char *path, bool *is_ours) {
    static const char *const of_dataset[] = {"tokenmill.json", NULL};
    static const char *const of_staging[] = {TKM_LOCK_NAME, "dataset", "scratch", "plan",
                                             "checkpoint",  "uploads", NULL};
    static const char *const of_slurm[] = {"submit.sh", "finish.sbatch", NULL};
    static const char *const of_publishing[] = {TKM_LOCK_NAME, NULL};
    *is_ours = false;
    if (tkm_path_has_suffix(path, ".slurm")) TKM_TRY(holds_any(state, path, of_slurm, is_ours));
    TKM_TRY(holds_any(state, path, of_dataset, is_ours));
    if (tkm_path_has_suffix(path, ".staging")) return holds_any(state, path, of_staging, is_ours);
    if (!state->objects) return TKM_OK;
    /* In a store, a dataset that is being published has files before it has a manifest. */
    char *staging = tkm_format("%s.staging", path);
    tkm_status status =
        staging ? holds_any(state, staging, of_publishing, is_ours) : tkm_fail_memory(state->error);
    free(staging);
    return status;
}

/* NOLINTBEGIN(misc-no-recursion): MAX_DEPTH limits it. */

static tkm_status match_folder(walk *state, const char *name, const char *pattern);

static tkm_status enter(walk *state, const char *path, const struct stat *facts, const char *name,
                        const char *pattern) {
    bool is_ours;
    TKM_TRY(find_whether_ours(state, path, &is_ours));
    if (is_ours || strcmp(tkm_path_name(path), "__MACOSX") == 0) return TKM_OK;
    bool loops = state->depth == MAX_DEPTH;
    for (size_t i = 0; !state->objects && i < state->depth; i++)
        loops |=
            state->parents[i].device == facts->st_dev && state->parents[i].inode == facts->st_ino;
    if (loops)
        return tkm_fail(state->error, TKM_ERR_LIMIT,
                        "%s: links lead in a circle here, or folders are more than %d deep", path,
                        MAX_DEPTH);
    state->parents[state->depth].device = facts->st_dev;
    state->parents[state->depth++].inode = facts->st_ino;
    tkm_status status = match_folder(state, name, pattern);
    state->depth--;
    return status;
}

/* `rest` is what must match below the entry; NULL if the entry itself has matched. A dangling link
 * is listed, so that it is reported if it should have been data. */
static tkm_status visit(walk *state, const char *folder, const char *entry, const char *rest) {
    char *name = *folder ? tkm_path_join(folder, entry) : strdup(entry);
    char *path = name ? tkm_path_join(state->root, name) : NULL;
    tkm_status status = TKM_OK;
    struct stat facts = {0};
    bool is_file = true;
    if (!path) {
        status = tkm_fail_memory(state->error);
    } else if (state->objects ? tkm_objects_kind_of(state->objects, name) == TKM_PATH_FOLDER
                              : stat(path, &facts) == 0 && S_ISDIR(facts.st_mode)) {
        status = enter(state, path, &facts, name, rest ? rest : "*");
        /* Unlike a file, an object can have the name of a folder. */
        is_file = state->objects && tkm_objects_find(state->objects, name);
    }
    if (status == TKM_OK && is_file && !rest) {
        status = tkm_strings_take(state->names, name, state->error);
        name = NULL;
    }
    free(name);
    free(path);
    return status;
}

static const char *next_part(const char *pattern) {
    const char *rest = pattern + strcspn(pattern, "/");
    rest += strspn(rest, "/");
    return *rest ? rest : NULL;
}

static tkm_status match_entries(walk *state, const char *folder, const tkm_strings *entries,
                                const char *pattern) {
    const char *own = pattern;
    while (strncmp(own, "**/", 3) == 0 && next_part(own)) own = next_part(own);
    char *part = strndup(own, strcspn(own, "/"));
    if (!part) return tkm_fail_memory(state->error);
    tkm_status status = TKM_OK;
    for (size_t i = 0; status == TKM_OK && i < entries->size; i++) {
        const char *entry = entries->data[i];
        bool matches = fnmatch(part, entry, FNM_PERIOD) == 0;
        if (matches) status = visit(state, folder, entry, next_part(own));
        if (!matches && entry[0] == '.' && fnmatch(part, entry, 0) == 0)
            status = tkm_strings_take(state->hidden, tkm_path_join(folder, entry), state->error);
        bool is_taken_whole = matches && !next_part(own);
        if (status == TKM_OK && own != pattern && entry[0] != '.' && !is_taken_whole)
            status = visit(state, folder, entry, pattern);
    }
    free(part);
    return status;
}

static tkm_status match_folder(walk *state, const char *name, const char *pattern) {
    char *path = *name ? tkm_path_join(state->root, name) : strdup(state->root);
    if (!path) return tkm_fail_memory(state->error);
    tkm_strings entries = {0};
    tkm_status status = state->objects
                            ? tkm_objects_children(state->objects, name, &entries, state->error)
                            : tkm_folder_list(path, &entries, state->error);
    if (status == TKM_OK) status = match_entries(state, name, &entries, pattern);
    tkm_strings_free(&entries);
    free(path);
    return status;
}

/* Lists what the pattern can match, one level at a time, so that a glob in a huge bucket lists only
 * its own part. What is taken whole comes in one listing. The pattern's parts limit the depth. */
static tkm_status list_matches(const walk *state, tkm_objects *objects, const char *folder,
                               const char *pattern) {
    if (!pattern || strcmp(pattern, "*") == 0 || strncmp(pattern, "**", 2) == 0)
        return tkm_objects_add(objects, state->root, folder, TKM_LIST_ALL, NULL, state->error);
    char *part = strndup(pattern, strcspn(pattern, "/"));
    if (!part) return tkm_fail_memory(state->error);
    tkm_strings folders = {0};
    tkm_status status =
        tkm_objects_add(objects, state->root, folder, TKM_LIST_CHILDREN, &folders, state->error);
    for (size_t i = 0; status == TKM_OK && i < folders.size; i++) {
        if (fnmatch(part, folders.data[i], FNM_PERIOD) != 0) continue;
        char *inner = tkm_path_join(folder, folders.data[i]);
        status = inner ? list_matches(state, objects, inner, next_part(pattern))
                       : tkm_fail_memory(state->error);
        free(inner);
    }
    tkm_strings_free(&folders);
    free(part);
    return status;
}

/* NOLINTEND(misc-no-recursion) */

/* A pattern with `**` can reach one file in several ways. */
static void sort_once_each(tkm_strings *names) {
    tkm_strings_sort(names);
    size_t kept = 0;
    for (size_t i = 0; i < names->size; i++) {
        if (kept > 0 && strcmp(names->data[kept - 1], names->data[i]) == 0)
            free(names->data[i]);
        else
            names->data[kept++] = names->data[i];
    }
    names->size = kept;
}

tkm_status tkm_walk(const char *root, const char *pattern, tkm_strings *names, tkm_strings *hidden,
                    tkm_objects *objects, tkm_error *error) {
    walk state = {.root = root, .names = names, .hidden = hidden, .error = error};
    if (tkm_is_remote(root)) {
        TKM_TRY(tkm_refuse_half_published(root, &(tkm_objects){0}, error));
        TKM_TRY(list_matches(&state, objects, "", pattern));
        tkm_objects_sort(objects);
        TKM_TRY(tkm_refuse_half_published(root, objects, error));
        TKM_TRY(tkm_drop_folder_markers(root, objects, error));
        state.objects = objects;
    }
    TKM_TRY(match_folder(&state, "", pattern));
    sort_once_each(names);
    sort_once_each(hidden);
    return TKM_OK;
}

static bool part_matches(const char *pattern, const char *path) {
    char wanted[NAME_MAX + 1] = "", name[NAME_MAX + 1] = "";
    memcpy(wanted, pattern, TKM_MIN(strcspn(pattern, "/"), (size_t)NAME_MAX));
    memcpy(name, path, TKM_MIN(strcspn(path, "/"), (size_t)NAME_MAX));
    return fnmatch(wanted, name, 0) == 0;
}

/* After a mismatch, the last `**` takes one more part. */
bool tkm_glob_matches(const char *pattern, const char *path) {
    const char *after_stars = NULL, *taken_up_to = NULL;
    while (path) {
        if (pattern && strcspn(pattern, "/") == 2 && strncmp(pattern, "**", 2) == 0) {
            pattern = after_stars = next_part(pattern);
            if (!pattern) return true;
            taken_up_to = path;
        } else if (pattern && part_matches(pattern, path)) {
            pattern = next_part(pattern);
            path = next_part(path);
        } else if (after_stars) {
            pattern = after_stars;
            path = taken_up_to = next_part(taken_up_to);
        } else {
            return false;
        }
    }
    return !pattern;
}
