/* Refusing splits that overlap: what is validated on must not be trained on. */
#ifndef TKM_JOB_OVERLAP_H
#define TKM_JOB_OVERLAP_H

#include "job/job.h"

/* Refuses what is certain before anything is read: slices that overlap whatever their source's
 * size, and sources that share a file. */
tkm_status tkm_job_check_overlaps(const tkm_pack *job, tkm_error *error);

/* Gives where a part starts and stops, in any unit that is the same for all parts of its source. */
typedef tkm_status (*tkm_part_range_fn)(const void *context, const tkm_part *part,
                                        uint64_t range[2], tkm_error *error);

/* For when the sources' sizes are known. TKM_ERR_FORMAT where the ranges of two splits overlap. */
tkm_status tkm_job_check_ranges(const tkm_pack *job, tkm_part_range_fn find, const void *context,
                                tkm_error *error);

#endif
