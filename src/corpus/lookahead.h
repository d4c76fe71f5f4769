/* Which later files the readers of a pass decode while they wait for their turn. The pass's lock
 * guards all of it, except a slot that is busy. */
#ifndef TKM_CORPUS_LOOKAHEAD_H
#define TKM_CORPUS_LOOKAHEAD_H

#include "corpus/source/ahead.h"

/* Each may have two files open. */
enum { TKM_MOST_FILES_AHEAD = 47 };

typedef struct tkm_ahead_slot {
    size_t file; /* 0 while the slot is unused: the first file is never a later one. */
    tkm_source *source;
    bool is_busy;
    uint64_t rests_until; /* The index of the chunk at which it is tried again. */
} tkm_ahead_slot;

typedef struct tkm_lookahead {
    tkm_ahead_budget budget;
    tkm_ahead_slot slots[TKM_MOST_FILES_AHEAD + 1];
} tkm_lookahead;

/* The nearest file after `current` that can be advanced now, or NULL. `chunk` is the index of the
 * pass's next chunk. */
tkm_ahead_slot *tkm_lookahead_find(tkm_lookahead *lookahead, const tkm_reading *reading,
                                   size_t current, uint64_t chunk);

/* Decodes one chunk of a busy slot, without the lock. */
void tkm_lookahead_advance(tkm_lookahead *lookahead, const tkm_reading *reading,
                           tkm_ahead_slot *slot, uint64_t chunk, tkm_claim *workspace);

static inline tkm_ahead_slot *tkm_lookahead_slot(tkm_lookahead *lookahead, size_t file) {
    return &lookahead->slots[file % TKM_COUNT(lookahead->slots)];
}

#endif
