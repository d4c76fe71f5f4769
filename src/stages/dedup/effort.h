/* The threads and the memory that a step of deduplication may use, and whom it reports to. */
#ifndef TKM_STAGES_DEDUP_EFFORT_H
#define TKM_STAGES_DEDUP_EFFORT_H

#include <stdatomic.h>

#include "base/thread.h"

typedef struct tkm_effort {
    size_t threads;
    size_t run_pairs; /* How many a thread sorts in memory. */
    /* Called on the caller's thread, with the bytes of scratch files read. A failure ends all. */
    tkm_status (*report)(void *context, uint64_t done, tkm_error *error);
    void *context;

    _Atomic uint64_t done;
    atomic_bool is_stopped;
    tkm_status status;
    tkm_error error;
} tkm_effort;

/* Counts work that was done. It fails on every thread once a report has failed. */
static inline tkm_status tkm_effort_add(tkm_effort *effort, size_t worker, uint64_t bytes,
                                        tkm_error *error) {
    uint64_t done = atomic_fetch_add(&effort->done, bytes) + bytes;
    if (worker == 0 && !effort->is_stopped) {
        effort->status = effort->report(effort->context, done, &effort->error);
        effort->is_stopped = effort->status != TKM_OK;
    }
    return effort->is_stopped ? tkm_fail(error, effort->status, "%s", effort->error.message)
                              : TKM_OK;
}

/* Into how many parts to divide work on so many pairs: several for each thread, but none tiny. */
static inline size_t tkm_effort_parts(const tkm_effort *effort, uint64_t pairs) {
    return (size_t)TKM_MIN((uint64_t)4 * effort->threads, pairs / effort->run_pairs + 1);
}

/* Where part `part` of `parts` begins among `count` things. */
static inline uint64_t tkm_part_start(uint64_t count, uint64_t part, uint64_t parts) {
    return (uint64_t)(__extension__(unsigned __int128) count * part / parts);
}

#endif
