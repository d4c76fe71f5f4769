#include "dataset/manifest.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/storage/objects.h"
#include "store/json_tree.h"
#include "tokenmill/dataset.h"

/* The text ends in a digest of all the bytes before it, so no change goes unseen, not even one to
 * white space, and checking it does not depend on how any library prints JSON. */
static const char digest_key[] = ",\n  \"manifest_digest\": \"", after_digest[] = "\"\n}\n";
enum { DIGEST_CHARACTERS = 2 * sizeof(tkm_digest) };

tkm_status tkm_json_print(const json_t *value, size_t flags, tkm_buffer *text, tkm_error *error) {
    /* Measured first, because Jansson overlooks a failed write of a key. */
    size_t size = value ? json_dumpb(value, NULL, 0, flags) : 0;
    TKM_TRY(TKM_RESERVE(text, size, error));
    if (size == 0 || json_dumpb(value, text->data + text->size, size, flags) != size)
        return tkm_fail_memory(error);
    text->size += size;
    return tkm_buffer_append(text, "\n", 1, error);
}

tkm_status tkm_contract_digest(const json_t *contract, tkm_hex *out, tkm_error *error) {
    tkm_buffer text = {0};
    tkm_status status = tkm_json_print(contract, JSON_COMPACT | JSON_SORT_KEYS, &text, error);
    if (status == TKM_OK)
        *out = tkm_digest_hex(tkm_digest_bytes((tkm_bytes){text.data, text.size - 1}));
    tkm_buffer_free(&text);
    return status;
}

tkm_status tkm_manifest_print(const json_t *manifest, tkm_buffer *text, tkm_error *error) {
    json_t *ordered = json_pack("{si}", "format_version", TKM_MANIFEST_VERSION);
    bool is_copied = json_object_update(ordered, (json_t *)manifest) == 0;
    tkm_status status = tkm_json_print(is_copied ? ordered : NULL, JSON_INDENT(2), text, error);
    json_decref(ordered);
    TKM_TRY(status);
    text->size -= strlen("\n}\n");
    TKM_TRY(tkm_buffer_append(text, digest_key, strlen(digest_key), error));
    tkm_hex digest = tkm_digest_hex(tkm_digest_bytes(tkm_buffer_bytes(text)));
    return tkm_buffer_printf(text, error, "%s%s", digest.text, after_digest);
}

static bool is_sealed(tkm_bytes text) {
    size_t tail = DIGEST_CHARACTERS + strlen(after_digest);
    if (text.size < tail || !tkm_bytes_ends_with(text, tkm_bytes_of(after_digest))) return false;
    tkm_hex digest = tkm_digest_hex(tkm_digest_bytes(tkm_bytes_slice(text, 0, text.size - tail)));
    return memcmp(digest.text, text.data + text.size - tail, DIGEST_CHARACTERS) == 0;
}

/* A name that stays inside the folder. */
static bool is_inner_name(const char *name) {
    return name && name[0] != '\0' && name[0] != '/' && name[0] != '.' && !strstr(name, "/.");
}

static const char *file_name_at(const json_t *files, size_t index) {
    return json_string_value(json_object_get(json_array_get(files, index), "path"));
}

static bool lists_files_in_order(const json_t *manifest) {
    const json_t *files = json_object_get(manifest, "files");
    for (size_t i = 0; i < json_array_size(files); i++) {
        if (!is_inner_name(file_name_at(files, i))) return false;
        if (i > 0 && strcmp(file_name_at(files, i - 1), file_name_at(files, i)) >= 0) return false;
    }
    return json_is_array(files);
}

static tkm_status parse(const char *path, tkm_bytes text, json_t **out, tkm_error *error) {
    if (!is_sealed(text))
        return tkm_fail(error, TKM_ERR_MISMATCH,
                        "%s: does not match its own digest, so it was edited or damaged; restore "
                        "it, or pack again",
                        path);
    tkm_status status = tkm_json_parse(text, out, error);
    if (status != TKM_OK) {
        tkm_error_prefix(error, "%s", path);
        return status;
    }
    json_int_t version = json_integer_value(json_object_get(*out, "format_version"));
    if (version > TKM_MANIFEST_VERSION)
        return tkm_fail(error, TKM_ERR_UNSUPPORTED,
                        "%s: has format_version %lld, and this tokenmill reads %d; upgrade it",
                        path, version, TKM_MANIFEST_VERSION);
    if (version < 1 || !lists_files_in_order(*out))
        return tkm_fail(error, TKM_ERR_FORMAT, "%s: lacks a sound format_version or list of files",
                        path);
    return TKM_OK;
}

