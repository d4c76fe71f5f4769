#include "base/page_cache.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/thread.h"

#define DROPPED_AT_ONCE (32 * TKM_MIB)

void tkm_file_start_writeback(const tkm_file *file, uint64_t offset, uint64_t size) {
#ifdef __linux__
    if (size > 0)
        sync_file_range(file->descriptor, (off_t)offset, (off_t)size, SYNC_FILE_RANGE_WRITE);
#else
    (void)file, (void)offset, (void)size;
#endif
}

/* Linux reads no more than the device's usual read-ahead for one call, hence the steps. */
void tkm_file_read_ahead(const tkm_file *file, uint64_t offset, uint64_t size) {
    const uint64_t step = 128 * TKM_KIB;
    for (uint64_t done = 0; file->path && done < size; done += step)
        (void)posix_fadvise(file->descriptor, (off_t)(offset + done),
                            (off_t)TKM_MIN(step, size - done), POSIX_FADV_WILLNEED);
}

static tkm_status drop_range(void *file, size_t worker, size_t range, tkm_error *error) {
    (void)worker, (void)error;
    (void)posix_fadvise(((const tkm_file *)file)->descriptor, (off_t)(range * DROPPED_AT_ONCE),
                        (off_t)DROPPED_AT_ONCE, POSIX_FADV_DONTNEED);
    return TKM_OK;
}

void tkm_file_drop_cached(const tkm_file *file, size_t threads) {
    uint64_t size = 0;
    if (tkm_file_size(file, &size, NULL) == TKM_OK)
        (void)tkm_parallel_for(threads, size / DROPPED_AT_ONCE + 1, drop_range, (void *)file, NULL);
}

/* memory.max holds a number of bytes, or "max". */
uint64_t tkm_memory_size(void) {
    uint64_t size = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    FILE *file = fopen("/sys/fs/cgroup/memory.max", "re");
    if (!file) return size;
    char line[32] = "";
    uint64_t limit = fgets(line, sizeof line, file) ? strtoull(line, NULL, 10) : 0;
    fclose(file);
    return limit > 0 ? TKM_MIN(size, limit) : size;
}
