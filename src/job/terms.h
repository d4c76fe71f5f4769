/* The terms of a job's contract: all that the output's bytes depend on, except the inputs. */
#ifndef TKM_JOB_TERMS_H
#define TKM_JOB_TERMS_H

#include <jansson.h>

#include "job/job.h"
#include "tokenizer/load/digest.h"

/* `*out` is for json_decref(). A job with a tokenizer also fills `digests`. */
tkm_status tkm_job_terms(const tkm_pack *job, json_t **out, tkm_tokenizer_digests *digests,
                         tkm_error *error);

#endif
