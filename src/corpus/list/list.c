#include "corpus/list/list.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "corpus/list/names.h"
#include "corpus/list/selection.h"

static tkm_status push_entry(tkm_listing *listing, tkm_entry *entry) {
    tkm_corpus_file *file = &entry->file;
    file->format = tkm_input_format_name(entry->format);
    if (tkm_format_is_columnar(entry->format) && file->is_one_shot)
        return tkm_fail(listing->error, TKM_ERR_UNSUPPORTED,
                        "%s: %s cannot be read from a pipe; save it as a file", file->path,
                        file->format);
    return TKM_PUSH(&listing->corpus->entries, listing->error, *entry);
}

tkm_status tkm_list_entry(tkm_listing *listing, tkm_entry entry, const char *path,
                          size_t name_size) {
    tkm_name_facts name = tkm_name_facts_of(path);
    if (name.is_unreadable)
        return tkm_fail(listing->error, TKM_ERR_UNSUPPORTED,
                        "%s: only gzip, zstd, xz, bzip2, tar and ZIP are read; unpack it, or pipe "
                        "its content to '-'",
                        path);
    entry.format = tkm_format_for(&listing->corpus->dialect, name.format);
    entry.compression = name.compression;
    if (!entry.format && entry.file.is_one_shot) entry.format = TKM_FORMAT_JSONL;
    if (!entry.format)
        return tkm_fail(listing->error, TKM_ERR_ARGUMENT,
                        "%s: its name does not tell its format; pass " TKM_FORMAT_CHOICES, path);
    entry.file.path = tkm_arena_copy(&listing->corpus->arena, tkm_bytes_of(path));
    if (!entry.file.path) return tkm_fail_memory(listing->error);
    entry.file.name = entry.file.path + strlen(path) - name_size;
    return push_entry(listing, &entry);
}

static tkm_status add_file(tkm_listing *listing, const char *path, bool is_cached) {
    tkm_entry entry = {.is_cached = is_cached};
    TKM_TRY(tkm_entry_examine(&entry, path, &listing->corpus->arena, listing->error));
    return tkm_list_entry(listing, entry, path, strlen(tkm_path_name(path)));
}

static tkm_status add_one_shot(tkm_listing *listing, const tkm_input *input, const char *name,
                               const char *label, tkm_input_format format) {
    tkm_arena *arena = &listing->corpus->arena;
    tkm_input *origin = tkm_arena_alloc(arena, 1, sizeof *origin);
    const char *path = tkm_arena_copy(arena, tkm_bytes_of(label));
    if (!origin || !path) return tkm_fail_memory(listing->error);
    *origin = (tkm_input){path, input->kind, input->next, input->context};
    tkm_entry entry = {{name, path, .is_one_shot = true}, format, .origin = origin};
    struct stat facts;
    if (input->kind != TKM_INPUT_PATH) return push_entry(listing, &entry);
    if (fstat(STDIN_FILENO, &facts) != 0) return tkm_fail_errno(listing->error, label, "read");
    entry.device = facts.st_dev;
    entry.inode = facts.st_ino;
    entry.modified = facts.st_mtim;
    if (S_ISREG(facts.st_mode)) entry.file.stamp = tkm_stamp_of(&facts);
    return push_entry(listing, &entry);
}

/* The search keeps copies of its strings. `pattern` is NULL for all that the root holds. */
static tkm_status add_search(tkm_listing *listing, const char *label, tkm_bytes root,
                             const char *pattern, bool is_cached, bool is_archive) {
    tkm_arena *arena = &listing->corpus->arena;
    tkm_search search = {tkm_arena_copy(arena, tkm_bytes_of(label)), tkm_arena_copy(arena, root),
                         .is_cached = is_cached, .is_archive = is_archive};
    if (!search.label || !search.root) return tkm_fail_memory(listing->error);
    search.name_size = strlen(tkm_path_name(search.root));
    if (pattern) search.pattern = search.label + (pattern - label);
    return tkm_list_search(listing, search);
}

/* The kind of the first `size` bytes of a path. */
static tkm_status examine_start(const char *path, size_t size, tkm_path_kind *kind,
                                tkm_error *error) {
    char *start = strndup(path, size);
    tkm_status status = start ? tkm_path_examine(start, kind, error) : tkm_fail_memory(error);
    free(start);
    return status;
}

