#include "base/pages.h"

#include <stdlib.h>
#include <sys/mman.h>

#include "base/common.h"

#ifdef __linux__
/* Linux's numbers, which older C libraries lack. An older kernel declines them, harmlessly. */
enum { POPULATE_FOR_WRITING = 23, COLLAPSE_NOW = 25 };
#endif

#define HUGE_PAGE (2 * TKM_MIB)

/* A table of a few huge pages is rounded up to whole ones. Since Linux 6.7 that also aligns it. */
static size_t mapped_size(size_t size) {
    return size < HUGE_PAGE ? TKM_MAX(size, 1) : (size + HUGE_PAGE - 1) / HUGE_PAGE * HUGE_PAGE;
}

void *tkm_pages_alloc(size_t size) {
    void *pages =
        mmap(NULL, mapped_size(size), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return pages == MAP_FAILED ? NULL : pages;
}

void tkm_pages_populate(void *pages, size_t size) {
#ifdef __linux__
    if (!getenv("NOHUGE") && (size > 17<<20 || !getenv("NOHUGE2"))) {
    madvise(pages, mapped_size(size), MADV_HUGEPAGE);
    madvise(pages, mapped_size(size), COLLAPSE_NOW);
    }
    if (madvise(pages, size, POPULATE_FOR_WRITING) == 0) return;
#endif
    volatile char *bytes = pages;
    for (size_t at = 0; at < size; at += 4 * TKM_KIB) bytes[at] = bytes[at];
}

void tkm_pages_free(void *pages, size_t size) {
    if (pages) munmap(pages, mapped_size(size));
}
