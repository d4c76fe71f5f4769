/* The phases that find copies, before anything is encoded. What a task leaves in its folder:
 *
 *     sign      signatures-SOURCE   those of its share of the source, then a tkm_signatures_end
 *               keys                their keys, sorted
 *     match     candidates          for its share of all keys, sorted by the later document
 *     verify    verdicts-SOURCE     for the documents that it signed
 *
 * stages/dedup/search.h does the work. */
#ifndef TKM_PACK_CURATE_COPIES_H
#define TKM_PACK_CURATE_COPIES_H

#include "pack/phases/task.h"
#include "stages/dedup/search.h"

bool tkm_job_deduplicates(const tkm_pack *job);

tkm_phase_task_fn tkm_task_sign, tkm_task_match, tkm_task_verify;
tkm_stream_fn tkm_stream_sign;

/* The verdicts on a task's share of a source, for free(); NULL when
 * memory runs out. */
char *tkm_verdicts_path(const tkm_task_plan *plan, size_t task, size_t source);

/* Runs all three as task 0 of 1 in `plan`, for a job that has no output. */
tkm_status tkm_find_copies(const tkm_task_plan *plan, tkm_error *error);

/* The rest is shared by the phases. */

#define TKM_SIGNATURES "signatures-%zu"
#define TKM_KEYS "keys"

typedef struct tkm_signatures_end {
    uint64_t lines;  /* At the end of the task's share, for tkm_record_number_resolve(). */
    uint64_t offset; /* Its own, which shows that the file is whole. */
} tkm_signatures_end;

/* Its reports go to the session's progress callback. */
void tkm_effort_of(tkm_session *session, tkm_effort *effort);

/* The segments of all tasks. That of a task and a source is at the sum of their numbers, which
 * rises through the corpus. Start from {0}. */
typedef TKM_ARRAY(tkm_signed_segment) tkm_signed_segments;

/* Adds those that task `number` has in `folder`. Tasks must be added in order. */
tkm_status tkm_segments_add(tkm_signed_segments *segments, const tkm_task_plan *plan, size_t number,
                            const char *folder, uint64_t *lines, tkm_error *error);
void tkm_segments_free(tkm_signed_segments *segments);

#endif
