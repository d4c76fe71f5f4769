/* The work of a word cache's client that waits for a flush. */
#ifndef TKM_TOKENIZER_FAST_BACKLOG_H
#define TKM_TOKENIZER_FAST_BACKLOG_H

#include "tokenizer/fast/probe.h"

enum { TKM_RING_SIZE = 1 << 19 }; /* In ids. */

/* Ids are copied so many at a time, so every list of them has that much room past its end. */
enum { TKM_ID_STRIDE = 8 };

/* Probes of TKM_PROBE_WORDS words go on until they have left so many ids or stragglers. */
enum { TKM_PROBE_WORDS = 1024, TKM_ENOUGH_IDS = 16384, TKM_ENOUGH_STRAGGLERS = 256 };
enum { TKM_MOST_STRAGGLERS = TKM_ENOUGH_STRAGGLERS + TKM_PROBE_WORDS, TKM_MOST_NOTED_ENDS = 256 };

/* A place among the probes' results, whose place among the caller's ids is wanted. */
typedef struct tkm_noted_end {
    size_t *end;
    size_t id_count, straggler_count;
} tkm_noted_end;

/* What a client has probed, and not yet appended to the caller's ids. */
typedef struct tkm_cache_backlog {
    tkm_probe_results probed;
    uint32_t probed_ids[TKM_ENOUGH_IDS + TKM_PROBE_WORDS * TKM_INLINE_IDS + TKM_ID_STRIDE];
    tkm_straggler stragglers[TKM_MOST_STRAGGLERS];
    tkm_noted_end ends[TKM_MOST_NOTED_ENDS];
    size_t end_count;

    /* Each straggler has an answer, which says where in `found` its ids are. Those of misses are
     * given out from the front, and the others from the back. */
    tkm_miss answers[TKM_MOST_STRAGGLERS];
    uint16_t answer_of[TKM_MOST_STRAGGLERS], straggler_of_miss[TKM_MOST_STRAGGLERS];
    uint16_t miss_by_home[2048]; /* Only a hint, so it is never cleared. */
    size_t miss_count;
    tkm_ids found;
} tkm_cache_backlog;

/* Most lists are a few ids long, and then this takes no branch that depends on their length. */
TKM_ALWAYS_INLINE uint32_t *tkm_copy_ids(uint32_t *to, const uint32_t *from, size_t count) {
    memcpy(to, from, TKM_ID_STRIDE * sizeof *to);
    for (size_t at = TKM_ID_STRIDE; at < count; at += TKM_ID_STRIDE)
        memcpy(to + at, from + at, TKM_ID_STRIDE * sizeof *to);
    return to + count;
}

static inline uint64_t tkm_stage_flag(const tkm_cache_client *client) {
    return client->stage == TKM_STAGE_PART ? TKM_KEY_PART : TKM_KEY_PIECE;
}

/* Gives each of the first `count` stragglers its answer, from the ring or from the client's
 * resolver, and puts the resolver's into the cache. */
tkm_status tkm_answer_stragglers(tkm_cache *cache, const tkm_cache_client *client, size_t count,
                                 tkm_error *error);

#endif
