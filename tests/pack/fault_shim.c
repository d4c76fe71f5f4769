/* Preloaded into the command to make the file system misbehave.
 *
 *     FAULT_KIND         kill, stop or interrupt (signals), or full (ENOSPC from then on)
 *     FAULT_STEP         at this change to the file system, counted from 1,
 *     FAULT_AFTER_BYTES  or at the first once so much has been written
 *     FAULT_SHORT        writes move a third of their bytes, or are interrupted
 *     FAULT_NO_EXCHANGE  RENAME_EXCHANGE fails, as on NFS
 *     FAULT_NO_FLOCK     flock() fails, as on Lustre mounted without it
 *     FAULT_LOG          a file that receives a line for each change */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))

static atomic_long steps, written, writes;
static atomic_bool has_struck;

static long setting(const char *name) {
    const char *text = getenv(name);
    return text ? strtol(text, NULL, 10) : LONG_MAX;
}

static bool is_kind(const char *kind) {
    const char *wanted = getenv("FAULT_KIND");
    return wanted && strcmp(wanted, kind) == 0;
}

/* Returns whether the call must fail. Freeing space works on a full disk. */
static bool step(const char *call, const char *path, bool needs_space) {
    const char *log_path = getenv("FAULT_LOG");
    FILE *log = log_path ? fopen(log_path, "a") : NULL;
    if (log) {
        fprintf(log, "%s %s\n", call, path);
        fclose(log);
    }
    if (++steps < setting("FAULT_STEP") && written < setting("FAULT_AFTER_BYTES")) return false;
    if (!atomic_exchange(&has_struck, true)) {
        if (is_kind("kill")) raise(SIGKILL);
        if (is_kind("stop")) raise(SIGSTOP);
        if (is_kind("interrupt")) {
            raise(SIGINT);
            usleep(150000); /* Until the next look at the progress. */
        }
    }
    errno = ENOSPC;
    return needs_space && is_kind("full");
}

static bool step_on(const char *call, int descriptor) {
    char link[64], path[PATH_MAX] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
    if (readlink(link, path, sizeof path - 1) < 0) abort();
    return step(call, path, true);
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's are reserved. */
ssize_t pwrite64(int descriptor, const void *data, size_t size, off64_t offset) {
    if (step_on("write", descriptor)) return -1;
    if (getenv("FAULT_SHORT")) {
        errno = EINTR;
        if (++writes % 4 == 0) return -1;
        size = (size + 2) / 3;
    }
    written += (long)size;
    return REAL(pwrite64)(descriptor, data, size, offset);
}

int fsync(int descriptor) {
    /* A killed process loses nothing that it wrote, so the tests need not wait for the disk. */
    return step_on("sync", descriptor) ? -1 : 0;
}

int ftruncate64(int descriptor, off64_t size) {
    return step_on("truncate", descriptor) ? -1 : REAL(ftruncate64)(descriptor, size);
}

int mkdir(const char *path, mode_t mode) {
    bool is_new = access(path, F_OK) != 0;
    return is_new && step("mkdir", path, true) ? -1 : REAL(mkdir)(path, mode);
}

int rename(const char *from, const char *to) {
    return step("rename", from, true) ? -1 : REAL(rename)(from, to);
}

int renameat2(int from_folder, const char *from, int to_folder, const char *to, unsigned flags) {
    if (step("exchange", from, true)) return -1;
    errno = EINVAL;
    if (getenv("FAULT_NO_EXCHANGE")) return -1;
    return REAL(renameat2)(from_folder, from, to_folder, to, flags);
}

int flock(int descriptor, int operation) {
    errno = ENOSYS;
    return getenv("FAULT_NO_FLOCK") ? -1 : REAL(flock)(descriptor, operation);
}

int remove(const char *path) {
    return step("remove", path, false) ? -1 : REAL(remove)(path);
}
int unlink(const char *path) {
    return step("remove", path, false) ? -1 : REAL(unlink)(path);
}
int rmdir(const char *path) {
    return step("remove", path, false) ? -1 : REAL(rmdir)(path);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
