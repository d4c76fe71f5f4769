#include "export/destination.h"

#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/address.h"
#include "base/publish.h"
#include "store/names.h"

/* The real path of `path`, or else of its nearest ancestor that exists; empty if there is none. */
static void nearest_real_path(const char *path, char real[PATH_MAX]) {
    char prefix[PATH_MAX];
    snprintf(prefix, sizeof prefix, "%s%s", *path == '/' ? "" : "./", path);
    for (char *slash; !realpath(prefix, real); *slash = '\0') {
        *real = '\0';
        slash = strrchr(prefix, '/');
        if (!slash) return;
    }
}

static bool is_in_hub_cache(const char *path) {
    char real[PATH_MAX];
    nearest_real_path(path, real);
    return fnmatch("*/models--*", real, 0) == 0 || fnmatch("*/datasets--*", real, 0) == 0;
}

static bool contains(const char *folder, const char *path) {
    char outer[PATH_MAX], inner[PATH_MAX];
    if (!realpath(folder, outer)) return false;
    nearest_real_path(path, inner);
    size_t size = strlen(outer);
    return strncmp(outer, inner, size) == 0 && (inner[size] == '/' || inner[size] == '\0');
}

static bool looks_exported(const tkm_strings *names) {
    static const char *const model_files[] = {"config.json", "model_index.json",
                                              "adapter_config.json", "tokenizer.json",
                                              "tokenizer_config.json"};
    for (size_t i = 0; i < TKM_COUNT(model_files); i++) {
        if (tkm_strings_hold(names, model_files[i])) return !tkm_strings_hold(names, ".git");
    }
    return false;
}

static tkm_status check_existing(tkm_destination *target, const char *source, bool overwrite,
                                 tkm_error *error) {
    const char *path = target->path;
    tkm_path_kind kind = tkm_path_kind_of(path);
    if (kind == TKM_PATH_ABSENT) return TKM_OK;
    if (kind != (target->is_archive ? TKM_PATH_FILE : TKM_PATH_FOLDER))
        return tkm_fail(error, TKM_ERR_EXISTS, "%s: exists and is not a %s; choose another name",
                        path, target->is_archive ? "file" : "folder");
    tkm_strings names = {0};
    if (kind == TKM_PATH_FOLDER) TKM_TRY(tkm_folder_list(path, &names, error));
    bool is_replaceable = target->is_archive || looks_exported(&names);
    target->replaces = target->is_archive || names.size > 0;
    tkm_strings_free(&names);
    if (!target->replaces) return TKM_OK;
    if (!is_replaceable)
        return tkm_fail(error, TKM_ERR_EXISTS,
                        "%s: exists, and is a Git clone or holds no model, so it is never "
                        "replaced; choose another name",
                        path);
    if (*source && contains(path, source))
        return tkm_fail(error, TKM_ERR_EXISTS, "%s: holds the source itself; choose another name",
                        path);
    if (overwrite) return TKM_OK;
    return tkm_fail(error, TKM_ERR_EXISTS, "%s: exists; replace it with --overwrite", path);
}

tkm_status tkm_destination_check(tkm_destination *target, const char *path, const char *source,
                                 bool overwrite, tkm_error *error) {
    tkm_bytes tidy = tkm_bytes_of(path);
    while (tidy.size > 0 && tidy.data[tidy.size - 1] == '/') tidy.size--;
    *target = (tkm_destination){.path = strndup(tidy.data, tidy.size)};
    if (!target->path) return tkm_fail_memory(error);
    TKM_TRY(tkm_require_local_path(path, error));
    const char *name = tkm_path_name(target->path);
    if (!*name || strcmp(name, ".") == 0 || strcmp(name, "..") == 0 || strcmp(path, "-") == 0)
        return tkm_fail(error, TKM_ERR_ARGUMENT, "'%s' is no name for a new folder or archive",
                        path);
    target->is_archive = tkm_path_has_suffix(name, ".dduf");
    target->parent = name > target->path ? strndup(target->path, name - target->path) : strdup(".");
    if (!target->parent) return tkm_fail_memory(error);
    if (is_in_hub_cache(target->path) || is_in_hub_cache(target->parent))
        return tkm_fail(error, TKM_ERR_ARGUMENT,
                        "%s: lies in a hub cache, which is never written; choose another place",
                        path);
    return check_existing(target, source, overwrite, error);
}

tkm_status tkm_destination_stage(tkm_destination *target, tkm_error *error) {
    TKM_TRY(tkm_folder_create(target->parent, error));
    char *work = tkm_path_join(target->parent, ".tokenmill-export-XXXXXX");
    if (!work) return tkm_fail_memory(error);
    if (!mkdtemp(work)) {
        tkm_status status = tkm_fail_errno(error, target->parent, "write");
        free(work);
        return status;
    }
    target->work = work;
    TKM_TRY(tkm_copy_permissions(target->path, work, error));
    target->staged = tkm_path_join(work, "new");
    return target->staged ? TKM_OK : tkm_fail_memory(error);
}

tkm_status tkm_destination_publish(tkm_destination *target, tkm_error *error) {
    if (!target->replaces && tkm_path_kind_of(target->path) == TKM_PATH_FILE)
        return tkm_fail(error, TKM_ERR_EXISTS, "%s: appeared during the export", target->path);
    char *aside = tkm_path_join(target->work, "old");
    if (!aside) return tkm_fail_memory(error);
    bool replaces_folder = target->replaces && !target->is_archive;
    tkm_status status = tkm_publish(
        (tkm_publication){target->staged, target->path, replaces_folder ? aside : NULL}, error);
    if (status != TKM_OK && tkm_path_kind_of(aside) != TKM_PATH_ABSENT) {
        /* The old folder could not be put back, and must outlive the clean-up. */
        free(target->work);
        target->work = NULL;
    }
    free(aside);
    return status;
}

void tkm_destination_close(tkm_destination *target) {
    if (target->work) tkm_path_remove(target->work, NULL);
    free(target->staged);
    free(target->work);
    free(target->parent);
    free(target->path);
    *target = (tkm_destination){0};
}
