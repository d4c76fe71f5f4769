/* The file that carries a job to other processes. */
#include <stdlib.h>

#include "cluster/plan.h"
#include "job/given.h"

/* Raise it when this file, a receipt, or the layout of the tasks' files changes. */
enum { PLAN_VERSION = 2 };

static tkm_status transfer_version(tkm_transfer *self, tkm_plan *plan) {
    const char *version = tkm_version();
    uint64_t layout = PLAN_VERSION;
    TKM_TRY(tkm_transfer_string(self, &version, &plan->strings));
    TKM_TRANSFER(self, layout);
    if (version && strcmp(version, tkm_version()) == 0 && layout == PLAN_VERSION) return TKM_OK;
    return tkm_fail(self->error, TKM_ERR_MISMATCH,
                    "%s: was planned by tokenmill %s, and this is %s; use one version throughout",
                    plan->paths.output, version ? version : "", tkm_version());
}

static tkm_status transfer_rule(tkm_transfer *self, tkm_text_rule *rule, tkm_arena *strings) {
    TKM_TRANSFER(self, rule->struct_size);
    TKM_TRY(tkm_transfer_string(self, &rule->literal, strings));
    TKM_TRY(tkm_transfer_string(self, &rule->regex, strings));
    TKM_TRY(tkm_transfer_string(self, &rule->source, strings));
    return tkm_transfer_string(self, &rule->replacement, strings);
}

static tkm_status transfer_source(tkm_transfer *self, tkm_pack_source *source, tkm_arena *strings) {
    TKM_TRANSFER(self, source->struct_size);
    TKM_TRY(tkm_transfer_string(self, &source->name, strings));
    TKM_TRANSFER(self, source->expected_documents);
    TKM_TRANSFER(self, source->permute);
    TKM_TRANSFER(self, source->permutation_seed);
    return tkm_corpus_transfer(self, (tkm_corpus **)&source->corpus);
}

static tkm_status transfer_split(tkm_transfer *self, tkm_split *split, tkm_arena *strings) {
    TKM_TRANSFER(self, split->given.struct_size);
    TKM_TRY(tkm_transfer_string(self, &split->given.name, strings));
    TKM_TRY(tkm_transfer_string(self, &split->given.shard_prefix, strings));
    TKM_TRANSFER(self, split->given.expected_documents);
    TKM_TRANSFER(self, split->given.blend_tokens);
    TKM_TRANSFER(self, split->given.first_shard);
    TKM_TRANSFER_ARRAY(self, &split->parts);
    return TKM_OK;
}

/* Items that are read start zeroed, so that a failure leaves them fit to be freed. */
#define TRANSFER_EACH(self, array, transfer_item, strings)                                         \
    do {                                                                                           \
        size_t items_ = (array)->size;                                                             \
        TKM_TRANSFER(self, items_);                                                                \
        for (size_t i_ = 0; i_ < items_; i_++) {                                                   \
            if (!(self)->out)                                                                      \
                TKM_TRY(TKM_PUSH(array, (self)->error, (__typeof__(*(array)->data)){0}));          \
            TKM_TRY(transfer_item(self, &(array)->data[i_], strings));                             \
        }                                                                                          \
    } while (0)

static tkm_status transfer_job(tkm_transfer *self, tkm_pack *job) {
    TKM_TRY(tkm_given_transfer(self, job));
    TKM_TRANSFER(self, job->encoding.chunk_bytes);
    TKM_TRANSFER(self, job->shape);
    TKM_TRANSFER(self, job->layout);
    TKM_TRANSFER(self, job->width);
    TRANSFER_EACH(self, &job->rules, transfer_rule, &job->strings);
    TRANSFER_EACH(self, &job->sources, transfer_source, &job->strings);
    for (size_t i = 0; i < job->sources.size; i++)
        TKM_TRY(tkm_given_transfer_source(self, job, &job->sources.data[i]));
    TRANSFER_EACH(self, &job->splits, transfer_split, &job->strings);
    return TKM_OK;
}

tkm_status tkm_plan_transfer(tkm_transfer *transfer, void *context) {
    tkm_plan *plan = context;
    TKM_TRY(transfer_version(transfer, plan));
    TKM_TRANSFER(transfer, plan->id);
    TKM_TRANSFER(transfer, plan->tokenizer_files);
    TKM_TRANSFER(transfer, plan->stage_files);
    TKM_TRANSFER(transfer, plan->tokenizer_flags);
    TKM_TRANSFER_ARRAY(transfer, &plan->tasks.cuts);
    TKM_TRY(tkm_transfer_string(transfer, &plan->bos, &plan->strings));
    TKM_TRY(tkm_transfer_string(transfer, &plan->eos, &plan->strings));
    TKM_TRY(tkm_transfer_string(transfer, &plan->pad, &plan->strings));
    if (!transfer->out) plan->job = calloc(1, sizeof *plan->job);
    return plan->job ? transfer_job(transfer, plan->job) : tkm_fail_memory(transfer->error);
}
