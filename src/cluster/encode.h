/* What the encoding tasks leave, gathered into a session as if it had encoded every source. */
#ifndef TKM_CLUSTER_ENCODE_H
#define TKM_CLUSTER_ENCODE_H

#include "cluster/task.h"

/* Gives each source its tally, and the chain of the tasks' spills. */
tkm_status tkm_gather_sources(const tkm_plan *plan, tkm_session *session, tkm_error *error);

/* Gives each source the digests of its files, and reads none of those. */
tkm_status tkm_gather_digests(const tkm_plan *plan, tkm_session *session, tkm_error *error);

#endif
