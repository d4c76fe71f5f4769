/* Sorting without moving ids: the index is sorted in memory, and then each document is read from
 * where it lies. That saves writing the ids again, where scattered reads are cheap. */
#ifndef TKM_PACK_ORDER_GATHER_H
#define TKM_PACK_ORDER_GATHER_H

#include "pack/pipeline.h"
#include "pack/spill/keyed.h"
#include "pack/spill/stream.h"

/* The memory that it takes for each document. */
#define TKM_GATHER_DOCUMENT_BYTES (sizeof(tkm_spill_entry) + 2 * sizeof(tkm_keyed))

typedef struct tkm_gather_settings {
    const tkm_spill_stretches *stretches; /* Not empty. All their ids are in one spill. */
    tkm_key_fn key;                       /* NULL keeps the stored keys. */
    const void *key_context;
    unsigned used_bits; /* Below 64. All keys agree in so many first bits. */
    size_t threads, chunk_bytes;
    bool reads_ahead; /* Have the system read all the ids into its cache first, in order. */

    /* The feed's positions count documents in `at[0]`, from `documents_before`. It leaves out
     * those before `start`. */
    uint64_t documents_before;
    tkm_feed_position start;
} tkm_gather_settings;

typedef struct tkm_gather tkm_gather;

/* Reads and sorts the index. Free `*out` also after a failure. */
tkm_status tkm_gather_new(const tkm_gather_settings *settings, tkm_gather **out, tkm_error *error);
void tkm_gather_free(tkm_gather *gather);

/* Whole documents in order of key, and equal keys in the order of the stretches. */
tkm_feed tkm_gather_feed(tkm_gather *gather);

#endif
