#include "flags/work.h"

#ifdef __GLIBC__
#include <malloc.h>
#endif

bool cli_on_work_progress(void *context, const tkm_pack_progress *progress) {
    (void)context;
    char label[64];
    snprintf(label, sizeof label, "%s%s%s", progress->stage, *progress->name ? " " : "",
             progress->name);
    cli_progress_show((cli_progress){label, progress->done, progress->total, progress->tokens});
    return !cli_cancelled();
}

/* By itself glibc raises this threshold, and each stage's buffers then leave holes in the heap. */
void cli_keep_memory_flat(void) {
#ifdef __GLIBC__
    mallopt(M_MMAP_THRESHOLD, 128 * 1024);
#endif
}
