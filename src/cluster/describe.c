/* How far a plan has come. */
#include "base/json_out.h"
#include "cluster/work.h"
#include "pack/phases/ledger.h"

static tkm_status put_count(json_t *object, const char *key, uint64_t count, tkm_error *error) {
    return tkm_json_put(object, key, json_integer((json_int_t)count), error);
}

static tkm_status describe_phase(const tkm_plan *plan, tkm_phase phase, json_t *phases,
                                 tkm_error *error) {
    size_t tasks = tkm_phase_tasks(&plan->tasks, phase), missing = 0, started = 0;
    for (size_t i = 0; i < tasks; i++)
        started += tkm_task_state_of(&plan->tasks, phase, i) == TKM_TASK_STARTED;
    tkm_buffer list = {0};
    tkm_status status = tkm_phase_list_missing(plan, phase, &list, &missing, error);
    if (status == TKM_OK)
        status = tkm_json_push(
            phases,
            json_pack("{ss sI sI sI ss}", "name", tkm_phases[phase].name, "tasks",
                      (json_int_t)tasks, "done", (json_int_t)(tasks - missing), "started",
                      (json_int_t)started, "missing", tkm_buffer_bytes(&list).data),
            error);
    tkm_buffer_free(&list);
    return status;
}

static tkm_status describe_encoding(const tkm_plan *plan, json_t *object, tkm_error *error) {
    json_t *task_bytes = json_array();
    TKM_TRY(tkm_json_put(object, "task_bytes", task_bytes, error));
    uint64_t total = 0, encoded = 0;
    tkm_tally tally = {0};
    for (size_t i = 0; i < tkm_phase_tasks(&plan->tasks, TKM_PHASE_ENCODE); i++) {
        uint64_t bytes =
            plan->tasks.cuts.data[i + 1].stored_before - plan->tasks.cuts.data[i].stored_before;
        TKM_TRY(tkm_json_push(task_bytes, json_integer((json_int_t)bytes), error));
        total += bytes;
        tkm_receipt receipt = {0};
        if (tkm_task_is_done(&plan->tasks, TKM_PHASE_ENCODE, i) &&
            tkm_receipt_load(&plan->tasks, TKM_PHASE_ENCODE, i, &receipt, NULL) == TKM_OK)
            encoded += bytes;
        for (size_t source = 0; source < receipt.tallies.size; source++)
            tkm_tally_merge(&tally, &receipt.tallies.data[source]);
        tkm_receipt_free(&receipt);
    }
    TKM_TRY(put_count(object, "input_bytes", total, error));
    TKM_TRY(put_count(object, "encoded_bytes", encoded, error));
    TKM_TRY(put_count(object, "documents", tally.documents, error));
    return put_count(object, "tokens", tally.tokens, error);
}

static tkm_status describe(const tkm_plan *plan, json_t *object, tkm_error *error) {
    TKM_TRY(tkm_ledger_refresh(&plan->tasks, error));
    json_t *phases = json_array();
    TKM_TRY(tkm_json_put(object, "phases", phases, error));
    for (tkm_phase phase = 0; phase < TKM_PHASE_COUNT; phase++)
        if (tkm_phase_is_scheduled(plan, phase))
            TKM_TRY(describe_phase(plan, phase, phases, error));
    return describe_encoding(plan, object, error);
}

tkm_status tkm_plan_describe(tkm_plan *plan, tkm_buffer *out, tkm_error *error) {
    json_t *object = json_object();
    return tkm_json_emit(describe(plan, object, error), object, out, error);
}
