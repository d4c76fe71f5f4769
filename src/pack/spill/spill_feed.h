/* The feed that reads stretches of spills back. */
#ifndef TKM_PACK_SPILL_SPILL_FEED_H
#define TKM_PACK_SPILL_SPILL_FEED_H

#include <pthread.h>

#include "pack/pipeline.h"
#include "pack/spill/stream.h"

typedef enum tkm_spill_reading {
    TKM_READ_IN_ORDER,      /* A batch may end inside a document. */
    TKM_READ_SORTED_CHUNKS, /* Each batch is whole documents, sorted by key. */
    /* Likewise, and is one stretch. The position after it counts the split's documents so far. */
    TKM_READ_SORTED_STRETCHES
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
