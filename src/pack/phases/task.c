#include "pack/phases/task.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/publish.h"
#include "base/storage/fetcher.h"
#include "pack/phases/ledger.h"
#include "pack/spill/spill_chain.h"

#define DONE "done"
#define DRAFT "draft-"
#define RECEIPT "receipt"

size_t tkm_phase_tasks(const tkm_task_plan *plan, tkm_phase phase) {
    if (!plan->job || !tkm_phase_is_needed(plan->job, phase)) return 0;
    return tkm_phases[phase].has_one_task ? 1 : tkm_plan_tasks(plan);
}

static char *home_of(const tkm_task_plan *plan, tkm_phase phase, size_t number) {
    return tkm_format("%s/%s-%zu", plan->folder, tkm_phases[phase].name, number);
}

char *tkm_task_path(const tkm_task_plan *plan, tkm_phase phase, size_t number, const char *name) {
    char *home = home_of(plan, phase, number);
    tkm_bytes done = plan->ledger ? tkm_ledger_nonce(plan, phase, number) : tkm_bytes_of(DONE);
    char *path =
        home ? tkm_format("%s/%.*s%s%s", home, TKM_SHOW(done), *name ? "/" : "", name) : NULL;
    free(home);
    return path;
}

static char *stem_of(const tkm_task_plan *plan, tkm_phase phase, size_t number, size_t index) {
    char name[32];
    (void)snprintf(name, sizeof name, "%zu", index);
    return tkm_task_path(plan, phase, number, name);
}

tkm_status tkm_tasks_prepare(const tkm_task_plan *plan, tkm_error *error) {
    for (tkm_phase phase = 0; phase < TKM_PHASE_COUNT && !plan->ledger; phase++) {
        for (size_t i = 0; i < tkm_phase_tasks(plan, phase); i++) {
            char *home = home_of(plan, phase, i);
            tkm_status status = home ? tkm_folder_create(home, error) : tkm_fail_memory(error);
            free(home);
            TKM_TRY(status);
        }
    }
    return TKM_OK;
}

/* The folder is listed, because NFS may answer stat() from its cache with "no such file". */
tkm_task_state tkm_task_state_of(const tkm_task_plan *plan, tkm_phase phase, size_t number) {
    if (plan->ledger) return tkm_ledger_state(plan, phase, number);
    char *home = home_of(plan, phase, number);
    tkm_strings names = {0};
    tkm_task_state state = TKM_TASK_WAITING;
    if (home && tkm_folder_list(home, &names, NULL) == TKM_OK && names.size > 0)
        state = TKM_TASK_STARTED;
    for (size_t i = 0; i < names.size; i++)
        if (strcmp(names.data[i], DONE) == 0) state = TKM_TASK_DONE;
    tkm_strings_free(&names);
    free(home);
    return state;
}

static tkm_status transfer_receipt(tkm_transfer *self, void *context) {
    tkm_receipt *receipt = context;
    TKM_TRANSFER_ARRAY(self, &receipt->spills);
    TKM_TRANSFER(self, receipt->columns);
    TKM_TRANSFER_ARRAY(self, &receipt->tallies);
    TKM_TRANSFER_ARRAY(self, &receipt->first_skip);
    TKM_TRANSFER(self, receipt->end_line);
    TKM_TRANSFER_ARRAY(self, &receipt->selection);
    TKM_TRANSFER_ARRAY(self, &receipt->ranges);
    TKM_TRANSFER_ARRAY(self, &receipt->shares);
    TKM_TRANSFER_ARRAY(self, &receipt->ends);
    TKM_TRANSFER_ARRAY(self, &receipt->assembled);
    return TKM_OK;
}

tkm_status tkm_receipt_load(const tkm_task_plan *plan, tkm_phase phase, size_t number,
                            tkm_receipt *out, tkm_error *error) {
    char *path = tkm_task_path(plan, phase, number, RECEIPT);
    if (!path) return tkm_fail_memory(error);
    tkm_status status =
        plan->ledger ? tkm_transfer_unseal(transfer_receipt, out,
                                           tkm_ledger_receipt(plan, phase, number), path, error)
                     : tkm_transfer_load(transfer_receipt, out, path, error);
    free(path);
    return status;
}

