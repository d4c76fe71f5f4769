#include "pack/pipeline.h"

#include <pthread.h>
#include <stdlib.h>
#include <time.h>

#include "base/thread.h"

enum { SLOTS_PER_THREAD = 3, WATCH_NANOSECONDS = 100 * 1000 * 1000, SECOND = 1000 * 1000 * 1000 };

/* While each thread has this much waiting, no more is begun: huge records stay on disk. */
#define HELD_BYTES_PER_THREAD (16 * TKM_MIB)

typedef enum phase { FILLING, DIVIDED, FILLED } phase;

typedef struct node {
    tkm_slot slot;
    phase phase;
    size_t held_bytes;
    tkm_status status;
    tkm_error error;
    struct node *next;    /* In whichever queue holds it. */
    struct node *sibling; /* Among all nodes. */
} node;

typedef struct queue {
    node *first, *last;
    size_t size;
} queue;

struct tkm_pipeline {
    tkm_feed feed;
    tkm_sink sink;
    size_t threads, width;
    tkm_interval *interval;
    uint64_t next_watch;

    pthread_mutex_t lock; /* Guards the rest, and the interval. */
    pthread_cond_t changed;
    queue waiting; /* Filled or divided, in order of index. */
    queue pieces;  /* Of the first waiting slot, which they precede. */
    queue placed;
    node *spare, *all;
    size_t filling, writing, held_bytes;
    uint64_t next_index;
    const node *failure; /* The first that the feed met; an earlier one may yet be placed. */
    tkm_status status;
    tkm_error error;

    tkm_buffer scratches[]; /* Each thread has one to itself. */
};

static void enqueue(queue *line, node *item) {
    item->next = NULL;
    *(line->first ? &line->last->next : &line->first) = item;
    line->last = item;
    line->size++;
}

static void insert_by_index(queue *line, node *item) {
    node **link = &line->first;
    while (*link && (*link)->slot.index <= item->slot.index) link = &(*link)->next;
    item->next = *link;
    *link = item;
    line->size++;
}

static node *dequeue(queue *line) {
    node *item = line->first;
    line->first = item->next;
    line->size--;
    return item;
}

static void fail(tkm_pipeline *self, tkm_status status, const tkm_error *error) {
    if (status == TKM_OK || self->status != TKM_OK) return;
    self->status = status;
    self->error = *error;
}

static node *new_node(tkm_pipeline *self) {
    node *item = calloc(1, sizeof *item);
    if (!item) return NULL;
    item->sibling = self->all;
    self->all = item;
    item->slot.batch.width = self->width;
    item->slot.feed_state = calloc(1, self->feed.ops->state_size);
    item->slot.sink_state = calloc(1, TKM_MAX(self->sink.ops->state_size, 1));
    return item->slot.feed_state && item->slot.sink_state ? item : NULL;
}

/* The slot released last is used first: its buffers are still in this core's cache. */
static node *acquire(tkm_pipeline *self) {
    node *item = self->spare ? self->spare : new_node(self);
    if (!item) {
        self->status = tkm_fail_memory(&self->error);
        return NULL;
    }
    self->spare = item->next;
    tkm_token_batch_clear(&item->slot.batch);
    item->slot.index = TKM_NO_INDEX;
    item->slot.is_divided = false;
    item->phase = FILLING;
    return item;
}

static void release(tkm_pipeline *self, node *item) {
    item->next = self->spare;
    self->spare = item;
}

static void spend(tkm_interval *interval, uint64_t bytes) {
    interval->budget -= TKM_MIN(interval->budget, bytes);
}

static node *in_turn(const tkm_pipeline *self) {
    node *first = self->waiting.first;
    return first && first->slot.index == self->next_index ? first : NULL;
}

static void place(tkm_pipeline *self, node *item) {
    if (item->status == TKM_OK && self->feed.ops->place)
        item->status = self->feed.ops->place(self->feed.self, &item->slot, &item->error);
    tkm_tally_add(&self->interval->flow->tally, &item->slot.batch);
    if (item->status == TKM_OK && self->sink.ops->place)
        item->status = self->sink.ops->place(self->sink.self, &item->slot, &item->error);
    fail(self, item->status, &item->error);
    enqueue(&self->placed, item);
}

