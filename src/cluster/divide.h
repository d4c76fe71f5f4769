/* Dividing a job's inputs among the encoding tasks. */
#ifndef TKM_CLUSTER_DIVIDE_H
#define TKM_CLUSTER_DIVIDE_H

#include "cluster/plan.h"

/* Fills the plan's empty `cuts`, so that the tasks get about equal shares of the stored bytes. */
tkm_status tkm_plan_divide(tkm_plan *plan, size_t tasks, tkm_error *error);

/* What a task encodes of one source. */
typedef struct tkm_source_range {
    tkm_corpus_cut from, to;
} tkm_source_range;

/* False where that is nothing. */
bool tkm_plan_range(const tkm_plan *plan, size_t task, size_t source, tkm_source_range *out);

static inline uint64_t tkm_range_end_file(const tkm_source_range *range) {
    return range->to.position.file + (range->to.position.offset > 0);
}

/* A task digests a file that is all its own, and of another the blocks that begin in its range. */
typedef struct tkm_digest_duty {
    bool is_whole;
    uint64_t first_block, end_block;
} tkm_digest_duty;

tkm_digest_duty tkm_range_duty(const tkm_source_range *range, const tkm_corpus *corpus,
                               size_t file);

#endif
