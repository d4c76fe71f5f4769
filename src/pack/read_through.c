#include "pack/read_through.h"

#include <stdlib.h>

#include "corpus/inventory.h"
#include "job/memory.h"
#include "job/settings.h"
#include "pack/curate/copies.h"

/* There is no output beside which deduplication could keep its files. */
static tkm_status make_scratch(char **out, tkm_error *error) {
    const char *parent = getenv("TMPDIR");
    char *path = tkm_path_join(parent && *parent ? parent : "/tmp", "tokenmill-XXXXXX");
    if (!path) return tkm_fail_memory(error);
    if ((*out = mkdtemp(path))) return TKM_OK;
    tkm_status status = tkm_fail_errno(error, path, "create the folder");
    free(path);
    return status;
}

tkm_status tkm_read_through_open(tkm_read_through *self, tkm_pack *job, tkm_error *error) {
    *self = (tkm_read_through){job};
    TKM_TRY(tkm_job_hold_out_files(job, error));
    TKM_TRY(tkm_corpus_feed_new(job, &self->feed, error));
    if (!tkm_job_deduplicates(job)) return TKM_OK;
    TKM_TRY(make_scratch(&self->scratch, error));
    tkm_task_cut everything[] = {{0}, {job->sources.size}};
    tkm_task_plan plan = {job, {everything, TKM_COUNT(everything)}, self->scratch};
    return tkm_find_copies(&plan, error);
}

void tkm_read_through_close(tkm_read_through *self) {
    if (self->scratch) (void)tkm_path_remove(self->scratch, NULL);
    free(self->scratch);
    tkm_corpus_feed_free(self->feed);
    *self = (tkm_read_through){0};
}

typedef struct source_watcher {
    const tkm_pack_options *options;
    tkm_pack_progress progress;
    tkm_status status;
    tkm_error error;
} source_watcher;

static bool watch(void *context, const tkm_flow *flow) {
    source_watcher *self = context;
    const tkm_pack_options *options = self->options;
    self->progress.done = flow->end.progress;
    self->progress.documents = flow->tally.documents;
    self->progress.tokens = flow->tally.tokens;
    if (self->status == TKM_OK) self->status = tkm_memory_check(options->memory, &self->error);
    return self->status == TKM_OK &&
           (!options->progress || options->progress(options->context, &self->progress));
}

static tkm_status run_pipeline(const tkm_read_through *self, size_t index, tkm_read_through_use use,
                               const char *verdicts, tkm_flow *flow, tkm_error *error) {
    static const tkm_sink_ops nothing = {0};
    const tkm_pack *job = self->job;
    const tkm_pack_source *source = &job->sources.data[index];
    tkm_feed feed;
    tkm_pipeline *pipeline = NULL;
    tkm_source_reading reading = {.verdicts = verdicts, .taker = use.taker};
    TKM_TRY(tkm_corpus_feed_open(self->feed, index, reading, &feed, error));
    /* The ids are never read, so the narrowest width will do, unless they bear labels. */
    size_t width = job->options.chat ? sizeof(uint32_t) : sizeof(uint16_t);
    TKM_TRY(tkm_pipeline_new(feed, use.sink.ops ? use.sink : (tkm_sink){&nothing},
                             job->encoding.threads, width, &pipeline, error));
    source_watcher watcher = {
        &job->options,
        {use.stage, job->sources.size > 1 ? source->name : "", 0, tkm_corpus_size(source->corpus)}};
    tkm_interval interval = {
        .budget = UINT64_MAX, .flow = flow, .watch = watch, .context = &watcher};
    tkm_status status = tkm_pipeline_run(pipeline, &interval, error);
    tkm_pipeline_free(pipeline);
    TKM_TRY(status);
    if (watcher.status != TKM_OK)
        return tkm_fail(error, watcher.status, "%s", watcher.error.message);
    if (interval.is_cancelled) return tkm_fail(error, TKM_ERR_CANCELLED, "interrupted");
    return tkm_corpus_check_unchanged(source->corpus, error);
}

tkm_status tkm_read_through_source(tkm_read_through *self, size_t source, tkm_read_through_use use,
                                   tkm_tally *tally, tkm_error *error) {
    tkm_pack *job = self->job;
    tkm_task_cut everything[] = {{0}, {job->sources.size}};
    tkm_task_plan plan = {job, {everything, TKM_COUNT(everything)}, self->scratch};
    char *verdicts = self->scratch ? tkm_verdicts_path(&plan, 0, source) : NULL;
    if (self->scratch && !verdicts) return tkm_fail_memory(error);
    tkm_flow flow = {0};
    tkm_status status = run_pipeline(self, source, use, verdicts, &flow, error);
    free(verdicts);
    TKM_TRY(status);
    *tally = flow.tally;
    tkm_stages_review(job->sources.data[source].name, tally, job->options.warn,
                      job->options.context);
    tkm_encoding_warn(&job->encoding, tally, tkm_pass_first_skip(tkm_corpus_feed_pass(self->feed)),
                      job->options.warn, job->options.context);
    return TKM_OK;
}
