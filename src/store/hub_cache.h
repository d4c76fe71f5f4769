/* The layout of huggingface_hub's cache: ROOT/models--OWNER--NAME/{refs,snapshots,trees,.no_exist}.
 */
#ifndef TKM_STORE_HUB_CACHE_H
#define TKM_STORE_HUB_CACHE_H

#include "store/store.h"

typedef struct tkm_snapshot {
    const char *commit;
    const char *ref; /* NULL if none points to it. */
} tkm_snapshot;

/* Start from {0}. */
typedef struct tkm_snapshots {
    tkm_snapshot *data;
    size_t size, capacity;
    tkm_strings strings;
} tkm_snapshots;

bool tkm_hub_is_repository_name(const char *name);
bool tkm_hub_is_offline(void);

/* Adds the folders in which the repository may be cached, best first. */
tkm_status tkm_hub_repository_folders(const char *name, const char *type, const char *cache_dir,
                                      tkm_strings *folders, tkm_error *error);

/* The candidates in order of preference, or just the one for `revision`. */
tkm_status tkm_hub_snapshots(const tkm_store *repository, const char *revision, tkm_snapshots *out,
                             tkm_error *error);
void tkm_snapshots_free(tkm_snapshots *snapshots);

/* What the client has recorded of a commit's files below a subfolder. Both lists are sorted. */
typedef struct tkm_commit_files {
    tkm_strings listed; /* All of them, cached or not. Empty unless the client kept such a list. */
    tkm_strings absent; /* Names that it asked for, and that the commit does not have. */
} tkm_commit_files;

/* `out` starts as {0}. Free it after a failure too. */
tkm_status tkm_hub_commit_files(const tkm_store *repository, const char *commit,
                                tkm_bytes subfolder, tkm_commit_files *out, tkm_error *error);
void tkm_commit_files_free(tkm_commit_files *files);

/* `*path`, for free(), is the rest of a download that did not finish; NULL if there is none. */
tkm_status tkm_hub_find_unfinished(const tkm_store *repository, char **path, tkm_error *error);

#endif
