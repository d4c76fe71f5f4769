/* The phases from encode to assemble in one process. Documents go from the encoder straight to
 * their rows wherever their order allows; only the other sources are spilled first. */
#include <stdlib.h>

#include "base/page_cache.h"
#include "pack/order/assemble.h"
#include "pack/order/select.h"
#include "pack/order/tail.h"
#include "pack/phases/encode.h"
#include "pack/spill/spill_sink.h"

static tkm_status encode_source(tkm_session *session, size_t source, tkm_sink sink,
                                tkm_error *error) {
    const tkm_pack_source *given = &session->job->sources.data[source];
    if (tkm_session_begin_step(session)) {
        session->job->result.resumed_bytes += session->flow.end.progress;
        TKM_TRY(tkm_encode_range(session, source, NULL, session->staging.scratch, sink, error));
        TKM_TRY(tkm_session_digest_source(session, source, error));
        session->sources[source].tally = session->flow.tally;
        tkm_session_end_step(session);
    } else {
        session->job->result.resumed_bytes += tkm_corpus_size(given->corpus);
    }
    return tkm_expect_documents("source", given->name, given->expected_documents,
                                session->sources[source].tally.documents, error);
}

static tkm_status encode_with_tail(tkm_session *session, tkm_sink spill, tkm_error *error) {
    tkm_tail_sink tail = {session, tkm_rows_sink(&session->splits[0].rows), spill,
                          tkm_corpus_size(session->job->sources.data[0].corpus)};
    TKM_TRY(encode_source(session, 0, tkm_tail_sink_of(&tail), error));
    return tkm_tail_check(session, error);
}

tkm_status tkm_stream_encode(tkm_session *session, tkm_error *error) {
    tkm_partitioner partitioner = {&session->encoded, .count = 1};
    /* Starting over is impossible with a pipe, and would lose the work of earlier phases. */
    bool cuts_tail =
        !session->is_one_shot && session->steps_reached == 0 && tkm_job_cuts_tail(session->job);
    if (cuts_tail) TKM_TRY(encode_with_tail(session, tkm_spill_sink(&partitioner), error));
    for (size_t i = cuts_tail; i < session->job->sources.size; i++)
        if (session->sources[i].is_spilled)
            TKM_TRY(encode_source(session, i, tkm_spill_sink(&partitioner), error));
    return TKM_OK;
}

static tkm_status encode_split(tkm_session *session, size_t index, tkm_error *error) {
    const tkm_split *split = &session->job->splits.data[index];
    tkm_split_state *state = &session->splits[index];
    for (size_t i = 0; i < split->parts.size; i++) {
        size_t source = split->parts.data[i].source;
        TKM_TRY(encode_source(session, source, tkm_rows_sink(&state->rows), error));
        const tkm_tally *tally = &session->sources[source].tally;
        state->parts[i] = (tkm_part_size){tally->documents, tally->tokens, tally->tokens};
    }
    return TKM_OK;
}

static tkm_status assemble_split(tkm_session *session, size_t index, tkm_error *error) {
    if (!tkm_session_begin_step(session)) return TKM_OK;
    TKM_TRY(tkm_assemble(session, index, error));
    tkm_session_end_step(session);
    return TKM_OK;
}

/* It is no step: a resumed run selects again, with the same result. */
static tkm_status select_documents(tkm_session *session, tkm_error *error) {
    char *stem = tkm_path_join(session->staging.scratch, "view");
    tkm_status status = stem ? tkm_select(session, stem, error) : tkm_fail_memory(error);
    free(stem);
    return status;
}

/* A spill larger than the work between checkpoints has been synced by one. A smaller one is better
 * removed before it ever reaches the disk. */
static void drop_cached_spill(const tkm_session *session) {
    const tkm_pack *job = session->job;
    const tkm_spill *spill = &session->encoded;
    uint64_t bytes = (spill->size.tokens - spill->absent.tokens) * spill->width;
    if (!session->is_one_shot && bytes > job->options.checkpoint_bytes * job->encoding.threads)
        tkm_file_drop_cached(&spill->ids, job->encoding.threads);
}

tkm_status tkm_stream_assemble(tkm_session *session, tkm_error *error) {
    const tkm_pack *job = session->job;
    TKM_TRY(select_documents(session, error));
    tkm_spill_stretches *first = &session->splits[0].selected;
    tkm_stream_trim(first, session->encoded.absent, tkm_stream_size(first));
    for (size_t i = 0; i < job->splits.size; i++) {
        const tkm_split *split = &job->splits.data[i];
        TKM_TRY(tkm_split_is_direct(job, split) ? encode_split(session, i, error)
                                                : assemble_split(session, i, error));
        TKM_TRY(tkm_rows_finish(&session->splits[i].rows, error));
        TKM_TRY(tkm_expect_documents("split", split->given.name, split->given.expected_documents,
                                     session->splits[i].rows.documents, error));
    }
    drop_cached_spill(session);
    return TKM_OK;
}
