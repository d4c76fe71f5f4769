/* The phases of a pack, in order. One process (pack/run/steps.c) and a cluster (cluster/work.c)
 * both run this list.
 *
 * A phase is a set of tasks that may run side by side once the phase before is done. Each leaves
 * files for later phases; see task.h. One process runs a phase as task 0 of 1.
 *
 * To add a phase, give it a value here and a row in phases.c. */
#ifndef TKM_PACK_PHASES_PHASES_H
#define TKM_PACK_PHASES_PHASES_H

#include "pack/run/session.h"

typedef enum tkm_phase {
    TKM_PHASE_SIGN,
    TKM_PHASE_MATCH,
    TKM_PHASE_VERIFY,
    TKM_PHASE_ENCODE,
    TKM_PHASE_SELECT,
    TKM_PHASE_DEAL,
    TKM_PHASE_SORT,
    TKM_PHASE_MEASURE,
    TKM_PHASE_ASSEMBLE,
    TKM_PHASE_COUNT
} tkm_phase;

typedef struct tkm_task tkm_task;

/* Writes the task's files into its folder, syncs them, and fills in its receipt. */
typedef tkm_status tkm_phase_task_fn(tkm_task *task, tkm_error *error);

/* Does a whole phase in one process, going on from the session's checkpoint. */
typedef tkm_status tkm_stream_fn(tkm_session *session, tkm_error *error);

typedef struct tkm_phase_ops {
    const char *name;                       /* For --phase. */
    bool (*is_needed)(const tkm_pack *job); /* NULL: always. */
    tkm_phase_task_fn *run;

    /* Each task reads its own range of the inputs, and its job has the tokenizer and the stages. */
    bool reads_inputs;
    bool has_one_task;
    /* May be NULL. A quick phase is not worth a scheduler's round: the next one's tasks do it. */
    bool (*is_quick)(const tkm_pack *job);

    /* One process can often pass ids straight on, with no task's files between. It then calls
     * `stream` in place of `run`, or skips the phase as part of a later one's `stream`. */
    tkm_stream_fn *stream;
    bool is_streamed_later;
} tkm_phase_ops;

extern const tkm_phase_ops tkm_phases[TKM_PHASE_COUNT];

bool tkm_phase_is_needed(const tkm_pack *job, tkm_phase phase);

tkm_phase_task_fn tkm_task_encode, tkm_task_select, tkm_task_deal, tkm_task_sort, tkm_task_measure,
    tkm_task_assemble;
tkm_stream_fn tkm_stream_encode, tkm_stream_assemble;

/* For `curate`, this takes the place of encoding and all that follows it. */
tkm_stream_fn tkm_stream_keep;

/* False where the number of tokens alone tells where the shards are cut. */
static inline bool tkm_must_measure_documents(const tkm_row_shape *shape) {
    return shape->packing != TKM_PACK_CONCAT && shape->packing != TKM_PACK_FRAMED;
}

#endif
