/* An open split, for the files that read it. */
#ifndef TKM_DATASET_READER_H
#define TKM_DATASET_READER_H

#include "dataset/catalog.h"
#include "dataset/trace/trace.h"

struct tkm_dataset {
    char *folder;
    tkm_catalog catalog;
    tkm_buffer manifest;
    tkm_dataset_columns columns;
    TKM_ARRAY(const char *) splits;
    TKM_ARRAY(tkm_mapped_shard) shards;
    TKM_ARRAY(uint64_t) shard_starts; /* In ids from the split's start. */
    tkm_batches batches;
    tkm_trace trace;
    tkm_dataset_info info;
};

#endif
