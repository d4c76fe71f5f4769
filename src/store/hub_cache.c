#include "store/hub_cache.h"

#include <pwd.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

#include "store/members.h"

static bool is_name_part(const char *part, size_t size) {
    return size > 0 && !strchr("-.", part[0]) && !strchr("-.", part[size - 1]);
}

bool tkm_hub_is_repository_name(const char *name) {
    if (strstr(name, "--") || strstr(name, "..")) return false;
    size_t size = strspn(name, TKM_WORD_CHARACTERS "-.");
    if (name[size] == '/' && is_name_part(name, size)) {
        name += size + 1;
        size = strspn(name, TKM_WORD_CHARACTERS "-.");
    }
    return name[size] == '\0' && is_name_part(name, size);
}

static const char *first_set(const char *variable, const char *other) {
    const char *value = getenv(variable);
    if (!tkm_given(value) && other) value = getenv(other);
    return tkm_given(value) ? value : NULL;
}

bool tkm_hub_is_offline(void) {
    static const char *const true_values[] = {"1", "on", "yes", "true"};
    const char *value = first_set("HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE");
    for (size_t i = 0; value && i < TKM_COUNT(true_values); i++) {
        if (strcasecmp(value, true_values[i]) == 0) return true;
    }
    return false;
}

static tkm_status append_home(tkm_buffer *out, tkm_error *error) {
    const char *home = first_set("HOME", NULL);
    struct passwd entry, *found = NULL;
    char room[4096];
    if (!home && getpwuid_r(getuid(), &entry, room, sizeof room, &found) == 0 && found)
        home = found->pw_dir;
    return tkm_buffer_printf(out, error, "%s", home ? home : "~");
}

/* Replaces "~", $NAME and ${NAME}, as huggingface_hub does. An unset name stays as it is. */
static tkm_status expand(const char *path, tkm_buffer *out, tkm_error *error) {
    if (path[0] == '~' && (path[1] == '/' || path[1] == '\0')) {
        TKM_TRY(append_home(out, error));
        path++;
    }
    for (const char *dollar; (dollar = strchr(path, '$'));) {
        bool braced = dollar[1] == '{';
        const char *name = dollar + 1 + braced, *end = name + strspn(name, TKM_WORD_CHARACTERS);
        char *variable = strndup(name, end - name);
        if (!variable) return tkm_fail_memory(error);
        const char *value = !braced || *end == '}' ? getenv(variable) : NULL;
        free(variable);
        TKM_TRY(tkm_buffer_printf(out, error, "%.*s%s", (int)((value ? dollar : end) - path), path,
                                  value ? value : ""));
        path = value ? end + braced : end;
    }
    return tkm_buffer_printf(out, error, "%s", path);
}

/* `*is_exact` tells that the official client uses this very folder, not hub/ within it. */
static tkm_status find_root(const char *cache_dir, tkm_buffer *root, bool *is_exact,
                            tkm_error *error) {
    const char *hub_cache = first_set("HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE");
    const char *home = first_set("HF_HOME", NULL), *caches = first_set("XDG_CACHE_HOME", NULL);
    *is_exact = !tkm_given(cache_dir) && hub_cache;
    if (tkm_given(cache_dir)) return expand(cache_dir, root, error);
    if (hub_cache || home) return expand(hub_cache ? hub_cache : home, root, error);
    TKM_TRY(expand(caches ? caches : "~/.cache", root, error));
    return tkm_buffer_printf(root, error, "/huggingface");
}

tkm_status tkm_hub_repository_folders(const char *name, const char *type, const char *cache_dir,
                                      tkm_strings *folders, tkm_error *error) {
    tkm_buffer root = {0};
    bool is_exact;
    tkm_status status = find_root(cache_dir, &root, &is_exact, error);
    while (root.size > 0 && root.data[root.size - 1] == '/') root.size--;
    const char *last = tkm_path_name(name);
    int owner_size = last > name ? (int)(last - name - 1) : 0;
    for (int second = 0; second <= 1 && status == TKM_OK; second++) {
        char *folder = tkm_format("%.*s/%s%ss--%.*s%s%s", (int)root.size, root.data,
                                  second == is_exact ? "hub/" : "", type, owner_size, name,
                                  owner_size ? "--" : "", last);
        status = tkm_strings_take(folders, folder, error);
    }
    tkm_buffer_free(&root);
    return status;
}

