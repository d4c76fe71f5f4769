/* The feed that turns a source into ids: it reads chunks of records, runs the source's stages on
 * them, and tokenizes what they keep. */
#ifndef TKM_PACK_CORPUS_FEED_H
#define TKM_PACK_CORPUS_FEED_H

#include "pack/chunk_records.h"
#include "pack/pipeline.h"
#include "pack/removal_log.h"

/* It keeps each thread's encoder, with its warm cache, from one source to the next. */
typedef struct tkm_corpus_feed tkm_corpus_feed;

/* Opens the job's stages too. The job must outlive the feed. */
tkm_status tkm_corpus_feed_new(tkm_pack *job, tkm_corpus_feed **out, tkm_error *error);
void tkm_corpus_feed_free(tkm_corpus_feed *feed);

/* Takes a batch of records in place of the tokenizer, once the stages before `end_stage` have run.
 */
typedef struct tkm_record_taker {
    tkm_status (*take)(void *context, size_t worker, tkm_chunk_records *input, tkm_slot *slot,
                       tkm_error *error);
    void *context;
    size_t end_stage;
} tkm_record_taker;

/* Which part of a source to read. {0} is all of it. */
typedef struct tkm_source_reading {
    tkm_corpus_position start, end;
    uint64_t lines;           /* Those of its file before `start`, or TKM_RECORD_IS_RELATIVE. */
    tkm_removal_log *removed; /* May be NULL or closed. */
    const char *verdicts;     /* As in tkm_records. */
    tkm_record_taker taker;   /* {0} tokenizes. */
} tkm_source_reading;

/* From where an earlier feed over the source stopped, to the end. */
static inline tkm_source_reading tkm_source_reading_after(tkm_feed_position position) {
    return (tkm_source_reading){{position.at[0], position.at[1]}, .lines = position.at[2]};
}

/* Turns to a source. The pipeline over the source before must have been freed. */
tkm_status tkm_corpus_feed_open(tkm_corpus_feed *feed, size_t source, tkm_source_reading reading,
                                tkm_feed *out, tkm_error *error);

/* The same for a source that is only to be digested. */
tkm_status tkm_corpus_feed_open_pass(tkm_corpus_feed *feed, size_t source,
                                     tkm_source_reading reading, tkm_error *error);

/* The pass over the source that was opened last. */
tkm_pass *tkm_corpus_feed_pass(const tkm_corpus_feed *feed);

/* The stored size of all files; 0 if one is a pipe or a callback. */
uint64_t tkm_corpus_size(const tkm_corpus *corpus);

/* Lets go of the input that the threads last read. `feed` may be NULL. */
void tkm_corpus_feed_release_input(tkm_corpus_feed *feed);

#endif
