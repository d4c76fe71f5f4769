/* Keeping a run within --memory. A `limit` of 0 is none. */
#ifndef TKM_JOB_MEMORY_H
#define TKM_JOB_MEMORY_H

#include "job/job.h"

/* Lowers the job's threads to as many as fit beside what the process holds now. */
tkm_status tkm_memory_fit(tkm_pack *job, tkm_error *error);

/* TKM_ERR_MEMORY if the process holds more than `limit`. */
tkm_status tkm_memory_check(uint64_t limit, tkm_error *error);

/* How many buffers the dataset's writer may hold. */
size_t tkm_write_buffer_count(const tkm_pack *job);

#endif
