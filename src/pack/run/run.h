/* The course of a run that ends in a published dataset, whoever makes its shards. */
#ifndef TKM_PACK_RUN_RUN_H
#define TKM_PACK_RUN_RUN_H

#include "pack/run/output.h"

/* Checks the job, which runs once, and readies a session that is {.job}. */
tkm_status tkm_session_begin(tkm_session *session, const char *output, tkm_error *error);

/* Leaves every row written, and the session's writer open. */
typedef tkm_status (*tkm_fill_fn)(tkm_session *session, void *context, tkm_error *error);

/* Has the staged dataset filled, unless that or the output is complete, and publishes it. */
tkm_status tkm_session_complete(tkm_session *session, tkm_fill_fn fill, void *context,
                                tkm_error *error);

#endif
