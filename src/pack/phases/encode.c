/* The encode phase: each task encodes its range of the inputs into spills, and digests it. */
#include "pack/phases/encode.h"

#include <stdlib.h>

#include "base/thread.h"
#include "job/stages.h"
#include "pack/curate/copies.h"
#include "pack/phases/divide.h"
#include "pack/spill/spill_chain.h"
#include "pack/spill/spill_sink.h"

/* The inputs' digests have a file of their own: only `finish` needs them, and they take 4 MB for
 * each terabyte. */
#define DIGESTS "digests"

typedef TKM_ARRAY(tkm_digest) digests;

static tkm_status transfer_digests(tkm_transfer *self, void *context) {
    TKM_TRANSFER_ARRAY(self, (digests *)context);
    return TKM_OK;
}

typedef struct block_job {
    tkm_file file;
    uint64_t size, first_block;
    tkm_digest *out;
} block_job;

static tkm_status digest_block(void *context, size_t worker, size_t index, tkm_error *error) {
    (void)worker;
    const block_job *self = context;
    uint64_t offset = (self->first_block + index) * TKM_DIGEST_BLOCK;
    return tkm_digest_block_at(&self->file, offset, TKM_MIN(TKM_DIGEST_BLOCK, self->size - offset),
                               &self->out[index], error);
}

static tkm_status digest_file(tkm_session *session, const tkm_corpus *corpus, size_t file,
                              tkm_digest_share share, digests *out, tkm_error *error) {
    size_t count = share.is_whole ? 1 : share.end_block - share.first_block;
    TKM_TRY(TKM_RESERVE(out, count, error));
    const tkm_corpus_file *listed = tkm_corpus_file_at(corpus, file);
    block_job job = {{0}, listed->size, share.first_block, out->data + out->size};
    out->size += count;
    if (share.is_whole)
        return tkm_pass_digest(tkm_corpus_feed_pass(session->corpus_feed), file, job.out, &job.size,
                               error);
    TKM_TRY(tkm_file_open(&job.file, listed->path, TKM_FILE_READ, error));
    tkm_status status =
        tkm_parallel_for(session->job->encoding.threads, count, digest_block, &job, error);
    tkm_file_close(&job.file);
    return status;
}

/* The feed numbers one source's files from 0. A trace numbers those of all sources in a row. */
typedef struct numbering_sink {
    tkm_sink next;
    uint64_t first_input;
} numbering_sink;

static tkm_status place_numbered(void *context, tkm_slot *slot, tkm_error *error) {
    const numbering_sink *self = context;
    tkm_counts *files = &slot->batch.columns[TKM_DOCUMENT_FILE];
    for (size_t i = 0; i < files->size; i++) files->data[i] += self->first_input;
    return self->next.ops->place(self->next.self, slot, error);
}

static tkm_status write_numbered(void *context, tkm_slot *slot, tkm_buffer *scratch,
                                 tkm_error *error) {
    const numbering_sink *self = context;
    return self->next.ops->write(self->next.self, slot, scratch, error);
}

/* NULL for the system's folder. */
static const char *scratch_of(const tkm_session *session) {
    if (!session->is_task) return session->staging.scratch;
    return session->plan->ledger ? NULL : session->plan->folder;
}

static tkm_status run_feed(tkm_session *session, const tkm_source_use *use, const char *verdicts,
                           tkm_error *error) {
    size_t source = use->source;
    const tkm_source_range *range = use->range;
    tkm_sink sink = use->sink;
    const tkm_pack_source *given = &session->job->sources.data[source];
    tkm_step_work work = {use->activity, given->name, .sink = sink, .flow = &session->flow};
    tkm_source_reading reading = tkm_source_reading_after(session->flow.end);
    if (range) {
        work.passed = session->flow.end.progress = tkm_stored_before(given->corpus, &range->from);
        work.total = tkm_stored_before(given->corpus, &range->to) - work.passed;
        reading =
            (tkm_source_reading){range->from.position, range->to.position,
                                 range->from.position.offset > 0 ? TKM_RECORD_IS_RELATIVE : 0};
    } else {
        work.total = tkm_corpus_size(given->corpus);
    }
    reading.removed = &session->removal_log;
    reading.verdicts = verdicts;
    reading.taker = use->taker;
    TKM_TRY(tkm_corpus_feed_open(session->corpus_feed, source, reading, &work.feed, error));
    tkm_pass_set_room(tkm_corpus_feed_pass(session->corpus_feed), scratch_of(session),
                      session->job->options.memory > 0);
    numbering_sink numbering = {sink, session->sources[source].first_input};
    tkm_sink_ops ops = {sink.ops->state_size, place_numbered, write_numbered, sink.ops->free_state};
    if (numbering.first_input > 0) work.sink = (tkm_sink){&ops, &numbering};
    TKM_TRY(tkm_session_run_step(session, &work, error));
    const char *skip = tkm_pass_first_skip(tkm_corpus_feed_pass(session->corpus_feed));
    if (!skip || session->first_skip) return TKM_OK;
    session->first_skip = strdup(skip);
    return session->first_skip ? TKM_OK : tkm_fail_memory(error);
}

