#include "base/lock.h"

#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/digest.h"
#include "base/folder.h"

#define CLAIM_PREFIX TKM_LOCK_NAME "."

static tkm_status fail_busy(tkm_error *error) {
    return tkm_fail(error, TKM_ERR_BUSY,
                    "another run is writing it; wait for that one, or choose another output");
}

/* What all claims from here begin with, for free(). A process id means something only within one
 * boot and one namespace of process ids; containers often share a host name. */
static tkm_status name_machine(char **out, tkm_error *error) {
    char host[HOST_NAME_MAX + 1] = "", facts[128] = "";
    (void)gethostname(host, sizeof host - 1);
    tkm_file boot;
    size_t size = 0;
    TKM_TRY(tkm_file_open(&boot, "/proc/sys/kernel/random/boot_id", TKM_FILE_READ, error));
    tkm_status status = tkm_file_read(&boot, facts, sizeof facts / 2, &size, error);
    tkm_file_close(&boot);
    TKM_TRY(status);
    if (readlink("/proc/self/ns/pid", facts + size, sizeof facts / 2) < 0)
        return tkm_fail_errno(error, "/proc/self/ns/pid", "read");
    tkm_hex id = tkm_digest_hex(tkm_digest_block((tkm_bytes){facts, sizeof facts}));
    *out = tkm_format(CLAIM_PREFIX "%s.%.12s.", host, id.text);
    return *out ? TKM_OK : tkm_fail_memory(error);
}

/* The claim of a process that has ended is removed. Only this machine's can be judged. */
static tkm_status check_claim(const char *path, const char *machine, tkm_error *error) {
    const char *name = tkm_path_name(path);
    if (strncmp(name, machine, strlen(machine)) == 0) {
        pid_t process = (pid_t)strtol(name + strlen(machine), NULL, 10);
        if (kill(process, 0) != 0 && errno == ESRCH) return tkm_path_remove(path, error);
    }
    tkm_status status = fail_busy(error);
    tkm_error_append(error, "; if that run has died, remove %s", path);
    return status;
}

static tkm_status add_claim(tkm_lock *lock, const char *folder, const char *machine,
                            tkm_error *error) {
    char *path = tkm_format("%s/%s%ld", folder, machine, (long)getpid());
    if (!path) return tkm_fail_memory(error);
    int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor < 0) {
        tkm_status status = errno == EEXIST ? check_claim(path, machine, error)
                                            : tkm_fail_errno(error, path, "create");
        free(path);
        return status;
    }
    close(descriptor);
    lock->claim = path;
    return TKM_OK;
}

/* A run that has flock() looks too, since another machine may mount the folder without it. */
static tkm_status check_claims(tkm_lock *lock, const char *folder, bool has_flock,
                               tkm_error *error) {
    char *machine = NULL;
    tkm_strings names = {0};
    tkm_status status = has_flock ? TKM_OK : name_machine(&machine, error);
    if (status == TKM_OK && machine) status = add_claim(lock, folder, machine, error);
    if (status == TKM_OK) status = tkm_folder_list(folder, &names, error);
    for (size_t i = 0; i < names.size && status == TKM_OK; i++) {
        const char *name = names.data[i];
        if (strncmp(name, CLAIM_PREFIX, strlen(CLAIM_PREFIX)) != 0 ||
            (lock->claim && strcmp(name, tkm_path_name(lock->claim)) == 0))
            continue;
        char *path = tkm_path_join(folder, name);
        if (!machine) status = name_machine(&machine, error);
        if (status == TKM_OK)
            status = path ? check_claim(path, machine, error) : tkm_fail_memory(error);
        free(path);
    }
    tkm_strings_free(&names);
    free(machine);
    return status;
}

static tkm_status hold(tkm_lock *lock, const char *folder, tkm_error *error) {
    const tkm_file *file = &lock->file;
    bool has_flock = flock(file->descriptor, LOCK_EX | LOCK_NB) == 0;
    if (!has_flock && errno == EWOULDBLOCK) return fail_busy(error);
    if (!has_flock && errno != ENOSYS && errno != ENOLCK && errno != EOPNOTSUPP)
        return tkm_fail_errno(error, file->path, "lock");
    TKM_TRY(check_claims(lock, folder, has_flock, error));
    /* A run that was ending may have removed the file between our opening and locking it. */
    struct stat held, named;
    bool is_current = fstat(file->descriptor, &held) == 0 && stat(file->path, &named) == 0 &&
                      held.st_ino == named.st_ino;
    return is_current ? TKM_OK : fail_busy(error);
}

tkm_status tkm_lock_take(tkm_lock *lock, const char *folder, tkm_error *error) {
    char *path = tkm_path_join(folder, TKM_LOCK_NAME);
    if (!path) return tkm_fail_memory(error);
    tkm_status status = tkm_file_open(&lock->file, path, TKM_FILE_UPDATE, error);
    free(path);
    if (status == TKM_OK) status = hold(lock, folder, error);
    if (status != TKM_OK) tkm_lock_release(lock, false);
    return status;
}

bool tkm_lock_byte(const tkm_file *file, uint64_t offset, tkm_byte_lock kind) {
    struct flock range = {.l_type = kind == TKM_LOCK_SHARED ? F_RDLCK : F_WRLCK,
                          .l_start = (off_t)offset,
                          .l_len = 1};
    int command = kind == TKM_LOCK_ALONE_IF_FREE ? F_OFD_SETLK : F_OFD_SETLKW;
    return fcntl(file->descriptor, command, &range) == 0 || errno != EAGAIN;
}

void tkm_lock_release(tkm_lock *lock, bool removes_file) {
    if (!tkm_lock_is_held(lock)) return;
    if (removes_file) unlink(lock->file.path);
    if (lock->claim) unlink(lock->claim);
    /* Closing alone would leave the lock with any child that was forked meanwhile. */
    flock(lock->file.descriptor, LOCK_UN);
    tkm_file_close(&lock->file);
    free(lock->claim);
    lock->claim = NULL;
}
