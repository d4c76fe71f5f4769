#include "pack/order/assemble.h"

#include <stdlib.h>

#include "base/folder.h"
#include "pack/order/order.h"
#include "pack/order/sort.h"

tkm_status tkm_assemble_in_order(tkm_session *session, size_t split,
                                 const tkm_spill_stretches *stretches, tkm_error *error) {
    const tkm_pack *job = session->job;
    tkm_spill_feed feed = {stretches, TKM_READ_IN_ORDER, job->encoding.chunk_bytes,
                           .next = session->flow.end, .lock = PTHREAD_MUTEX_INITIALIZER};
    tkm_step_work work = {"writing",
                          job->splits.data[split].given.name,
                          tkm_stream_bytes(stretches),
                          tkm_spill_feed_of(&feed),
                          tkm_rows_sink(&session->splits[split].rows),
                          &session->flow};
    return tkm_session_run_step(session, &work, error);
}

tkm_status tkm_assemble(tkm_session *session, size_t split, tkm_error *error) {
    const tkm_spill_stretches *stretches = &session->splits[split].selected;
    const tkm_split *given = &session->job->splits.data[split];
    if (stretches->size == 0) return TKM_OK;
    if (!tkm_split_is_reordered(session->job, given))
        return tkm_assemble_in_order(session, split, stretches, error);
    char *folder = tkm_path_join(session->staging.scratch, "buckets");
    if (!folder) return tkm_fail_memory(error);
    tkm_order order;
    tkm_sorting sorting = {given->given.name, folder, tkm_order_key, &order,
                           tkm_rows_sink(&session->splits[split].rows)};
    tkm_status status = tkm_order_start(&order, session, split, error);
    if (status == TKM_OK) status = tkm_sort_documents(session, &sorting, stretches, error);
    tkm_order_free(&order);
    free(folder);
    return status;
}
