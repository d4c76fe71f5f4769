/* The terms of a job's contract: all that the output's bytes depend on, except the inputs. */
#ifndef TKM_JOB_TERMS_H
#define TKM_JOB_TERMS_H

#include <jansson.h>

#include "job/job.h"

/* `*out` is for json_decref(). */
tkm_status tkm_job_terms(const tkm_pack *job, json_t **out, tkm_error *error);

#endif
