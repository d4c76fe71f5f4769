/* From finished tasks to a published dataset. Their shards are renamed into place, and the session
 * is given the state that one process would have had at its end. In a store, the closed shards
 * stay where the tasks uploaded them, and only each split's last one comes here. */
#include <stdlib.h>

#include "base/publish.h"
#include "base/storage/moving.h"
#include "cluster/work.h"
#include "dataset/manifest.h"
#include "pack/phases/encode.h"
#include "pack/phases/ledger.h"
#include "pack/phases/select.h"
#include "pack/publish/input_list.h"
#include "pack/run/checkpoint.h"
#include "pack/run/run.h"

static tkm_status move_into(const char *from, const char *to, tkm_error *error);

static tkm_status move_entry(const char *from, const char *to, tkm_error *error) {
    if (!from || !to) return tkm_fail_memory(error);
    if (tkm_path_kind_of(from) == TKM_PATH_FOLDER) return move_into(from, to, error);
    return tkm_path_rename(from, to, error);
}

/* After a crash, another call moves the rest. */
static tkm_status move_into(const char *from, const char *to, tkm_error *error) {
    if (tkm_is_remote(from)) return tkm_download_folder(from, to, error);
    tkm_strings names = {0};
    tkm_status status = tkm_folder_list(from, &names, error);
    if (status == TKM_ERR_NOT_FOUND) return TKM_OK;
    if (status == TKM_OK) status = tkm_folder_create(to, error);
    for (size_t i = 0; i < names.size && status == TKM_OK; i++) {
        char *old = tkm_path_join(from, names.data[i]), *new = tkm_path_join(to, names.data[i]);
        status = move_entry(old, new, error);
        free(old);
        free(new);
    }
    tkm_strings_free(&names);
    return status;
}

static tkm_status take_shards(const tkm_plan *plan, size_t number, tkm_session *session,
                              tkm_error *error) {
    char *dataset = tkm_task_path(&plan->tasks, TKM_PHASE_ASSEMBLE, number, TKM_TASK_DATASET);
    char *scratch = tkm_task_path(&plan->tasks, TKM_PHASE_ASSEMBLE, number, TKM_TASK_SCRATCH);
    tkm_receipt receipt = {0};
    tkm_status status = dataset && scratch ? tkm_receipt_load(&plan->tasks, TKM_PHASE_ASSEMBLE,
                                                              number, &receipt, error)
                                           : tkm_fail_memory(error);
    if (status == TKM_OK) status = move_into(dataset, session->staging.dataset, error);
    if (status == TKM_OK) status = move_into(scratch, session->staging.scratch, error);
    for (size_t i = 0; i < receipt.assembled.size; i++) {
        tkm_rows *rows = &session->splits[i].rows;
        const tkm_assembled *written = &receipt.assembled.data[i];
        rows->lowest = TKM_MIN(rows->lowest, written->lowest_id);
        rows->highest = TKM_MAX(rows->highest, written->highest_id);
        rows->cursor.shard_spans = TKM_MAX(rows->cursor.shard_spans, written->last_shard_spans);
    }
    tkm_receipt_free(&receipt);
    free(dataset);
    free(scratch);
    return status;
}

static tkm_status take_ends(const tkm_plan *plan, tkm_session *session, tkm_error *error) {
    tkm_receipt measured = {0};
    tkm_status status = tkm_receipt_load(&plan->tasks, TKM_PHASE_MEASURE, 0, &measured, error);
    tkm_transfer ends = {.in = tkm_buffer_bytes(&measured.ends), error};
    for (size_t i = 0; i < session->job->splits.size && status == TKM_OK; i++)
        status = tkm_rows_transfer(&ends, &session->splits[i].rows);
    tkm_receipt_free(&measured);
    return status;
}

static tkm_status gather_shards(tkm_session *session, void *context, tkm_error *error) {
    tkm_plan *plan = context;
    TKM_TRY(tkm_phase_complete(plan, TKM_PHASE_ASSEMBLE, 0, error));
    TKM_TRY(tkm_gather_selection(&plan->tasks, session, error));
    TKM_TRY(take_ends(plan, session, error));
    if (session->staging.is_remote) {
        /* What an earlier try has left here may be of another plan. */
        TKM_TRY(tkm_staging_drop_checkpoint(&session->staging, error));
        TKM_TRY(tkm_path_remove(session->staging.dataset, error));
        TKM_TRY(tkm_path_remove(session->staging.scratch, error));
        session->staging.uploads = plan->tasks.uploads;
    }
    for (size_t i = 0; i < tkm_plan_tasks(&plan->tasks); i++)
        TKM_TRY(take_shards(plan, i, session, error));
    tkm_status status =
        tkm_session_open_writer(session, session->staging.dataset, session->staging.scratch, error);
    if (status != TKM_ERR_MISMATCH) return status;
    for (size_t i = 0; i < tkm_plan_tasks(&plan->tasks); i++)
        TKM_TRY(tkm_task_discard(&plan->tasks, TKM_PHASE_ASSEMBLE, i, error));
    tkm_error_append(error, "; run the assembling tasks, or `finish`, again");
    return status;
}

static tkm_status finish(tkm_plan *plan, tkm_session *session, tkm_error *error) {
    TKM_TRY(tkm_ledger_refresh(&plan->tasks, error));
    for (tkm_phase phase = 0; phase < TKM_PHASE_COUNT; phase++)
        for (size_t i = 0; i < tkm_phase_tasks(&plan->tasks, phase); i++)
            TKM_TRY(tkm_task_discard_if_damaged(plan, phase, i, error));
    TKM_TRY(tkm_phase_complete(plan, TKM_PHASE_ENCODE, 0, error));
    TKM_TRY(tkm_plan_load_job(plan, NULL, error));
    session->job = plan->full_job;
    session->job->has_run = false;
    session->job->result = (tkm_pack_result){0};
    TKM_TRY(tkm_session_begin(session, plan->paths.output, error));
    TKM_TRY(tkm_gather_sources(&plan->tasks, session, error));
    TKM_TRY(tkm_gather_digests(&plan->tasks, session, error));
    TKM_TRY(tkm_session_claim_output(session, error));
    return tkm_session_complete(session, gather_shards, plan, error);
}

static tkm_status describe_finished(tkm_plan *plan, tkm_error *error) {
    json_t *manifest = NULL;
    tkm_buffer_free(&plan->manifest);
    TKM_TRY(tkm_manifest_read(plan->paths.output, &manifest, &plan->manifest, error));
    plan->result = (tkm_pack_result){plan->manifest.data, .already_complete = true};
    plan->result.input_bytes =
        tkm_input_list_bytes(json_object_get(json_object_get(manifest, "contract"), "inputs"));
    json_decref(manifest);
    return TKM_OK;
}

tkm_status tkm_plan_finish(tkm_plan *plan, const tkm_pack_result **result, tkm_error *error) {
    tkm_error own_error;
    if (!error) error = &own_error;
    if (result) *result = NULL;
    if (!plan->job || tkm_plan_is_over(plan)) {
        TKM_TRY(describe_finished(plan, error));
        tkm_staging_remove_leftovers(plan->paths.output);
        if (result) *result = &plan->result;
        return TKM_OK;
    }
    tkm_session session = {0};
    tkm_status status = finish(plan, &session, error);
    tkm_session_end(&session, status != TKM_OK);
    if (status == TKM_OK && result) *result = &plan->full_job->result;
    return status;
}