static tkm_status add_snapshot(tkm_snapshots *out, tkm_bytes commit, const char *ref,
                               tkm_error *error) {
    for (size_t i = 0; i < out->size; i++) {
        if (tkm_bytes_is(commit, out->data[i].commit)) return TKM_OK;
    }
    size_t first = out->strings.size;
    TKM_TRY(tkm_strings_take(&out->strings, strndup(commit.data, commit.size), error));
    if (ref) TKM_TRY(tkm_strings_take(&out->strings, strdup(ref), error));
    char **kept = out->strings.data + first;
    return TKM_PUSH(out, error, (tkm_snapshot){kept[0], ref ? kept[1] : NULL});
}

static tkm_bytes trim(tkm_bytes text) {
    if (tkm_bytes_starts_with(text, tkm_bytes_of("\xEF\xBB\xBF")))
        text = tkm_bytes_slice(text, 3, text.size);
    while (text.size > 0 && memchr(" \t\r\n", text.data[0], 4))
        text = tkm_bytes_slice(text, 1, text.size);
    while (text.size > 0 && memchr(" \t\r\n", text.data[text.size - 1], 4)) text.size--;
    return text;
}

static tkm_status follow_ref(const tkm_store *refs, const char *ref, tkm_snapshots *out,
                             tkm_error *error) {
    if (!tkm_store_has(refs, ref)) return TKM_OK;
    tkm_bytes commit;
    TKM_TRY(tkm_store_read(refs, ref, &commit, error));
    commit = trim(commit);
    if (commit.size == 0) return TKM_OK;
    if (tkm_name_stays_inside(commit) && !memchr(commit.data, '/', commit.size))
        return add_snapshot(out, commit, ref, error);
    tkm_error_format(error,
                     "holds '%.*s', which is no commit and could lead outside the cache; "
                     "delete this ref",
                     TKM_SHOW(commit));
    tkm_store_blame(refs, ref, error);
    return TKM_ERR_FORMAT;
}

static tkm_status follow_refs(const tkm_store *refs, const char *revision, tkm_snapshots *out,
                              tkm_error *error) {
    if (revision) return follow_ref(refs, revision, out, error);
    TKM_TRY(follow_ref(refs, "main", out, error));
    TKM_TRY(follow_ref(refs, "master", out, error));
    tkm_strings names = {0};
    tkm_status status = tkm_store_walk(refs, &names, error);
    for (size_t i = 0; i < names.size && status == TKM_OK; i++) {
        /* File managers leave hidden files, and Git allows no such ref. */
        if (*tkm_path_name(names.data[i]) != '.')
            status = follow_ref(refs, names.data[i], out, error);
    }
    tkm_strings_free(&names);
    return status;
}

static tkm_status add_unreferenced(const tkm_store *snapshots, const char *revision,
                                   tkm_snapshots *out, tkm_error *error) {
    const char *commit;
    for (size_t i = 0; (commit = tkm_store_folder_name(snapshots, i)); i++) {
        if (!revision || (out->size == 0 && strcmp(commit, revision) == 0))
            TKM_TRY(add_snapshot(out, tkm_bytes_of(commit), NULL, error));
    }
    return TKM_OK;
}

tkm_status tkm_hub_snapshots(const tkm_store *repository, const char *revision, tkm_snapshots *out,
                             tkm_error *error) {
    tkm_store *refs, *snapshots;
    tkm_status status = tkm_store_enter(repository, "refs", &refs, error);
    if (status == TKM_OK) status = follow_refs(refs, revision, out, error);
    tkm_store_free(refs);
    if (status != TKM_OK && status != TKM_ERR_NOT_FOUND) return status;
    status = tkm_store_enter(repository, "snapshots", &snapshots, error);
    if (status == TKM_OK) status = add_unreferenced(snapshots, revision, out, error);
    tkm_store_free(snapshots);
    return status == TKM_ERR_NOT_FOUND ? TKM_OK : status;
}

