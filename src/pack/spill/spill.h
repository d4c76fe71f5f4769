/* Encoded documents that wait on disk for their place: a file of ids, and an index beside it. */
#ifndef TKM_PACK_SPILL_SPILL_H
#define TKM_PACK_SPILL_SPILL_H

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

static inline tkm_spill_size tkm_spill_plus(tkm_spill_size one, tkm_spill_size other) {
    return (tkm_spill_size){one.documents + other.documents, one.tokens + other.tokens};
}

static inline tkm_spill_size tkm_spill_minus(tkm_spill_size one, tkm_spill_size other) {
    return (tkm_spill_size){one.documents - other.documents, one.tokens - other.tokens};
}

typedef struct tkm_spill_chain tkm_spill_chain;

/* {0} is a closed, empty one. Closing keeps the size. */
typedef struct tkm_spill {
    tkm_file ids, index;
    size_t width;
    tkm_spill_size size;
    tkm_spill_chain *chain; /* In place of the two files, where others wrote it in parts. */
} tkm_spill;

/* Opens or creates STEM.ids and STEM.index. TKM_ERR_MISMATCH if they hold less than its size. */
tkm_status tkm_spill_open(tkm_spill *spill, const char *stem, size_t width, tkm_error *error);
/* The same for a spill that has its width and must exist. It is closed after a failure. */
tkm_status tkm_spill_open_to_read(tkm_spill *spill, const char *stem, tkm_error *error);
void tkm_spill_close(tkm_spill *spill);
tkm_status tkm_spill_sync(const tkm_spill *spill, tkm_error *error);
tkm_status tkm_spill_remove(tkm_spill *spill, tkm_error *error); /* It must be open. */

static inline uint64_t tkm_spill_bytes(tkm_spill_size size, size_t width) {
    return size.tokens * width + size.documents * sizeof(tkm_spill_entry);
}

tkm_status tkm_spill_read_index(const tkm_spill *spill, uint64_t first, size_t count,
                                tkm_spill_entry *entries, tkm_error *error);
tkm_status tkm_spill_read_ids(const tkm_spill *spill, uint64_t first, size_t count, char *ids,
                              tkm_error *error);

/* For an index whose ends do not rise. */
tkm_status tkm_spill_fail_damaged(const tkm_spill *spill, tkm_error *error);

/* Where a document begins; one past the last, the number of tokens. */
tkm_status tkm_spill_start(const tkm_spill *spill, uint64_t document, uint64_t *token,
                           tkm_error *error);

/* How many documents begin before `token`. */
tkm_status tkm_spill_count_before(const tkm_spill *spill, uint64_t token, uint64_t *documents,
                                  tkm_error *error);

/* Which of `count` equal ranges of keys holds `key`. */
static inline size_t tkm_key_range(uint64_t key, size_t count) {
    return (size_t)((__uint128_t)key * count >> 64);
}

/* The sink that deals batches out to `count` spills. Unless that is 1, each batch is sorted by key,
 * and the key's bits after the first `used_bits` choose the spill. */
typedef struct tkm_partitioner {
    tkm_spill *spills;
    unsigned used_bits;
    size_t count;
} tkm_partitioner;

tkm_sink tkm_spill_sink(tkm_partitioner *partitioner);

#endif