/* For messages, in which a store that does not answer may pass for an empty one. */
static tkm_path_kind likely_kind(const char *path) {
    tkm_path_kind kind;
    return tkm_path_examine(path, &kind, NULL) == TKM_OK ? kind : TKM_PATH_ABSENT;
}

static bool exists_beside(const char *folder, const char *suffix) {
    size_t size = strlen(folder);
    while (size > 1 && folder[size - 1] == '/') size--;
    char *path = tkm_format("%.*s%s", (int)size, folder, suffix);
    bool exists = path && likely_kind(path) != TKM_PATH_ABSENT;
    free(path);
    return exists;
}

tkm_status tkm_fail_no_manifest(const char *folder, tkm_error *error) {
    if (exists_beside(folder, TKM_PLAN_SUFFIX))
        return tkm_fail(error, TKM_ERR_NOT_FOUND,
                        "%s: is planned, and not finished yet; `tokenmill inspect` shows the tasks "
                        "that are left, and `tokenmill finish` publishes it",
                        folder);
    if (exists_beside(folder, TKM_STAGING_SUFFIX))
        return tkm_fail(error, TKM_ERR_NOT_FOUND,
                        "%s: is not finished yet; wait for the pack that writes it, or run that "
                        "again if it was interrupted",
                        folder);
    if (!tkm_is_http(folder) && likely_kind(folder) == TKM_PATH_ABSENT)
        return tkm_fail(error, TKM_ERR_NOT_FOUND, "%s: there is no such folder", folder);
    return tkm_fail(error, TKM_ERR_NOT_FOUND,
                    "%s: has no " TKM_MANIFEST_NAME "; name a folder that `tokenmill pack` wrote",
                    folder);
}

tkm_status tkm_manifest_read(const char *folder, json_t **out, tkm_buffer *text, tkm_error *error) {
    *out = NULL;
    TKM_TRY(tkm_require_no_secret(folder, "part of a folder's address", error));
    char *path = tkm_path_join(folder, TKM_MANIFEST_NAME);
    if (!path) return tkm_fail_memory(error);
    tkm_bytes mapped;
    tkm_status status = tkm_file_map(path, &mapped, error);
    if (status == TKM_ERR_NOT_FOUND || tkm_path_kind_of(folder) == TKM_PATH_FILE)
        status = tkm_fail_no_manifest(folder, error);
    if (status == TKM_OK) status = parse(path, mapped, out, error);
    if (status == TKM_OK && text) status = tkm_buffer_append(text, mapped.data, mapped.size, error);
    if (status == TKM_OK && text) status = tkm_buffer_printf(text, error, "%s", "");
    tkm_file_unmap(&mapped);
    free(path);
    if (status == TKM_OK) return TKM_OK;
    json_decref(*out);
    *out = NULL;
    return status;
}

bool tkm_is_dataset(const char *path) {
    char *manifest = tkm_path_join(path, TKM_MANIFEST_NAME);
    bool exists = manifest && likely_kind(manifest) == TKM_PATH_FILE;
    free(manifest);
    return exists;
}

