/* A split's documents in their final order, wherever the tasks have left them. */
#ifndef TKM_PACK_PHASES_REORDER_H
#define TKM_PACK_PHASES_REORDER_H

#include "pack/phases/task.h"

/* Start from {0}. */
typedef struct tkm_ordered {
    tkm_spill_stretches stream;
    tkm_spill sorted; /* The chain of the sorting tasks' spills, if the split is reordered. */
} tkm_ordered;

/* The session has gathered its selection, which this uses up. Close `out` also after a failure. */
tkm_status tkm_ordered_open(const tkm_task_plan *plan, tkm_session *session, size_t split,
                            tkm_ordered *out, tkm_error *error);
void tkm_ordered_close(tkm_ordered *ordered);

#endif