tkm_status tkm_read_range(tkm_session *session, const tkm_source_use *use, tkm_error *error) {
    tkm_removal_log *log = &session->removal_log;
    if (use->log_folder && tkm_source_stages(session->job, use->source)->may_remove)
        TKM_TRY(tkm_removal_log_open(log, use->log_folder, use->source, session->flow.tally.removed,
                                     error));
    char *verdicts =
        tkm_verdicts_path(session->plan, use->range ? use->range->task : 0, use->source);
    tkm_status status = verdicts ? run_feed(session, use, verdicts, error) : tkm_fail_memory(error);
    if (status == TKM_OK && log->file.path) status = tkm_file_sync(&log->file, error);
    tkm_file_close(&log->file);
    free(verdicts);
    return status;
}

tkm_status tkm_encode_range(tkm_session *session, size_t source, const tkm_source_range *range,
                            const char *folder, tkm_sink sink, tkm_error *error) {
    return tkm_read_range(session, &(tkm_source_use){"encoding", source, range, folder, sink},
                          error);
}

static tkm_status spill_range(tkm_task *task, size_t source, const tkm_source_range *range,
                              digests *found, tkm_error *error) {
    tkm_session *session = &task->session;
    const tkm_corpus *corpus = session->job->sources.data[source].corpus;
    TKM_TRY(tkm_range_check_files(range, corpus, error));
    if (!session->corpus_feed)
        TKM_TRY(tkm_corpus_feed_new(session->job, &session->corpus_feed, error));
    tkm_partitioner partitioner = {&session->encoded, .count = 1};
    TKM_TRY(tkm_encode_range(session, source, range, task->folder, tkm_spill_sink(&partitioner),
                             error));
    task->receipt.end_line = session->flow.end.at[2];
    for (size_t file = range->from.position.file; file < tkm_range_end_file(range); file++)
        TKM_TRY(digest_file(session, corpus, file, tkm_range_digest_share(range, corpus, file),
                            found, error));
    return tkm_range_check_files(range, corpus, error);
}

static tkm_status encode_sources(tkm_task *task, digests *found, tkm_error *error) {
    tkm_session *session = &task->session;
    task->receipt.end_line = TKM_RECORD_IS_RELATIVE; /* A task that reads nothing adds no lines. */
    TKM_TRY(tkm_task_open_spill(task, 0, &session->encoded, error));
    for (size_t i = 0; i < session->job->sources.size; i++) {
        session->flow = (tkm_flow){0};
        tkm_source_range range;
        if (tkm_plan_range(task->plan, task->number, i, &range))
            TKM_TRY(spill_range(task, i, &range, found, error));
        TKM_TRY(TKM_PUSH(&task->receipt.tallies, error, session->flow.tally));
    }
    TKM_TRY(tkm_task_close_spill(task, &session->encoded, TKM_OK, error));
    const char *skip = session->first_skip;
    return skip ? tkm_buffer_append(&task->receipt.first_skip, skip, strlen(skip) + 1, error)
                : TKM_OK;
}

tkm_status tkm_task_encode(tkm_task *task, tkm_error *error) {
    digests found = {0};
    char *path = tkm_path_join(task->folder, DIGESTS);
    tkm_status status = path ? encode_sources(task, &found, error) : tkm_fail_memory(error);
    if (status == TKM_OK) status = tkm_transfer_save(transfer_digests, &found, path, error);
    free(path);
    free(found.data);
    return status;
}

static tkm_status note_log(const tkm_task_plan *plan, size_t number, tkm_task_log log,
                           tkm_session *session, tkm_error *error) {
    char *folder = tkm_task_path(plan, TKM_PHASE_ENCODE, number, "");
    log.folder = folder ? tkm_arena_copy(&session->arena, tkm_bytes_of(folder)) : NULL;
    free(folder);
    return log.folder ? TKM_PUSH(&session->task_logs, error, log) : tkm_fail_memory(error);
}

