#include "pack/run/session.h"

#include <stdlib.h>

#include "base/folder.h"
#include "job/memory.h"
#include "job/splits.h"
#include "pack/publish/contract.h"
#include "pack/run/checkpoint.h"

static void release_state(tkm_session *session) {
    tkm_uploads_close(&session->uploads);
    tkm_spill_close(&session->encoded);
    tkm_spill_close(&session->view);
    for (size_t i = 0; session->splits && i < session->job->splits.size; i++) {
        tkm_rows_free(&session->splits[i].rows);
        free(session->splits[i].selected.data);
    }
    tkm_writer_free(session->writer);
    tkm_arena_free(&session->arena);
    session->writer = NULL;
    session->sources = NULL;
    session->splits = NULL;
}

tkm_status tkm_session_reset(tkm_session *session, tkm_error *error) {
    const tkm_pack *job = session->job;
    release_state(session);
    session->steps_done = session->steps_reached = 0;
    session->tail = (tkm_tail_state){0};
    session->flow = (tkm_flow){0};
    session->budget = job->options.checkpoint_bytes * job->encoding.threads;
    session->sources =
        tkm_arena_alloc(&session->arena, job->sources.size, sizeof(tkm_source_state));
    session->splits = tkm_arena_alloc(&session->arena, job->splits.size, sizeof(tkm_split_state));
    if (!session->sources || !session->splits) return tkm_fail_memory(error);
    session->encoded = (tkm_spill){job->width, tkm_row_columns(job)};
    if (tkm_job_hashed_split(job)) session->encoded.columns |= TKM_COLUMN_BIT(TKM_DOCUMENT_HASH);
    session->view = tkm_spill_view_of(&session->encoded);
    for (size_t i = 1; i < job->sources.size; i++)
        session->sources[i].first_input = session->sources[i - 1].first_input +
                                          tkm_corpus_file_count(job->sources.data[i - 1].corpus);
    for (size_t i = 0; i < job->splits.size; i++) {
        tkm_split_state *split = &session->splits[i];
        split->rows = (tkm_rows){
            .shape = job->shape, .split = i, .is_traced = job->layout.trace, .lowest = UINT32_MAX};
        split->parts =
            tkm_arena_alloc(&session->arena, job->splits.data[i].parts.size, sizeof *split->parts);
        if (!split->parts) return tkm_fail_memory(error);
    }
    return TKM_OK;
}

void tkm_session_end(tkm_session *session, bool keeps_work) {
    release_state(session);
    tkm_staging_close(&session->staging, keeps_work);
    tkm_corpus_feed_free(session->corpus_feed);
    json_decref(session->terms);
    tkm_buffer_free(&session->checkpoint);
    free(session->first_skip);
    free(session->task_logs.data);
}

static tkm_status spill_sources(tkm_session *session, const tkm_split *split, tkm_error *error) {
    for (size_t i = 0; i < split->parts.size; i++)
        session->sources[split->parts.data[i].source].is_spilled = true;
    if (session->encoded.index.path) return TKM_OK;
    char *stem = tkm_path_join(session->staging.scratch, "encoded");
    tkm_status status =
        stem ? tkm_spill_open(&session->encoded, stem, error) : tkm_fail_memory(error);
    free(stem);
    return status;
}

tkm_status tkm_session_open_writer(tkm_session *session, const char *folder, const char *scratch,
                                   tkm_error *error) {
    const tkm_pack *job = session->job;
    const char *uploads = session->staging.uploads;
    tkm_writer_split *splits = tkm_arena_alloc(&session->arena, job->splits.size, sizeof *splits);
    if (!splits) return tkm_fail_memory(error);
    for (size_t i = 0; i < job->splits.size; i++) {
        const tkm_pack_split *given = &job->splits.data[i].given;
        const tkm_split_state *state = &session->splits[i];
        splits[i] = (tkm_writer_split){
            given->name,      given->shard_prefix,    given->first_shard,   state->rows.cursor,
            session->is_task, state->first_own_shard, state->end_own_shard, uploads != NULL};
    }
    TKM_TRY(tkm_writer_open(folder, scratch, &job->layout, splits, job->splits.size,
                            &session->writer, error));
    TKM_TRY(tkm_writer_use_buffers(session->writer, tkm_write_buffer_count(job), error));
    for (size_t i = 0; i < job->splits.size; i++) session->splits[i].rows.writer = session->writer;
    if (!uploads) return TKM_OK;
    TKM_TRY(tkm_uploads_open(&session->uploads, uploads, folder, error));
    return tkm_session_finish_uploads(session, error);
}

