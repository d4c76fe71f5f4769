/* From what is on disk to a published dataset: skip, refuse, resume or start afresh. */
#include "pack/run/run.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/spelling.h"
#include "job/naming.h"
#include "job/settings.h"
#include "pack/order/select.h"
#include "pack/publish/contract.h"
#include "pack/publish/removed.h"
#include "pack/run/checkpoint.h"

static tkm_status resume_or_start(tkm_session *session, tkm_error *error) {
    if (tkm_staging_has_checkpoint(&session->staging)) {
        TKM_TRY(tkm_session_reset(session, error));
        tkm_status status = tkm_checkpoint_restore(session, error);
        if (status == TKM_OK) status = tkm_session_open_files(session, error);
        if (status != TKM_ERR_MISMATCH) return status;
        tkm_warn(session->job->options.warn, session->job->options.context,
                 "starting over, and discarding the unfinished work in %s: %s",
                 session->staging.folder, error->message);
    }
    TKM_TRY(tkm_session_reset(session, error));
    TKM_TRY(tkm_staging_clear(&session->staging, error));
    return tkm_session_open_files(session, error);
}

static tkm_status refuse_empty(const tkm_session *session, size_t index, tkm_error *error) {
    const tkm_pack *job = session->job;
    const tkm_rows *rows = &session->splits[index].rows;
    const tkm_split *split = &job->splits.data[index];
    if (rows->cursor.tokens > 0) return TKM_OK;
    if (rows->documents > 0)
        return tkm_fail(
            error, TKM_ERR_FORMAT,
            "split \"%s\" is too short for one row: it has %zu tokens; give it more text%s",
            split->given.name, (size_t)rows->waiting,
            job->shape.length > 0 ? tkm_spell(", or a smaller --length").text : "");
    const tkm_tally *source = &session->sources[split->parts.data[0].source].tally;
    if (source->documents == 0 && source->overlong > 0)
        return tkm_fail(
            error, TKM_ERR_FORMAT,
            "split \"%s\" gets no documents: --overlong drop leaves none of its %" PRIu64
            "; raise --length",
            split->given.name, source->overlong);
    if (source->documents > 0)
        return tkm_fail(error, TKM_ERR_FORMAT,
                        "split \"%s\" gets no documents: the input has only %" PRIu64
                        "; hold out fewer",
                        split->given.name, source->documents);
    /* A source that other stages emptied has been refused before this. */
    if (source->removed > 0)
        return tkm_fail(error, TKM_ERR_FORMAT,
                        "split \"%s\" gets no documents: --dedup found each of them in an earlier "
                        "source; to keep them here, list their source first in a recipe",
                        split->given.name);
    if (source->skipped > 0)
        return tkm_fail(error, TKM_ERR_FORMAT,
                        "split \"%s\" gets no documents: all %" PRIu64
                        " records are bad; run without --on-error skip to see why",
                        split->given.name, source->skipped);
    return tkm_fail(error, TKM_ERR_FORMAT,
                    "split \"%s\" is too short for one row: its input has no documents",
                    split->given.name);
}

static tkm_status refuse_untrained(const tkm_session *session, tkm_error *error) {
    tkm_tally all = {0};
    for (size_t i = 0; i < session->job->sources.size; i++)
        tkm_tally_merge(&all, &session->sources[i].tally);
    if (all.untrained == 0 || all.untrained < all.documents) return TKM_OK;
    return tkm_fail(error, TKM_ERR_FORMAT,
                    "no conversation has a token to train on, so every label would be -100: %s; "
                    "`tokenmill encode --chat --show` shows what is trained",
                    all.overlong > 0
                        ? tkm_spell("they are cut before their replies; raise --length").text
                        : tkm_spell("they have no reply of the assistant, or only replies of "
                                    "weight 0; check the roles, or give --train-on all")
                              .text);
}

static void warn_of_inputs(const tkm_session *session) {
    const tkm_pack *job = session->job;
    tkm_tally all = {0};
    for (size_t i = 0; i < job->sources.size; i++)
        tkm_tally_merge(&all, &session->sources[i].tally);
    tkm_encoding_warn(&job->encoding, &all, session->first_skip, job->options.warn,
                      job->options.context);
}

static tkm_status fill_alone(tkm_session *session, void *context, tkm_error *error) {
    (void)context;
    TKM_TRY(resume_or_start(session, error));
    TKM_TRY(tkm_staging_try_store(&session->staging, error));
    TKM_TRY(tkm_session_work(session, error));
    if (!session->staging.is_remote) return TKM_OK;
    /* Publishing in a store takes long enough to be interrupted, and resumes from here. */
    TKM_TRY(tkm_session_keep_progress(session, error));
    return tkm_session_finish_uploads(session, error);
}

static tkm_status name_inputs(const tkm_session *session, tkm_error *error) {
    for (size_t i = 0; i < session->job->sources.size; i++) {
        const tkm_pack_source *source = &session->job->sources.data[i];
        for (size_t file = 0; file < tkm_corpus_file_count(source->corpus); file++)
            TKM_TRY(tkm_writer_name_input(session->writer, source->name,
                                          tkm_corpus_file_at(source->corpus, file)->name, error));
    }
    return TKM_OK;
}

