/* From what a caller gives, to the values that a job and its sources keep. */
#ifndef TKM_JOB_GIVEN_H
#define TKM_JOB_GIVEN_H

#include "base/transfer.h"
#include "job/job.h"

/* A new set with what `options` says in its fields and in its `values`. Free it after a failure
 * too. */
tkm_status tkm_given_gather(const tkm_pack_options *options, tkm_option_values **out,
                            tkm_error *error);

/* A new set for a source of `job`, with a copy of its `values`. Free it after a
 * failure too. */
tkm_status tkm_given_for_source(const tkm_pack *job, const tkm_pack_source *source,
                                tkm_option_values **out, tkm_error *error);

/* Refuses an option that was given without the one that it needs. */
tkm_status tkm_given_check_needs(const tkm_option_values *values, tkm_error *error);

/* Carry a job's settled options, and then a source's values, to a plan and back. */
tkm_status tkm_given_transfer(tkm_transfer *transfer, tkm_pack *job);
tkm_status tkm_given_transfer_source(tkm_transfer *transfer, const tkm_pack *job,
                                     tkm_pack_source *source);

#endif
