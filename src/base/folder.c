#include "base/folder.h"

#include <dirent.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/address.h"
#include "base/file.h"

tkm_path_kind tkm_path_kind_of(const char *path) {
    struct stat facts;
    if (stat(path, &facts) != 0) return TKM_PATH_ABSENT;
    if (S_ISDIR(facts.st_mode)) return TKM_PATH_FOLDER;
    return S_ISREG(facts.st_mode) ? TKM_PATH_FILE : TKM_PATH_OTHER;
}

char *tkm_path_join(const char *folder, const char *name) {
    bool needs_slash = *folder && !tkm_path_has_suffix(folder, "/");
    return tkm_format("%s%s%s", folder, needs_slash ? "/" : "", name);
}

tkm_status tkm_path_absolute(const char *path, char **out, tkm_error *error) {
    bool is_remote = tkm_is_remote(path), is_whole = is_remote || *path == '/';
    TKM_TRY(is_remote ? tkm_require_no_secret(path, "stored in a plan", error)
                      : tkm_require_local_path(path, error));
    char *here = is_whole ? NULL : getcwd(NULL, 0);
    if (!is_whole && !here) return tkm_fail_errno(error, path, "find the working folder of");
    *out = tkm_path_join(here ? here : "", path);
    free(here);
    return *out ? TKM_OK : tkm_fail_memory(error);
}

const char *tkm_path_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

bool tkm_path_has_suffix(const char *path, const char *suffix) {
    size_t path_size = strlen(path), suffix_size = strlen(suffix);
    return path_size >= suffix_size && strcasecmp(path + path_size - suffix_size, suffix) == 0;
}

tkm_status tkm_strings_take(tkm_strings *strings, char *string, tkm_error *error) {
    if (!string) return tkm_fail_memory(error);
    tkm_status status = TKM_PUSH(strings, error, string);
    if (status != TKM_OK) free(string);
    return status;
}

static int compare_strings(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

void tkm_strings_sort(tkm_strings *strings) {
    if (strings->size > 1) qsort(strings->data, strings->size, sizeof(char *), compare_strings);
}

void tkm_strings_free(tkm_strings *strings) {
    for (size_t i = 0; i < strings->size; i++) free(strings->data[i]);
    free(strings->data);
    *strings = (tkm_strings){0};
}

tkm_status tkm_folder_list(const char *path, tkm_strings *names, tkm_error *error) {
    TKM_TRY(tkm_require_local_path(path, error));
    DIR *folder = opendir(path);
    if (!folder) return tkm_fail_errno(error, path, "list");
    tkm_status status = TKM_OK;
    while (status == TKM_OK) {
        errno = 0;
        const struct dirent *entry = readdir(folder);
        if (!entry) {
            if (errno != 0) status = tkm_fail_errno(error, path, "list");
            break;
        }
        if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0) continue;
        status = tkm_strings_take(names, strdup(entry->d_name), error);
    }
    closedir(folder);
    if (status != TKM_OK) tkm_strings_free(names);
    tkm_strings_sort(names);
    return status;
}

tkm_status tkm_folder_create(const char *path, tkm_error *error) {
    TKM_TRY(tkm_require_local_path(path, error));
    char *prefix = strdup(path);
    if (!prefix) return tkm_fail_memory(error);
    tkm_status status = TKM_OK;
    for (size_t end = 1, size = strlen(path); end <= size && status == TKM_OK; end++) {
        if (path[end] != '/' && path[end] != '\0') continue;
        prefix[end] = '\0';
        if (mkdir(prefix, 0777) != 0) {
            int cause = errno;
            bool exists = tkm_path_kind_of(prefix) == TKM_PATH_FOLDER;
            errno = cause;
            if (!exists) status = tkm_fail_errno(error, prefix, "create the folder");
        }
        prefix[end] = path[end];
    }
    free(prefix);
    return status;
}

tkm_status tkm_folder_sync(const char *path, tkm_error *error) {
    tkm_file folder;
    TKM_TRY(tkm_file_open(&folder, path, TKM_FILE_READ, error));
    tkm_status status = TKM_OK;
    /* Some network file systems cannot sync a folder, and say so with EINVAL. */
    if (fsync(folder.descriptor) != 0 && errno != EINVAL)
        status = tkm_fail_errno(error, path, "write to disk");
    tkm_file_close(&folder);
    return status;
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *walk) {
    (void)facts, (void)kind, (void)walk;
    return remove(path);
}

tkm_status tkm_path_remove(const char *path, tkm_error *error) {
    enum { OPEN_FOLDERS = 16 };
    if (nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS) == 0 || errno == ENOENT)
        return TKM_OK;
    return tkm_fail_errno(error, path, "remove");
}
