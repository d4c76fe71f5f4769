/* The tasks of a plan whose output is in a store, where no folder can be renamed.
 *
 *     PHASE-TASK/NONCE/          the files of one attempt
 *     tasks/PHASE-TASK.started   empty; only `inspect` looks at it
 *     tasks/PHASE-TASK.done      the nonce of the attempt that was first, and its receipt
 *
 * An attempt works in a local folder, uploads it, and then writes `done` if that is absent. The
 * ledger is a copy of tasks/, so that a question about a task takes no request. */
#ifndef TKM_PACK_PHASES_LEDGER_H
#define TKM_PACK_PHASES_LEDGER_H

#include "pack/phases/task.h"

/* It knows of no task until it is refreshed. */
tkm_status tkm_ledger_new(const tkm_task_plan *plan, tkm_ledger **out, tkm_error *error);
void tkm_ledger_free(tkm_ledger *ledger);

/* Catches up with other processes. It does nothing for a plan without a ledger. */
tkm_status tkm_ledger_refresh(const tkm_task_plan *plan, tkm_error *error);

tkm_task_state tkm_ledger_state(const tkm_task_plan *plan, tkm_phase phase, size_t number);

/* Of a finished task; else both are empty. They last until the next refresh. */
tkm_bytes tkm_ledger_nonce(const tkm_task_plan *plan, tkm_phase phase, size_t number);
tkm_bytes tkm_ledger_receipt(const tkm_task_plan *plan, tkm_phase phase, size_t number);

/* Gives the task an empty local folder, which is its own while it has the `lock`. */
tkm_status tkm_ledger_begin(tkm_task *task, tkm_phase phase, tkm_lock *lock, tkm_error *error);

/* Succeeds also where another attempt was first. */
tkm_status tkm_ledger_commit(const tkm_task *task, tkm_phase phase, tkm_bytes receipt,
                             tkm_error *error);

/* As tkm_task_discard(). */
tkm_status tkm_ledger_discard(const tkm_task_plan *plan, tkm_phase phase, size_t number,
                              tkm_error *error);

#endif
