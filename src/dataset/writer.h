/* Writing a dataset from many threads. A split is a stream of ids and row ends, which arrives in
 * runs. Only tkm_writer_advance() needs them in order:
 *
 *     in turn:      mine = cursor;  tkm_writer_advance(writer, &cursor, &run);
 *     in parallel:  tkm_writer_write(writer, split, &mine, &run, error);
 *
 * The bytes depend on the stream and the layout alone, never on where the runs were cut. */
#ifndef TKM_DATASET_WRITER_H
#define TKM_DATASET_WRITER_H

#include <jansson.h>

#include "dataset/layout.h"
#include "dataset/output.h"

/* Where a document's ids begin, and where the document came from. */
typedef struct tkm_stored_span {
    uint64_t start;
    uint64_t input, record; /* The first counts the files of all sources, from 0. */
} tkm_stored_span;

/* The next ids of a split. With a row_length it is whole rows; without, it may begin and end
 * inside a row, and rows may be empty. */
typedef struct tkm_placed_rows {
    const void *ids; /* Of the layout's id_type. */
    size_t count;
    const uint64_t *row_ends; /* Ids from the run's start, rising. Unused with a row_length. */
    size_t row_count;
    const uint8_t *trained; /* For labels: 1 or 0 for each id. */

    /* For seq_lengths, with which a run is whole rows, and no sequence is empty. */
    const uint32_t *sequence_lengths;
    const uint64_t *row_sequences; /* The sequences from the run's start to each row's end. */

    /* For a trace. The first span starts at 0, and none is empty. With seq_lengths there is one for
     * each sequence, and tkm_writer_advance() does not read them. */
    const tkm_stored_span *spans;
    size_t span_count;
    bool continues_span; /* The first one began in the run before. */

    /* May be empty. The run's first ids, which `count` includes; `ids` then holds those after. */
    tkm_bytes lead;
} tkm_placed_rows;

/* A place in a split; {0} is its start. Plain numbers, so that a checkpoint can hold it. */
typedef struct tkm_write_cursor {
    uint64_t tokens, rows; /* What lies before it. */
    uint64_t shard, shard_first_token, shard_first_row;
    uint64_t batch_first_token, batch_first_row, batch_offset;
    uint64_t sequences, shard_first_sequence, batch_first_sequence;
    uint64_t shard_spans; /* Those of the trace that lie before it in its shard. */
} tkm_write_cursor;

typedef struct tkm_writer_split {
    const char *name;
    const char *shard_prefix; /* Unless NULL, files are this and six digits, from `first_shard`. */
    uint64_t first_shard;
    tkm_write_cursor start; /* All before it was written and synced. */
    bool is_shared; /* Or else `start` begins a shard, and other processes write those before it. */
    /* Unless both are 0, what falls in other shards is not written. `start` may then lie anywhere
     * before the first of these. */
    uint64_t first_own_shard, end_own_shard;
    bool may_lack_shards; /* The caller keeps closed shards elsewhere, and checks them there. */
} tkm_writer_split;

typedef struct tkm_writer tkm_writer;

/* `folder` receives the dataset and nothing else; `scratch` must last until that is published.
 * Both are created when first needed. The layout must be settled. Keeps no argument.
 * TKM_ERR_MISMATCH where a file that a split's start relies on is missing or cut short. */
tkm_status tkm_writer_open(const char *folder, const char *scratch,
                           const tkm_dataset_layout *layout, const tkm_writer_split *splits,
                           size_t split_count, tkm_writer **out, tkm_error *error);
void tkm_writer_free(tkm_writer *writer);

/* Lets it use up to `count` buffers of TKM_DIGEST_BLOCK bytes; see write_queue.h. Call it before
 * the first write. */
tkm_status tkm_writer_use_buffers(tkm_writer *writer, size_t count, tkm_error *error);

/* Moves `cursor` past the run, in a few binary searches. It does not read the ids. */
void tkm_writer_advance(const tkm_writer *writer, tkm_write_cursor *cursor,
                        const tkm_placed_rows *run);

/* Any threads, any order. The write that completes a shard also closes, digests and syncs it. */
tkm_status tkm_writer_write(tkm_writer *writer, size_t split, const tkm_write_cursor *at,
                            const tkm_placed_rows *run, tkm_error *error);

/* Says that no more is written to a split, which stands at `end`, while no write is under way. Its
 * last shard waits for tkm_writer_finish(), but need not keep its files open. */
tkm_status tkm_writer_end_split(tkm_writer *writer, size_t split, const tkm_write_cursor *end,
                                tkm_error *error);

/* Makes every write that has returned durable, for a checkpoint. Writes may go on meanwhile. */
tkm_status tkm_writer_sync(tkm_writer *writer, tkm_error *error);

/* Visits each file of a closed shard. */
typedef tkm_status (*tkm_shard_file_fn)(void *context, const char *name,
                                        const tkm_file_facts *facts, tkm_error *error);
tkm_status tkm_writer_visit_shard(const tkm_writer *writer, size_t split, uint64_t number,
                                  tkm_shard_file_fn visit, void *context, tkm_error *error);

/* Removes a closed shard's files, but not what the manifest will say of them. */
tkm_status tkm_writer_drop_shard(const tkm_writer *writer, size_t split, uint64_t number,
                                 tkm_error *error);

/* For a trace: names the next input. Call it for each of them before tkm_writer_finish(). */
tkm_status tkm_writer_name_input(tkm_writer *writer, const char *source, const char *file,
                                 tkm_error *error);

/* Opens one more file of the dataset, which the caller writes and ends before tkm_writer_finish()
 * lists and syncs it. It stays the writer's. */
tkm_status tkm_writer_add_file(tkm_writer *writer, const char *name, tkm_output **out,
                               tkm_error *error);

/* Ends each split at its cursor in `ends`, which is at a row's end, writes the manifest, and syncs
 * all of `folder`. After a crash it can be run again.
 *
 * `manifest` brings "contract", "splits".NAME."documents", "vocabulary" with "min_token_id" and
 * "max_token_id", and whatever else the caller records. This adds contract_digest,
 * format, dtype, row_length, columns, vocabulary.size, files, and each split's rows, tokens,
 * shards and, with their columns, sequences and trained_tokens. `text`, which starts empty,
 * receives the manifest's file with a NUL after it. */
tkm_status tkm_writer_finish(tkm_writer *writer, const tkm_write_cursor *ends, json_t *manifest,
                             size_t threads, tkm_buffer *text, tkm_error *error);

#endif