/* The first wildcard after `literal` bytes that is not in the name of a folder that exists. */
static tkm_status find_wildcard(const char *path, size_t literal, const char **wildcard,
                                tkm_error *error) {
    *wildcard = strpbrk(path + literal, "*?[");
    for (const char *end; *wildcard && (end = strchr(*wildcard, '/'));) {
        tkm_path_kind kind;
        TKM_TRY(examine_start(path, (size_t)(end + 1 - path), &kind, error));
        if (kind != TKM_PATH_FOLDER) break;
        *wildcard = strpbrk(end, "*?[");
    }
    return TKM_OK;
}

/* How much of a path such as "data.zip/train*" names an archive; 0 for none. */
static tkm_status find_archive(const char *path, size_t *archive, tkm_error *error) {
    char prefix[PATH_MAX] = "";
    *archive = 0;
    for (size_t size = 0; path[size] && size < PATH_MAX - 1; size++) {
        prefix[size] = path[size];
        if ((path[size + 1] && path[size + 1] != '/') || !tkm_name_facts_of(prefix).is_archive)
            continue;
        tkm_path_kind kind;
        TKM_TRY(tkm_path_examine(prefix, &kind, error));
        if (kind == TKM_PATH_FOLDER) continue;
        if (kind != TKM_PATH_ABSENT) *archive = size + 1;
        break;
    }
    return TKM_OK;
}

tkm_status tkm_list_path(tkm_listing *listing, const char *path, size_t literal) {
    bool is_cached = literal > 0;
    tkm_path_kind kind;
    TKM_TRY(tkm_path_examine(path, &kind, listing->error));
    if (kind == TKM_PATH_FOLDER)
        return add_search(listing, path, tkm_bytes_of(path), NULL, is_cached, false);
    size_t archive;
    TKM_TRY(find_archive(path, &archive, listing->error));
    const char *inside = path + archive + strspn(path + archive, "/"), *pattern = NULL;
    if (archive)
        return add_search(listing, path, (tkm_bytes){path, archive}, *inside ? inside : NULL,
                          is_cached, true);
    if (kind == TKM_PATH_ABSENT) TKM_TRY(find_wildcard(path, literal, &pattern, listing->error));
    if (!pattern && kind == TKM_PATH_ABSENT && tkm_is_remote(path))
        return tkm_fail(listing->error, TKM_ERR_NOT_FOUND,
                        "%s: no object has this name, and none lies below it", path);
    if (!pattern) return add_file(listing, path, is_cached);
    while (pattern > path && pattern[-1] != '/') pattern--;
    size_t size = (size_t)(pattern - path);
    tkm_bytes root = size ? (tkm_bytes){path, TKM_MAX(size - 1, 1)} : tkm_bytes_of(".");
    return add_search(listing, path, root, pattern, is_cached, false);
}

static tkm_status add_input(tkm_listing *listing, const tkm_input *input,
                            const tkm_asked_object *asked) {
    const char *name = input->name;
    if (((input->kind == TKM_INPUT_CALLBACK || input->kind == TKM_INPUT_RECORDS) && input->next) ||
        (input->kind == TKM_INPUT_ARROW_STREAM && input->context))
        return add_one_shot(listing, input, "<documents>", name ? name : "<documents>",
                            TKM_FORMAT_CALLBACK);
    if (input->kind != TKM_INPUT_PATH || !name || !*name)
        return tkm_fail(listing->error, TKM_ERR_ARGUMENT,
                        "an input has no path, callback or stream");
    if (strcmp(name, "-") == 0) {
        tkm_input_format format = tkm_format_for(&listing->corpus->dialect, TKM_FORMAT_UNKNOWN);
        return add_one_shot(listing, input, "-", "<stdin>", format ? format : TKM_FORMAT_JSONL);
    }
    if (strncmp(name, "hf://", strlen("hf://")) == 0) return tkm_list_hub_files(listing, name);
    if (tkm_is_remote(name)) return tkm_list_address(listing, name, asked);
    if (tkm_is_address(name) && tkm_path_kind_of(name) == TKM_PATH_ABSENT &&
        tkm_require_local_path(name, listing->error) != TKM_OK)
        return TKM_ERR_UNSUPPORTED;
    return tkm_list_path(listing, name, 0);
}

tkm_status tkm_list_inputs(tkm_listing *listing, const tkm_input *inputs, size_t count) {
    tkm_asked_object *asked = NULL;
    tkm_status status = tkm_ask_for_objects(inputs, count, &asked, listing->error);
    for (size_t i = 0; i < count && status == TKM_OK; i++)
        status = add_input(listing, &inputs[i], asked ? &asked[i] : NULL);
    free(asked);
    return status;
}
