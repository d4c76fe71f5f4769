#include "pack/publish/removed.h"

#include <inttypes.h>

static tkm_status write_source(tkm_session *session, size_t source, tkm_error *error) {
    uint64_t count = session->sources[source].tally.removed;
    if (count == 0) return TKM_OK;
    tkm_removed_file file = {session->job, source};
    char name[TKM_REMOVED_NAME_SIZE];
    tkm_removed_file_name(&file, name);
    TKM_TRY(tkm_writer_add_file(session->writer, name, &file.output, error));
    if (session->task_logs.size == 0)
        TKM_TRY(tkm_removed_file_add(&file, session->staging.scratch, count, 0, error));
    for (size_t i = 0; i < session->task_logs.size; i++) {
        const tkm_task_log *log = &session->task_logs.data[i];
        if (log->source == source)
            TKM_TRY(tkm_removed_file_add(&file, log->folder, log->count, log->lines_before, error));
    }
    return tkm_output_end(file.output, file.size, error);
}

tkm_status tkm_removed_write(tkm_session *session, tkm_error *error) {
    for (size_t i = 0; i < session->job->sources.size; i++)
        TKM_TRY(write_source(session, i, error));
    return TKM_OK;
}

tkm_status tkm_removed_check_some_kept(const tkm_session *session, tkm_error *error) {
    for (size_t i = 0; i < session->job->sources.size; i++) {
        const tkm_tally *tally = &session->sources[i].tally;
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
