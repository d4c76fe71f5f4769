/* A lock that lets one run at a time work in a folder. It never waits.
 *
 * It is flock() on a file, which ends with the process. Where the file system has no flock(), as
 * Lustre can be mounted, each run creates a claim, a file named after its machine and process, and
 * then lists the folder: of two runs, at least one sees the other's claim and gives way. */
#ifndef TKM_BASE_LOCK_H
#define TKM_BASE_LOCK_H

#include "base/file.h"

#define TKM_LOCK_NAME "tokenmill.lock"

/* {0} is not held. */
typedef struct tkm_lock {
    tkm_file file;
    char *claim; /* NULL where flock() works. */
} tkm_lock;

static inline bool tkm_lock_is_held(const tkm_lock *lock) {
    return lock->file.path != NULL;
}

/* TKM_ERR_BUSY where another run has it. The message then goes on from the name of the output. */
tkm_status tkm_lock_take(tkm_lock *lock, const char *folder, tkm_error *error);

typedef enum tkm_byte_lock {
    TKM_LOCK_ALONE,
    TKM_LOCK_ALONE_IF_FREE,
    TKM_LOCK_SHARED
} tkm_byte_lock;

/* Locks one byte of the file until that is closed. Only the second kind does not wait, and returns
 * false if another has the byte. Where the file system has no such locks, it does nothing. */
bool tkm_lock_byte(const tkm_file *file, uint64_t offset, tkm_byte_lock kind);

/* With `removes_file`, nothing of the lock is left in the folder. */
void tkm_lock_release(tkm_lock *lock, bool removes_file);

#endif
