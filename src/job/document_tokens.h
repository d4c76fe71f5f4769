/* The tokens that mark documents and pad rows. */
#ifndef TKM_JOB_DOCUMENT_TOKENS_H
#define TKM_JOB_DOCUMENT_TOKENS_H

#include "job/job.h"

/* Finds the ids of BOS, EOS and padding, for a job whose rows and layout are settled. */
tkm_status tkm_document_tokens_settle(tkm_pack *job, tkm_error *error);

#endif