static void place_ready(tkm_pipeline *self) {
    tkm_flow *flow = self->interval->flow;
    while (self->status == TKM_OK && self->pieces.first && self->pieces.first->phase == FILLED)
        place(self, dequeue(&self->pieces));
    while (self->status == TKM_OK && !self->pieces.first) {
        node *item = in_turn(self);
        if (!item || item->phase != FILLED) break;
        place(self, dequeue(&self->waiting));
        /* Text is larger than its file where that is compressed, and smaller beside other fields.
         */
        uint64_t stored =
            item->slot.end.progress - TKM_MIN(item->slot.end.progress, flow->end.progress);
        spend(self->interval, TKM_MAX(stored, item->slot.batch.counted.text_bytes));
        flow->end = item->slot.end;
        self->held_bytes -= item->held_bytes;
        self->next_index++;
    }
    /* A failure with no index leaves a gap that nothing will fill. */
    if (self->failure && self->filling == 0 && !in_turn(self))
        fail(self, self->failure->status, &self->failure->error);
}

/* This and the next two are entered and left with the lock held, and drop it while they work. */
static void fill(tkm_pipeline *self, size_t worker) {
    node *item = acquire(self);
    if (!item) return;
    self->filling++;
    pthread_mutex_unlock(&self->lock);
    item->status = self->feed.ops->fill(self->feed.self, &item->slot, worker, &item->error);
    pthread_mutex_lock(&self->lock);
    self->filling--;
    if (item->status == TKM_OK && item->slot.index == TKM_NO_INDEX) {
        self->interval->at_end = true;
        release(self, item);
    } else {
        if (item->status != TKM_OK && !self->failure) self->failure = item;
        item->phase = item->status == TKM_OK && item->slot.is_divided ? DIVIDED : FILLED;
        item->held_bytes = item->slot.batch.ids.size + item->slot.batch.counted.text_bytes;
        self->held_bytes += item->held_bytes;
        insert_by_index(&self->waiting, item);
    }
    place_ready(self);
}

static void fill_piece(tkm_pipeline *self, node *whole, size_t worker) {
    node *piece = acquire(self);
    if (!piece) return;
    enqueue(&self->pieces, piece);
    if (!self->feed.ops->take_piece(self->feed.self, &whole->slot, &piece->slot))
        whole->phase = FILLED;
    pthread_mutex_unlock(&self->lock);
    piece->status =
        self->feed.ops->fill_piece(self->feed.self, &piece->slot, worker, &piece->error);
    pthread_mutex_lock(&self->lock);
    piece->phase = FILLED;
    place_ready(self);
}

static void write_placed(tkm_pipeline *self, size_t worker) {
    node *item = dequeue(&self->placed);
    if (self->sink.ops->write) {
        self->writing++;
        pthread_mutex_unlock(&self->lock);
        tkm_buffer *scratch = &self->scratches[worker];
        item->status = self->sink.ops->write(self->sink.self, &item->slot, scratch, &item->error);
        if (scratch->capacity > TKM_BATCH_KEPT_BYTES) tkm_buffer_free(scratch);
        pthread_mutex_lock(&self->lock);
        self->writing--;
        fail(self, item->status, &item->error);
    }
    release(self, item);
}

static bool wants_more(const tkm_pipeline *self) {
    const tkm_interval *interval = self->interval;
    return interval->budget > 0 && !interval->at_end && !interval->is_cancelled && !self->failure;
}

/* Pieces have slots of their own, or batches waiting behind a divided one could use them all. */
static bool work_once(tkm_pipeline *self, size_t worker) {
    size_t slots = SLOTS_PER_THREAD * self->threads;
    node *next = in_turn(self);
    if (self->placed.first)
        write_placed(self, worker);
    else if (next && next->phase == DIVIDED && self->pieces.size < slots)
        fill_piece(self, next, worker);
    else if (wants_more(self) && self->filling + self->waiting.size < slots &&
             self->held_bytes < HELD_BYTES_PER_THREAD * self->threads)
        fill(self, worker);
    else
        return false;
    return true;
}

static bool is_over(const tkm_pipeline *self) {
    bool is_empty =
        !self->waiting.first && !self->placed.first && self->filling + self->writing == 0;
    return self->status != TKM_OK || (is_empty && !wants_more(self));
}

