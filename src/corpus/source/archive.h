/* tar, ZIP and bzip2, through libarchive. Messages name neither the file nor the member. */
#ifndef TKM_CORPUS_SOURCE_ARCHIVE_H
#define TKM_CORPUS_SOURCE_ARCHIVE_H

#include "corpus/catalog.h"

/* So that a small file cannot fill the memory or the disk. Real text shrinks to a third or a tenth.
 */
tkm_status tkm_check_expansion(uint64_t size, uint64_t stored_size, tkm_error *error);

typedef struct tkm_archive tkm_archive;

/* Opens a tar or ZIP file, given itself or one of its members, before its first member. */
tkm_status tkm_archive_open(const tkm_entry *entry, tkm_archive **out, tkm_error *error);

/* Gives the next stored bytes, valid until the next call; none at the end. */
typedef tkm_status (*tkm_pull_fn)(void *context, tkm_bytes *out, tkm_error *error);

/* Opens bzip2 data, whose content is then read as a member's is. */
tkm_status tkm_bzip2_open(tkm_pull_fn pull, void *context, tkm_archive **out, tkm_error *error);

void tkm_archive_free(tkm_archive *archive);

typedef struct tkm_member {
    const char *name; /* Valid until the next call. NULL after the last member. */
    uint64_t number;  /* From 1. */
    uint64_t size;
    bool is_folder, is_file; /* Neither for a link or a device. */
} tkm_member;

tkm_status tkm_archive_next(tkm_archive *archive, tkm_member *member, tkm_error *error);

/* Reads the current member. `*got` < `size` only at its end. */
tkm_status tkm_archive_read(tkm_archive *archive, void *data, size_t size, size_t *got,
                            tkm_error *error);

/* Leaves `*archive` at the start of the entry's member. An archive that is open there goes on if it
 * has not passed the member, so reading all members in turn reads it once. */
tkm_status tkm_archive_seek(tkm_archive **archive, const tkm_entry *entry, tkm_error *error);

#endif
