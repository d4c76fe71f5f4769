/* The last phase: each task writes its shards in its own folder. A split's last shard stays open,
 * as after a checkpoint, for `finish` to close. */
#include <stdlib.h>

#include "pack/order/assemble.h"
#include "pack/phases/encode.h"
#include "pack/phases/reorder.h"
#include "pack/phases/select.h"

static tkm_status write_share(tkm_task *task, size_t split, const tkm_shard_share *share,
                              tkm_ordered *ordered, tkm_error *error) {
    tkm_session *session = &task->session;
    TKM_TRY(tkm_ordered_open(task->plan, session, split, ordered, error));
    bool reaches_end = share->to.documents == tkm_stream_size(&ordered->stream).documents;
    tkm_stream_trim(&ordered->stream, share->from, share->to);
    session->flow = (tkm_flow){0};
    TKM_TRY(tkm_assemble_in_order(session, split, &ordered->stream, error));
    tkm_rows *rows = &session->splits[split].rows;
    if (reaches_end) TKM_TRY(tkm_rows_finish(rows, error));
    task->receipt.assembled.data[split] =
        (tkm_assembled){rows->lowest, rows->highest, reaches_end ? rows->cursor.shard_spans : 0};
    return TKM_OK;
}

static tkm_status assemble(tkm_task *task, const tkm_shard_share *shares, tkm_error *error) {
    tkm_session *session = &task->session;
    size_t splits = session->job->splits.size, tasks = tkm_plan_tasks(task->plan);
    bool has_work = false;
    for (size_t i = 0; i < splits; i++) {
        const tkm_shard_share *share = &shares[i * tasks + task->number];
        tkm_split_state *state = &session->splits[i];
        state->first_own_shard = share->first_shard;
        state->end_own_shard = share->end_shard;
        tkm_rows_restart(&state->rows, share->cursor, share->from.tokens);
        has_work |= share->first_shard < share->end_shard;
    }
    if (!has_work) return TKM_OK;
    TKM_TRY(tkm_gather_sources(task->plan, session, error));
    TKM_TRY(tkm_gather_selection(task->plan, session, error));
    session->staging.uploads = task->plan->uploads;
    TKM_TRY(tkm_task_open_writer(task, error));
    for (size_t i = 0; i < splits; i++) {
        const tkm_shard_share *share = &shares[i * tasks + task->number];
        TKM_TRY(TKM_PUSH(&task->receipt.assembled, error, (tkm_assembled){UINT32_MAX}));
        tkm_ordered ordered = {0};
        tkm_status status = share->first_shard < share->end_shard
                                ? write_share(task, i, share, &ordered, error)
                                : TKM_OK;
        tkm_ordered_close(&ordered);
        TKM_TRY(status);
    }
    TKM_TRY(tkm_writer_sync(session->writer, error));
    return tkm_session_finish_uploads(session, error);
}

tkm_status tkm_task_assemble(tkm_task *task, tkm_error *error) {
    tkm_receipt measured = {0};
    tkm_status status = tkm_receipt_load(task->plan, TKM_PHASE_MEASURE, 0, &measured, error);
    if (status == TKM_OK) status = assemble(task, measured.shares.data, error);
    tkm_receipt_free(&measured);
    return status;
}
