/* The select phase. Choosing single documents takes a look at every one's entry, so one task does
 * it for all the others. */
#include "pack/phases/select.h"

#include <stdlib.h>

#include "pack/order/select.h"
#include "pack/phases/encode.h"

/* The view is the task's first spill. */
#define VIEW_NAME "0"

tkm_status tkm_task_select(tkm_task *task, tkm_error *error) {
    tkm_session *session = &task->session;
    TKM_TRY(tkm_gather_sources(task->plan, session, error));
    TKM_TRY(tkm_task_open_spill(task, 0, &session->view, error));
    TKM_TRY(tkm_task_close_spill(task, &session->view, tkm_select(session, NULL, error), error));
    return tkm_selection_transfer(&(tkm_transfer){&task->receipt.selection, .error = error},
                                  session);
}

tkm_status tkm_gather_selection(const tkm_task_plan *plan, tkm_session *session, tkm_error *error) {
    if (!tkm_selects_documents(plan->job)) return tkm_select(session, NULL, error);
    tkm_receipt receipt = {0};
    char *stem = tkm_task_path(plan, TKM_PHASE_SELECT, 0, VIEW_NAME);
    tkm_status status = stem ? tkm_receipt_load(plan, TKM_PHASE_SELECT, 0, &receipt, error)
                             : tkm_fail_memory(error);
    tkm_transfer selection = {.in = tkm_buffer_bytes(&receipt.selection), error};
    if (status == TKM_OK) status = tkm_selection_transfer(&selection, session);
    if (status == TKM_OK) status = tkm_spill_open_to_read(&session->view, stem, error);
    tkm_receipt_free(&receipt);
    free(stem);
    return status;
}
