/* Sorting a split by key on many machines. The keys are cut into one range for each task. A dealing
 * task groups its share of the documents by range, in one spill; a sorting task takes its range
 * from every such spill, and sorts it. So every read and write is of many documents, and the number
 * of files grows with the tasks and not with their square. */
#include "pack/phases/reorder.h"

#include <stdlib.h>

#include "pack/order/order.h"
#include "pack/order/sort.h"
#include "pack/phases/encode.h"
#include "pack/phases/select.h"
#include "pack/spill/spill_sink.h"

/* Batches grow with the number of ranges, so that each write is about 1/16 of a chunk: 32 KiB. */
enum { RANGES_PER_CHUNK = 16, LEAST_BATCH_CHUNKS = 4 };
#define MOST_BATCH_BYTES (16 * TKM_MIB)

typedef struct dealing {
    tkm_task *task;
    size_t ranges;
    tkm_spill_size *starts;     /* Of each range in the spill, and the last one's end. */
    tkm_spill_stretches *share; /* The split's selection, and then this task's share of it. */
    tkm_order order;
    tkm_spill spill;
} dealing;

static tkm_spill keyed_spill(const tkm_pack *job) {
    return (tkm_spill){job->width, tkm_row_columns(job) | TKM_COLUMN_BIT(TKM_DOCUMENT_KEY)};
}

static tkm_spill sorted_spill(const tkm_pack *job) {
    return (tkm_spill){job->width, tkm_row_columns(job)};
}

static tkm_status take_share(dealing *self, tkm_error *error) {
    tkm_spill_size all = tkm_stream_size(self->share), bounds[2] = {{0}, all};
    for (size_t side = 0; side < 2; side++) {
        size_t before = self->task->number + side;
        uint64_t token = (uint64_t)((__uint128_t)all.tokens * before / self->ranges);
        if (before < self->ranges)
            TKM_TRY(tkm_stream_find(self->share, token, &bounds[side], error));
    }
    tkm_stream_trim(self->share, bounds[0], bounds[1]);
    return TKM_OK;
}

static tkm_status count_document(void *context, const tkm_spilled_document *document,
                                 tkm_error *error) {
    (void)error;
    dealing *self = context;
    uint64_t key = 0;
    if (!tkm_order_key(&self->order, document, &key)) return TKM_OK;
    tkm_spill_size *next = &self->starts[tkm_key_range(key, self->ranges) + 1];
    *next = tkm_spill_plus(*next, (tkm_spill_size){1, document->tokens});
    return TKM_OK;
}

/* All ranges share one pair of files. Each is written as a spill that starts at its own offset. */
static tkm_status write_ranges(dealing *self, const char *name, tkm_error *error) {
    tkm_session *session = &self->task->session;
    tkm_partitioner partitioner = {
        tkm_arena_alloc(&session->arena, self->ranges, sizeof(tkm_spill)), .count = self->ranges};
    if (!partitioner.spills) return tkm_fail_memory(error);
    for (size_t i = 0; i < self->ranges; i++) {
        partitioner.spills[i] = self->spill;
        partitioner.spills[i].size = self->starts[i];
    }
    size_t chunks = TKM_MAX(self->ranges / RANGES_PER_CHUNK, (size_t)LEAST_BATCH_CHUNKS);
    tkm_spill_feed feed = {self->share,
                           TKM_READ_SORTED_CHUNKS,
                           TKM_MIN(chunks * session->job->encoding.chunk_bytes, MOST_BATCH_BYTES),
                           tkm_order_key,
                           &self->order,
                           .lock = PTHREAD_MUTEX_INITIALIZER};
    tkm_flow dealt = {0};
    tkm_step_work work = {"ordering",
                          name,
                          tkm_stream_bytes(self->share),
                          tkm_spill_feed_of(&feed),
                          tkm_spill_sink(&partitioner),
                          &dealt};
    return tkm_session_run_step(session, &work, error);
}

static tkm_status deal_split(dealing *self, size_t index, tkm_error *error) {
    tkm_session *session = &self->task->session;
    const tkm_split *split = &session->job->splits.data[index];
    if (!tkm_split_is_reordered(session->job, split)) return TKM_OK;
    TKM_TRY(tkm_order_start(&self->order, session, index, error));
    TKM_TRY(take_share(self, error));
    TKM_TRY(tkm_stream_scan(self->share, count_document, self, error));
    for (size_t i = 0; i < self->ranges; i++)
        self->starts[i + 1] = tkm_spill_plus(self->starts[i], self->starts[i + 1]);
    TKM_TRY(tkm_task_open_spill(self->task, index, &self->spill, error));
    self->spill.size = self->starts[self->ranges];
    return write_ranges(self, split->given.name, error);
}

