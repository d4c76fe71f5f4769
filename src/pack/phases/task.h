/* One attempt at a task, and what a finished one leaves.
 *
 *     PHASE-TASK/draft-K/    what one attempt at a task is writing
 *     PHASE-TASK/done/       the draft that was finished first
 *
 * An attempt writes only in a folder of its own, syncs it, and renames it to `done`. That fails if
 * another was first, so a finished task's files never change, no two machines write one file, and
 * no lock is needed. ledger.h says how the same is done in an object store. */
#ifndef TKM_PACK_PHASES_TASK_H
#define TKM_PACK_PHASES_TASK_H

#include "base/folder.h"
#include "corpus/share.h"
#include "pack/phases/phases.h"

/* Where a task's range of the inputs begins. The last range ends at {number of sources}. */
typedef struct tkm_task_cut {
    uint64_t source;
    tkm_corpus_cut in_source;
    uint64_t stored_before; /* In all sources. */
} tkm_task_cut;

typedef struct tkm_ledger tkm_ledger;

/* A job divided into tasks. */
struct tkm_task_plan {
    tkm_pack *job;
    TKM_ARRAY(tkm_task_cut) cuts; /* One more than there are tasks. */
    const char *folder;           /* Holds the tasks' folders. */
    /* Both are NULL unless that folder is an address. */
    tkm_ledger *ledger;
    const char *uploads; /* Where the closed shards go; see publish/remote/uploads.h. */
};

static inline size_t tkm_plan_tasks(const tkm_task_plan *plan) {
    return plan->cuts.size - 1;
}

/* 0 where the job has no such phase, or the plan no job. */
size_t tkm_phase_tasks(const tkm_task_plan *plan, tkm_phase phase);

/* The shards of a split that one task assembles, and the documents that it needs for them. */
typedef struct tkm_shard_share {
    uint64_t first_shard, end_shard;
    tkm_write_cursor cursor; /* At `from`, which may lie before the first shard. */
    tkm_spill_size from, to; /* In the split's stream. */
} tkm_shard_share;

/* What a task has written of a split. */
typedef struct tkm_assembled {
    uint32_t lowest_id, highest_id;
    uint64_t last_shard_spans; /* 0 unless it reached the split's end. */
} tkm_assembled;

typedef TKM_ARRAY(tkm_spill_size) tkm_spill_sizes;

/* What later phases need to know. Each phase fills only its own members. */
typedef struct tkm_receipt {
    tkm_spill_sizes
        spills; /* Spill I is of split I, or the only one. An empty one may have no files. */
    tkm_column_set columns; /* Of those spills. */

    TKM_ARRAY(tkm_tally) tallies; /* Encoding: one for each source. */
    tkm_buffer first_skip;        /* With its NUL, or empty. */
    uint64_t end_line; /* In the file that it ends in; see tkm_record_number_resolve(). */

    tkm_buffer selection; /* Selecting: by tkm_selection_transfer(). */

    tkm_spill_sizes
        ranges; /* Dealing: for each split, where each range of keys starts, and ends. */

    TKM_ARRAY(tkm_shard_share) shares; /* Measuring: for each split, one for each task. */
    tkm_buffer ends;                   /* Each split's rows at their end, by tkm_rows_transfer(). */

    TKM_ARRAY(tkm_assembled) assembled; /* Assembling: one for each split. */
} tkm_receipt;

/* Fills an empty receipt, which the caller frees also after a failure. */
tkm_status tkm_receipt_load(const tkm_task_plan *plan, tkm_phase phase, size_t number,
                            tkm_receipt *out, tkm_error *error);
void tkm_receipt_free(tkm_receipt *receipt);

struct tkm_task {
    const tkm_task_plan *plan;
    size_t number;
    char *folder;
    tkm_session session;
    tkm_receipt receipt;
};

/* Succeeds also where another attempt finished first. `job` is the plan's; for a phase that reads
 * the inputs it must have its tokenizer. */
tkm_status tkm_task_attempt(const tkm_task_plan *plan, tkm_pack *job, tkm_phase phase,
                            size_t number, tkm_error *error);

/* Creates the task's spill number `index`. `spill` has its width and columns. */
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
tkm_status tkm_task_chain(const tkm_task_plan *plan, tkm_phase phase, size_t number, size_t index,
                          const tkm_spill_size region[2], tkm_spill *chain, tkm_error *error);

/* The path of `name` in a finished task's folder, for free(); NULL when memory runs out. */
char *tkm_task_path(const tkm_task_plan *plan, tkm_phase phase, size_t number, const char *name);

/* Makes each task's folder, which will hold its attempts. */
tkm_status tkm_tasks_prepare(const tkm_task_plan *plan, tkm_error *error);

typedef enum tkm_task_state { TKM_TASK_WAITING, TKM_TASK_STARTED, TKM_TASK_DONE } tkm_task_state;

tkm_task_state tkm_task_state_of(const tkm_task_plan *plan, tkm_phase phase, size_t number);

static inline bool tkm_task_is_done(const tkm_task_plan *plan, tkm_phase phase, size_t number) {
    return tkm_task_state_of(plan, phase, number) == TKM_TASK_DONE;
}

/* TKM_ERR_MISMATCH or TKM_ERR_NOT_FOUND where a finished task's files are cut short or missing. */
tkm_status tkm_task_check_files(const tkm_task_plan *plan, tkm_phase phase, size_t number,
                                tkm_error *error);

/* Removes a finished task's files, so that it is to be done again. */
tkm_status tkm_task_discard(const tkm_task_plan *plan, tkm_phase phase, size_t number,
                            tkm_error *error);

#endif
