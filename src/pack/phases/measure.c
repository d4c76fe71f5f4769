/* Where each shard begins depends on every row before it. One task finds those places from the
 * documents' lengths alone, and gives each assembling task a run of shards. */
#include <stdlib.h>

#include "pack/phases/encode.h"
#include "pack/phases/reorder.h"
#include "pack/phases/select.h"
#include "pack/run/checkpoint.h"

/* The rows are advanced by steps of this many documents, or of about a chunk. A task may repeat a
 * step's work at each end of its share. */
enum { STEP_DOCUMENTS = 4096 };

/* A place from which rows can be laid out afresh. */
typedef struct restart_point {
    tkm_write_cursor cursor;
    tkm_spill_size at;
} restart_point;

/* The step in which one shard ends and the next begins. */
typedef struct shard_boundary {
    restart_point before;
    tkm_spill_size after;
} shard_boundary;

typedef struct measuring {
    tkm_task *task;
    tkm_rows *rows;
    tkm_ordered ordered;
    TKM_ARRAY(shard_boundary) boundaries;
    tkm_counts ends; /* Of the step's documents. */
    uint64_t tokens;
    tkm_pack_progress progress;
} measuring;

static tkm_status step(measuring *self, bool is_last, tkm_error *error) {
    tkm_rows *rows = self->rows;
    restart_point before = {rows->cursor, {rows->documents, rows->position - rows->waiting}};
    TKM_TRY(tkm_rows_skip(rows, self->ends.data, self->ends.size, self->tokens, error));
    if (is_last) TKM_TRY(tkm_rows_skip_finish(rows, error));
    self->ends.size = self->tokens = 0;
    while (self->boundaries.size < rows->cursor.shard)
        TKM_TRY(TKM_PUSH(&self->boundaries, error,
                         (shard_boundary){before, {rows->documents, rows->position}}));

    uint64_t done = tkm_spill_bytes((tkm_spill_size){rows->documents, rows->position},
                                    self->task->plan->job->width);
    if (done - self->progress.done < TKM_GIB) return TKM_OK;
    self->progress.done = done;
    return tkm_session_report(&self->task->session, self->progress, error);
}

static tkm_status add_document(void *context, const tkm_spilled_document *document,
                               tkm_error *error) {
    measuring *self = context;
    self->tokens += document->tokens;
    TKM_TRY(TKM_PUSH(&self->ends, error, self->tokens));
    bool is_full =
        self->ends.size == STEP_DOCUMENTS || self->tokens * document->stretch->spill->width >=
                                                 self->task->plan->job->encoding.chunk_bytes;
    return is_full ? step(self, false, error) : TKM_OK;
}

/* Rows that are cut without regard to documents need only the number of tokens. */
static tkm_status advance_by_tokens(measuring *self, tkm_spill_size all, tkm_error *error) {
    uint64_t size = self->task->plan->job->encoding.chunk_bytes;
    while (self->rows->position < all.tokens) {
        self->tokens = TKM_MIN(size, all.tokens - self->rows->position);
        TKM_TRY(step(self, false, error));
    }
    self->rows->documents = all.documents;
    return TKM_OK;
}

/* A boundary is a position in tokens; this finds the document there. One that a boundary cuts in
 * two belongs to both tasks. */
static tkm_status find_documents(const measuring *self, tkm_shard_share *share, bool is_last,
                                 tkm_error *error) {
    const tkm_row_shape *shape = &self->rows->shape;
    tkm_spill_size next;
    if (shape->packing != TKM_PACK_DOCUMENTS) {
        TKM_TRY(tkm_stream_find(&self->ordered.stream, share->from.tokens, &next, error));
        share->from.documents = next.documents - (next.tokens > share->from.tokens);
    }
    if (is_last || tkm_must_measure_documents(shape)) return TKM_OK;
    TKM_TRY(tkm_stream_find(&self->ordered.stream, share->to.tokens, &next, error));
    share->to.documents = next.documents;
    return TKM_OK;
}

static tkm_status assign_shards(const measuring *self, tkm_spill_size all, tkm_error *error) {
    const tkm_write_cursor *end = &self->rows->cursor;
    uint64_t shards = end->shard + (end->rows > end->shard_first_row);
    size_t tasks = tkm_plan_tasks(self->task->plan);
    for (size_t i = 0; i < tasks; i++) {
        tkm_shard_share share = {shards * i / tasks, shards * (i + 1) / tasks, .to = all};
        if (share.first_shard < share.end_shard) {
            bool is_last = share.end_shard == shards;
            if (!is_last) share.to = self->boundaries.data[share.end_shard - 1].after;
            if (share.first_shard > 0) {
                share.cursor = self->boundaries.data[share.first_shard - 1].before.cursor;
                share.from = self->boundaries.data[share.first_shard - 1].before.at;
            }
            TKM_TRY(find_documents(self, &share, is_last, error));
        }
        TKM_TRY(TKM_PUSH(&self->task->receipt.shares, error, share));
    }
    return TKM_OK;
}

static tkm_status measure_split(measuring *self, size_t index, tkm_error *error) {
    tkm_task *task = self->task;
    const tkm_pack_split *split = &task->plan->job->splits.data[index].given;
    const tkm_spill_stretches *stream = &self->ordered.stream;
    TKM_TRY(tkm_ordered_open(task->plan, &task->session, index, &self->ordered, error));
    tkm_spill_size all = tkm_stream_size(stream);
    TKM_TRY(tkm_expect_documents("split", split->name, split->expected_documents, all.documents,
                                 error));
    self->progress = (tkm_pack_progress){"ordering", split->name, 0, tkm_stream_bytes(stream)};
    TKM_TRY(tkm_must_measure_documents(&self->rows->shape)
                ? tkm_stream_scan(stream, add_document, self, error)
                : advance_by_tokens(self, all, error));
    TKM_TRY(step(self, true, error));
    TKM_TRY(assign_shards(self, all, error));
    return tkm_rows_transfer(&(tkm_transfer){&task->receipt.ends, .error = error}, self->rows);
}

tkm_status tkm_task_measure(tkm_task *task, tkm_error *error) {
    TKM_TRY(tkm_gather_sources(task->plan, &task->session, error));
    TKM_TRY(tkm_gather_selection(task->plan, &task->session, error));
    TKM_TRY(tkm_task_open_writer(task, error));
    for (size_t i = 0; i < task->plan->job->splits.size; i++) {
        measuring self = {task, &task->session.splits[i].rows};
        tkm_status status = measure_split(&self, i, error);
        tkm_ordered_close(&self.ordered);
        free(self.boundaries.data);
        free(self.ends.data);
        TKM_TRY(status);
    }
    return TKM_OK;
}