/* The place in the sorted `files` of the first name that is not before `name`. */
static size_t find_place(const json_t *files, const char *name) {
    size_t low = 0, high = json_array_size(files);
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (strcmp(file_name_at(files, middle), name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

tkm_status tkm_dataset_manifest(const char *path, tkm_buffer *json, tkm_error *error) {
    json_t *manifest = NULL;
    tkm_status status = tkm_manifest_read(path, &manifest, json, error);
    json_decref(manifest);
    return status;
}

bool tkm_manifest_is_curated(const json_t *manifest) {
    const char *format = json_string_value(json_object_get(manifest, "format"));
    return format && strcmp(format, TKM_CURATED_FORMAT) == 0;
}

const json_t *tkm_manifest_file(const json_t *manifest, const char *name) {
    const json_t *files = json_object_get(manifest, "files");
    size_t place = find_place(files, name);
    bool is_there = place < json_array_size(files) && strcmp(file_name_at(files, place), name) == 0;
    return is_there ? json_array_get(files, place) : NULL;
}

static bool lists_files_in(const json_t *manifest, const char *folder) {
    char prefix[NAME_MAX + 2];
    (void)snprintf(prefix, sizeof prefix, "%s/", folder);
    const json_t *files = json_object_get(manifest, "files");
    size_t place = find_place(files, prefix);
    return place < json_array_size(files) &&
           strncmp(file_name_at(files, place), prefix, strlen(prefix)) == 0;
}

static bool is_datasets_cache(const char *name) {
    return tkm_bytes_starts_with(tkm_bytes_of(name), tkm_bytes_of("cache-")) &&
           tkm_path_has_suffix(name, ".arrow");
}

/* `split` names a folder in `folder`, or is "" for `folder` itself. */
static tkm_status find_unlisted_in(const json_t *manifest, const char *folder, const char *split,
                                   tkm_strings *paths, tkm_error *error) {
    char *inner = tkm_path_join(folder, split);
    if (!inner) return tkm_fail_memory(error);
    tkm_strings names = {0};
    tkm_status status = TKM_OK;
    if (tkm_path_kind_of(inner) == TKM_PATH_FOLDER) status = tkm_folder_list(inner, &names, error);
    for (size_t i = 0; i < names.size && status == TKM_OK; i++) {
        const char *entry = names.data[i];
        if (*split ? is_datasets_cache(entry) : strcmp(entry, TKM_MANIFEST_NAME) == 0) continue;
        char *name = tkm_path_join(split, entry);
        if (!name)
            status = tkm_fail_memory(error);
        else if (!*split && lists_files_in(manifest, entry))
            status = find_unlisted_in(manifest, folder, entry, paths, error);
        else if (!tkm_manifest_file(manifest, name))
            status = tkm_strings_take(paths, tkm_path_join(folder, name), error);
        free(name);
    }
    tkm_strings_free(&names);
    free(inner);
    return status;
}

static bool is_cache_beside_shards(const json_t *manifest, const char *name) {
    char split[NAME_MAX + 1];
    int size = (int)strcspn(name, "/");
    (void)snprintf(split, sizeof split, "%.*s", size, name);
    const char *last = tkm_path_name(name);
    return last == name + size + 1 && is_datasets_cache(last) && lists_files_in(manifest, split);
}

/* An empty object does not count, since it may only mark a folder. */
static tkm_status find_unlisted_objects(const json_t *manifest, const char *folder,
                                        tkm_strings *paths, tkm_error *error) {
    tkm_objects objects = {0};
    tkm_status status = tkm_objects_list(&objects, folder, error);
    for (size_t i = 0; i < objects.size && status == TKM_OK; i++) {
        const char *name = objects.data[i].name;
        bool is_known = objects.data[i].size == 0 || is_cache_beside_shards(manifest, name) ||
                        strcmp(name, TKM_MANIFEST_NAME) == 0;
        if (!is_known && !tkm_manifest_file(manifest, name))
            status = tkm_strings_take(paths, tkm_path_join(folder, name), error);
    }
    tkm_objects_free(&objects);
    return status;
}

tkm_status tkm_manifest_find_unlisted(const json_t *manifest, const char *folder,
                                      tkm_strings *paths, tkm_error *error) {
    if (tkm_is_http(folder)) return TKM_OK; /* It cannot be listed. */
    return tkm_is_remote(folder) ? find_unlisted_objects(manifest, folder, paths, error)
                                 : find_unlisted_in(manifest, folder, "", paths, error);
}

tkm_status tkm_manifest_check_strays(const char *folder, const json_t *manifest, tkm_error *error) {
    tkm_strings paths = {0};
    tkm_status status = tkm_manifest_find_unlisted(manifest, folder, &paths, error);
    if (status == TKM_OK && paths.size > 0)
        status = tkm_fail(error, TKM_ERR_MISMATCH,
                          "%s: is not in the manifest; move it out of the dataset", paths.data[0]);
    tkm_strings_free(&paths);
    return status;
}

static tkm_status measure(const char *path, uint64_t *size, tkm_error *error) {
    if (tkm_is_remote(path)) {
        tkm_object_facts facts;
        TKM_TRY(tkm_storage_stat(path, &facts, error));
        *size = facts.size;
        return TKM_OK;
    }
    if (tkm_path_kind_of(path) != TKM_PATH_FILE) return TKM_ERR_NOT_FOUND;
    tkm_file file;
    TKM_TRY(tkm_file_open(&file, path, TKM_FILE_READ, error));
    tkm_status status = tkm_file_size(&file, size, error);
    tkm_file_close(&file);
    return status;
}

tkm_status tkm_check_file_size(const char *path, uint64_t least, uint64_t most, tkm_error *error) {
    uint64_t size = 0;
    tkm_status status = measure(path, &size, error);
    if (status == TKM_ERR_NOT_FOUND)
        return tkm_fail(error, TKM_ERR_MISMATCH, "%s: is missing; restore it, or pack again", path);
    if (status != TKM_OK || (size >= least && size <= most)) return status;
    return tkm_fail(error, TKM_ERR_MISMATCH,
                    "%s: has %" PRIu64 " bytes in place of %" PRIu64 "; restore it, or pack again",
                    path, size, least);
}
