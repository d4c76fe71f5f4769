/* Finding the copies among signatures on disk, in three steps that tasks can share:
 *
 *     signatures -> keys, sorted -> candidates, sorted by the later document -> verdicts
 *
 * A document is a copy if it is like any earlier one, even one that is a copy itself. So no verdict
 * depends on another, and none on how the work was divided. */
#ifndef TKM_STAGES_DEDUP_SEARCH_H
#define TKM_STAGES_DEDUP_SEARCH_H

#include "stages/dedup/effort.h"
#include "stages/dedup/signature.h"
#include "stages/dedup/verdicts.h"

/* The signatures of one task's share of one source, as a file in corpus order. */
typedef struct tkm_signed_segment {
    char *path;
    uint64_t first_file; /* The files of the sources before its own. */
    uint64_t count;
    uint64_t lines_before; /* For tkm_record_number_resolve(). */
} tkm_signed_segment;

typedef struct tkm_copy_search {
    tkm_effort *effort;
    double threshold; /* As for tkm_signature_size(). */
    /* In corpus order. A segment must have the same place in every step, so the list may have gaps,
     * with a count of 0. */
    const tkm_signed_segment *segments;
    size_t segment_count;
} tkm_copy_search;

/* Writes the keys of all segments to `path`. */
tkm_status tkm_search_sort_keys(const tkm_copy_search *search, const char *path, tkm_error *error);

/* Takes share `task` of the keys in every task's file, and writes candidates to `path`. */
tkm_status tkm_search_match(tkm_effort *effort, char *const *key_paths, size_t tasks, size_t task,
                            const char *path, tkm_error *error);

/* Checks the candidates of one segment in every task's file, and writes its verdicts to `path`. */
tkm_status tkm_search_verify(const tkm_copy_search *search, size_t segment,
                             char *const *candidate_paths, size_t tasks, const char *path,
                             tkm_error *error);

/* A document's id is its segment's place, and below that its own place in the segment. */
enum { TKM_SEGMENT_SHIFT = 40 };

/* A candidate is a pair of ids, the later one as the key. One that came from a band has this bit in
 * its value, so that exact copies are tried first. */
#define TKM_FROM_BAND (UINT64_C(1) << 63)

/* Each file as one run. `*out` is for free(). */
struct tkm_sorted_run;
tkm_status tkm_runs_of_files(char *const *paths, size_t count, struct tkm_sorted_run **out,
                             uint64_t *pairs, tkm_error *error);

#endif
