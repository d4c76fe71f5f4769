/* The layout of huggingface_hub's cache: ROOT/models--OWNER--NAME/{refs,snapshots,trees}. */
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

/* Fills `names`, sorted, with the commit's files below `subfolder`, cached or not. It stays empty
 * unless the client kept such a list. */
tkm_status tkm_hub_listed_files(const tkm_store *repository, const char *commit,
                                tkm_bytes subfolder, tkm_strings *names, tkm_error *error);

#endif
