/* Noticing that a file is no longer as it was listed. */
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/thread.h"
#include "corpus/catalog.h"

uint64_t tkm_stamp_of(const struct stat *facts) {
    uint64_t parts[] = {facts->st_ino, facts->st_mtim.tv_sec, facts->st_mtim.tv_nsec,
                        facts->st_ctim.tv_sec, facts->st_ctim.tv_nsec};
    return tkm_load64(tkm_digest_block((tkm_bytes){(const char *)parts, sizeof parts}).bytes);
}

static uint64_t hash_of(const char *text) {
    return tkm_load64(tkm_digest_block(tkm_bytes_of(text)).bytes) | 1;
}

tkm_status tkm_entry_of_object(tkm_entry *entry, tkm_pinned_object object, tkm_arena *arena,
                               tkm_error *error) {
    entry->device = UINT64_MAX;
    entry->file.size = object.size;
    entry->file.stamp = hash_of(object.version);
    /* A store has several schemes, such as s3a://. The version tells two stores apart. */
    entry->inode = hash_of(strstr(object.address, "://")) + entry->file.stamp;
    if (!arena) return TKM_OK;
    if (!*object.version)
        return tkm_fail(error, TKM_ERR_UNSUPPORTED, "%s: the store gives it no version",
                        object.address);
    entry->address = tkm_arena_copy(arena, tkm_bytes_of(object.address));
    entry->file.version = tkm_arena_copy(arena, tkm_bytes_of(object.version));
    return entry->address && entry->file.version ? TKM_OK : tkm_fail_memory(error);
}

tkm_status tkm_entry_examine(tkm_entry *entry, const char *path, tkm_arena *arena,
                             tkm_error *error) {
    if (tkm_is_remote(path)) {
        tkm_object_facts found;
        TKM_TRY(tkm_storage_stat(path, &found, error));
        return tkm_entry_of_object(entry, (tkm_pinned_object){path, found.version, found.size},
                                   arena, error);
    }
    struct stat facts;
    if (stat(path, &facts) != 0) return tkm_fail_errno(error, path, "open");
    entry->device = facts.st_dev;
    entry->inode = facts.st_ino;
    entry->modified = facts.st_mtim;
    entry->file.is_one_shot = !S_ISREG(facts.st_mode);
    if (entry->file.is_one_shot) return TKM_OK;
    entry->file.size = (uint64_t)facts.st_size;
    entry->file.stamp = tkm_stamp_of(&facts);
    return TKM_OK;
}

const char *tkm_entry_disk_path(const tkm_entry *entry, char room[PATH_MAX]) {
    const char *path = entry->file.path;
    if (!entry->member) return path;
    snprintf(room, PATH_MAX, "%.*s", (int)(strlen(path) - entry->member_name_size - 1), path);
    return room;
}

/* The stamp also shows a rewrite that restored the old modification time, as `cp -p` does. A corpus
 * that came from a plan has no stamps. */
static bool is_as_listed(const tkm_entry *entry, const struct stat *facts) {
    if (entry->file.stamp && entry->file.stamp != tkm_stamp_of(facts)) return false;
    uint64_t size = entry->member ? entry->archive_size : entry->file.size;
    return (entry->file.is_one_shot || (uint64_t)facts->st_size == size) &&
           facts->st_mtim.tv_sec == entry->modified.tv_sec &&
           facts->st_mtim.tv_nsec == entry->modified.tv_nsec;
}

static tkm_status fail_changed(const tkm_entry *entry, tkm_error *error) {
    char room[PATH_MAX];
    const char *path = tkm_entry_disk_path(entry, room);
    if (!entry->file.stamp)
        return tkm_fail(error, TKM_ERR_MISMATCH,
                        "%s: has changed since the plan was made; plan again, with --overwrite",
                        path);
    return tkm_fail(error, TKM_ERR_MISMATCH,
                    "%s: changed during the run; run again once nothing writes to it", path);
}

static tkm_status check_file(const tkm_entry *entry, tkm_error *error) {
    /* Standard input has a stamp where it is a regular file. */
    if (entry->address || (entry->file.is_one_shot && !entry->file.stamp)) return TKM_OK;
    char room[PATH_MAX];
    const char *path = tkm_entry_disk_path(entry, room);
    struct stat facts;
    if ((entry->origin ? fstat(STDIN_FILENO, &facts) : stat(path, &facts)) != 0)
        return tkm_fail_errno(error, path, "open");
    return is_as_listed(entry, &facts) ? TKM_OK : fail_changed(entry, error);
}

/* An archive's members share one request. An empty object may be only a folder's marker. */
static tkm_status check_object(void *entries, size_t worker, size_t index, tkm_error *error) {
    (void)worker;
    const tkm_entry *entry = (const tkm_entry *)entries + index;
    tkm_pinned_object listed = tkm_entry_object(entry);
    if (!listed.address ||
        (index > 0 && entry[-1].address && strcmp(entry[-1].address, listed.address) == 0))
        return TKM_OK;
    tkm_object_facts facts;
    tkm_status status = tkm_storage_stat(listed.address, &facts, error);
    if (status == TKM_ERR_NOT_FOUND && (listed.size == 0 || !entry->file.stamp)) return TKM_OK;
    TKM_TRY(status);
    bool is_same = facts.size == listed.size && strcmp(facts.version, listed.version) == 0;
    return is_same ? TKM_OK : fail_changed(entry, error);
}

tkm_status tkm_corpus_check_objects(const tkm_corpus *corpus, size_t first, size_t end,
                                    tkm_error *error) {
    while (first < end && !corpus->entries.data[first].address) first++;
    if (first == end) return TKM_OK;
    return tkm_parallel_for(TKM_MOST_REQUESTS, end - first, check_object,
                            corpus->entries.data + first, error);
}

tkm_status tkm_corpus_check_files(const tkm_corpus *corpus, size_t first, size_t end,
                                  tkm_error *error) {
    for (size_t file = first; file < end; file++)
        TKM_TRY(check_file(&corpus->entries.data[file], error));
    return TKM_OK;
}

tkm_status tkm_corpus_check_unchanged(const tkm_corpus *corpus, tkm_error *error) {
    for (size_t file = 0; file < corpus->entries.size; file++) {
        const tkm_entry *entry = &corpus->entries.data[file];
        tkm_status status = check_file(entry, error);
        if (status != TKM_ERR_NOT_FOUND || entry->file.stamp) TKM_TRY(status);
    }
    return tkm_corpus_check_objects(corpus, 0, corpus->entries.size, error);
}
