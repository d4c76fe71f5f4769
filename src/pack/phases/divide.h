/* Dividing a job's inputs among the tasks that read them. */
#ifndef TKM_PACK_PHASES_DIVIDE_H
#define TKM_PACK_PHASES_DIVIDE_H

#include "pack/phases/task.h"

/* Fills the plan's empty `cuts`, so that the tasks get about equal shares of the stored bytes. */
tkm_status tkm_plan_divide(tkm_task_plan *plan, size_t tasks, tkm_error *error);

/* What a task reads of one source. */
typedef struct tkm_source_range {
    tkm_corpus_cut from, to;
    size_t task;
} tkm_source_range;

/* False where that is nothing. */
bool tkm_plan_range(const tkm_task_plan *plan, size_t task, size_t source, tkm_source_range *out);

static inline uint64_t tkm_range_end_file(const tkm_source_range *range) {
    return range->to.position.file + (range->to.position.offset > 0);
}

/* TKM_ERR_MISMATCH where a file of the range has changed since it was listed. */
tkm_status tkm_range_check_files(const tkm_source_range *range, const tkm_corpus *corpus,
                                 tkm_error *error);

/* The stored bytes of the corpus that lie before `cut`. */
uint64_t tkm_stored_before(const tkm_corpus *corpus, const tkm_corpus_cut *cut);

/* What a task digests of a file: all of it, or the blocks that begin in the task's range. */
typedef struct tkm_digest_share {
    bool is_whole;
    uint64_t first_block, end_block;
} tkm_digest_share;

tkm_digest_share tkm_range_digest_share(const tkm_source_range *range, const tkm_corpus *corpus,
                                        size_t file);

#endif
