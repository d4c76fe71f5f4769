/* A file's digest from parts that threads read in any order. Each part is hashed by the thread
 * that has it in its cache. */
#ifndef TKM_CORPUS_SOURCE_SUMS_H
#define TKM_CORPUS_SOURCE_SUMS_H

#include "base/digest.h"
#include "base/file.h"

typedef struct tkm_file_sum {
    tkm_digest digest;
    uint64_t size;
    bool is_known;
} tkm_file_sum;

typedef struct tkm_block_sums tkm_block_sums;

/* `result` is filled once all `size` bytes have been added. */
tkm_status tkm_block_sums_new(uint64_t size, tkm_file_sum *result, tkm_block_sums **out,
                              tkm_error *error);
void tkm_block_sums_free(tkm_block_sums *sums);

/* Waits until the earlier parts of the same block have been added. Accepts NULL `sums`. */
tkm_status tkm_block_sums_add(tkm_block_sums *sums, uint64_t offset, tkm_bytes part,
                              tkm_error *error);

/* For a part that will never come: nobody waits any longer. Accepts NULL. */
void tkm_block_sums_abandon(tkm_block_sums *sums);

/* Reads and adds one whole block. */
tkm_status tkm_block_sums_read(tkm_block_sums *sums, const tkm_file *file, size_t block,
                               tkm_error *error);

#endif
