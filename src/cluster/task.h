/* One attempt at a task, and what a finished one leaves.
 *
 * An attempt writes only in a folder of its own, syncs it, and renames it to `done`. That fails if
 * another was first, so a finished task's files never change, no two machines write one file, and
 * no lock is needed. */
#ifndef TKM_CLUSTER_TASK_H
#define TKM_CLUSTER_TASK_H

#include "base/folder.h"
#include "cluster/plan.h"

/* The shards of a split that one task assembles, and the documents that it needs for them. */
typedef struct tkm_shard_share {
    uint64_t first_shard, end_shard;
    tkm_write_cursor cursor; /* At `from`, which may lie before the first shard. */
    tkm_spill_size from, to; /* In the split's stream. */
} tkm_shard_share;

typedef struct tkm_id_bounds {
    uint32_t lowest, highest;
} tkm_id_bounds;

typedef TKM_ARRAY(tkm_spill_size) tkm_spill_sizes;

/* What later phases need to know. Each phase fills only its own members. */
typedef struct tkm_receipt {
    tkm_spill_sizes spills; /* Spill I is of source or split I. An empty one has no files. */

    TKM_ARRAY(tkm_tally) tallies; /* Encoding: one for each source. */
    tkm_buffer first_skip;        /* With its NUL, or empty. */

    tkm_spill_sizes
        ranges; /* Dealing: for each split, where each range of keys starts, and ends. */

    TKM_ARRAY(tkm_shard_share) shares; /* Measuring: for each split, one for each task. */
    tkm_buffer ends;                   /* Each split's rows at their end, by tkm_rows_transfer(). */

    TKM_ARRAY(tkm_id_bounds) bounds; /* Assembling: one for each split. */
} tkm_receipt;

/* Fills an empty receipt, which the caller frees also after a failure. */
tkm_status tkm_receipt_load(const tkm_plan *plan, tkm_phase phase, size_t number, tkm_receipt *out,
                            tkm_error *error);
void tkm_receipt_free(tkm_receipt *receipt);

typedef struct tkm_task {
    tkm_plan *plan;
    size_t number;
    char *folder;
    tkm_session session;
    tkm_receipt receipt;
} tkm_task;

/* Each writes the task's files into its folder, syncs them, and fills in its receipt. */
typedef tkm_status tkm_task_fill(tkm_task *task, tkm_error *error);
tkm_task_fill tkm_task_encode, tkm_task_deal, tkm_task_sort, tkm_task_measure, tkm_task_assemble;

/* Makes an attempt. It succeeds also where another attempt, or the whole run, ended first. */
tkm_status tkm_task_attempt(tkm_plan *plan, tkm_phase phase, size_t number, tkm_task_fill *fill,
                            tkm_error *error);

/* Creates the task's spill for a source or split. */
tkm_status tkm_task_open_spill(const tkm_task *task, size_t index, tkm_spill *spill,
                               tkm_error *error);

/* Syncs the spill if `status` is TKM_OK, adds it to the receipt, and closes it in any case. */
tkm_status tkm_task_close_spill(tkm_task *task, tkm_spill *spill, tkm_status status,
                                tkm_error *error);

/* Opens the session's writer on these two folders in the task's. */
#define TKM_TASK_DATASET "dataset"
#define TKM_TASK_SCRATCH "scratch"
tkm_status tkm_task_open_writer(tkm_task *task, tkm_error *error);

/* Appends a region of a finished task's spill to a chain. */
tkm_status tkm_task_chain(const tkm_plan *plan, tkm_phase phase, size_t number, size_t index,
                          const tkm_spill_size region[2], tkm_spill *chain, tkm_error *error);

/* The path of `name` in a finished task's folder, for free(); NULL when memory runs out. */
char *tkm_task_path(const tkm_plan *plan, tkm_phase phase, size_t number, const char *name);

/* Makes the folder in which each task's attempts meet. */
tkm_status tkm_tasks_prepare(const tkm_plan *plan, tkm_error *error);

typedef enum tkm_task_state { TKM_TASK_WAITING, TKM_TASK_STARTED, TKM_TASK_DONE } tkm_task_state;

tkm_task_state tkm_task_state_of(const tkm_plan *plan, tkm_phase phase, size_t number);

static inline bool tkm_task_is_done(const tkm_plan *plan, tkm_phase phase, size_t number) {
    return tkm_task_state_of(plan, phase, number) == TKM_TASK_DONE;
}

/* Makes a finished task one that is still to do, where its files are missing or cut short. */
tkm_status tkm_task_discard_if_damaged(const tkm_plan *plan, tkm_phase phase, size_t number,
                                       tkm_error *error);
tkm_status tkm_task_discard(const tkm_plan *plan, tkm_phase phase, size_t number, tkm_error *error);

/* Whether another process has published the dataset since the plan was opened. */
bool tkm_plan_is_over(const tkm_plan *plan);

#endif