static tkm_status build(tkm_session *session, tkm_fill_fn fill, void *context, tkm_error *error) {
    tkm_pack *job = session->job;
    TKM_TRY(fill(session, context, error));
    warn_of_inputs(session);
    TKM_TRY(tkm_removed_check_some_kept(session, error));
    tkm_selection_warn(session);
    if (job->layout.trace) TKM_TRY(name_inputs(session, error));
    tkm_write_cursor *ends = tkm_arena_alloc(&session->arena, job->splits.size, sizeof *ends);
    if (!ends) return tkm_fail_memory(error);
    for (size_t i = 0; i < job->splits.size; i++) {
        TKM_TRY(refuse_empty(session, i, error));
        ends[i] = session->splits[i].rows.cursor;
    }
    TKM_TRY(refuse_untrained(session, error));
    json_t *manifest = NULL;
    TKM_TRY(tkm_contract_manifest(session, &manifest, error));
    tkm_buffer_free(&job->manifest);
    tkm_status status = tkm_removed_write(session, manifest, error);
    if (status == TKM_OK)
        status = tkm_writer_finish(session->writer, ends, manifest, job->encoding.threads,
                                   &job->manifest, error);
    json_decref(manifest);
    return status;
}

static void note_result(const tkm_session *session) {
    tkm_pack *job = session->job;
    job->result.manifest = job->manifest.data;
    for (size_t source = 0; source < job->sources.size; source++)
        for (size_t i = 0; i < tkm_corpus_file_count(job->sources.data[source].corpus); i++)
            job->result.input_bytes += session->sources[source].inputs[i].size;
}

tkm_status tkm_session_begin(tkm_session *session, const char *output, tkm_error *error) {
    tkm_pack *job = session->job;
    if (job->has_run) return tkm_fail(error, TKM_ERR_ARGUMENT, "a job runs once; make another");
    TKM_TRY(tkm_job_check(job, error));
    /* A recipe's splits say how rows are made, and there are none. */
    while (tkm_job_curates(job) && job->splits.size > 0)
        free(job->splits.data[--job->splits.size].parts.data);
    job->has_run = true;
    session->is_one_shot = tkm_job_is_one_shot(job);
    TKM_TRY(tkm_staging_name(&session->staging, output, error));
    TKM_TRY(tkm_corpus_feed_new(job, &session->corpus_feed, error));
    return tkm_session_reset(session, error);
}

tkm_status tkm_session_complete(tkm_session *session, tkm_fill_fn fill, void *context,
                                tkm_error *error) {
    tkm_pack *job = session->job;
    bool was_finished = false;
    if (!job->result.already_complete) {
        tkm_buffer_free(&job->manifest);
        TKM_TRY(tkm_session_find_finished(session, &was_finished, error));
        if (!was_finished) TKM_TRY(build(session, fill, context, error));
        TKM_TRY(tkm_session_publish(session, error));
    }
    note_result(session);
    if (was_finished) job->result.resumed_bytes = job->result.input_bytes;
    return TKM_OK;
}

static tkm_status run(tkm_session *session, const char *output, tkm_error *error) {
    TKM_TRY(tkm_session_begin(session, output, error));
    TKM_TRY(tkm_session_claim_output(session, error));
    bool has_plan = false;
    if (!session->job->result.already_complete)
        TKM_TRY(tkm_staging_find_plan(&session->staging, &has_plan, error));
    if (has_plan)
        return tkm_fail(error, TKM_ERR_BUSY,
                        "%s: has a plan for many machines; complete it with `tokenmill work` and "
                        "`finish`, or give it up by removing %s" TKM_STAGING_SUFFIX,
                        session->staging.output, session->staging.output);
    return tkm_session_complete(session, fill_alone, NULL, error);
}

/* A checkpoint outlasts a bad record too: --on-error skip goes on from it. What was read of a pipe
 * before an interruption is only a part, and is never kept. */
static bool is_worth_keeping(const tkm_session *session, tkm_status status) {
    const tkm_staging *staging = &session->staging;
    if (!tkm_lock_is_held(&staging->lock)) return false;
    if (tkm_staging_has_checkpoint(staging) || tkm_staging_has_plan(staging)) return true;
    if (session->is_one_shot && status == TKM_ERR_CANCELLED) return false;
    return status != TKM_OK && tkm_is_dataset(staging->dataset);
}

tkm_status tkm_pack_run(tkm_pack *job, const char *output, const tkm_pack_result **result,
                        tkm_error *error) {
    tkm_error own_error;
    if (!error) error = &own_error;
    if (result) *result = NULL;
    tkm_session session = {.job = job};
    tkm_name_options_of(job);
    tkm_status status = run(&session, output, error);
    tkm_name_options_as_usual();
    bool keeps_work = is_worth_keeping(&session, status);
    if (keeps_work && (status == TKM_ERR_IO || status == TKM_ERR_CANCELLED))
        tkm_error_append(error, "; the same command continues from the work in %s",
                         session.staging.folder);
    if (keeps_work && status == TKM_ERR_FORMAT)
        tkm_error_append(error, "; the work so far is kept in %s", session.staging.folder);
    tkm_session_end(&session, keeps_work);
    if (status == TKM_OK && result) *result = &job->result;
    return status;
}
