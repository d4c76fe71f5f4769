/* The list of phases in one process, and the steps by which a checkpoint counts its progress. */
#include "pack/phases/task.h"
#include "pack/run/checkpoint.h"

tkm_status tkm_session_digest_source(tkm_session *session, size_t source, tkm_error *error) {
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
        TKM_TRY(tkm_corpus_feed_open_pass(session->corpus_feed, i, (tkm_source_reading){0}, error));
        TKM_TRY(tkm_session_digest_source(session, i, error));
    }
    return TKM_OK;
}

bool tkm_session_begin_step(tkm_session *session) {
    return session->steps_reached++ >= session->steps_done;
}

void tkm_session_end_step(tkm_session *session) {
    session->steps_done++;
    session->flow = (tkm_flow){0};
}

tkm_status tkm_session_keep_progress(tkm_session *session, tkm_error *error) {
    if (session->is_one_shot || session->steps_reached < session->steps_done) return TKM_OK;
    TKM_TRY(tkm_checkpoint_take(session, error));
    return tkm_checkpoint_save(session, error);
}

/* The checkpoint keeps the finished task for a resumed run, which would otherwise start over. */
static tkm_status run_as_one_task(tkm_session *session, tkm_phase phase, tkm_error *error) {
    if (!tkm_session_begin_step(session)) return TKM_OK;
    TKM_TRY(tkm_tasks_prepare(session->plan, error));
    if (!tkm_task_is_done(session->plan, phase, 0))
        TKM_TRY(tkm_task_attempt(session->plan, session->job, phase, 0, error));
    tkm_session_end_step(session);
    return tkm_session_keep_progress(session, error);
}

static tkm_status run_phases(tkm_session *session, tkm_error *error) {
    tkm_pack *job = session->job;
    tkm_task_cut everything[] = {{0}, {job->sources.size}};
    tkm_task_plan plan = {job, {everything, TKM_COUNT(everything)}, session->staging.scratch};
    session->plan = &plan;
    tkm_status status = TKM_OK;
    for (tkm_phase phase = 0; phase < TKM_PHASE_COUNT && status == TKM_OK; phase++) {
        const tkm_phase_ops *ops = &tkm_phases[phase];
        if (!tkm_phase_is_needed(job, phase) || ops->is_streamed_later) continue;
        status = ops->stream ? ops->stream(session, error) : run_as_one_task(session, phase, error);
    }
    if (status == TKM_OK && tkm_job_curates(job)) status = tkm_stream_keep(session, error);
    session->plan = NULL;
    return status;
}

/* A run that wrote some of a held-out tail into rows starts over; see order/tail.h. */
tkm_status tkm_session_work(tkm_session *session, tkm_error *error) {
    tkm_status status = run_phases(session, error);
    if (!session->tail.was_missed) return status;
    tkm_warn(session->job->options.warn, session->job->options.context, "%s", error->message);
    tkm_tail_state found = {.is_known = true, .documents_before = session->tail.documents_before};
    TKM_TRY(tkm_session_reset(session, error));
    TKM_TRY(tkm_staging_clear(&session->staging, error));
    TKM_TRY(tkm_session_open_files(session, error));
    session->tail = found;
    session->job->result.resumed_bytes = 0;
    return run_phases(session, error);
}
