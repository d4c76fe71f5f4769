/* An open split, for the files that read it.
 *
 * A local one is mapped whole when it is opened. One at an address maps each part when it is first
 * needed, so it is read only between tkm_pager_enter() and tkm_pager_leave(). */
#ifndef TKM_DATASET_READER_H
#define TKM_DATASET_READER_H

#include "dataset/catalog.h"
#include "dataset/trace/trace.h"

typedef struct tkm_split_shard {
    uint64_t first_row, first_token; /* In the split. */
    bool is_mapped;
    tkm_mapped_shard files;
    tkm_batches batches;
} tkm_split_shard;

struct tkm_dataset {
    char *folder;
    tkm_catalog catalog;
    tkm_buffer manifest;
    tkm_dataset_columns columns;
    TKM_ARRAY(const char *) splits;
    const json_t *listed_shards;
    tkm_split_shard *shards; /* One more than there are, which has the split's counts. */
    bool has_mapped_trace;
    tkm_trace trace;
    tkm_dataset_info info;
};

/* Gives a shard with its batches. */
tkm_status tkm_dataset_shard(const tkm_dataset *dataset, size_t number, const tkm_split_shard **out,
                             tkm_error *error);

#endif
