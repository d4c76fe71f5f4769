#include "pack/phases/ledger.h"

#include <stdlib.h>

#include "base/storage/moving.h"
#include "base/thread.h"

enum { NONCE_SIZE = 16 };

typedef struct task_record {
    bool is_started;
    char version[TKM_VERSION_SIZE];
    tkm_buffer done; /* Empty until the task is. */
} task_record;

struct tkm_ledger {
    size_t tasks;
    task_record records[]; /* Phase after phase. */
};

tkm_status tkm_ledger_new(const tkm_task_plan *plan, tkm_ledger **out, tkm_error *error) {
    size_t tasks = tkm_plan_tasks(plan);
    *out = calloc(1, sizeof **out + TKM_PHASE_COUNT * tasks * sizeof(task_record));
    if (!*out) return tkm_fail_memory(error);
    (*out)->tasks = tasks;
    return TKM_OK;
}

void tkm_ledger_free(tkm_ledger *ledger) {
    for (size_t i = 0; ledger && i < TKM_PHASE_COUNT * ledger->tasks; i++)
        tkm_buffer_free(&ledger->records[i].done);
    free(ledger);
}

static task_record *record_of(const tkm_task_plan *plan, tkm_phase phase, size_t number) {
    return &plan->ledger->records[phase * plan->ledger->tasks + number];
}

static char *mark_address(const tkm_task_plan *plan, tkm_phase phase, size_t number,
                          const char *mark) {
    return tkm_format("%s/tasks/%s-%zu.%s", plan->folder, tkm_phases[phase].name, number, mark);
}

typedef struct refreshing {
    const tkm_task_plan *plan;
    tkm_objects marks;
} refreshing;

static tkm_status update(task_record *record, const char *address, const tkm_object *done,
                         tkm_error *error) {
    if (done && record->done.size > 0 && strcmp(record->version, done->version) == 0) return TKM_OK;
    record->done.size = 0;
    if (!done || done->size <= NONCE_SIZE) return TKM_OK;
    strncpy(record->version, done->version, sizeof record->version - 1);
    tkm_status status = tkm_download_bytes((tkm_pinned_object){address, done->version, done->size},
                                           &record->done, error);
    if (status != TKM_OK) record->done.size = 0;
    return status;
}

static tkm_status refresh_record(void *context, size_t worker, size_t index, tkm_error *error) {
    (void)worker;
    const refreshing *self = context;
    tkm_ledger *ledger = self->plan->ledger;
    tkm_phase phase = (tkm_phase)(index / ledger->tasks);
    char *started = mark_address(self->plan, phase, index % ledger->tasks, "started");
    char *done = mark_address(self->plan, phase, index % ledger->tasks, "done");
    tkm_status status = started && done ? TKM_OK : tkm_fail_memory(error);
    if (status == TKM_OK) {
        ledger->records[index].is_started = tkm_objects_find(&self->marks, tkm_path_name(started));
        status = update(&ledger->records[index], done,
                        tkm_objects_find(&self->marks, tkm_path_name(done)), error);
    }
    free(started);
    free(done);
    return status;
}

tkm_status tkm_ledger_refresh(const tkm_task_plan *plan, tkm_error *error) {
    if (!plan->ledger) return TKM_OK;
    refreshing self = {plan};
    char *folder = tkm_path_join(plan->folder, "tasks");
    tkm_status status =
        folder ? tkm_objects_list(&self.marks, folder, error) : tkm_fail_memory(error);
    if (status == TKM_OK)
        status = tkm_parallel_for(TKM_MOST_REQUESTS, TKM_PHASE_COUNT * plan->ledger->tasks,
                                  refresh_record, &self, error);
    tkm_objects_free(&self.marks);
    free(folder);
    return status;
}

tkm_task_state tkm_ledger_state(const tkm_task_plan *plan, tkm_phase phase, size_t number) {
    const task_record *record = record_of(plan, phase, number);
    if (record->done.size > 0) return TKM_TASK_DONE;
    return record->is_started ? TKM_TASK_STARTED : TKM_TASK_WAITING;
}

tkm_bytes tkm_ledger_nonce(const tkm_task_plan *plan, tkm_phase phase, size_t number) {
    tkm_bytes done = tkm_buffer_bytes(&record_of(plan, phase, number)->done);
    return tkm_bytes_slice(done, 0, TKM_MIN(done.size, (size_t)NONCE_SIZE));
}

