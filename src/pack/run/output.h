/* What a run finds at its output: a dataset to keep, to replace or to refuse. And publishing there.
 */
#ifndef TKM_PACK_RUN_OUTPUT_H
#define TKM_PACK_RUN_OUTPUT_H

#include "pack/run/session.h"

/* Refuses an output that may not be replaced, and takes the lock. Where the output is this job's
 * dataset it sets `already_complete` in the job's result, and may leave the lock alone. */
tkm_status tkm_session_claim_output(tkm_session *session, tkm_error *error);

/* Whether the staged dataset is this job's, whole. Its manifest is then the job's. */
tkm_status tkm_session_find_finished(tkm_session *session, bool *is_finished, tkm_error *error);

/* Makes the staged dataset the output. */
tkm_status tkm_session_publish(tkm_session *session, tkm_error *error);

#endif
