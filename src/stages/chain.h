/* The stages that a source's options ask for, opened, and run in the order of the table. */
#ifndef TKM_STAGES_CHAIN_H
#define TKM_STAGES_CHAIN_H

#include "stages/stage.h"

/* Once it is open, any number of threads may share it. {0} has no stages. */
typedef struct tkm_stage_chain {
    void *stages[TKM_MOST_STAGES]; /* By their place in the table; NULL where one is not used. */
    bool is_borrowed[TKM_MOST_STAGES];
    TKM_ARRAY(const char *) field_names;
    tkm_field_request fields; /* Of all its stages. */
    bool has_stages, may_remove;
    bool encodes; /* One of them gives ids itself. */
} tkm_stage_chain;

/* Unless `shared` is NULL, it is the chain of the parent of `context->options`, and lends each
 * stage for which the context gives nothing of its own. Close the chain after a failure too. */
tkm_status tkm_chain_open(tkm_stage_chain *chain, const tkm_stage_context *context,
                          const tkm_stage_chain *shared, tkm_error *error);
void tkm_chain_close(tkm_stage_chain *chain);

/* Adds to the contract what the stages that the chain itself opened have to say. */
tkm_status tkm_chain_add_terms(const tkm_stage_chain *chain, json_t *terms, tkm_error *error);

/* One thread's workers. Start from {0}. They stay open from one chain to the next where the two
 * share a stage. */
typedef struct tkm_chain_workers {
    void *stages[TKM_MOST_STAGES], *workers[TKM_MOST_STAGES];
} tkm_chain_workers;

tkm_status tkm_chain_workers_prepare(tkm_chain_workers *workers, const tkm_stage_chain *chain,
                                     tkm_error *error);
void tkm_chain_workers_close(tkm_chain_workers *workers); /* Before their chain. */

/* Applies the stages before place `end` of the table; TKM_MOST_STAGES takes all. */
tkm_status tkm_chain_apply(const tkm_chain_workers *workers, size_t end, tkm_records *records,
                           tkm_error *error);

/* For a chain that `encodes`. */
tkm_status tkm_chain_encode(const tkm_chain_workers *workers, tkm_records *records,
                            tkm_record *record, tkm_record_encoder *encoder, tkm_error *error);

#endif