tkm_status tkm_task_deal(tkm_task *task, tkm_error *error) {
    size_t ranges = tkm_plan_tasks(task->plan), splits = task->plan->job->splits.size;
    tkm_spill_sizes *starts = &task->receipt.ranges;
    for (size_t i = 0; i < splits * (ranges + 1); i++)
        TKM_TRY(TKM_PUSH(starts, error, (tkm_spill_size){0}));
    TKM_TRY(tkm_gather_sources(task->plan, &task->session, error));
    TKM_TRY(tkm_gather_selection(task->plan, &task->session, error));
    for (size_t i = 0; i < splits; i++) {
        dealing self = {task, ranges, starts->data + i * (ranges + 1),
                        &task->session.splits[i].selected, .spill = keyed_spill(task->plan->job)};
        tkm_status status = deal_split(&self, i, error);
        tkm_order_free(&self.order);
        TKM_TRY(tkm_task_close_spill(task, &self.spill, status, error));
    }
    return TKM_OK;
}

/* Chains a split's part of each task's spill: one range of keys where they were dealt, else all. */
static tkm_status chain_tasks(const tkm_task_plan *plan, tkm_phase phase, size_t split,
                              size_t range, tkm_spill *chain, tkm_error *error) {
    size_t tasks = tkm_plan_tasks(plan);
    tkm_status status = TKM_OK;
    for (size_t number = 0; number < tasks && status == TKM_OK; number++) {
        tkm_receipt receipt = {0};
        status = tkm_receipt_load(plan, phase, number, &receipt, error);
        if (status == TKM_OK) {
            tkm_spill_size all[] = {{0}, receipt.spills.data[split]};
            const tkm_spill_size *region =
                phase == TKM_PHASE_DEAL ? &receipt.ranges.data[split * (tasks + 1) + range] : all;
            status = tkm_task_chain(plan, phase, number, split, region, chain, error);
        }
        tkm_receipt_free(&receipt);
    }
    return status;
}

/* The product's low 64 bits keep the order of one range's keys, and spread them evenly again. */
static bool key_within_range(const void *ranges, const tkm_spilled_document *document,
                             uint64_t *key) {
    *key = document->entry->columns[TKM_DOCUMENT_KEY] * *(const size_t *)ranges;
    return true;
}

static tkm_status sort_split(tkm_task *task, size_t index, const char *buckets, tkm_spill *dealt,
                             tkm_spill *sorted, tkm_error *error) {
    const tkm_split *split = &task->plan->job->splits.data[index];
    if (!tkm_split_is_reordered(task->plan->job, split)) return TKM_OK;
    TKM_TRY(chain_tasks(task->plan, TKM_PHASE_DEAL, index, task->number, dealt, error));
    if (dealt->size.documents == 0) return TKM_OK;
    TKM_TRY(tkm_task_open_spill(task, index, sorted, error));
    size_t ranges = tkm_plan_tasks(task->plan);
    tkm_partitioner partitioner = {sorted, .count = 1};
    tkm_sorting sorting = {split->given.name, buckets, key_within_range, &ranges,
                           tkm_spill_sink(&partitioner)};
    tkm_spill_stretch all = {dealt, .to = dealt->size};
    task->session.flow = (tkm_flow){0};
    return tkm_sort_documents(&task->session, &sorting, &(tkm_spill_stretches){&all, 1}, error);
}

tkm_status tkm_task_sort(tkm_task *task, tkm_error *error) {
    char *buckets = tkm_path_join(task->folder, "buckets");
    tkm_status status = buckets ? TKM_OK : tkm_fail_memory(error);
    for (size_t i = 0; i < task->plan->job->splits.size && status == TKM_OK; i++) {
        tkm_spill dealt = keyed_spill(task->plan->job), sorted = sorted_spill(task->plan->job);
        status = sort_split(task, i, buckets, &dealt, &sorted, error);
        tkm_spill_close(&dealt);
        status = tkm_task_close_spill(task, &sorted, status, error);
    }
    free(buckets);
    return status;
}

tkm_status tkm_ordered_open(const tkm_task_plan *plan, tkm_session *session, size_t split,
                            tkm_ordered *out, tkm_error *error) {
    if (!tkm_split_is_reordered(plan->job, &plan->job->splits.data[split])) {
        out->stream = session->splits[split].selected;
        session->splits[split].selected = (tkm_spill_stretches){0};
        return TKM_OK;
    }
    out->sorted = sorted_spill(plan->job);
    TKM_TRY(chain_tasks(plan, TKM_PHASE_SORT, split, 0, &out->sorted, error));
    if (out->sorted.size.documents == 0) return TKM_OK;
    return TKM_PUSH(&out->stream, error, (tkm_spill_stretch){&out->sorted, .to = out->sorted.size});
}

void tkm_ordered_close(tkm_ordered *ordered) {
    free(ordered->stream.data);
    tkm_spill_close(&ordered->sorted);
}
