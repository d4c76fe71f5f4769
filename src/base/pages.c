#include "base/pages.h"

#include <sys/mman.h>

#include "base/common.h"

#ifdef __linux__
/* Linux's numbers, which older C libraries lack. An older kernel declines them, harmlessly. */
enum { POPULATE_FOR_WRITING = 23, COLLAPSE_NOW = 25 };
#endif

void *tkm_pages_alloc(size_t size) {
    void *pages =
        mmap(NULL, TKM_MAX(size, 1), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return pages == MAP_FAILED ? NULL : pages;
}

void tkm_pages_populate(void *pages, size_t size) {
#ifdef __linux__
    if (madvise(pages, size, POPULATE_FOR_WRITING) == 0) return;
#endif
    volatile char *bytes = pages;
    for (size_t at = 0; at < size; at += 4 * TKM_KIB) bytes[at] = bytes[at];
}

void tkm_pages_make_huge(void *pages, size_t size) {
#ifdef __linux__
    madvise(pages, size, MADV_HUGEPAGE);
    madvise(pages, size, COLLAPSE_NOW);
#endif
}

void tkm_pages_free(void *pages, size_t size) {
    if (pages) munmap(pages, TKM_MAX(size, 1));
}
