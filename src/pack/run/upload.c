/* Sending closed shards to the store while a run goes on, and freeing their room on the disk. */
#include "pack/run/session.h"

static uint64_t first_own(const tkm_split_state *split, uint64_t number) {
    return TKM_MAX(number, split->first_own_shard);
}

static uint64_t end_of_closed(const tkm_session *session, const tkm_split_state *split) {
    uint64_t end = split->rows.cursor.shard;
    return session->is_task ? TKM_MIN(end, split->end_own_shard) : end;
}

static bool has_closed_more(const tkm_session *session) {
    for (size_t i = 0; i < session->job->splits.size; i++) {
        const tkm_split_state *split = &session->splits[i];
        if (first_own(split, split->shards.sent) < end_of_closed(session, split)) return true;
    }
    return false;
}

/* A resumed run writes again into the shard that its checkpoint falls in, so that one stays. */
static tkm_status drop_sent(tkm_session *session, tkm_error *error) {
    TKM_TRY(tkm_uploads_wait(&session->uploads, error));
    for (size_t i = 0; i < session->job->splits.size; i++) {
        tkm_split_state *split = &session->splits[i];
        tkm_shard_marks *marks = &split->shards;
        uint64_t end =
            tkm_session_can_resume(session) ? TKM_MIN(marks->sent, marks->saved) : marks->sent;
        for (marks->dropped = first_own(split, marks->dropped); marks->dropped < end;)
            TKM_TRY(tkm_writer_drop_shard(session->writer, i, marks->dropped++, error));
    }
    return TKM_OK;
}

static tkm_status add_file(void *uploads, const char *name, const tkm_file_facts *facts,
                           tkm_error *error) {
    return tkm_uploads_add(uploads, name, facts->size, tkm_digest_hex(facts->digest).text, error);
}

/* Waiting for the shards before keeps the disk from filling when the network is the slower. */
tkm_status tkm_session_start_uploads(tkm_session *session, tkm_error *error) {
    if (!session->uploads.address || !has_closed_more(session)) return TKM_OK;
    TKM_TRY(drop_sent(session, error));
    for (size_t i = 0; i < session->job->splits.size; i++) {
        tkm_split_state *split = &session->splits[i];
        uint64_t *sent = &split->shards.sent;
        for (*sent = first_own(split, *sent); *sent < end_of_closed(session, split); ++*sent)
            TKM_TRY(tkm_writer_visit_shard(session->writer, i, *sent, add_file, &session->uploads,
                                           error));
    }
    tkm_uploads_start(&session->uploads);
    return TKM_OK;
}

tkm_status tkm_session_finish_uploads(tkm_session *session, tkm_error *error) {
    if (!session->uploads.address) return TKM_OK;
    TKM_TRY(tkm_session_start_uploads(session, error));
    return drop_sent(session, error);
}
