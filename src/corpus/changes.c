/* Noticing that a file is no longer as it was listed. */
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "corpus/catalog.h"

uint64_t tkm_stamp_of(const struct stat *facts) {
    uint64_t parts[] = {facts->st_ino, facts->st_mtim.tv_sec, facts->st_mtim.tv_nsec,
                        facts->st_ctim.tv_sec, facts->st_ctim.tv_nsec};
    return tkm_load64(tkm_digest_block((tkm_bytes){(const char *)parts, sizeof parts}).bytes);
}

tkm_status tkm_entry_examine(tkm_entry *entry, const char *path, tkm_error *error) {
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

static tkm_status check_entry(const tkm_entry *entry, tkm_error *error) {
    /* Standard input has a stamp where it is a regular file. */
    if (entry->file.is_one_shot && !entry->file.stamp) return TKM_OK;
    char room[PATH_MAX];
    const char *path = tkm_entry_disk_path(entry, room);
    struct stat facts;
    if ((entry->origin ? fstat(STDIN_FILENO, &facts) : stat(path, &facts)) != 0)
        return tkm_fail_errno(error, path, "open");
    if (is_as_listed(entry, &facts)) return TKM_OK;
    if (!entry->file.stamp)
        return tkm_fail(error, TKM_ERR_MISMATCH,
                        "%s: has changed since the plan was made; plan again, with --overwrite",
                        path);
    return tkm_fail(error, TKM_ERR_MISMATCH,
                    "%s: changed during the run; run again once nothing writes to it", path);
}

tkm_status tkm_corpus_check_files(const tkm_corpus *corpus, size_t first, size_t end,
                                  tkm_error *error) {
    for (size_t file = first; file < end; file++)
        TKM_TRY(check_entry(&corpus->entries.data[file], error));
    return TKM_OK;
}

tkm_status tkm_corpus_check_unchanged(const tkm_corpus *corpus, tkm_error *error) {
    for (size_t file = 0; file < corpus->entries.size; file++) {
        const tkm_entry *entry = &corpus->entries.data[file];
        tkm_status status = check_entry(entry, error);
        if (status != TKM_ERR_NOT_FOUND || entry->file.stamp) TKM_TRY(status);
    }
    return TKM_OK;
}
