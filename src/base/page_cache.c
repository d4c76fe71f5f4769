#include "base/page_cache.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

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