void tkm_snapshots_free(tkm_snapshots *snapshots) {
    free(snapshots->data);
    tkm_strings_free(&snapshots->strings);
    *snapshots = (tkm_snapshots){0};
}

static tkm_status read_tree(const tkm_store *repository, const char *file, tkm_bytes subfolder,
                            tkm_arena *arena, tkm_strings *names, tkm_error *error) {
    tkm_members tree, files;
    TKM_TRY(tkm_members_read(repository, file, arena, &tree, error));
    if (!tkm_bytes_is(tkm_members_get(&tree, "format_version"), "1")) return TKM_OK;
    TKM_TRY(tkm_members_parse(tkm_members_get(&tree, "files"), arena, &files, error));
    for (size_t i = 0; i < files.size; i++) {
        const char *name = files.data[i].name;
        if (subfolder.size > 0) {
            if (!tkm_bytes_starts_with(tkm_bytes_of(name), subfolder) ||
                name[subfolder.size] != '/')
                continue;
            name += subfolder.size + 1;
        }
        TKM_TRY(tkm_strings_take(names, strdup(name), error));
    }
    tkm_strings_sort(names);
    return TKM_OK;
}

static tkm_status find_listed(const tkm_store *repository, const char *commit, tkm_bytes subfolder,
                              tkm_strings *names, tkm_error *error) {
    char *file = tkm_format("trees/%s.json", commit);
    if (!file) return tkm_fail_memory(error);
    tkm_arena arena = {0};
    tkm_status status = read_tree(repository, file, subfolder, &arena, names, error);
    tkm_arena_free(&arena);
    free(file);
    /* The client itself passes over a list that is absent or unreadable. */
    return status == TKM_ERR_MEMORY ? status : TKM_OK;
}

static tkm_status find_absent(const tkm_store *repository, const char *commit, tkm_bytes subfolder,
                              tkm_strings *names, tkm_error *error) {
    char *folder = tkm_format("%s/.no_exist/%s/%.*s", tkm_store_label(repository), commit,
                              (int)subfolder.size, subfolder.data);
    if (!folder) return tkm_fail_memory(error);
    tkm_status status = tkm_path_kind_of(folder) == TKM_PATH_FOLDER
                            ? tkm_folder_list(folder, names, error)
                            : TKM_OK;
    free(folder);
    return status;
}

tkm_status tkm_hub_commit_files(const tkm_store *repository, const char *commit,
                                tkm_bytes subfolder, tkm_commit_files *out, tkm_error *error) {
    TKM_TRY(find_listed(repository, commit, subfolder, &out->listed, error));
    return find_absent(repository, commit, subfolder, &out->absent, error);
}

void tkm_commit_files_free(tkm_commit_files *files) {
    tkm_strings_free(&files->listed);
    tkm_strings_free(&files->absent);
}

tkm_status tkm_hub_find_unfinished(const tkm_store *repository, char **path, tkm_error *error) {
    *path = NULL;
    char *folder = tkm_path_join(tkm_store_label(repository), "blobs");
    if (!folder) return tkm_fail_memory(error);
    tkm_strings names = {0};
    tkm_status status = tkm_path_kind_of(folder) == TKM_PATH_FOLDER
                            ? tkm_folder_list(folder, &names, error)
                            : TKM_OK;
    for (size_t i = 0; status == TKM_OK && i < names.size && !*path; i++) {
        if (!tkm_bytes_ends_with(tkm_bytes_of(names.data[i]), tkm_bytes_of(".incomplete")))
            continue;
        *path = tkm_path_join(folder, names.data[i]);
        if (!*path) status = tkm_fail_memory(error);
    }
    tkm_strings_free(&names);
    free(folder);
    return status;
}
