/** One pack over many machines that share a file system or a store. The scheduler is the caller's.
 *
 *  tkm_pack_plan() divides a job into tasks. Any process then opens the plan and does tasks, phase
 *  after phase, and one calls tkm_plan_finish(). The dataset has the bytes that tkm_pack_run()
 *  would write. A task may be run again, or twice at once, and those of a phase in any order.
 *
 *  A handle is for one thread at a time. All processes must use one version of the library. */
#ifndef TOKENMILL_PLAN_H
#define TOKENMILL_PLAN_H

#include "tokenmill/pack.h"

typedef struct tkm_plan tkm_plan;

typedef struct tkm_plan_options {
    size_t struct_size;
    size_t tasks; /**< In each phase that is spread; from 1 to 10,000. */
} tkm_plan_options;

/** Takes the place of tkm_pack_run(): saves the job, its tokenizer and its division in
 *  OUTPUT.staging. The same plan again keeps the finished tasks. Where `output` already holds this
 *  job's dataset, nothing is saved.
 *
 *  TKM_ERR_EXISTS: another dataset, or finished tasks of another plan, would be lost, and the job
 *  lacks `overwrite`. */
TKM_API tkm_status tkm_pack_plan(tkm_pack *job, const char *output, const tkm_plan_options *options,
                                 tkm_error *error);

/** Whether `output` has a plan that is not finished. */
TKM_API bool tkm_has_plan(const char *output);

/** How this process works. None of it changes the dataset. */
typedef struct tkm_work_options {
    size_t struct_size;
    size_t threads;     /**< Default: the job's, else the CPUs that this process may use. */
    uint64_t overwrite; /**< Nonzero: as if the job had it. */
    tkm_pack_progress_fn progress;
    tkm_warning_fn warn;
    void *context; /**< For both callbacks. */
} tkm_work_options;
#define TKM_WORK_OPTIONS_INIT                                                                      \
    { sizeof(tkm_work_options) }

/** Keeps no argument; `options` may be NULL. The caller releases `*out` with tkm_plan_free().
 *
 *  A dataset without a plan opens as a plan with no phases, for which work and finishing succeed
 *  and do nothing. So a task that starts late does not fail. */
TKM_API tkm_status tkm_plan_open(const char *output, const tkm_work_options *options,
                                 tkm_plan **out, tkm_error *error);
TKM_API void tkm_plan_free(tkm_plan *plan);

/** The name of a phase to schedule, with its number of tasks; NULL past the last. The first is
 *  "encode" and the last "assemble". Each should start when the one before is done. */
TKM_API const char *tkm_plan_phase(const tkm_plan *plan, size_t index, size_t *tasks);

/** Does a task, counted from 0, unless it is done. A NULL `phase` is "encode". A task of a later
 *  phase first does what is left of the phases between; TKM_ERR_NOT_FOUND names the encoding tasks
 *  that are missing. `was_done` may be NULL. */
TKM_API tkm_status tkm_plan_work(tkm_plan *plan, const char *phase, size_t task, bool *was_done,
                                 tkm_error *error);

/** Does every task that is left, except those that encode, and publishes the dataset. It fails as
 *  tkm_plan_work() and tkm_pack_run() do. `*result` lives as long as the plan, and may be NULL. */
TKM_API tkm_status tkm_plan_finish(tkm_plan *plan, const tkm_pack_result **result,
                                   tkm_error *error);

/** The tokenizer that the plan pinned; it lives as long as the plan. NULL with no phases. */
TKM_API tkm_status tkm_plan_tokenizer(tkm_plan *plan, const tkm_tokenizer **out, tkm_error *error);

/** Appends a JSON object that says which tasks are done; docs/clusters.md lists its members. */
TKM_API tkm_status tkm_plan_describe(tkm_plan *plan, tkm_buffer *out, tkm_error *error);

/** Writes a Slurm script for each phase and for finishing into the folder OUTPUT.slurm, and one
 *  that submits them all. `program` is the `tokenmill` command as the nodes reach it. `*submit` is
 *  the last script's path; release it with tkm_free(). */
TKM_API tkm_status tkm_plan_write_slurm(const tkm_plan *plan, const char *program, char **submit,
                                        tkm_error *error);

#endif
