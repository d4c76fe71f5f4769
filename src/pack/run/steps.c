/* The steps of a run: first the sources that must be spilled, then each split in turn. */
#include <stdlib.h>

#include "pack/order/assemble.h"
#include "pack/run/session.h"

/* Through the corpus feed's pass, which has hashed whatever it read. */
static tkm_status digest_source(tkm_session *session, size_t source, tkm_error *error) {
    const tkm_pack_source *given = &session->job->sources.data[source];
    size_t count = tkm_corpus_file_count(given->corpus);
    tkm_input_digest *inputs = tkm_arena_alloc(&session->arena, count, sizeof *inputs);
    if (!inputs) return tkm_fail_memory(error);
    tkm_pack_progress progress = {"checking", given->name, .total = tkm_corpus_size(given->corpus)};
    for (size_t i = 0, reported = 0; i < count; i++) {
        TKM_TRY(tkm_pass_digest(tkm_corpus_feed_pass(session->corpus_feed), i, &inputs[i].digest,
                                &inputs[i].size, error));
        progress.done += inputs[i].size;
        if (i + 1 == count || progress.done - reported < 256 * TKM_MIB) continue;
        reported = progress.done;
        TKM_TRY(tkm_session_report(session, progress, error));
    }
    session->sources[source].inputs = inputs;
    return TKM_OK;
}

tkm_status tkm_session_digest_inputs(tkm_session *session, tkm_error *error) {
    for (size_t i = 0; i < session->job->sources.size; i++) {
        if (session->sources[i].inputs) continue;
        tkm_feed unused;
        TKM_TRY(tkm_corpus_feed_open(session->corpus_feed, session->job->sources.data[i].corpus,
                                     (tkm_feed_position){0}, &unused, error));
        TKM_TRY(digest_source(session, i, error));
    }
    return TKM_OK;
}

static void end_step(tkm_session *session) {
    session->steps_done++;
    session->flow = (tkm_flow){0};
}

/* `*step` counts the steps, done or not. */
static tkm_status encode_source(tkm_session *session, uint64_t *step, size_t source, tkm_sink sink,
                                tkm_error *error) {
    const tkm_pack_source *given = &session->job->sources.data[source];
    tkm_step_work work = {"encoding", given->name, tkm_corpus_size(given->corpus), .sink = sink,
                          .flow = &session->flow};
    bool is_done = (*step)++ < session->steps_done;
    session->job->result.resumed_bytes += is_done ? work.total : session->flow.end.progress;
    if (!is_done) {
        TKM_TRY(tkm_corpus_feed_open(session->corpus_feed, given->corpus, session->flow.end,
                                     &work.feed, error));
        TKM_TRY(tkm_session_run_step(session, &work, error));
        TKM_TRY(digest_source(session, source, error));
        const char *skip = tkm_pass_first_skip(tkm_corpus_feed_pass(session->corpus_feed));
        if (skip && !session->first_skip) session->first_skip = strdup(skip);
        if (skip && !session->first_skip) return tkm_fail_memory(error);
        session->sources[source].tally = session->flow.tally;
        end_step(session);
    }
    return tkm_expect_documents("source", given->name, given->expected_documents,
                                session->sources[source].tally.documents, error);
}

static tkm_status encode_split(tkm_session *session, uint64_t *step, size_t index,
                               tkm_error *error) {
    const tkm_split *split = &session->job->splits.data[index];
    tkm_split_state *state = &session->splits[index];
    for (size_t i = 0; i < split->parts.size; i++) {
        size_t source = split->parts.data[i].source;
        TKM_TRY(encode_source(session, step, source, tkm_rows_sink(&state->rows), error));
        const tkm_tally *tally = &session->sources[source].tally;
        state->parts[i] = (tkm_spill_size){tally->documents, tally->tokens};
    }
    return TKM_OK;
}

static tkm_status assemble_split(tkm_session *session, uint64_t *step, size_t index,
                                 tkm_error *error) {
    tkm_spill_stretches stretches = {0};
    tkm_status status = tkm_select_documents(session, index, &stretches, error);
    if (status == TKM_OK && (*step)++ >= session->steps_done) {
        status = tkm_assemble(session, index, &stretches, error);
        end_step(session);
    }
    free(stretches.data);
    return status;
}

tkm_status tkm_session_work(tkm_session *session, tkm_error *error) {
    const tkm_pack *job = session->job;
    uint64_t step = 0;
    for (size_t i = 0; i < job->sources.size; i++) {
        tkm_partitioner partitioner = {&session->sources[i].spill, .count = 1};
        if (partitioner.spills->ids.path)
            TKM_TRY(encode_source(session, &step, i, tkm_spill_sink(&partitioner), error));
    }
    for (size_t i = 0; i < job->splits.size; i++) {
        const tkm_split *split = &job->splits.data[i];
        TKM_TRY(tkm_split_is_direct(job, split) ? encode_split(session, &step, i, error)
                                                : assemble_split(session, &step, i, error));
        TKM_TRY(tkm_rows_finish(&session->splits[i].rows, error));
        TKM_TRY(tkm_expect_documents("split", split->given.name, split->given.expected_documents,
                                     session->splits[i].rows.documents, error));
    }
    return TKM_OK;
}