void tkm_receipt_free(tkm_receipt *receipt) {
    free(receipt->spills.data);
    free(receipt->tallies.data);
    free(receipt->first_skip.data);
    free(receipt->ranges.data);
    free(receipt->shares.data);
    free(receipt->ends.data);
    free(receipt->selection.data);
    free(receipt->assembled.data);
    *receipt = (tkm_receipt){0};
}

tkm_status tkm_task_open_spill(const tkm_task *task, size_t index, tkm_spill *spill,
                               tkm_error *error) {
    char *stem = tkm_format("%s/%zu", task->folder, index);
    if (!stem) return tkm_fail_memory(error);
    tkm_status status = tkm_spill_open(spill, stem, error);
    free(stem);
    return status;
}

tkm_status tkm_task_close_spill(tkm_task *task, tkm_spill *spill, tkm_status status,
                                tkm_error *error) {
    if (status == TKM_OK) status = tkm_spill_sync(spill, error);
    tkm_spill_close(spill);
    task->receipt.columns |= spill->columns;
    return status == TKM_OK ? TKM_PUSH(&task->receipt.spills, error, spill->size) : status;
}

tkm_status tkm_task_open_writer(tkm_task *task, tkm_error *error) {
    char *dataset = tkm_path_join(task->folder, TKM_TASK_DATASET);
    char *scratch = tkm_path_join(task->folder, TKM_TASK_SCRATCH);
    tkm_status status = dataset && scratch
                            ? tkm_session_open_writer(&task->session, dataset, scratch, error)
                            : tkm_fail_memory(error);
    free(dataset);
    free(scratch);
    return status;
}

tkm_status tkm_task_chain(const tkm_task_plan *plan, tkm_phase phase, size_t number, size_t index,
                          const tkm_spill_size region[2], tkm_spill *chain, tkm_error *error) {
    if (tkm_spill_bytes(tkm_spill_minus(region[1], region[0]), chain->width) == 0) return TKM_OK;
    char *stem = stem_of(plan, phase, number, index);
    if (!stem) return tkm_fail_memory(error);
    tkm_status status = tkm_spill_chain_add(chain, stem, region[0], region[1], error);
    free(stem);
    return status;
}

tkm_status tkm_task_check_files(const tkm_task_plan *plan, tkm_phase phase, size_t number,
                                tkm_error *error) {
    tkm_receipt receipt = {0};
    tkm_status status = tkm_receipt_load(plan, phase, number, &receipt, error);
    for (size_t i = 0; i < receipt.spills.size && status == TKM_OK; i++) {
        tkm_spill spill = {plan->job->width, receipt.columns, receipt.spills.data[i]};
        if (tkm_spill_bytes(spill.size, spill.width) == 0) continue;
        char *stem = stem_of(plan, phase, number, i);
        status = stem ? tkm_spill_open_to_read(&spill, stem, error) : tkm_fail_memory(error);
        tkm_spill_close(&spill);
        free(stem);
    }
    tkm_receipt_free(&receipt);
    return status;
}

tkm_status tkm_task_discard(const tkm_task_plan *plan, tkm_phase phase, size_t number,
                            tkm_error *error) {
    if (plan->ledger) return tkm_ledger_discard(plan, phase, number, error);
    char *done = tkm_task_path(plan, phase, number, "");
    tkm_status status = done ? tkm_path_remove(done, error) : tkm_fail_memory(error);
    free(done);
    return status;
}

