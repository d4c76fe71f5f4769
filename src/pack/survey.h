/* Reading a job's sources through their stages, for a command that writes no dataset. */
#ifndef TKM_PACK_SURVEY_H
#define TKM_PACK_SURVEY_H

#include "job/job.h"
#include "pack/corpus_feed.h"

typedef struct tkm_survey {
    tkm_pack *job;
    tkm_corpus_feed *feed;
    char *scratch; /* The folder of deduplication's files, or NULL. */
} tkm_survey;

/* Finds the copies, if the job deduplicates. Close it after a failure too. */
tkm_status tkm_survey_open(tkm_survey *self, tkm_pack *job, tkm_error *error);
void tkm_survey_close(tkm_survey *self);

typedef struct tkm_survey_use {
    const char *stage;      /* For the progress callback. */
    tkm_record_taker taker; /* {0} tokenizes. */
    tkm_sink sink;          /* May be {0}. */
} tkm_survey_use;

/* Reads all of one source, and gives the warnings that its counts call for. */
tkm_status tkm_survey_read(tkm_survey *self, size_t source, tkm_survey_use use, tkm_tally *tally,
                           tkm_error *error);

#endif
