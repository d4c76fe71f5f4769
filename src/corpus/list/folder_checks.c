/* A folder is taken whole only if that is plainly what is meant. A glob is the way to insist. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/folder.h"
#include "corpus/list/list.h"
#include "corpus/list/names.h"

typedef struct listed_folder {
    const char *path;
    const tkm_entry *entries;
    size_t count;
    tkm_error *error;
} listed_folder;

static const char *name_at(const listed_folder *folder, size_t index) {
    return folder->entries[index].file.name;
}

static tkm_status refuse(const listed_folder *folder, const char *what, size_t one, size_t other) {
    return tkm_fail(folder->error, TKM_ERR_FORMAT,
                    "%s: the folder %s: it has %s and %s; name the files that you want, with a "
                    "glob in quotes",
                    folder->path, what, name_at(folder, one), name_at(folder, other));
}

static tkm_status check_formats(const listed_folder *folder) {
    tkm_input_format seen = TKM_FORMAT_UNKNOWN;
    for (size_t i = 0, first = 0; i < folder->count; i++) {
        tkm_input_format format = tkm_name_facts_of(name_at(folder, i)).format;
        if (format && seen && format != seen) return refuse(folder, "mixes formats", first, i);
        if (!seen) seen = format, first = i;
    }
    return TKM_OK;
}

/* "a.jsonl" and "a.jsonl.gz". Names that begin alike are neighbours, as they are sorted. */
static tkm_status check_copies(const listed_folder *folder) {
    for (size_t i = 0; i + 1 < folder->count; i++) {
        const char *name = name_at(folder, i), *next = name_at(folder, i + 1);
        size_t size = tkm_name_facts_of(name).uncompressed_size;
        if (strncmp(name, next, size) == 0 && tkm_name_facts_of(next).uncompressed_size == size)
            return refuse(folder, "holds one file twice", i, i + 1);
    }
    return TKM_OK;
}

static tkm_bytes folder_part(const char *name, size_t before) {
    while (before > 0 && name[before - 1] != '/') before--;
    return (tkm_bytes){name, before};
}

/* The same split under two folders, as in en/train.csv and de/train.csv, is two configs. */
static tkm_status check_splits(const listed_folder *folder) {
    const char *seen = NULL;
    tkm_bytes seen_config = {0};
    for (size_t i = 0, first = 0, at; i < folder->count; i++) {
        const char *split = tkm_name_split(name_at(folder, i), &at);
        if (!split) continue;
        tkm_bytes config = folder_part(name_at(folder, i), at);
        if (!seen) seen = split, seen_config = config, first = i;
        if (strcmp(split, seen) != 0) return refuse(folder, "mixes splits", first, i);
        if (!tkm_bytes_equal(config, seen_config)) return refuse(folder, "mixes configs", first, i);
    }
    return TKM_OK;
}

/* How often `word` stands in one of the folder's own files; 0 if that cannot be read. */
static tkm_status count_in(const listed_folder *folder, const char *name, const char *word,
                           size_t *count) {
    char *path = tkm_path_join(folder->path, name);
    if (!path) return tkm_fail_memory(folder->error);
    tkm_bytes text;
    tkm_status status = tkm_file_map(path, &text, folder->error);
    free(path);
    *count = 0;
    if (status != TKM_OK) return status == TKM_ERR_MEMORY ? status : TKM_OK;
    const char *end = text.data + text.size;
    for (const char *at = text.data; (at = memmem(at, (size_t)(end - at), word, strlen(word)));
         at++)
        ++*count;
    tkm_file_unmap(&text);
    return TKM_OK;
}

/* Splits and configs with other names, which the folder's metadata declare. */
static tkm_status check_declared(const listed_folder *folder) {
    size_t last = folder->count - 1, splits, configs;
    const char *one = name_at(folder, 0), *other = name_at(folder, last);
    if (tkm_bytes_equal(folder_part(one, strlen(one)), folder_part(other, strlen(other))))
        return TKM_OK;
    TKM_TRY(count_in(folder, "dataset_dict.json", "\"splits\"", &splits));
    if (splits > 0) return refuse(folder, "mixes splits", 0, last);
    /* A dataset card names each config at the start of an item of a list. */
    TKM_TRY(count_in(folder, "README.md", "- config_name:", &configs));
    return configs > 1 ? refuse(folder, "mixes configs, as its README.md says", 0, last) : TKM_OK;
}

/* The series starts at entry `first`, and is numbered from 0 or from 1. */
static tkm_status check_series(const listed_folder *folder, size_t first, tkm_shard_name series,
                               size_t *end) {
    size_t most = folder->count - first;
    bool *is_there = calloc(most + 2, sizeof *is_there), has_total = false, is_mixed = false;
    if (!is_there) return tkm_fail_memory(folder->error);
    for (*end = first; *end < folder->count; ++*end) {
        tkm_shard_name shard;
        if (!tkm_name_shard(name_at(folder, *end), &shard)) break;
        if (!tkm_bytes_equal(shard.prefix, series.prefix)) break;
        is_mixed = shard.total != series.total;
        if (is_mixed) break;
        if (shard.number <= most) is_there[shard.number] = true;
        has_total |= shard.number == series.total;
    }
    uint64_t base = has_total && !is_there[0], missing = base;
    while (is_there[missing]) missing++;
    free(is_there);
    if (is_mixed) return refuse(folder, "mixes two sets of shards", first, *end);
    if (missing - base >= series.total) return TKM_OK;
    return tkm_fail(folder->error, TKM_ERR_FORMAT,
                    "%s: shard %" PRIu64 " is missing: the folder has %zu of the %" PRIu64
                    " files like %s; fetch the rest, or take these with a glob in quotes",
                    folder->path, missing, *end - first, series.total, name_at(folder, first));
}

static tkm_status check_shards(const listed_folder *folder) {
    for (size_t i = 0; i < folder->count;) {
        tkm_shard_name series;
        if (tkm_name_shard(name_at(folder, i), &series))
            TKM_TRY(check_series(folder, i, series, &i));
        else
            i++;
    }
    return TKM_OK;
}

tkm_status tkm_check_folder(const char *folder, const tkm_entry *entries, size_t count,
                            tkm_error *error) {
    listed_folder listed = {folder, entries, count, error};
    TKM_TRY(check_formats(&listed));
    TKM_TRY(check_copies(&listed));
    TKM_TRY(check_splits(&listed));
    TKM_TRY(check_declared(&listed));
    return check_shards(&listed);
}
