#include "pack/publish/removed.h"

#include <inttypes.h>

#include "stages/stage.h"

static tkm_status write_source(tkm_session *session, size_t source, json_t *counts,
                               tkm_error *error) {
    uint64_t count = session->sources[source].tally.removed;
    if (count == 0) return TKM_OK;
    tkm_removed_file file = {session->job, source, json_object()};
    TKM_TRY(tkm_json_put(counts, "samples", file.samples, error));
    char name[TKM_REMOVED_NAME_SIZE];
    tkm_source_file_name(session->job, source, "removed/", "", name);
    TKM_TRY(tkm_writer_add_file(session->writer, name, &file.output, error));
    tkm_status status = TKM_OK;
    if (session->task_logs.size == 0)
        status = tkm_removed_file_add(&file, session->staging.scratch, count, 0, error);
    for (size_t i = 0; i < session->task_logs.size && status == TKM_OK; i++) {
        const tkm_task_log *log = &session->task_logs.data[i];
        if (log->source == source)
            status = tkm_removed_file_add(&file, log->folder, log->count, log->lines_before, error);
    }
    tkm_removed_file_free(&file);
    TKM_TRY(status);
    return tkm_output_end(file.output, file.size, error);
}

tkm_status tkm_removed_write(tkm_session *session, json_t *manifest, tkm_error *error) {
    const json_t *sources = json_object_get(manifest, "sources");
    for (size_t i = 0; i < session->job->sources.size; i++)
        TKM_TRY(write_source(session, i,
                             json_object_get(sources, session->job->sources.data[i].name), error));
    return TKM_OK;
}

/* Then an earlier source has those documents. */
static bool are_all_copies(const tkm_tally *tally) {
    size_t stage = tkm_stage_place("dedup");
    uint64_t copies = 0;
    for (size_t i = tkm_first_outcome(stage, false); i < tkm_first_outcome(stage, true); i++)
        copies += tally->outcomes[i].documents;
    return copies > 0 && tally->documents == 0;
}

tkm_status tkm_removed_check_some_kept(const tkm_session *session, tkm_error *error) {
    for (size_t i = 0; i < session->job->sources.size; i++) {
        const tkm_tally *tally = &session->sources[i].tally;
        tkm_stages_review(session->job->sources.data[i].name, tally, session->job->options.warn,
                          session->job->options.context);
        if (tkm_job_curates(session->job) || are_all_copies(tally)) continue;
        if (tally->documents > 0 || tally->removed == 0 || tally->overlong > 0) continue;
        tkm_error_format(error, "source \"%s\" keeps no document",
                         session->job->sources.data[i].name);
        const char *separator = ":";
        tkm_outcome outcome;
        for (size_t k = 0; (outcome = tkm_outcome_at(k)).name; k++) {
            if (!outcome.removes || tally->outcomes[k].documents == 0) continue;
            tkm_error_append(error, "%s %s removed %" PRIu64, separator, outcome.name,
                             tally->outcomes[k].documents);
            separator = ",";
        }
        tkm_error_append(error, "; ask for less, or leave the source out");
        return TKM_ERR_FORMAT;
    }
    return TKM_OK;
}
