#include "corpus/list/list.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "corpus/list/names.h"
#include "corpus/list/walk.h"

#define FORMAT_CHOICES "--input-format jsonl, json, csv, tsv, text, parquet or arrow"

static tkm_status push_entry(tkm_listing *listing, tkm_entry *entry) {
    tkm_corpus_file *file = &entry->file;
    file->format = tkm_input_format_name(entry->format);
    if (tkm_format_is_columnar(entry->format) && (file->is_one_shot || entry->compression))
        return tkm_fail(listing->error, TKM_ERR_UNSUPPORTED,
                        "%s: %s is read only from a regular file with no compression around it; "
                        "save it as one",
                        file->path, file->format);
    return TKM_PUSH(&listing->corpus->entries, listing->error, *entry);
}

static tkm_input_format format_for(const tkm_dialect *dialect, tkm_input_format named) {
    return dialect->format ? dialect->format : named ? named : dialect->implied;
}

static uint64_t stamp_of(const struct stat *facts) {
    uint64_t parts[] = {facts->st_ino, facts->st_mtim.tv_sec, facts->st_mtim.tv_nsec,
                        facts->st_ctim.tv_sec, facts->st_ctim.tv_nsec};
    return tkm_load64(tkm_digest_block((tkm_bytes){(const char *)parts, sizeof parts}).bytes);
}

/* The entry's name is the last `name_size` bytes of `path`. */
static tkm_status add_file(tkm_listing *listing, const char *path, size_t name_size) {
    struct stat facts;
    if (stat(path, &facts) != 0) return tkm_fail_errno(listing->error, path, "open");
    tkm_name_facts name = tkm_name_facts_of(path);
    if (name.is_unreadable)
        return tkm_fail(listing->error, TKM_ERR_UNSUPPORTED,
                        "%s: archives, and compression other than gzip, zstd and xz, are not read; "
                        "unpack it, or pipe its content to '-'",
                        path);
    tkm_entry entry = {.format = format_for(&listing->corpus->dialect, name.format),
                       .compression = name.compression,
                       .device = facts.st_dev,
                       .inode = facts.st_ino,
                       .modified = facts.st_mtim};
    entry.file.is_one_shot = !S_ISREG(facts.st_mode);
    if (!entry.format && entry.file.is_one_shot) entry.format = TKM_FORMAT_JSONL;
    if (!entry.format)
        return tkm_fail(listing->error, TKM_ERR_ARGUMENT,
                        "%s: its name does not tell its format; pass " FORMAT_CHOICES, path);
    entry.file.path = tkm_arena_copy(&listing->corpus->arena, tkm_bytes_of(path));
    if (!entry.file.path) return tkm_fail_memory(listing->error);
    entry.file.name = entry.file.path + strlen(path) - name_size;
    if (!entry.file.is_one_shot) {
        entry.file.size = (uint64_t)facts.st_size;
        entry.file.stamp = stamp_of(&facts);
    }
    return push_entry(listing, &entry);
}

static tkm_status add_one_shot(tkm_listing *listing, const tkm_input *input, const char *name,
                               const char *label, tkm_input_format format) {
    tkm_arena *arena = &listing->corpus->arena;
    tkm_input *origin = tkm_arena_alloc(arena, 1, sizeof *origin);
    const char *path = tkm_arena_copy(arena, tkm_bytes_of(label));
    if (!origin || !path) return tkm_fail_memory(listing->error);
    *origin = (tkm_input){path, input->kind, input->next, input->context};
    tkm_entry entry = {{name, path, .is_one_shot = true}, format, .origin = origin};
    return push_entry(listing, &entry);
}

static bool has_tables(const tkm_strings *names) {
    for (size_t i = 0; i < names->size; i++) {
        tkm_input_format format = tkm_name_facts_of(names->data[i]).format;
        if (format && format != TKM_FORMAT_TEXT && !tkm_name_is_metadata(names->data[i]))
            return true;
    }
    return false;
}

