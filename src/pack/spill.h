/* Encoded documents that wait on disk for their place: a file of ids, and an index beside it. */
#ifndef TKM_PACK_SPILL_H
#define TKM_PACK_SPILL_H

#include "base/file.h"
#include "pack/pipeline.h"

typedef struct tkm_spill_entry {
    uint64_t end; /* In ids from the start of the file. */
    uint64_t key;
} tkm_spill_entry;

typedef TKM_ARRAY(tkm_spill_entry) tkm_spill_entries;

typedef struct tkm_spill_size {
    uint64_t documents, tokens;
} tkm_spill_size;

/* {0} is a closed, empty one. Closing keeps the size. */
typedef struct tkm_spill {
    tkm_file ids, index;
    size_t width;
    tkm_spill_size size;
} tkm_spill;

/* Opens or creates STEM.ids and STEM.index. TKM_ERR_MISMATCH if they hold less than its size. */
tkm_status tkm_spill_open(tkm_spill *spill, const char *stem, size_t width, tkm_error *error);
void tkm_spill_close(tkm_spill *spill);
tkm_status tkm_spill_sync(const tkm_spill *spill, tkm_error *error);
tkm_status tkm_spill_remove(tkm_spill *spill, tkm_error *error); /* It must be open. */

static inline uint64_t tkm_spill_bytes(tkm_spill_size size, size_t width) {
    return size.tokens * width + size.documents * sizeof(tkm_spill_entry);
}

/* Where a document begins; one past the last, the number of tokens. */
tkm_status tkm_spill_start(const tkm_spill *spill, uint64_t document, uint64_t *token,
                           tkm_error *error);

/* How many documents begin before `token`. */
tkm_status tkm_spill_count_before(const tkm_spill *spill, uint64_t token, uint64_t *documents,
                                  tkm_error *error);

/* The sink that deals batches out to 2^bits spills. Unless `bits` is 0, each batch is sorted by
 * key, and the key's bits after the first `used_bits` choose the spill. */
typedef struct tkm_spill_dealer {
    tkm_spill *spills;
    unsigned used_bits, bits;
} tkm_spill_dealer;

tkm_sink tkm_spill_sink(tkm_spill_dealer *dealer);

#endif
