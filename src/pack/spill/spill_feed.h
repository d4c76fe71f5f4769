/* The feed that reads stretches of spills back. */
#ifndef TKM_PACK_SPILL_SPILL_FEED_H
#define TKM_PACK_SPILL_SPILL_FEED_H

#include <pthread.h>

#include "pack/spill/spill.h"

/* Consecutive documents. The first and the last may be cut short by the token bounds. */
typedef struct tkm_spill_stretch {
    const tkm_spill *spill;
    tkm_spill_size from, to;

    /* Its place in a split: the documents before it, and the tokens of its part. */
    uint64_t documents_before;
    uint64_t part_tokens_before, part_tokens;
} tkm_spill_stretch;

typedef TKM_ARRAY(tkm_spill_stretch) tkm_spill_stretches;

static inline tkm_spill_size tkm_stretch_size(const tkm_spill_stretch *stretch) {
    return tkm_spill_minus(stretch->to, stretch->from);
}

uint64_t tkm_stretches_bytes(const tkm_spill_stretches *stretches);

/* Replaces the stored key of the document at `at` in its spill, or returns false to leave it out.
 */
typedef bool (*tkm_key_fn)(const void *context, const tkm_spill_stretch *stretch, tkm_spill_size at,
                           uint64_t *key);

typedef enum tkm_spill_reading {
    TKM_READ_IN_ORDER,        /* A batch may end inside a document. */
    TKM_READ_SORTED_CHUNKS,   /* Each batch is whole documents, sorted by key. */
    TKM_READ_SORTED_STRETCHES /* Likewise, and is one stretch. Its mark is {last key, 1}. */
} tkm_spill_reading;

typedef struct tkm_spill_feed {
    const tkm_spill_stretches *stretches;
    tkm_spill_reading reading;
    size_t chunk_bytes;
    tkm_key_fn key; /* NULL keeps the stored keys. */
    const void *key_context;
    tkm_feed_position next; /* Where to start: a stretch, and the documents and tokens into it. */

    /* The feed's own. Start with PTHREAD_MUTEX_INITIALIZER and zeros. */
    pthread_mutex_t lock;
    uint64_t next_index, usual_documents;
} tkm_spill_feed;

tkm_feed tkm_spill_feed_of(tkm_spill_feed *feed);

#endif
