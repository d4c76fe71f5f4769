/* Sorting any number of pairs in bounded memory. Each thread writes sorted runs to a scratch file,
 * and those are merged into the result. */
#ifndef TKM_STAGES_DEDUP_SORTER_H
#define TKM_STAGES_DEDUP_SORTER_H

#include "stages/dedup/effort.h"
#include "stages/dedup/merge.h"

typedef struct tkm_pair_sorter tkm_pair_sorter;

/* The result will be the file `path`. Free the sorter after a failure too. */
tkm_status tkm_pair_sorter_new(tkm_effort *effort, const char *path, tkm_pair_sorter **out,
                               tkm_error *error);
void tkm_pair_sorter_free(tkm_pair_sorter *self);

/* Threads may add side by side, each under its own `worker`. */
tkm_status tkm_pair_sorter_add(tkm_pair_sorter *self, size_t worker, tkm_key_pair pair,
                               tkm_error *error);

/* What follows the `count` pairs of a result. Without it, a file that was cut short would only lose
 * copies in silence. */
static inline tkm_key_pair tkm_seal_of(uint64_t count) {
    return (tkm_key_pair){count, ~count};
}

/* Writes the result, and syncs it. */
tkm_status tkm_pair_sorter_finish(tkm_pair_sorter *self, tkm_error *error);

#endif
