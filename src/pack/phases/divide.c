#include "pack/phases/divide.h"

#include "job/stages.h"

#include <stdlib.h>

#include "corpus/inventory.h"

/* Before it cuts a document, the tokenizer must be shown this much of the text before. */
#define LEAST_STEP_BYTES TKM_KIB

typedef struct division {
    tkm_task_plan *plan;
    size_t tasks;
    uint64_t total, slack;
    uint64_t passed; /* The stored bytes before the current file. */
} division;

static uint64_t next_target(const division *self) {
    return (uint64_t)((__uint128_t)self->total * self->plan->cuts.size / self->tasks);
}

static tkm_status cut_source(division *self, size_t source, tkm_divider *divider,
                             tkm_error *error) {
    const tkm_corpus *corpus = self->plan->job->sources.data[source].corpus;
    for (size_t file = 0; file < tkm_corpus_file_count(corpus); file++) {
        uint64_t size = tkm_corpus_file_at(corpus, file)->size;
        while (next_target(self) < self->passed + size) {
            tkm_task_cut cut = {source};
            TKM_TRY(tkm_divider_find(divider, file, next_target(self) - self->passed, self->slack,
                                     &cut.in_source, error));
            cut.stored_before =
                self->passed + (cut.in_source.position.file > file ? size : cut.in_source.stored);
            TKM_TRY(TKM_PUSH(&self->plan->cuts, error, cut));
        }
        self->passed += size;
    }
    return TKM_OK;
}

tkm_status tkm_plan_divide(tkm_task_plan *plan, size_t tasks, tkm_error *error) {
    const tkm_pack *job = plan->job;
    division self = {plan, tasks};
    for (size_t i = 0; i < job->sources.size; i++)
        self.total += tkm_corpus_size(job->sources.data[i].corpus);
    self.slack = self.total / tasks / TKM_SLACK_PARTS;
    TKM_TRY(TKM_PUSH(&plan->cuts, error, (tkm_task_cut){0}));
    for (size_t i = 0; i < job->sources.size; i++) {
        tkm_pass_settings settings = tkm_source_pass_settings(job, i);
        settings.chunk_size = TKM_MAX(TKM_MIN(settings.chunk_size, self.slack), LEAST_STEP_BYTES);
        tkm_divider *divider = NULL;
        TKM_TRY(tkm_divider_new(job->sources.data[i].corpus, &settings, &divider, error));
        tkm_status status = cut_source(&self, i, divider, error);
        tkm_divider_free(divider);
        TKM_TRY(status);
    }
    tkm_task_cut end = {job->sources.size, .stored_before = self.total};
    while (plan->cuts.size <= tasks) TKM_TRY(TKM_PUSH(&plan->cuts, error, end));
    return TKM_OK;
}

bool tkm_plan_range(const tkm_task_plan *plan, size_t task, size_t source, tkm_source_range *out) {
    const tkm_task_cut *from = &plan->cuts.data[task], *to = from + 1;
    *out =
        (tkm_source_range){.to = {{tkm_corpus_file_count(plan->job->sources.data[source].corpus)}}};
    if (source == from->source) out->from = from->in_source;
    if (source == to->source) out->to = to->in_source;
    out->task = task;
    return source >= from->source && source <= to->source &&
           tkm_position_is_before(out->from.position, out->to.position);
}

tkm_status tkm_range_check_files(const tkm_source_range *range, const tkm_corpus *corpus,
                                 tkm_error *error) {
    return tkm_corpus_check_files(corpus, range->from.position.file, tkm_range_end_file(range),
                                  error);
}

uint64_t tkm_stored_before(const tkm_corpus *corpus, const tkm_corpus_cut *cut) {
    uint64_t size = cut->stored;
    for (size_t file = 0; file < cut->position.file; file++)
        size += tkm_corpus_file_at(corpus, file)->size;
    return size;
}

tkm_digest_share tkm_range_digest_share(const tkm_source_range *range, const tkm_corpus *corpus,
                                        size_t file) {
    bool begins_inside = file == range->from.position.file && range->from.position.offset > 0;
    bool ends_inside = file == range->to.position.file;
    /* An object's version stands for all of it, so each task that reads some has the whole. */
    if (tkm_corpus_file_at(corpus, file)->version) return (tkm_digest_share){true};
    return (tkm_digest_share){
        !begins_inside && !ends_inside,
        begins_inside ? tkm_digest_block_count(range->from.stored) : 0,
        tkm_digest_block_count(ends_inside ? range->to.stored
                                           : tkm_corpus_file_at(corpus, file)->size),
    };
}
