/* Moves batches from a feed to a sink on many threads, keeping their order.
 *
 *     take (one at a time) -> fill (in parallel) -> place (in order) -> write (in parallel)
 *
 * A worker whose batch cannot be placed yet leaves it and takes another; whoever fills the gap
 * places both. So a slow batch holds up nobody until every slot is in use. */
#ifndef TKM_PACK_PIPELINE_H
#define TKM_PACK_PIPELINE_H

#include "pack/batch.h"

typedef struct tkm_slot {
    tkm_batch batch;
    uint64_t cost;    /* The bytes that it stands for; set by `take`. */
    bool is_divided;  /* Set by `fill`, in place of filling, for work too large for one thread. */
    void *feed_state; /* Both start zeroed, and stay with the slot as it is used again. */
    void *sink_state;
} tkm_slot;

typedef struct tkm_feed_ops {
    size_t state_size;
    tkm_status (*take)(void *self, tkm_slot *slot, bool *at_end, tkm_error *error);
    tkm_status (*fill)(void *self, tkm_slot *slot, size_t worker, tkm_error *error);

    /* Moves the next part of a divided slot's work to `piece`, which is then filled. Returns
     * whether any is left. `whole` is placed after its pieces, with the batch that it has. */
    bool (*take_piece)(void *self, tkm_slot *whole, tkm_slot *piece);
    void (*free_state)(void *state);
} tkm_feed_ops;

/* Any function may be NULL. */
typedef struct tkm_sink_ops {
    size_t state_size;
    tkm_status (*place)(void *self, tkm_slot *slot, tkm_error *error);
    tkm_status (*write)(void *self, tkm_slot *slot, tkm_error *error);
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
    uint64_t cost;
} tkm_flow;

/* A stretch of work, after which everything that was taken has been written. */
typedef struct tkm_leg {
    uint64_t budget; /* Lessened by each slot's cost; the leg ends at 0. */
    tkm_flow *flow;  /* Added to. */

    /* Both run on the calling thread while the others work: `chore` once unless it is NULL, and
     * `watch` about ten times a second. When `watch` returns false the leg ends early. */
    tkm_status (*chore)(void *context, tkm_error *error);
    bool (*watch)(void *context, const tkm_flow *flow);
    void *context;

    bool at_end, is_cancelled; /* Results. */
} tkm_leg;

typedef struct tkm_pipeline tkm_pipeline;

tkm_status tkm_pipeline_new(tkm_feed feed, tkm_sink sink, size_t threads, size_t width,
                            tkm_pipeline **out, tkm_error *error);
void tkm_pipeline_free(tkm_pipeline *pipeline);

/* Of several failures in the feed, it returns the earliest in the stream. After a failure the
 * pipeline can only be freed. */
tkm_status tkm_pipeline_run(tkm_pipeline *pipeline, tkm_leg *leg, tkm_error *error);

#endif