/* `*line` is where the task before ended in its file, and moves to where this one does. */
static tkm_status gather_task(const tkm_task_plan *plan, size_t number, tkm_receipt *receipt,
                              uint64_t *line, tkm_session *session, tkm_error *error) {
    TKM_TRY(tkm_receipt_load(plan, TKM_PHASE_ENCODE, number, receipt, error));
    for (size_t i = 0; i < plan->job->sources.size; i++) {
        tkm_source_state *source = &session->sources[i];
        tkm_tally_merge(&source->tally, &receipt->tallies.data[i]);
        source->is_spilled = true;
        tkm_task_log log = {i, NULL, receipt->tallies.data[i].removed, *line};
        if (log.count > 0) TKM_TRY(note_log(plan, number, log, session, error));
    }
    tkm_spill_size all[] = {{0}, receipt->spills.data[0]};
    TKM_TRY(tkm_task_chain(plan, TKM_PHASE_ENCODE, number, 0, all, &session->encoded, error));
    if (all[1].documents > 0) tkm_spill_chain_renumber(&session->encoded, *line);
    *line = tkm_record_number_resolve(receipt->end_line, *line);
    if (session->first_skip || receipt->first_skip.size == 0) return TKM_OK;
    session->first_skip = strdup(receipt->first_skip.data);
    return session->first_skip ? TKM_OK : tkm_fail_memory(error);
}

tkm_status tkm_gather_sources(const tkm_task_plan *plan, tkm_session *session, tkm_error *error) {
    uint64_t line = 0;
    for (size_t number = 0; number < tkm_plan_tasks(plan); number++) {
        tkm_receipt receipt = {0};
        tkm_status status = gather_task(plan, number, &receipt, &line, session, error);
        tkm_receipt_free(&receipt);
        TKM_TRY(status);
    }
    for (size_t i = 0; i < plan->job->sources.size; i++) {
        const tkm_pack_source *given = &plan->job->sources.data[i];
        TKM_TRY(tkm_expect_documents("source", given->name, given->expected_documents,
                                     session->sources[i].tally.documents, error));
    }
    return TKM_OK;
}

/* `*next` moves through one task's digests. `blocks` collects the digests of a file that several
 * tasks share, until the task in which the file ends. */
static tkm_status gather_range(const tkm_corpus *corpus, const tkm_source_range *range,
                               const tkm_digest **next, digests *blocks, tkm_input_digest *inputs,
                               tkm_error *error) {
    for (size_t file = range->from.position.file; file < tkm_range_end_file(range); file++) {
        tkm_digest_share share = tkm_range_digest_share(range, corpus, file);
        inputs[file].size = tkm_corpus_file_at(corpus, file)->size;
        if (share.is_whole) {
            inputs[file].digest = *(*next)++;
            continue;
        }
        for (blocks->size = share.first_block; blocks->size < share.end_block;)
            TKM_TRY(TKM_PUSH(blocks, error, *(*next)++));
        if (file < range->to.position.file)
            inputs[file].digest = tkm_digest_combine(blocks->data, blocks->size);
    }
    return TKM_OK;
}

static tkm_status gather_task_digests(const tkm_task_plan *plan, size_t number, digests *blocks,
                                      tkm_session *session, tkm_error *error) {
    digests found = {0};
    char *path = tkm_task_path(plan, TKM_PHASE_ENCODE, number, DIGESTS);
    tkm_status status =
        path ? tkm_transfer_load(transfer_digests, &found, path, error) : tkm_fail_memory(error);
    if (status == TKM_ERR_MISMATCH || status == TKM_ERR_NOT_FOUND) {
        (void)tkm_task_discard(plan, TKM_PHASE_ENCODE, number, NULL);
        tkm_error_append(error, "; run encoding task %zu again", number);
    }
    const tkm_digest *next = found.data;
    for (size_t i = 0; i < plan->job->sources.size && status == TKM_OK; i++) {
        tkm_source_range range;
        if (tkm_plan_range(plan, number, i, &range))
            status = gather_range(plan->job->sources.data[i].corpus, &range, &next, blocks,
                                  session->sources[i].inputs, error);
    }
    free(found.data);
    free(path);
    return status;
}

tkm_status tkm_gather_digests(const tkm_task_plan *plan, tkm_session *session, tkm_error *error) {
    for (size_t i = 0; i < plan->job->sources.size; i++) {
        size_t files = tkm_corpus_file_count(plan->job->sources.data[i].corpus);
        session->sources[i].inputs =
            tkm_arena_alloc(&session->arena, files, sizeof(tkm_input_digest));
        if (!session->sources[i].inputs) return tkm_fail_memory(error);
    }
    digests blocks = {0};
    tkm_status status = TKM_OK;
    for (size_t number = 0; number < tkm_plan_tasks(plan) && status == TKM_OK; number++)
        status = gather_task_digests(plan, number, &blocks, session, error);
    free(blocks.data);
    return status;
}