static tkm_status add_data_files(tkm_listing *listing, const char *label, const char *root,
                                 const tkm_strings *names) {
    const tkm_corpus *corpus = listing->corpus;
    size_t first = corpus->entries.size, unknown = 0;
    const char *example = NULL;
    bool drops_prose = corpus->dialect.format != TKM_FORMAT_TEXT && has_tables(names);
    for (size_t i = 0; i < names->size; i++) {
        const char *name = names->data[i];
        if (tkm_name_is_metadata(name)) continue;
        tkm_name_facts facts = tkm_name_facts_of(name);
        if (!format_for(&corpus->dialect, facts.format) || (facts.is_prose && drops_prose)) {
            if (unknown++ == 0) example = name;
            continue;
        }
        char *path = strcmp(root, ".") == 0 ? strdup(name) : tkm_path_join(root, name);
        tkm_status status =
            path ? add_file(listing, path, strlen(name)) : tkm_fail_memory(listing->error);
        free(path);
        TKM_TRY(status);
    }
    if (corpus->entries.size == first && unknown > 0)
        return tkm_fail(listing->error, TKM_ERR_NOT_FOUND,
                        "%s: no file's name tells its format (there is %s); pass " FORMAT_CHOICES,
                        label, example);
    if (corpus->entries.size == first)
        return tkm_fail(listing->error, TKM_ERR_NOT_FOUND, "%s: no data file is there", label);
    if (unknown > 0)
        tkm_warn(listing->options->warn, listing->options->context,
                 "%s: left out %zu %s not named as data, such as %s", label, unknown,
                 unknown == 1 ? "file" : "files", example);
    return TKM_OK;
}

static tkm_status add_matches(tkm_listing *listing, const char *label, const char *root,
                              const char *pattern) {
    tkm_strings names = {0};
    tkm_status status = tkm_walk(root, pattern, &names, listing->error);
    if (status == TKM_OK) status = add_data_files(listing, label, root, &names);
    tkm_strings_free(&names);
    return status;
}

static tkm_status add_folder(tkm_listing *listing, const char *folder) {
    const tkm_corpus *corpus = listing->corpus;
    size_t first = corpus->entries.size;
    TKM_TRY(add_matches(listing, folder, folder, "*"));
    return tkm_check_folder(folder, corpus->entries.data + first, corpus->entries.size - first,
                            listing->error);
}

/* The first wildcard after `literal` bytes that is not in the name of a folder that exists. */
static const char *find_wildcard(const char *path, size_t literal) {
    const char *wildcard = strpbrk(path + literal, "*?[");
    for (const char *end; wildcard && (end = strchr(wildcard, '/'));) {
        char *folder = strndup(path, (size_t)(end - path));
        bool exists = folder && tkm_path_kind_of(folder) == TKM_PATH_FOLDER;
        free(folder);
        if (!exists) break;
        wildcard = strpbrk(end, "*?[");
    }
    return wildcard;
}

tkm_status tkm_list_path(tkm_listing *listing, const char *path, size_t literal) {
    tkm_path_kind kind = tkm_path_kind_of(path);
    if (kind == TKM_PATH_FOLDER) return add_folder(listing, path);
    const char *pattern = find_wildcard(path, literal);
    if (kind != TKM_PATH_ABSENT || !pattern)
        return add_file(listing, path, strlen(tkm_path_name(path)));
    while (pattern > path && pattern[-1] != '/') pattern--;
    size_t size = (size_t)(pattern - path);
    char *root = size ? strndup(path, TKM_MAX(size - 1, 1)) : strdup(".");
    tkm_status status =
        root ? add_matches(listing, path, root, pattern) : tkm_fail_memory(listing->error);
    free(root);
    return status;
}

tkm_status tkm_list_input(tkm_listing *listing, const tkm_input *input) {
    const char *name = input->name;
    if ((input->kind == TKM_INPUT_CALLBACK && input->next) ||
        (input->kind == TKM_INPUT_ARROW_STREAM && input->context))
        return add_one_shot(listing, input, "<documents>", name ? name : "<documents>",
                            TKM_FORMAT_CALLBACK);
    if (input->kind != TKM_INPUT_PATH || !name || !*name)
        return tkm_fail(listing->error, TKM_ERR_ARGUMENT,
                        "an input has no path, callback or stream");
    if (strcmp(name, "-") == 0) {
        tkm_input_format format = format_for(&listing->corpus->dialect, TKM_FORMAT_UNKNOWN);
        return add_one_shot(listing, input, "-", "<stdin>", format ? format : TKM_FORMAT_JSONL);
    }
    if (strncmp(name, "hf://", strlen("hf://")) == 0) return tkm_list_hub_files(listing, name);
    if (strstr(name, "://") && tkm_path_kind_of(name) == TKM_PATH_ABSENT)
        return tkm_fail(listing->error, TKM_ERR_UNSUPPORTED,
                        "%s: only local files and " TKM_HUB_PREFIX
                        " are read; download it, or pipe it "
                        "to '-'",
                        name);
    return tkm_list_path(listing, name, 0);
}
