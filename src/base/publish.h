/* Publishing by rename: a file or folder is written under another name, synced, and then renamed.
 * So a reader finds the old one or the new one, and never a part. */
#ifndef TKM_BASE_PUBLISH_H
#define TKM_BASE_PUBLISH_H

#include "base/error.h"

typedef struct tkm_publication {
    const char *draft; /* Complete and synced, on the file system of `path`. */
    const char *path;

    /* Without `aside`, only a file or an empty folder at `path` is replaced. With it, the folder at
     * `path` is swapped with the draft. Where the file system cannot do that, as on NFS, the old
     * folder is first renamed to `aside`. The caller removes it from either place. */
    const char *aside;
    /* May be NULL. An empty file that is saved before `aside` is used, so that a run after a crash
     * can tell that `aside` is its own. */
    const char *aside_marker;
} tkm_publication;

/* Renames the draft, and syncs the folder that holds `path`. What is replaced passes on its
 * permissions. After a failure `path` is as it was, unless the message says where it is. */
tkm_status tkm_publish(tkm_publication what, tkm_error *error);

/* Saves `content` as the file `draft`, and publishes that. A failure leaves no draft. */
tkm_status tkm_publish_bytes(const char *draft, const char *path, tkm_bytes content,
                             tkm_error *error);

/* Gives `draft` the owner, group, mode and access control lists of `path`, as far as this user may.
 * It does nothing unless `path` exists and is of the same kind. Call it on a new folder before
 * writing there: the files are then as private as the output, and inherit its group. */
tkm_status tkm_copy_permissions(const char *path, const char *draft, tkm_error *error);

/* A plain rename, which syncs nothing. */
tkm_status tkm_path_rename(const char *from, const char *to, tkm_error *error);

#endif
