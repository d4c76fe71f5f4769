/* Running the list of phases as the tasks of a plan. */
#ifndef TKM_CLUSTER_WORK_H
#define TKM_CLUSTER_WORK_H

#include "cluster/plan.h"

/* Does the tasks that are left of `phase` and those before it, beginning with task `first` so that
 * processes that come here at once take different ones. Missing encoding tasks are an error. */
tkm_status tkm_phase_complete(tkm_plan *plan, tkm_phase phase, size_t first, tkm_error *error);

/* Appends the tasks that are not done, as "0-3,7": the form of sbatch --array. */
tkm_status tkm_phase_list_missing(const tkm_plan *plan, tkm_phase phase, tkm_buffer *list,
                                  size_t *count, tkm_error *error);

/* Discards a finished task, with a warning, where its files are missing or cut short. */
tkm_status tkm_task_discard_if_damaged(const tkm_plan *plan, tkm_phase phase, size_t number,
                                       tkm_error *error);

#endif
