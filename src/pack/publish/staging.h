/* OUT.staging, where a dataset is built under a lock, and the renames that make it OUT. At every
 * moment OUT is the old dataset, the new one, or absent.
 *
 * Where OUT is an address, the dataset is built in a folder of the local cache, and remote/ takes
 * it to the store. OUT.staging there holds any plan, and the files that have been uploaded. */
#ifndef TKM_PACK_PUBLISH_STAGING_H
#define TKM_PACK_PUBLISH_STAGING_H

#include "base/arena.h"
#include "base/lock.h"
#include "base/storage/storage.h"

typedef struct tkm_staging {
    tkm_arena strings;
    const char *output, *parent;
    const char *old;    /* OUT.old, where two folders cannot be exchanged. */
    const char *folder; /* OUT.staging, which holds the rest. */
    const char *dataset, *scratch, *checkpoint;
    const char *replacing; /* An empty file: while it exists, OUT.old is ours. */
    const char *plan, *plan_file, *plan_tokenizer; /* For many machines; see cluster/plan.h. */
    tkm_lock lock;

    /* For an address; see remote/. */
    bool is_remote;
    const char *claim;
    const char *draft; /* A local file, through which small objects pass. */
    const char *owner_link;
    tkm_nonce owner;     /* The local folder's name in the store. Known once it is locked. */
    const char *uploads; /* The owner's, unless a plan's are put in their place. */
} tkm_staging;

/* Fills in the paths, and changes nothing on disk. `staging` starts as {0}. */
tkm_status tkm_staging_name(tkm_staging *staging, const char *output, tkm_error *error);

/* Makes the folder, takes the lock, and undoes a replacement that was interrupted. The folder gets
 * the permissions of an output that exists. */
tkm_status tkm_staging_lock(tkm_staging *staging, tkm_error *error);

/* For an address: writes a small object, so that keys which may not write fail before the work. */
tkm_status tkm_staging_try_store(const tkm_staging *staging, tkm_error *error);

/* Throws away all earlier work. */
tkm_status tkm_staging_clear(const tkm_staging *staging, tkm_error *error);

/* Replaces the checkpoint whole. */
tkm_status tkm_staging_save(const tkm_staging *staging, tkm_bytes checkpoint, tkm_error *error);
bool tkm_staging_has_checkpoint(const tkm_staging *staging);

/* Call it once the dataset is finished: a checkpoint must not outlast the files it describes. */
tkm_status tkm_staging_drop_checkpoint(const tkm_staging *staging, tkm_error *error);

/* Replaces the plan's file whole. Call it once all else that the plan needs is on disk. */
tkm_status tkm_staging_save_plan(const tkm_staging *staging, tkm_bytes plan, tkm_error *error);
/* The second counts a store that does not answer as having one, which is the safe guess. */
tkm_status tkm_staging_find_plan(const tkm_staging *staging, bool *has_plan, tkm_error *error);
bool tkm_staging_has_plan(const tkm_staging *staging);

/* Makes the finished `dataset` a local output. Unless `replaces`, that must be absent or empty. */
tkm_status tkm_staging_publish(const tkm_staging *staging, bool replaces, tkm_error *error);

/* Releases the lock, and removes the folder unless `keeps_work`. */
void tkm_staging_close(tkm_staging *staging, bool keeps_work);

/* Removes the staging folder of a run that was killed while it cleaned up. One that is locked, or
 * has a plan or a checkpoint, stays. */
void tkm_staging_remove_leftovers(const char *output);

#endif
