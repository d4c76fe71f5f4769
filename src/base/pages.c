#include "base/pages.h"

#include <sys/mman.h>

#include "base/common.h"

#define HUGE_PAGE (2 * TKM_MIB)

static size_t mapped_size(size_t size) {
    return size < HUGE_PAGE / 4 ? TKM_MAX(size, 1) : (size + HUGE_PAGE - 1) & ~(HUGE_PAGE - 1);
}

void *tkm_pages_alloc(size_t size) {
    size = mapped_size(size);
    /* A huge page must be aligned, so map one more than needed and trim both ends. */
    size_t spare = size < HUGE_PAGE ? 0 : HUGE_PAGE;
    char *mapped =
        mmap(NULL, size + spare, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED) return NULL;
    if (spare == 0) return mapped;
    size_t before = -(uintptr_t)mapped & (HUGE_PAGE - 1);
    if (before > 0) munmap(mapped, before);
    munmap(mapped + before + size, spare - before);
#ifdef MADV_HUGEPAGE
    madvise(mapped + before, size, MADV_HUGEPAGE);
#endif
    return mapped + before;
}

void tkm_pages_free(void *pages, size_t size) {
    if (pages) munmap(pages, mapped_size(size));
}
