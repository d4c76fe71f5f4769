/* The sink that writes batches to one spill, or deals their documents out to several by key. */
#ifndef TKM_PACK_SPILL_SPILL_SINK_H
#define TKM_PACK_SPILL_SPILL_SINK_H

#include "pack/pipeline.h"
#include "pack/spill/spill.h"

/* Which of `count` equal ranges of keys holds `key`. */
static inline size_t tkm_key_range(uint64_t key, size_t count) {
    return (size_t)((__uint128_t)key * count >> 64);
}

typedef struct tkm_key_bounds {
    uint64_t lowest, highest;
} tkm_key_bounds;

/* Unless `count` is 1, each batch is sorted by key, and the key's bits after the first `used_bits`
 * choose the spill. Batches have every column that the spills have. */
typedef struct tkm_partitioner {
    tkm_spill *spills;
    unsigned used_bits;
    size_t count;
    tkm_key_bounds *keys; /* Unless NULL, receives those of each spill that is not empty. */
} tkm_partitioner;

tkm_sink tkm_spill_sink(tkm_partitioner *partitioner);

#endif
