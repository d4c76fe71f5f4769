/* A plan in memory. On disk, in OUT.staging/plan:
 *
 *     job                       the job, its files and its cuts
 *     tokenizer/                the tokenizer, as the job had it
 *     ID/                       the tasks' folders; see pack/phases/task.h
 *
 * ID follows from all that shapes the tasks' files, so a task of an older plan adds nothing. */
#ifndef TKM_CLUSTER_PLAN_H
#define TKM_CLUSTER_PLAN_H

#include "pack/phases/task.h"
#include "tokenmill/plan.h"

/* Dealing keeps a table of tasks × tasks ranges. */
enum { TKM_MAX_TASKS = 10000 };

struct tkm_plan {
    tkm_staging paths; /* It holds no lock. */
    tkm_work_options options;

    /* What is stored. `job` is NULL where there is only the finished dataset. */
    tkm_digest id, tokenizer_files;
    tkm_digest stage_files; /* Of what the stages read, such as benchmarks. */
    size_t tokenizer_flags; /* TKM_LOAD_* bits, for loading those files. */
    tkm_task_plan tasks;    /* Its `job` is the one below. */
    tkm_pack *job; /* Settled, but without its tokenizer or rules: enough to move ids about. */
    const char *bos, *eos, *pad;

    /* Made by tkm_plan_load_job(). */
    tkm_tokenizer *tokenizer;
    tkm_pack *full_job;

    tkm_arena strings;
    tkm_buffer manifest; /* Of that finished dataset. */
    tkm_pack_result result;
};

/* Completes `tasks`, once the plan has its job, its paths and its id. */
tkm_status tkm_plan_locate_tasks(tkm_plan *plan, tkm_error *error);

/* Whether another process has published the dataset since the plan was opened. */
bool tkm_plan_is_over(const tkm_plan *plan);

/* Whether it is worth a scheduler's round. */
bool tkm_phase_is_scheduled(const tkm_plan *plan, tkm_phase phase);

/* A tkm_transfer_fn for the file `job`. Reading fills a plan that has nothing stored yet. */
tkm_status tkm_plan_transfer(tkm_transfer *transfer, void *context);

/* The digest of a store's files, for `tokenizer_files`. */
tkm_status tkm_plan_digest_store(const tkm_store *store, tkm_digest *out, tkm_error *error);

/* Makes the whole job again, with the tokenizer in `store`; NULL stands for the pinned one. */
tkm_status tkm_plan_load_job(tkm_plan *plan, const tkm_store *store, tkm_error *error);

/* The `stage_files` of a job. It opens the stages. */
tkm_status tkm_plan_digest_stages(tkm_pack *job, tkm_digest *out, tkm_error *error);

#endif
