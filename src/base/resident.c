#include "base/resident.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

void tkm_resident_release(tkm_bytes mapped) {
    if (mapped.size > 0) madvise((void *)mapped.data, mapped.size, MADV_DONTNEED);
}

/* statm begins with the pages that are mapped, those resident, and those of them from files. */
uint64_t tkm_resident_bytes(void) {
    FILE *file = fopen("/proc/self/statm", "re");
    if (!file) return 0;
    char line[128] = "";
    char *rest = fgets(line, sizeof line, file);
    fclose(file);
    uint64_t pages[3] = {0};
    for (size_t i = 0; rest && i < 3; i++) pages[i] = strtoull(rest, &rest, 10);
    return pages[1] > pages[2] ? (pages[1] - pages[2]) * (uint64_t)sysconf(_SC_PAGESIZE) : 0;
}
