/* From what is on disk to a published dataset: skip, refuse, resume or start afresh. */
#include "pack/run/run.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/folder.h"
#include "base/spelling.h"
#include "job/chat_settings.h"
#include "job/naming.h"
#include "job/settings.h"
#include "pack/order/select.h"
#include "pack/publish/contract.h"
#include "pack/publish/removed.h"
#include "pack/publish/same_chats.h"
#include "pack/run/checkpoint.h"

static bool report_check(void *session, uint64_t done, uint64_t total) {
    return tkm_session_report(session, (tkm_pack_progress){"checking", "", done, total}, NULL) ==
           TKM_OK;
}

static bool is_damage(tkm_status status) {
    return status == TKM_ERR_MISMATCH || status == TKM_ERR_FORMAT || status == TKM_ERR_NOT_FOUND ||
           status == TKM_ERR_UNSUPPORTED;
}

/* TKM_ERR_MISMATCH, with the reason, unless `folder` holds exactly what this job would write. */
static tkm_status check_dataset(tkm_session *session, const char *folder, const json_t *manifest,
                                tkm_error *error) {
    json_t *contract = json_object_get(manifest, "contract");
    bool has_early_chats = !tkm_manifest_is_curated(manifest) &&
                           json_object_get(contract, "chat") &&
                           !json_object_get(contract, "chat_rules");
    if (has_early_chats &&
        json_object_set_new(contract, "chat_rules", json_integer(TKM_CHAT_RULES)) != 0)
        return tkm_fail_memory(error);
    tkm_status status = tkm_contract_compare(session, manifest, error);
    if (status == TKM_OK && has_early_chats)
        status = tkm_check_same_chats(session->job, folder, error);
    if (status == TKM_ERR_MISMATCH) tkm_error_prefix(error, "%s", folder);
    TKM_TRY(status);
    tkm_verify_options options = {sizeof options, session->job->encoding.threads, report_check,
                                  session};
    status = tkm_dataset_verify(folder, &options, error);
    return is_damage(status) ? TKM_ERR_MISMATCH : status;
}

static uint64_t documents_of(const json_t *manifest, const char *group, const char *name) {
    const json_t *counts = json_object_get(json_object_get(manifest, group), name);
    return (uint64_t)json_integer_value(json_object_get(counts, "documents"));
}

/* Expected counts change no byte of the output, so they are not in the contract. */
static tkm_status check_expectations(tkm_session *session, const json_t *manifest,
                                     tkm_error *error) {
    tkm_pack *job = session->job;
    for (size_t i = 0; i < job->sources.size; i++) {
        const tkm_pack_source *source = &job->sources.data[i];
        TKM_TRY(tkm_expect_documents("source", source->name, source->expected_documents,
                                     documents_of(manifest, "sources", source->name), error));
    }
    for (size_t i = 0; i < job->splits.size; i++) {
        const tkm_pack_split *split = &job->splits.data[i].given;
        TKM_TRY(tkm_expect_documents("split", split->name, split->expected_documents,
                                     documents_of(manifest, "splits", split->name), error));
    }
    return TKM_OK;
}

/* `*manifest` stays NULL where the output is absent or an empty folder. */
static tkm_status read_output(const char *output, json_t **manifest, tkm_buffer *text,
                              tkm_error *error) {
    tkm_path_kind kind = tkm_path_kind_of(output);
    if (kind == TKM_PATH_ABSENT) return TKM_OK;
    if (kind != TKM_PATH_FOLDER)
        return tkm_fail(error, TKM_ERR_EXISTS,
                        "%s: is a file; a dataset is a folder, so choose another output", output);
    tkm_strings names = {0};
    TKM_TRY(tkm_folder_list(output, &names, error));
    bool is_empty = names.size == 0;
    tkm_strings_free(&names);
    tkm_status status = is_empty ? TKM_OK : tkm_manifest_read(output, manifest, text, error);
    if (!is_damage(status)) return status;
    if (status == TKM_ERR_NOT_FOUND)
        tkm_error_format(error, "%s: exists, and has no " TKM_MANIFEST_NAME, output);
    tkm_error_append(error, "; a folder that no manifest lists is never replaced, so move it "
                            "or choose another output");
    return TKM_ERR_EXISTS;
}

static tkm_status check_replaceable(const tkm_session *session, const json_t *manifest,
                                    tkm_error *error) {
    if (!session->job->options.overwrite) {
        tkm_error_append(error, "; replace it with --overwrite, or choose another output");
        return TKM_ERR_EXISTS;
    }
    tkm_status status = tkm_manifest_check_strays(session->staging.output, manifest, error);
    if (status != TKM_ERR_MISMATCH) return status;
    tkm_error_append(error, ", since --overwrite removes only what the manifest lists");
    return TKM_ERR_EXISTS;
}

static bool has_foreign_manifest(const tkm_session *session) {
    const tkm_pack *job = session->job;
    const char *output = session->staging.output;
    return job->foreign_manifest_lists_output && tkm_path_kind_of(output) == TKM_PATH_FOLDER &&
           job->foreign_manifest_lists_output(job->foreign_manifest);
}

