#include "pack/run/output.h"

#include "base/storage/objects.h"
#include "job/chat_settings.h"
#include "pack/publish/contract.h"
#include "pack/publish/remote/output.h"
#include "pack/publish/same_chats.h"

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
    bool is_untouched = false;
    if (tkm_is_remote(folder))
        TKM_TRY(tkm_remote_output_is_untouched(folder, manifest, &is_untouched, error));
    if (is_untouched) return TKM_OK;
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

static tkm_status find_whether_unused(const tkm_staging *staging, bool *is_unused,
                                      tkm_error *error) {
    if (staging->is_remote) return tkm_remote_output_is_unused(staging, is_unused, error);
    tkm_strings names = {0};
    TKM_TRY(tkm_folder_list(staging->output, &names, error));
    *is_unused = names.size == 0;
    tkm_strings_free(&names);
    return TKM_OK;
}

/* `*manifest` stays NULL where the output is absent or holds nothing of worth. */
static tkm_status read_output(const tkm_staging *staging, json_t **manifest, tkm_buffer *text,
                              tkm_error *error) {
    const char *output = staging->output;
    tkm_path_kind kind;
    TKM_TRY(tkm_path_examine(output, &kind, error));
    if (kind == TKM_PATH_ABSENT) return TKM_OK;
    if (kind != TKM_PATH_FOLDER)
        return tkm_fail(error, TKM_ERR_EXISTS,
                        "%s: is a file; a dataset is a folder, so choose another output", output);
    tkm_status status = tkm_manifest_read(output, manifest, text, error);
    if (!is_damage(status)) return status;
    bool is_unused = false;
    if (status == TKM_ERR_NOT_FOUND) TKM_TRY(find_whether_unused(staging, &is_unused, error));
    if (is_unused) return TKM_OK;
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
    tkm_status status = read_output(&session->staging, &manifest, &job->manifest, error);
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
 * is the old one, so it is checked like any other. One for a store lacks its uploaded shards. */
tkm_status tkm_session_find_finished(tkm_session *session, bool *is_finished, tkm_error *error) {
    const char *folder = session->staging.dataset;
    if (session->staging.is_remote || tkm_staging_has_checkpoint(&session->staging) ||
        !tkm_is_dataset(folder))
        return TKM_OK;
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

/* Sets `*replaces` where the output must be replaced. Hours may have passed since it was examined.
 */
static tkm_status examine_output_again(const tkm_session *session, bool *replaces,
                                       tkm_error *error) {
    *replaces = has_foreign_manifest(session);
    if (*replaces) return TKM_OK;
    json_t *old = NULL;
    TKM_TRY(read_output(&session->staging, &old, NULL, error));
    *replaces = old != NULL;
    tkm_error_format(error, "%s: appeared during the run", session->staging.output);
    tkm_status status = old ? check_replaceable(session, old, error) : TKM_OK;
    json_decref(old);
    return status;
}

/* Whether the staged dataset is the output already. Another machine may have run the same job. */
static bool is_published(const tkm_staging *staging) {
    json_t *staged = NULL, *published = NULL;
    bool is_same = tkm_manifest_read(staging->dataset, &staged, NULL, NULL) == TKM_OK &&
                   tkm_manifest_read(staging->output, &published, NULL, NULL) == TKM_OK &&
                   json_equal(staged, published);
    if (is_same) (void)tkm_remote_output_is_untouched(staging->output, published, &is_same, NULL);
    json_decref(staged);
    json_decref(published);
    return is_same;
}

static tkm_status examine_store(void *context, bool *is_there, tkm_error *error) {
    const tkm_session *session = context;
    *is_there = !session->job->options.overwrite && is_published(&session->staging);
    return *is_there ? TKM_OK : examine_output_again(session, &(bool){false}, error);
}

/* The caller is asked at the last moment whether to go on. Ctrl-C also kills the program that feeds
 * a pipe, and the input then seems to have ended before any progress report has seen the signal. */
tkm_status tkm_session_publish(tkm_session *session, tkm_error *error) {
    bool replaces = false;
    TKM_TRY(tkm_job_check_inputs(session->job, error));
    if (session->staging.is_remote) {
        TKM_TRY(tkm_session_report(session, (tkm_pack_progress){"publishing", ""}, error));
        TKM_TRY(tkm_remote_output_publish(&session->staging, examine_store, session, error));
        return tkm_staging_drop_checkpoint(&session->staging, error);
    }
    TKM_TRY(examine_output_again(session, &replaces, error));
    TKM_TRY(tkm_staging_drop_checkpoint(&session->staging, error));
    TKM_TRY(tkm_session_report(session, (tkm_pack_progress){"checking", ""}, error));
    return tkm_staging_publish(&session->staging, replaces, error);
}

/* A store cannot swap two folders, so a run that was killed while publishing would have removed
 * the inputs that it needs to resume. Schemes are not compared, since s3a:// means s3:// too. */
static tkm_status refuse_inputs_inside(const tkm_pack *job, const char *output, tkm_error *error) {
    const char *folder = strstr(output, "://");
    size_t size = strlen(folder);
    for (size_t i = 0; i < job->sources.size; i++) {
        const tkm_corpus *corpus = job->sources.data[i].corpus;
        for (size_t file = 0; file < tkm_corpus_file_count(corpus); file++) {
            const char *path = tkm_corpus_file_at(corpus, file)->path, *rest = strstr(path, "://");
            if (rest && strncmp(rest, folder, size) == 0 && rest[size] == '/')
                return tkm_fail(error, TKM_ERR_EXISTS,
                                "%s: holds the input %s, which an interruption could lose; choose "
                                "another output",
                                output, path);
        }
    }
    return TKM_OK;
}

/* Unless a staging folder exists, the output is examined without the lock. So a
 * complete dataset may lie in a read-only place, and many processes may check it at once. */
tkm_status tkm_session_claim_output(tkm_session *session, tkm_error *error) {
    const tkm_pack *job = session->job;
    const tkm_staging *staging = &session->staging;
    if (staging->is_remote) TKM_TRY(refuse_inputs_inside(job, staging->output, error));
    bool has_plan = false;
    TKM_TRY(tkm_staging_find_plan(staging, &has_plan, error));
    bool is_quiet = !has_plan && tkm_path_kind_of(staging->folder) == TKM_PATH_ABSENT;
    if (is_quiet) TKM_TRY(examine_output(session, error));
    if (job->result.already_complete) return TKM_OK;
    TKM_TRY(tkm_staging_lock(&session->staging, error));
    if (!is_quiet) TKM_TRY(examine_output(session, error));
    /* A run that was killed just after it had published in a store has left its checkpoint. */
    bool is_spent = staging->is_remote && job->result.already_complete && is_published(staging);
    return is_spent ? tkm_staging_drop_checkpoint(staging, error) : TKM_OK;
}
