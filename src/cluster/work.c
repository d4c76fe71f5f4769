#include "cluster/work.h"

#include <stdlib.h>

static tkm_task_fill *const fills[TKM_PHASE_COUNT] = {tkm_task_encode, tkm_task_deal, tkm_task_sort,
                                                      tkm_task_measure, tkm_task_assemble};

tkm_status tkm_phase_list_missing(const tkm_plan *plan, tkm_phase phase, tkm_buffer *list,
                                  size_t *count, tkm_error *error) {
    size_t tasks = tkm_phase_tasks(plan, phase);
    *count = 0;
    for (size_t first = 0, end = 0; first < tasks; first = end + 1) {
        for (end = first; end < tasks && !tkm_task_is_done(plan, phase, end);) end++;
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
                    plan->paths.output, count, tkm_plan_tasks(plan), count == 1 ? "is" : "are",
                    (int)shown, list, list[shown] ? " and more, which `inspect` lists" : "");
}

tkm_status tkm_phase_complete(tkm_plan *plan, tkm_phase phase, size_t first, tkm_error *error) {
    size_t tasks = tkm_phase_tasks(plan, phase), missing = 0;
    tkm_buffer list = {0};
    tkm_status status = tkm_phase_list_missing(plan, phase, &list, &missing, error);
    if (status == TKM_OK && phase == TKM_PHASE_ENCODE && missing > 0)
        status = fail_missing(plan, missing, list.data, error);
    tkm_buffer_free(&list);
    if (status != TKM_OK || (tasks > 0 && missing == 0)) return status;
    if (phase == TKM_PHASE_ENCODE) return TKM_OK;
    TKM_TRY(tkm_phase_complete(plan, phase - 1, first, error));
    for (size_t i = 0; i < tasks; i++) {
        size_t number = (first + i) % tasks;
        if (!tkm_task_is_done(plan, phase, number))
            TKM_TRY(tkm_task_attempt(plan, phase, number, fills[phase], error));
    }
    return TKM_OK;
}

static tkm_status find_phase(const char *name, tkm_phase *phase, tkm_error *error) {
    for (*phase = 0; *phase < TKM_PHASE_COUNT; ++*phase)
        if (!name || strcmp(name, tkm_phase_name(*phase)) == 0) return TKM_OK;
    return tkm_fail(error, TKM_ERR_ARGUMENT,
                    "--phase cannot be \"%.100s\"; use encode, deal, sort, measure or assemble",
                    name);
}

static tkm_status work(tkm_plan *plan, tkm_phase phase, size_t task, bool *was_done,
                       tkm_error *error) {
    size_t tasks = tkm_phase_tasks(plan, phase);
    if (!plan->job || tasks == 0) return TKM_OK;
    if (task >= tasks)
        return tkm_fail(error, TKM_ERR_ARGUMENT, "%s: has no %s task %zu; they are 0 to %zu",
                        plan->paths.output, tkm_phase_name(phase), task, tasks - 1);
    TKM_TRY(tkm_task_discard_if_damaged(plan, phase, task, error));
    if (tkm_task_is_done(plan, phase, task)) return TKM_OK;
    *was_done = false;
    tkm_status status =
        phase == TKM_PHASE_ENCODE ? TKM_OK : tkm_phase_complete(plan, phase - 1, task, error);
    if (status == TKM_OK) return tkm_task_attempt(plan, phase, task, fills[phase], error);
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