/* mkdir() is atomic, on NFS too, so no two attempts get the same folder. */
static tkm_status make_draft(tkm_task *self, const char *home, tkm_error *error) {
    for (size_t attempt = 0;; attempt++) {
        char *folder = tkm_format("%s/" DRAFT "%zu", home, attempt);
        if (!folder) return tkm_fail_memory(error);
        if (mkdir(folder, 0777) == 0) {
            self->folder = folder;
            return TKM_OK;
        }
        tkm_status status =
            errno == EEXIST ? TKM_OK : tkm_fail_errno(error, folder, "create the folder");
        free(folder);
        TKM_TRY(status);
    }
}

static tkm_status commit(tkm_task *self, const char *home, tkm_error *error) {
    char *receipt = tkm_path_join(self->folder, RECEIPT), *done = tkm_path_join(home, DONE);
    tkm_status status = receipt && done
                            ? tkm_transfer_save(transfer_receipt, &self->receipt, receipt, error)
                            : tkm_fail_memory(error);
    if (status == TKM_OK) status = tkm_folder_sync(self->folder, error);
    if (status == TKM_OK) status = tkm_publish((tkm_publication){self->folder, done}, error);
    free(receipt);
    free(done);
    return status;
}

/* The drafts of killed attempts would take up space until the run ends. An attempt that is still
 * running fails when its draft disappears, and then finds the task done. */
static void remove_drafts(const char *home) {
    tkm_strings names = {0};
    (void)tkm_folder_list(home, &names, NULL);
    for (size_t i = 0; i < names.size; i++) {
        char *path = tkm_path_join(home, names.data[i]);
        if (path && strcmp(names.data[i], DONE) != 0) (void)tkm_path_remove(path, NULL);
        free(path);
    }
    tkm_strings_free(&names);
}

static tkm_status run_task(tkm_task *self, tkm_phase phase, tkm_error *error) {
    tkm_status status = tkm_session_reset(&self->session, error);
    if (status == TKM_OK) status = tkm_phases[phase].run(self, error);
    tkm_session_end(&self->session, true);
    return status;
}

static tkm_status attempt_on_disk(tkm_task *self, tkm_phase phase, tkm_error *error) {
    char *home = home_of(self->plan, phase, self->number);
    if (!home) return tkm_fail_memory(error);
    tkm_status status = make_draft(self, home, error);
    if (status == TKM_OK) status = run_task(self, phase, error);
    if (status == TKM_OK) status = commit(self, home, error);
    if (status != TKM_OK && self->folder) (void)tkm_path_remove(self->folder, NULL);
    if (status == TKM_OK || tkm_task_is_done(self->plan, phase, self->number)) remove_drafts(home);
    free(home);
    return status;
}

/* The fetcher is held throughout, since a task opens some of the earlier ones' files many times. */
static tkm_status attempt_in_store(tkm_task *self, tkm_phase phase, tkm_error *error) {
    tkm_lock lock = {0};
    tkm_buffer receipt = {0};
    tkm_fetcher_hold(0);
    tkm_status status = tkm_ledger_begin(self, phase, &lock, error);
    if (status == TKM_OK) status = run_task(self, phase, error);
    tkm_fetcher_release();
    if (status == TKM_OK)
        status = tkm_transfer_seal(transfer_receipt, &self->receipt, &receipt, error);
    if (status == TKM_OK)
        status = tkm_ledger_commit(self, phase, tkm_buffer_bytes(&receipt), error);
    if (self->folder) (void)tkm_path_remove(self->folder, NULL);
    tkm_lock_release(&lock, false);
    tkm_buffer_free(&receipt);
    return status;
}

tkm_status tkm_task_attempt(const tkm_task_plan *plan, tkm_pack *job, tkm_phase phase,
                            size_t number, tkm_error *error) {
    tkm_task self = {plan, number, .session = {.job = job, .plan = plan, .is_task = true}};
    tkm_status status = (plan->ledger ? attempt_in_store : attempt_on_disk)(&self, phase, error);
    tkm_receipt_free(&self.receipt);
    free(self.folder);
    if (status == TKM_OK || status == TKM_ERR_CANCELLED) return status;
    return tkm_task_is_done(plan, phase, number) ? TKM_OK : status;
}
