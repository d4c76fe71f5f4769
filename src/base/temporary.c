#include "base/temporary.h"

#include <fcntl.h>
#include <linux/falloc.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/folder.h"

tkm_status tkm_temporary_create(const char *folder, tkm_file *file, tkm_error *error) {
    if (!folder) folder = getenv("TMPDIR");
    char *path = tkm_path_join(folder && *folder ? folder : "/tmp", "tokenmill-XXXXXX");
    if (!path) return tkm_fail_memory(error);
    int descriptor = mkostemp(path, O_CLOEXEC);
    if (descriptor < 0) {
        tkm_status status = tkm_fail_errno(error, path, "create");
        free(path);
        return status;
    }
    unlink(path);
    *file = (tkm_file){descriptor, path};
    return TKM_OK;
}

uint64_t tkm_temporary_room(const tkm_file *file) {
    struct statfs facts;
    if (fstatfs(file->descriptor, &facts) != 0 || facts.f_type == TMPFS_MAGIC) return 0;
    return (uint64_t)facts.f_bavail * (uint64_t)facts.f_bsize;
}

void tkm_temporary_discard(const tkm_file *file, uint64_t offset, uint64_t size) {
    (void)fallocate(file->descriptor, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)offset,
                    (off_t)size);
}
