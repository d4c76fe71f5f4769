/* Blocks of a dataset's files, from the disk cache or else from the store. */
#ifndef TKM_DATASET_REMOTE_BLOCKS_H
#define TKM_DATASET_REMOTE_BLOCKS_H

#include "base/buffer.h"
#include "base/storage/storage.h"
#include "dataset/remote/disk_cache.h"

/* Start from {0}. */
typedef struct tkm_remote_dataset {
    char *manifest_address;
    tkm_object_facts manifest;
    tkm_disk_cache cache;
    bool is_cache_full;   /* Its disk has refused a block. */
    uint64_t bytes;       /* Of all its files. */
    size_t fetched_parts; /* Of values. */
} tkm_remote_dataset;

typedef struct tkm_remote_file {
    char *address;
    uint64_t size;          /* As the manifest has it. */
    tkm_digest id;          /* Of its digest there; once it has been read, of its version too. */
    tkm_object_facts facts; /* Its version is empty until it is first read. */
    uint64_t next_block, run_blocks; /* Where the last request for values ended, and its size. */
} tkm_remote_file;

/* Close it after a failure too. */
tkm_status tkm_remote_dataset_open(tkm_remote_dataset *dataset, const char *folder,
                                   const char *manifest, tkm_error *error);
void tkm_remote_dataset_set_size(tkm_remote_dataset *dataset, uint64_t bytes);
void tkm_remote_dataset_close(tkm_remote_dataset *dataset);

/* Reads one block to `data`. The caller needs the blocks up to `end` next, and those are fetched
 * with it. `are_values` is as for tkm_pager_load(). */
tkm_status tkm_remote_read_block(tkm_remote_dataset *dataset, tkm_remote_file *file, uint64_t block,
                                 uint64_t end, bool are_values, char *data, tkm_error *error);

#endif
