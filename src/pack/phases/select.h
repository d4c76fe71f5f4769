/* Which documents each split takes, for the phases that follow. */
#ifndef TKM_PACK_PHASES_SELECT_H
#define TKM_PACK_PHASES_SELECT_H

#include "pack/phases/task.h"

/* Gives a session that has gathered its sources the result of tkm_select(). */
tkm_status tkm_gather_selection(const tkm_task_plan *plan, tkm_session *session, tkm_error *error);

#endif
