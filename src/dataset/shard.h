/* The writer's inside: its open shards, and the records of those that it has closed. */
#ifndef TKM_DATASET_SHARD_H
#define TKM_DATASET_SHARD_H

#include <pthread.h>

#include "base/arena.h"
#include "dataset/cursor.h"
#include "dataset/format.h"
#include "dataset/trace/input_names.h"

/* A batch of which only some stretches are written. They are counted as for a shard. */
typedef struct tkm_open_batch {
    uint64_t first_row, written;
    uint64_t total; /* 0 until the stretch that ends it is written. */
    uint64_t end_row, end_sequence;
} tkm_open_batch;

typedef struct tkm_open_shard {
    tkm_shard files;
    size_t split;
    uint64_t number;
    uint64_t written; /* Tokens plus rows. It is complete when this reaches their final sum. */
    bool has_end;
    TKM_ARRAY(tkm_open_batch) batches;
    struct tkm_open_shard *next;
} tkm_open_shard;

struct tkm_writer {
    tkm_arena arena;
    tkm_dataset_layout layout;
    char *folder, *scratch;
    tkm_writer_split *splits;
    size_t split_count;
    bool found_files; /* An earlier run has written to the folder. */
    pthread_mutex_t lock;
    tkm_open_shard *open_shards;
    tkm_write_queue *queue; /* May be NULL. */
    TKM_ARRAY(tkm_output *) added_files;
    tkm_label_piece *used_labels;
    tkm_input_names input_names;
};

/* What the manifest says of a shard. It waits in the scratch folder, across processes. */
typedef struct tkm_shard_record {
    uint64_t rows, tokens;
    tkm_file_facts data, index, lengths, trace;
    uint64_t trained_tokens;
} tkm_shard_record;

static inline bool tkm_shard_is_own(const tkm_writer_split *split, uint64_t number) {
    return number >= split->first_own_shard &&
           (number < split->end_own_shard || split->first_own_shard + split->end_own_shard == 0);
}

/* A file's name in the dataset, for free(); NULL when memory runs out. */
char *tkm_shard_name(const tkm_writer *writer, size_t split, uint64_t number, const char *suffix);
char *tkm_shard_trace_name(const tkm_writer *writer, size_t split, uint64_t number);

/* Finds or opens it. It stays the writer's. */
tkm_status tkm_shard_get(tkm_writer *writer, size_t split, uint64_t number, tkm_open_shard **out,
                         tkm_error *error);
void tkm_shard_release(tkm_writer *writer, tkm_open_shard *shard);

tkm_status tkm_shard_write(tkm_open_shard *shard, const tkm_placed_rows *run,
                           const tkm_stretch *stretch, tkm_error *error);

/* Counts a stretch that is written, and closes its batch if that is now complete. A shard's last
 * batch is closed with the shard. */
tkm_status tkm_shard_count_in_batch(tkm_writer *writer, tkm_open_shard *shard,
                                    const tkm_stretch *stretch, tkm_error *error);

/* The first batch that is left to close, of a shard whose last batch holds `at`. */
tkm_batch_start tkm_first_open_batch(const tkm_dataset_layout *layout, const tkm_write_cursor *at);

/* Writes all that its files still lack, and digests them. */
tkm_status tkm_shard_complete(tkm_shard *shard, size_t threads, tkm_shard_record *out,
                              tkm_error *error);
tkm_status tkm_shard_record_save(const tkm_writer *writer, size_t split, uint64_t number,
                                 const tkm_shard_record *record, tkm_error *error);
/* TKM_ERR_MISMATCH unless the record and its files are there, with their sizes. */
tkm_status tkm_shard_record_load(const tkm_writer *writer, size_t split, uint64_t number,
                                 tkm_shard_record *out, tkm_error *error);

/* TKM_ERR_MISMATCH where something that lies before the split's start is missing or cut short. */
tkm_status tkm_shard_check_start(const tkm_writer *writer, size_t split, tkm_error *error);

/* Syncs files and folders side by side. */
tkm_status tkm_sync_paths(tkm_strings *paths, tkm_error *error);

/* If many shards are open, syncs and releases them all. A dataset may have thousands of splits. */
tkm_status tkm_writer_limit_open_shards(tkm_writer *writer, bool with_scratch, tkm_error *error);

/* Syncs the open shards, the dataset's folders, and `paths`, which it adds them to. */
tkm_status tkm_writer_sync_with(tkm_writer *writer, bool with_scratch, tkm_strings *paths,
                                tkm_error *error);

#endif
