/* Reading sorted runs of pairs on disk as one sorted sequence. */
#ifndef TKM_STAGES_DEDUP_MERGE_H
#define TKM_STAGES_DEDUP_MERGE_H

#include "base/error.h"

/* Pairs are ordered by key, and then by value. */
typedef struct tkm_key_pair {
    uint64_t key, value;
} tkm_key_pair;

TKM_ALWAYS_INLINE bool tkm_pair_is_before(tkm_key_pair one, tkm_key_pair other) {
    return (one.key < other.key) | ((one.key == other.key) & (one.value < other.value));
}

/* Some pairs of a file, counted from its start. */
typedef struct tkm_sorted_run {
    const char *path;
    uint64_t from, to;
} tkm_sorted_run;

/* It holds no file open between reads, so there may be more runs than a process may open. */
typedef struct tkm_merger {
    struct tkm_merged_run *runs;
    struct tkm_merged_head *heap;
    size_t live, capacity;
    tkm_key_pair *buffers;
    uint64_t skipped; /* The pairs of all runs that come before its keys. */
} tkm_merger;

/* Takes the keys from `first` up to `end`; an `end` of UINT64_MAX takes that key too. The runs'
 * paths are borrowed. Close the merger after a failure too. */
tkm_status tkm_merger_open(tkm_merger *merger, const tkm_sorted_run *runs, size_t count,
                           uint64_t first, uint64_t end, tkm_error *error);

/* `*count` is less than `most` only at the end. */
tkm_status tkm_merger_read(tkm_merger *merger, tkm_key_pair *out, size_t most, size_t *count,
                           tkm_error *error);
void tkm_merger_close(tkm_merger *merger);

/* Opens the file, reads `size` bytes at `offset`, and closes it. */
tkm_status tkm_read_once(const char *path, uint64_t offset, void *out, size_t size,
                         tkm_error *error);

#endif