static uint64_t now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (uint64_t)time.tv_sec * SECOND + (uint64_t)time.tv_nsec;
}

static void watch_if_due(tkm_pipeline *self) {
    if (self->interval->is_cancelled || now() < self->next_watch) return;
    tkm_flow flow = *self->interval->flow;
    pthread_mutex_unlock(&self->lock);
    bool goes_on = self->interval->watch(self->interval->context, &flow);
    pthread_mutex_lock(&self->lock);
    self->interval->is_cancelled = !goes_on;
    self->next_watch = now() + WATCH_NANOSECONDS;
}

static void wait_for_change(tkm_pipeline *self, bool is_watching) {
    if (!is_watching || self->interval->is_cancelled) {
        pthread_cond_wait(&self->changed, &self->lock);
        return;
    }
    struct timespec until = {(time_t)(self->next_watch / SECOND),
                             (long)(self->next_watch % SECOND)};
    pthread_cond_timedwait(&self->changed, &self->lock, &until);
}

static tkm_status run_side_task(tkm_interval *interval, tkm_error *error) {
    tkm_status status =
        interval->side_task ? interval->side_task(interval->context, error) : TKM_OK;
    interval->side_task = NULL;
    return status;
}

static tkm_status work(void *context, size_t worker, size_t task, tkm_error *error) {
    (void)task, (void)error;
    tkm_pipeline *self = context;
    tkm_error side_task_error;
    tkm_status side_task_status =
        worker == 0 ? run_side_task(self->interval, &side_task_error) : TKM_OK;
    pthread_mutex_lock(&self->lock);
    fail(self, side_task_status, &side_task_error);
    for (;;) {
        if (worker == 0 && !is_over(self)) watch_if_due(self);
        if (is_over(self)) break;
        if (work_once(self, worker))
            pthread_cond_broadcast(&self->changed);
        else
            wait_for_change(self, worker == 0);
    }
    pthread_cond_broadcast(&self->changed);
    pthread_mutex_unlock(&self->lock);
    return TKM_OK;
}

tkm_status tkm_pipeline_run(tkm_pipeline *pipeline, tkm_interval *interval, tkm_error *error) {
    pipeline->interval = interval;
    interval->at_end = interval->is_cancelled = false;
    /* The other threads may finish short work before the calling one has looked at it. */
    pthread_mutex_lock(&pipeline->lock);
    watch_if_due(pipeline);
    pthread_mutex_unlock(&pipeline->lock);
    TKM_TRY(tkm_parallel_for(pipeline->threads, pipeline->threads, work, pipeline, error));
    /* The other threads may have finished everything before this one began. */
    if (pipeline->status == TKM_OK) return run_side_task(interval, error);
    if (error) *error = pipeline->error;
    return pipeline->status;
}

tkm_status tkm_pipeline_new(tkm_feed feed, tkm_sink sink, size_t threads, size_t width,
                            tkm_pipeline **out, tkm_error *error) {
    tkm_pipeline *self = *out = calloc(1, sizeof *self + threads * sizeof *self->scratches);
    if (!self) return tkm_fail_memory(error);
    *self = (tkm_pipeline){.feed = feed, .sink = sink, .threads = threads, .width = width};
    pthread_mutex_init(&self->lock, NULL);
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&self->changed, &attributes);
    pthread_condattr_destroy(&attributes);
    return TKM_OK;
}

void tkm_pipeline_free(tkm_pipeline *pipeline) {
    if (!pipeline) return;
    while (pipeline->all) {
        node *item = pipeline->all;
        pipeline->all = item->sibling;
        tkm_slot *slot = &item->slot;
        if (slot->feed_state) pipeline->feed.ops->free_state(slot->feed_state);
        if (slot->sink_state && pipeline->sink.ops->free_state)
            pipeline->sink.ops->free_state(slot->sink_state);
        free(slot->feed_state);
        free(slot->sink_state);
        tkm_token_batch_free(&slot->batch);
        free(item);
    }
    for (size_t i = 0; i < pipeline->threads; i++) tkm_buffer_free(&pipeline->scratches[i]);
    pthread_cond_destroy(&pipeline->changed);
    pthread_mutex_destroy(&pipeline->lock);
    free(pipeline);
}
