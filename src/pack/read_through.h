/* Reading a job's sources through their stages, for a command that writes no dataset. */
#ifndef TKM_PACK_READ_THROUGH_H
#define TKM_PACK_READ_THROUGH_H

#include "job/job.h"
#include "pack/corpus_feed.h"

typedef struct tkm_read_through {
    tkm_pack *job;
    tkm_corpus_feed *feed;
    char *scratch; /* The folder of deduplication's files, or NULL. */
} tkm_read_through;

/* Finds the copies, if the job deduplicates. Close it after a failure too. */
tkm_status tkm_read_through_open(tkm_read_through *self, tkm_pack *job, tkm_error *error);
void tkm_read_through_close(tkm_read_through *self);

typedef struct tkm_read_through_use {
    const char *stage;      /* For the progress callback. */
    tkm_record_taker taker; /* {0} tokenizes. */
    tkm_sink sink;          /* May be {0}. */
} tkm_read_through_use;

/* Reads all of one source, and gives the warnings that its counts call for. */
tkm_status tkm_read_through_source(tkm_read_through *self, size_t source, tkm_read_through_use use,
                                   tkm_tally *tally, tkm_error *error);

#endif