tkm_status tkm_session_open_files(tkm_session *session, tkm_error *error) {
    const tkm_pack *job = session->job;
    const tkm_staging *staging = &session->staging;
    TKM_TRY(tkm_folder_create(staging->scratch, error));
    for (const tkm_split *split = job->splits.data; split < job->splits.data + job->splits.size;
         split++)
        if (!tkm_split_is_direct(job, split)) TKM_TRY(spill_sources(session, split, error));
    return tkm_session_open_writer(session, staging->dataset, staging->scratch, error);
}

tkm_status tkm_session_report(const tkm_session *session, tkm_pack_progress progress,
                              tkm_error *error) {
    const tkm_pack_options *options = &session->job->options;
    if (!options->progress || options->progress(options->context, &progress)) return TKM_OK;
    return tkm_fail(error, TKM_ERR_CANCELLED, "interrupted");
}

typedef struct watched {
    tkm_session *session;
    const tkm_step_work *work;
    tkm_status status; /* Why the watch ended the interval. */
    tkm_error error;
} watched;

static bool watch(void *context, const tkm_flow *flow) {
    watched *self = context;
    const tkm_step_work *work = self->work;
    uint64_t done = flow->end.progress - TKM_MIN(flow->end.progress, work->passed);
    tkm_pack_progress progress = {work->stage,           work->name,        done, work->total,
                                  flow->tally.documents, flow->tally.tokens};
    self->status = tkm_memory_check(self->session->job->options.memory, &self->error);
    if (self->status == TKM_OK)
        self->status = tkm_session_report(self->session, progress, &self->error);
    return self->status == TKM_OK;
}

static tkm_status save_checkpoint(void *context, tkm_error *error) {
    return tkm_checkpoint_save(((watched *)context)->session, error);
}

/* Digesting the tokenizer takes milliseconds, which are better spent beside the other threads. */
static tkm_status make_terms(void *context, tkm_error *error) {
    return tkm_contract_terms(((watched *)context)->session, error);
}

/* A checkpoint is taken between intervals, when nothing is half written, and is synced during the
 * next interval, so that one thread waits for the disk and not all. */
static tkm_status run_intervals(watched *self, tkm_pipeline *pipeline, tkm_error *error) {
    tkm_session *session = self->session;
    const tkm_pack *job = session->job;
    bool can_resume = tkm_session_can_resume(session);
    tkm_interval interval = {.flow = self->work->flow, .watch = watch, .context = self};
    if (!session->is_task) interval.side_task = make_terms;
    while (!interval.at_end && !interval.is_cancelled) {
        if (session->budget == 0) {
            session->budget = job->options.checkpoint_bytes * job->encoding.threads;
            TKM_TRY(tkm_session_start_uploads(session, error));
            interval.side_task = can_resume ? save_checkpoint : NULL;
            if (interval.side_task) TKM_TRY(tkm_checkpoint_take(session, error));
        }
        interval.budget = session->budget;
        TKM_TRY(tkm_pipeline_run(pipeline, &interval, error));
        session->budget = interval.budget;
    }
    if (!interval.is_cancelled) return TKM_OK;
    if (can_resume) {
        TKM_TRY(tkm_checkpoint_take(session, error));
        TKM_TRY(tkm_checkpoint_save(session, error));
    }
    if (error) *error = self->error;
    return self->status;
}

tkm_status tkm_session_run_step(tkm_session *session, const tkm_step_work *work, tkm_error *error) {
    const tkm_pack *job = session->job;
    tkm_pipeline *pipeline = NULL;
    TKM_TRY(tkm_pipeline_new(work->feed, work->sink, job->encoding.threads, job->width, &pipeline,
                             error));
    tkm_status status = run_intervals(&(watched){session, work}, pipeline, error);
    tkm_pipeline_free(pipeline);
    tkm_corpus_feed_release_input(session->corpus_feed);
    return status;
}
