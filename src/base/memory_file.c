#include "base/memory_file.h"

#include <linux/memfd.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/buffer.h"

tkm_status tkm_memory_file_create(tkm_file *file, tkm_error *error) {
    *file = (tkm_file){0};
    /* The C library that conda's compilers build against has no memfd_create(). */
    int descriptor = (int)syscall(SYS_memfd_create, "tokenmill", MFD_CLOEXEC);
    if (descriptor < 0) return tkm_fail_errno(error, "a file in memory", "create");
    *file = (tkm_file){descriptor, tkm_format("/proc/self/fd/%d", descriptor)};
    if (file->path) return TKM_OK;
    close(descriptor);
    return tkm_fail_memory(error);
}
