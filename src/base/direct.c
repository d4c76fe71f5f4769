#include "base/direct.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/pages.h"

#define HUGE_PAGE (2 * TKM_MIB)

static bool supports_direct(const tkm_file *file) {
#ifdef STATX_DIOALIGN
    struct statx facts;
    return statx(file->descriptor, "", AT_EMPTY_PATH, STATX_DIOALIGN, &facts) == 0 &&
           (facts.stx_mask & STATX_DIOALIGN) && facts.stx_dio_offset_align > 0;
#else
    (void)file;
    return false;
#endif
}

void tkm_file_open_direct(const tkm_file *file, tkm_file *out) {
    *out = (tkm_file){0};
    if (supports_direct(file) && tkm_file_open(out, file->path, TKM_FILE_UPDATE, NULL) == TKM_OK &&
        fcntl(out->descriptor, F_SETFL, O_DIRECT) != 0)
        tkm_file_close(out);
}

void *tkm_direct_buffer_alloc(size_t size) {
    char *pages = tkm_pages_alloc(size + HUGE_PAGE);
    if (!pages) return NULL;
    size_t before = -(uintptr_t)pages % HUGE_PAGE;
    if (before > 0) munmap(pages, before);
    munmap(pages + before + size, HUGE_PAGE - before);
    madvise(pages + before, size, MADV_HUGEPAGE);
    /* A child that is forked during a write must not share these pages. */
    madvise(pages + before, size, MADV_DONTFORK);
    return pages + before;
}

void tkm_direct_buffer_free(void *buffer, size_t size) {
    tkm_pages_free(buffer, size);
}
