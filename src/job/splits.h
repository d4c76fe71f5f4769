/* Kinds of split, and holding documents out of one. */
#ifndef TKM_JOB_SPLITS_H
#define TKM_JOB_SPLITS_H

#include "job/job.h"

static inline bool tkm_split_is_blend(const tkm_split *split) {
    return split->parts.data[0].weight > 0;
}

/* How much is to be held out: what a caller gives, or else what the job's options do. `*size` is
 * open where that is nothing. */
tkm_status tkm_job_held_out_size(const tkm_pack *job, uint64_t documents, double fraction,
                                 tkm_bound *size, tkm_error *error);

#define tkm_fail_two_ways(error)                                                                   \
    tkm_fail(error, TKM_ERR_ARGUMENT,                                                              \
             "give only one of --validation, --validation-fraction and --validation-input")

/* Unless `size` is open, adds the split "validation", and moves documents to it from "train", or
 * from the only split. With a shuffle or a blend they are chosen by a hash of their text; else they
 * are the last. */
tkm_status tkm_job_hold_out(tkm_pack *job, tkm_bound size, tkm_error *error);

/* The split that takes the documents held out by a hash, or NULL. */
const tkm_split *tkm_job_hashed_split(const tkm_pack *job);

bool tkm_job_has_blend(const tkm_pack *job);

#endif