static tkm_status examine_output(tkm_session *session, tkm_error *error) {
    tkm_pack *job = session->job;
    json_t *manifest = NULL;
    tkm_status status = read_output(session->staging.output, &manifest, &job->manifest, error);
    if (!manifest)
        return status == TKM_ERR_EXISTS && has_foreign_manifest(session) ? TKM_OK : status;
    status = check_dataset(session, session->staging.output, manifest, error);
    job->result.already_complete = status == TKM_OK;
    if (status == TKM_OK)
        status = check_expectations(session, manifest, error);
    else if (status == TKM_ERR_MISMATCH)
        status = check_replaceable(session, manifest, error);
    json_decref(manifest);
    return status;
}

/* A run may have died between finishing and publishing. But after an exchange the staged dataset
 * is the old one, so it is checked like any other. */
static tkm_status find_finished(tkm_session *session, bool *is_finished, tkm_error *error) {
    const char *folder = session->staging.dataset;
    if (tkm_staging_has_checkpoint(&session->staging) || !tkm_is_dataset(folder)) return TKM_OK;
    json_t *manifest = NULL;
    tkm_status status = tkm_manifest_read(folder, &manifest, &session->job->manifest, error);
    if (status == TKM_OK) status = check_dataset(session, folder, manifest, error);
    *is_finished = status == TKM_OK;
    if (*is_finished)
        status = check_expectations(session, manifest, error);
    else if (is_damage(status))
        status = TKM_OK;
    json_decref(manifest);
    return status;
}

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
    return tkm_session_work(session, error);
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

/* Sets `*replaces` where the output must be replaced. Hours may have passed since it was examined.
 */
static tkm_status examine_output_again(const tkm_session *session, bool *replaces,
                                       tkm_error *error) {
    *replaces = has_foreign_manifest(session);
    if (*replaces) return TKM_OK;
    json_t *old = NULL;
    TKM_TRY(read_output(session->staging.output, &old, NULL, error));
    *replaces = old != NULL;
    tkm_error_format(error, "%s: appeared during the run", session->staging.output);
    tkm_status status = old ? check_replaceable(session, old, error) : TKM_OK;
    json_decref(old);
    return status;
}

/* The caller is asked at the last moment whether to go on. Ctrl-C also kills the program that feeds
 * a pipe, and the input then seems to have ended before any progress report has seen the signal. */
static tkm_status publish(tkm_session *session, tkm_error *error) {
    bool replaces = false;
    TKM_TRY(tkm_job_check_inputs(session->job, error));
    TKM_TRY(examine_output_again(session, &replaces, error));
    TKM_TRY(tkm_staging_drop_checkpoint(&session->staging, error));
    TKM_TRY(tkm_session_report(session, (tkm_pack_progress){"checking", ""}, error));
    return tkm_staging_publish(&session->staging, replaces, error);
}

/* Unless a staging folder exists, the output is examined without the lock. So a
 * complete dataset may lie in a read-only place, and many processes may check it at once. */
tkm_status tkm_session_claim_output(tkm_session *session, tkm_error *error) {
    const tkm_pack *job = session->job;
    bool is_quiet = tkm_path_kind_of(session->staging.folder) == TKM_PATH_ABSENT;
    if (is_quiet) TKM_TRY(examine_output(session, error));
    if (job->result.already_complete) return TKM_OK;
    TKM_TRY(tkm_staging_lock(&session->staging, error));
    return is_quiet ? TKM_OK : examine_output(session, error);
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
        TKM_TRY(find_finished(session, &was_finished, error));
        if (!was_finished) TKM_TRY(build(session, fill, context, error));
        TKM_TRY(publish(session, error));
    }
    note_result(session);
    if (was_finished) job->result.resumed_bytes = job->result.input_bytes;
    return TKM_OK;
}

static tkm_status run(tkm_session *session, const char *output, tkm_error *error) {
    TKM_TRY(tkm_session_begin(session, output, error));
    TKM_TRY(tkm_session_claim_output(session, error));
    if (!session->job->result.already_complete && tkm_staging_has_plan(&session->staging))
        return tkm_fail(error, TKM_ERR_BUSY,
                        "%s: has a plan for many machines; complete it with `tokenmill work` and "
                        "`finish`, or give it up by removing %s",
                        session->staging.output, session->staging.folder);
    return tkm_session_complete(session, fill_alone, NULL, error);
}

/* A checkpoint outlasts a bad record too: --on-error skip goes on from it. What was read of a pipe
 * before an interruption is only a part, and is never kept. */
static bool is_worth_keeping(const tkm_session *session, tkm_status status) {
    const tkm_staging *staging = &session->staging;
    if (!tkm_lock_is_held(&staging->lock)) return false;
    if (tkm_staging_has_plan(staging) || tkm_staging_has_checkpoint(staging)) return true;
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