tkm_bytes tkm_ledger_receipt(const tkm_task_plan *plan, tkm_phase phase, size_t number) {
    tkm_bytes done = tkm_buffer_bytes(&record_of(plan, phase, number)->done);
    return tkm_bytes_slice(done, TKM_MIN(done.size, (size_t)NONCE_SIZE), done.size);
}

/* The places are numbered and used again, so what a killed attempt left goes with the next one. */
static tkm_status take_place(tkm_task *task, const char *places, tkm_lock *lock, tkm_error *error) {
    TKM_TRY(tkm_cache_create_folder(places, error));
    tkm_status status = TKM_ERR_BUSY;
    for (size_t number = 0; status == TKM_ERR_BUSY; number++) {
        char *place = tkm_format("%s/%zu", places, number);
        status = place ? tkm_folder_create(place, error) : tkm_fail_memory(error);
        if (status == TKM_OK) status = tkm_lock_take(lock, place, error);
        if (status == TKM_OK) task->folder = tkm_path_join(place, "task");
        free(place);
    }
    TKM_TRY(status);
    if (!task->folder) return tkm_fail_memory(error);
    TKM_TRY(tkm_path_remove(task->folder, error));
    return tkm_folder_create(task->folder, error);
}

static tkm_status write_mark(const tkm_task *task, tkm_phase phase, const char *mark,
                             tkm_bytes content, const char *replaces, tkm_error *error) {
    char *address = mark_address(task->plan, phase, task->number, mark);
    char *draft = tkm_format("%s.mark", task->folder);
    tkm_status status = address && draft
                            ? tkm_upload_bytes(address, content, draft, replaces, error)
                            : tkm_fail_memory(error);
    free(address);
    free(draft);
    return status;
}

tkm_status tkm_ledger_begin(tkm_task *task, tkm_phase phase, tkm_lock *lock, tkm_error *error) {
    char *places = NULL;
    TKM_TRY(tkm_cache_path("tasks", &places, error));
    tkm_status status = take_place(task, places, lock, error);
    free(places);
    TKM_TRY(status);
    return write_mark(task, phase, "started", tkm_bytes_of(""), NULL, error);
}

/* A write that the client had to repeat can meet its own first try, so the winner is read back. */
static tkm_status offer_files(const tkm_task *task, tkm_phase phase, const char *address,
                              tkm_bytes done, tkm_error *error) {
    TKM_TRY(tkm_upload_folder(task->folder, address, error));
    tkm_status status = write_mark(task, phase, "done", done, "", error);
    if (status != TKM_ERR_EXISTS) TKM_TRY(status);
    TKM_TRY(tkm_ledger_refresh(task->plan, error));
    tkm_bytes winner = tkm_ledger_nonce(task->plan, phase, task->number);
    if (winner.size == 0)
        return tkm_fail(error, TKM_ERR_IO, "%s: the store has not kept the task's result", address);
    if (!tkm_bytes_starts_with(done, winner)) (void)tkm_remove_objects(address, NULL);
    return TKM_OK;
}

tkm_status tkm_ledger_commit(const tkm_task *task, tkm_phase phase, tkm_bytes receipt,
                             tkm_error *error) {
    tkm_nonce nonce;
    TKM_TRY(tkm_nonce_new(&nonce, error));
    char *address = tkm_format("%s/%s-%zu/%s", task->plan->folder, tkm_phases[phase].name,
                               task->number, nonce.text);
    tkm_buffer done = {0};
    tkm_status status =
        address ? tkm_buffer_append(&done, nonce.text, NONCE_SIZE, error) : tkm_fail_memory(error);
    if (status == TKM_OK) status = tkm_buffer_append(&done, receipt.data, receipt.size, error);
    if (status == TKM_OK)
        status = offer_files(task, phase, address, tkm_buffer_bytes(&done), error);
    tkm_buffer_free(&done);
    free(address);
    return status;
}

/* The attempt's files stay until the whole plan is removed. */
tkm_status tkm_ledger_discard(const tkm_task_plan *plan, tkm_phase phase, size_t number,
                              tkm_error *error) {
    char *address = mark_address(plan, phase, number, "done");
    tkm_status status = address ? tkm_storage_remove(address, error) : tkm_fail_memory(error);
    free(address);
    if (status == TKM_OK) record_of(plan, phase, number)->done.size = 0;
    return status;
}
