#include "cluster/work.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/storage/moving.h"
#include "pack/phases/ledger.h"

tkm_status tkm_phase_list_missing(const tkm_plan *plan, tkm_phase phase, tkm_buffer *list,
                                  size_t *count, tkm_error *error) {
    size_t tasks = tkm_phase_tasks(&plan->tasks, phase);
    *count = 0;
    for (size_t first = 0, end = 0; first < tasks; first = end + 1) {
        for (end = first; end < tasks && !tkm_task_is_done(&plan->tasks, phase, end);) end++;
        if (end == first) continue;
        TKM_TRY(tkm_buffer_printf(list, error, "%s%zu", *count > 0 ? "," : "", first));
        if (end - first > 1)
            TKM_TRY(tkm_buffer_printf(list, error, "%c%zu", end - first > 2 ? '-' : ',', end - 1));
        *count += end - first;
    }
    return TKM_OK;
}

static tkm_status fail_missing(const tkm_plan *plan, size_t count, const char *list,
                               tkm_error *error) {
    enum { SHOWN = 400 };
    size_t shown = strlen(list);
    if (shown > SHOWN)
        for (shown = SHOWN; list[shown] != ',';) shown--;
    return tkm_fail(error, TKM_ERR_NOT_FOUND,
                    "%s: %zu of %zu encoding tasks %s missing: %.*s%s; run `tokenmill work OUT "
                    "--task I` for each, or wait for them",
                    plan->paths.output, count, tkm_plan_tasks(&plan->tasks),
                    count == 1 ? "is" : "are", (int)shown, list,
                    list[shown] ? " and more, which `inspect` lists" : "");
}

tkm_status tkm_task_discard_if_damaged(const tkm_plan *plan, tkm_phase phase, size_t number,
                                       tkm_error *error) {
    if (!tkm_task_is_done(&plan->tasks, phase, number)) return TKM_OK;
    tkm_status status = tkm_task_check_files(&plan->tasks, phase, number, error);
    if (status != TKM_ERR_MISMATCH && status != TKM_ERR_NOT_FOUND) return status;
    tkm_warn(plan->options.warn, plan->options.context, "%s task %zu must be done again: %s",
             tkm_phases[phase].name, number, error->message);
    return tkm_task_discard(&plan->tasks, phase, number, error);
}

/* An attempt that outlived the run may have created its folders again after `finish` removed them.
 * A new plan may be in the making, so the folders that it could share go only if they are empty. */
static void remove_late_folders(const tkm_plan *plan, tkm_phase phase, size_t number) {
    if (plan->paths.is_remote) {
        (void)tkm_remove_objects(plan->tasks.folder, NULL);
        return;
    }
    char *path = tkm_task_path(&plan->tasks, phase, number, "");
    if (!path) return;
    (void)tkm_path_remove(path, NULL);
    for (char *slash; (slash = strrchr(path, '/')) && slash >= path + strlen(plan->paths.folder);) {
        *slash = '\0';
        (void)rmdir(path);
    }
    free(path);
}

/* Succeeds also where the whole run ended first. */
static tkm_status attempt(tkm_plan *plan, tkm_phase phase, size_t number, tkm_error *error) {
    bool reads_inputs = tkm_phases[phase].reads_inputs;
    tkm_status status = reads_inputs ? tkm_plan_load_job(plan, NULL, error) : TKM_OK;
    if (status == TKM_OK)
        status = tkm_task_attempt(&plan->tasks, reads_inputs ? plan->full_job : plan->job, phase,
                                  number, error);
    if (!tkm_staging_has_plan(&plan->paths)) remove_late_folders(plan, phase, number);
    return status != TKM_ERR_CANCELLED && tkm_plan_is_over(plan) ? TKM_OK : status;
}

tkm_status tkm_phase_complete(tkm_plan *plan, tkm_phase phase, size_t first, tkm_error *error) {
    size_t tasks = tkm_phase_tasks(&plan->tasks, phase), missing = 0;
    tkm_buffer list = {0};
    tkm_status status = tkm_phase_list_missing(plan, phase, &list, &missing, error);
    if (status == TKM_OK && phase == TKM_PHASE_ENCODE && missing > 0)
        status = fail_missing(plan, missing, list.data, error);
    tkm_buffer_free(&list);
    if (status != TKM_OK || (tasks > 0 && missing == 0)) return status;
    if (phase > 0) TKM_TRY(tkm_phase_complete(plan, phase - 1, first, error));
    for (size_t i = 0; i < tasks; i++) {
        size_t number = (first + i) % tasks;
        if (!tkm_task_is_done(&plan->tasks, phase, number))
            TKM_TRY(attempt(plan, phase, number, error));
    }
    return TKM_OK;
}

static tkm_status find_phase(const char *name, tkm_phase *phase, tkm_error *error) {
    if (!name) name = tkm_phases[TKM_PHASE_ENCODE].name;
    for (*phase = 0; *phase < TKM_PHASE_COUNT; ++*phase)
        if (strcmp(name, tkm_phases[*phase].name) == 0) return TKM_OK;
    tkm_error_format(error, "--phase cannot be \"%.100s\"; use %s", name, tkm_phases[0].name);
    for (size_t i = 1; i < TKM_PHASE_COUNT; i++)
        tkm_error_append(error, "%s%s", i + 1 < TKM_PHASE_COUNT ? ", " : " or ",
                         tkm_phases[i].name);
    return TKM_ERR_ARGUMENT;
}

static tkm_status work(tkm_plan *plan, tkm_phase phase, size_t task, bool *was_done,
                       tkm_error *error) {
    size_t tasks = tkm_phase_tasks(&plan->tasks, phase);
    if (!plan->job || tasks == 0) return TKM_OK;
    if (task >= tasks)
        return tkm_fail(error, TKM_ERR_ARGUMENT, "%s: has no %s task %zu; they are 0 to %zu",
                        plan->paths.output, tkm_phases[phase].name, task, tasks - 1);
    TKM_TRY(tkm_ledger_refresh(&plan->tasks, error));
    TKM_TRY(tkm_task_discard_if_damaged(plan, phase, task, error));
    if (tkm_task_is_done(&plan->tasks, phase, task)) return TKM_OK;
    *was_done = false;
    tkm_status status = phase == 0 ? TKM_OK : tkm_phase_complete(plan, phase - 1, task, error);
    if (status == TKM_OK) return attempt(plan, phase, task, error);
    return tkm_plan_is_over(plan) ? TKM_OK : status;
}

tkm_status tkm_plan_work(tkm_plan *plan, const char *phase, size_t task, bool *was_done,
                         tkm_error *error) {
    tkm_error own_error;
    if (!error) error = &own_error;
    tkm_phase found;
    bool needed_nothing = true;
    tkm_status status = find_phase(phase, &found, error);
    if (status == TKM_OK) status = work(plan, found, task, &needed_nothing, error);
    if (was_done) *was_done = needed_nothing && status == TKM_OK;
    return status;
}
