/* One run of a job: a list of steps, each of which moves a feed into a sink. */
#ifndef TKM_PACK_RUN_SESSION_H
#define TKM_PACK_RUN_SESSION_H

#include "job/job.h"
#include "pack/corpus_feed.h"
#include "pack/publish/remote/uploads.h"
#include "pack/publish/staging.h"
#include "pack/rows/rows.h"
#include "pack/spill/spill_feed.h"
#include "tokenizer/load/digest.h"

typedef struct tkm_input_digest {
    tkm_digest digest;
    uint64_t size;
} tkm_input_digest;

typedef struct tkm_source_state {
    tkm_tally tally;           /* Once it is encoded. */
    uint64_t first_input;      /* The files of the sources before it. */
    bool is_spilled;           /* Else its documents go straight to their rows. */
    tkm_spill_stretch stretch; /* Of the session's `encoded`, once documents are selected. */
    tkm_input_digest *inputs;  /* One for each file, once they are known. */
} tkm_source_state;

typedef struct tkm_part_size {
    uint64_t documents, tokens; /* What it gives its split, with any repeats. */
    uint64_t available_tokens;  /* What it has. */
} tkm_part_size;

/* For an output in a store: how many of a split's first shards have come so far. */
typedef struct tkm_shard_marks {
    uint64_t sent;         /* Their upload has begun. */
    uint64_t taken, saved; /* They lie before the checkpoint that was last taken, and last saved. */
    uint64_t dropped;      /* They are gone from the local disk. */
} tkm_shard_marks;

typedef struct tkm_split_state {
    tkm_rows rows;
    tkm_part_size *parts;
    tkm_spill_stretches selected; /* Its documents, part after part. No stretch is empty. */
    uint64_t first_own_shard, end_own_shard; /* Those that a task writes. */
    tkm_shard_marks shards;
} tkm_split_state;

/* Where a finished task listed the records that stages removed from a source. */
typedef struct tkm_task_log {
    size_t source;
    const char *folder;
    uint64_t count, lines_before;
} tkm_task_log;

/* See order/tail.h. */
typedef struct tkm_tail_state {
    uint64_t is_inside_document; /* The rows have got only the start of one. */
    uint64_t is_known, documents_before;
    uint64_t was_missed; /* The run must start over. */
} tkm_tail_state;

typedef struct tkm_task_plan tkm_task_plan;

typedef struct tkm_session {
    tkm_pack *job;
    const tkm_task_plan *plan; /* While a phase runs: where earlier phases left their files. */
    tkm_staging staging;
    tkm_arena arena;
    tkm_corpus_feed *corpus_feed;
    tkm_writer *writer;
    tkm_uploads uploads; /* Opened with the writer, where the staging has an address for them. */
    bool is_one_shot;    /* So it cannot be compared with an earlier run, or resumed. */
    bool is_task;        /* It does one task of a plan, which is begun again and not resumed. */

    /* Both are made when first needed. */
    tkm_tokenizer_digests tokenizer_digests; /* Made with the terms. */
    json_t *terms;                           /* The contract without its inputs. */
    tkm_digest identity; /* Of the terms and the inputs' stamps, for checkpoints. */
    bool has_identity;

    tkm_source_state *sources;
    tkm_split_state *splits;
    tkm_spill
        encoded;    /* The spilled sources, one after another, so that they take only two files. */
    tkm_spill view; /* Those of their documents that were chosen one by one. */
    const tkm_file *printed;     /* The file that the current step prints records to, or NULL. */
    tkm_removal_log removal_log; /* Of the source that is being encoded. */
    TKM_ARRAY(tkm_task_log) task_logs;
    tkm_tail_state tail;
    uint64_t steps_done, steps_reached; /* A resumed run reaches steps that are done already. */
    tkm_flow flow;                      /* Of the current step. */

    uint64_t budget;       /* Bytes of work until the next checkpoint. */
    tkm_buffer checkpoint; /* The one that is being saved. */
    char *first_skip;
} tkm_session;

static inline bool tkm_session_can_resume(const tkm_session *session) {
    return !session->is_one_shot && !session->is_task;
}

/* The columns that must travel with a job's documents as far as their rows. */
static inline tkm_column_set tkm_row_columns(const tkm_pack *job) {
    return job->layout.trace
               ? TKM_COLUMN_BIT(TKM_DOCUMENT_FILE) | TKM_COLUMN_BIT(TKM_DOCUMENT_RECORD)
               : 0;
}

/* Work for all threads, and how to show it. */
typedef struct tkm_step_work {
    const char *stage, *name;
    uint64_t total;
    tkm_feed feed;
    tkm_sink sink;
    tkm_flow *flow;  /* The session's, unless a resumed run would do this work again. */
    uint64_t passed; /* The feed's progress before this work, which `total` does not count. */
} tkm_step_work;

/* Runs it to its end, with progress reports and checkpoints on the way. */
tkm_status tkm_session_run_step(tkm_session *session, const tkm_step_work *work, tkm_error *error);

/* Calls the progress callback. TKM_ERR_CANCELLED if that asks to stop. */
tkm_status tkm_session_report(const tkm_session *session, tkm_pack_progress progress,
                              tkm_error *error);

/* Gives every source and split its empty state. */
tkm_status tkm_session_reset(tkm_session *session, tkm_error *error);

/* Opens the spills and the writer where the state says that they stand; or the writer alone. */
tkm_status tkm_session_open_files(tkm_session *session, tkm_error *error);
tkm_status tkm_session_open_writer(tkm_session *session, const char *folder, const char *scratch,
                                   tkm_error *error);

/* Both send the shards that are closed, while no write is under way, if the output is in a store.
 * The second waits for them. TKM_ERR_MISMATCH where one is neither on the disk nor in the store. */
tkm_status tkm_session_start_uploads(tkm_session *session, tkm_error *error);
tkm_status tkm_session_finish_uploads(tkm_session *session, tkm_error *error);

/* Frees all but the job, and removes the staging folder that it locked unless `keeps_work`. */
void tkm_session_end(tkm_session *session, bool keeps_work);

/* Runs every phase, skipping the steps that are done. */
tkm_status tkm_session_work(tkm_session *session, tkm_error *error);

/* Moves to the next step, and returns whether it is still to do. If so, do it and end it. */
bool tkm_session_begin_step(tkm_session *session);
void tkm_session_end_step(tkm_session *session);

/* Saves a checkpoint between two steps, if the run can be resumed. */
tkm_status tkm_session_keep_progress(tkm_session *session, tkm_error *error);

/* Digests the files of the source that the corpus feed opened last. What the feed read is hashed
 * already, and is not read again. */
tkm_status tkm_session_digest_source(tkm_session *session, size_t source, tkm_error *error);

/* Fills in the digests of each source that lacks them, by reading its files. */
tkm_status tkm_session_digest_inputs(tkm_session *session, tkm_error *error);

#endif
