/* Where a dataset's files wait in a store until they are published: a folder in OUT.staging.
 *
 * Each is named by its digest. So whatever lies under a name is that file, whichever run or attempt
 * sent it and however often, and a run that resumes needs no record of what it has sent. */
#ifndef TKM_PACK_PUBLISH_REMOTE_UPLOADS_H
#define TKM_PACK_PUBLISH_REMOTE_UPLOADS_H

#include <pthread.h>

#include "base/digest.h"
#include "base/storage/objects.h"

typedef struct tkm_upload {
    char *name; /* In the dataset. */
    uint64_t size;
    tkm_hex digest;
    bool is_there;
} tkm_upload;

/* Start from {0}. */
typedef struct tkm_uploads {
    const char *address; /* Borrowed. */
    char *folder;        /* The local dataset. */
    tkm_objects earlier; /* What was there when it was opened. */
    TKM_ARRAY(tkm_upload) files;

    pthread_t thread;
    bool is_running;
    tkm_status status;
    tkm_error error;
} tkm_uploads;

tkm_status tkm_uploads_open(tkm_uploads *uploads, const char *address, const char *folder,
                            tkm_error *error);

/* Waits for any that are under way. */
void tkm_uploads_close(tkm_uploads *uploads);

/* Appends to `files`, while none is under way. TKM_ERR_MISMATCH for one that is neither in the
 * store nor in the folder. */
tkm_status tkm_uploads_add(tkm_uploads *uploads, const char *name, uint64_t size,
                           const char *digest, tkm_error *error);

/* Sends those of `files` that are not there: before it returns, or on a thread of its own. */
tkm_status tkm_uploads_send(tkm_uploads *uploads, tkm_error *error);
void tkm_uploads_start(tkm_uploads *uploads);

/* Waits for that thread, gives its result, and empties `files`. */
tkm_status tkm_uploads_wait(tkm_uploads *uploads, tkm_error *error);

/* Puts one of `files` at `address`, from the store if it is there, and else from the folder. */
tkm_status tkm_uploads_deliver(const tkm_uploads *uploads, const tkm_upload *file,
                               const char *address, tkm_error *error);

#endif
