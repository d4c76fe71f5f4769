/* Moves batches from a feed to a sink on many threads, keeping their order.
 *
 *     fill (in parallel) -> place (in order) -> write (in parallel)
 *
 * A worker whose batch cannot be placed yet leaves it and fills another; whoever fills the gap
 * places both. So a slow batch holds up nobody until every slot is in use. */
#ifndef TKM_PACK_PIPELINE_H
#define TKM_PACK_PIPELINE_H

#include "pack/token_batch.h"

/* A place in a feed, from which another like it can go on. {0} is the start. */
typedef struct tkm_feed_position {
    uint64_t progress; /* The bytes before it. */
    uint64_t at[3];    /* As the feed likes. */
} tkm_feed_position;

/* The index of a slot that got no work: the feed has ended, or failed at no known place. */
#define TKM_NO_INDEX UINT64_MAX

typedef struct tkm_slot {
    uint64_t index; /* 0, 1, 2 and so on. */
    tkm_token_batch batch;
    tkm_feed_position end;
    bool is_divided;  /* It is too much for one thread, and is to be filled in pieces. */
    void *feed_state; /* Both start zeroed, and stay with the slot as it is used again. */
    void *sink_state;
} tkm_slot;

typedef struct tkm_feed_ops {
    size_t state_size;
    /* Claims the next work, sets `index` and `end`, and fills the batch or divides the slot. */
    tkm_status (*fill)(void *self, tkm_slot *slot, size_t worker, tkm_error *error);

    /* Moves the next part of a divided slot's work to `piece`, and returns whether any is left.
     * `whole` is placed after its pieces, with the batch that it has. */
    bool (*take_piece)(void *self, tkm_slot *whole, tkm_slot *piece);
    tkm_status (*fill_piece)(void *self, tkm_slot *piece, size_t worker, tkm_error *error);
    void (*free_state)(void *state);

    /* May be NULL. Sees each slot in order, just before the sink does. */
    tkm_status (*place)(void *self, tkm_slot *slot, tkm_error *error);
} tkm_feed_ops;

/* Any function may be NULL. */
typedef struct tkm_sink_ops {
    size_t state_size;
    tkm_status (*place)(void *self, tkm_slot *slot, tkm_error *error);
    /* `scratch` is this thread's; its room lasts from call to call, and its size stays 0. */
    tkm_status (*write)(void *self, tkm_slot *slot, tkm_buffer *scratch, tkm_error *error);
    void (*free_state)(void *state);
} tkm_sink_ops;

typedef struct tkm_feed {
    const tkm_feed_ops *ops;
    void *self;
} tkm_feed;

typedef struct tkm_sink {
    const tkm_sink_ops *ops;
    void *self;
} tkm_sink;

/* What has been placed. */
typedef struct tkm_flow {
    tkm_tally tally;
    tkm_feed_position end;
} tkm_flow;

/* A stretch of work, after which everything that was begun has been written. */
typedef struct tkm_interval {
    uint64_t budget; /* Bytes of input, lessened as they are placed; the interval ends at 0. */
    tkm_flow *flow;  /* Added to. */

    /* Both run on the calling thread while the others work: `side_task` once unless it is NULL, and
     * `watch` about ten times a second. When `watch` returns false the interval ends early. */
    tkm_status (*side_task)(void *context, tkm_error *error);
    bool (*watch)(void *context, const tkm_flow *flow);
    void *context;

    bool at_end, is_cancelled; /* Results. */
} tkm_interval;

typedef struct tkm_pipeline tkm_pipeline;

tkm_status tkm_pipeline_new(tkm_feed feed, tkm_sink sink, size_t threads, size_t width,
                            tkm_pipeline **out, tkm_error *error);
void tkm_pipeline_free(tkm_pipeline *pipeline);

/* Of several failures in the feed, it returns the earliest in the stream. After a failure the
 * pipeline can only be freed. */
tkm_status tkm_pipeline_run(tkm_pipeline *pipeline, tkm_interval *interval, tkm_error *error);

#endif
