/* A plan in memory. On disk, in OUT.staging/plan:
 *
 *     job                       the job, its files and its cuts
 *     tokenizer/                the tokenizer, as the job had it
 *     ID/PHASE-TASK/draft-K/    what one attempt at a task is writing
 *     ID/PHASE-TASK/done/       the draft that was finished first; see task.h
 *
 * ID follows from all that shapes the tasks' files, so a task of an older plan adds nothing. */
#ifndef TKM_CLUSTER_PLAN_H
#define TKM_CLUSTER_PLAN_H

#include "corpus/share.h"
#include "pack/run/session.h"
#include "tokenmill/plan.h"

/* Dealing keeps a table of tasks × tasks ranges. */
enum { TKM_MAX_TASKS = 10000 };

typedef enum tkm_phase {
    TKM_PHASE_ENCODE,
    TKM_PHASE_DEAL,
    TKM_PHASE_SORT,
    TKM_PHASE_MEASURE,
    TKM_PHASE_ASSEMBLE,
    TKM_PHASE_COUNT
} tkm_phase;

/* Where an encoding task begins. The end of the last is {sources}. */
typedef struct tkm_task_cut {
    uint64_t source;
    tkm_corpus_cut in_source;
    uint64_t stored_before; /* In all sources. */
} tkm_task_cut;

struct tkm_plan {
    tkm_staging paths; /* It holds no lock. */
    tkm_work_options options;

    /* What is stored. `job` is NULL where there is only the finished dataset. */
    tkm_digest id, tokenizer_files;
    size_t tokenizer_flags; /* TKM_LOAD_* bits, for loading those files. */
    TKM_ARRAY(tkm_task_cut) cuts;
    tkm_pack *job; /* Settled, but without its tokenizer or rules: enough to move ids about. */
    const char *bos, *eos, *pad;

    /* Made by tkm_plan_equip(). */
    tkm_tokenizer *tokenizer;
    tkm_pack *equipped;

    tkm_arena strings;
    tkm_buffer manifest; /* Of that finished dataset. */
    tkm_pack_result result;
};

static inline size_t tkm_plan_tasks(const tkm_plan *plan) {
    return plan->cuts.size - 1;
}

/* Otherwise the number of tokens alone tells where the shards are cut. */
static inline bool tkm_must_measure_documents(const tkm_row_shape *shape) {
    return shape->packing != TKM_PACK_CONCAT && shape->packing != TKM_PACK_FRAMED;
}

const char *tkm_phase_name(tkm_phase phase);

/* 0 where the plan has no such phase. */
size_t tkm_phase_tasks(const tkm_plan *plan, tkm_phase phase);

/* Whether it is worth a scheduler's round. */
bool tkm_phase_is_scheduled(const tkm_plan *plan, tkm_phase phase);

/* A tkm_transfer_fn for the file `job`. Reading fills a plan that has nothing stored yet. */
tkm_status tkm_plan_transfer(tkm_transfer *transfer, void *context);

/* The digest of a store's files, for `tokenizer_files`. */
tkm_status tkm_plan_digest_store(const tkm_store *store, tkm_digest *out, tkm_error *error);

/* Makes the whole job again, with the tokenizer in `store`; NULL stands for the pinned one. */
tkm_status tkm_plan_equip(tkm_plan *plan, const tkm_store *store, tkm_error *error);

#endif
