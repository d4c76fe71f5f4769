/* From the sources of a job to the counts of their words. */
#ifndef TKM_TRAIN_GATHER_H
#define TKM_TRAIN_GATHER_H

#include "job/job.h"
#include "train/lexicon.h"

/* Reads the sources that train, splits them as `splitter` does, and fills and settles `lexicon`.
 * Adds "sources" and "spilled_bytes" to `summary`. */
tkm_status tkm_gather_words(tkm_pack *job, const tkm_tokenizer *splitter, tkm_lexicon *lexicon,
                            json_t *summary, tkm_error *error);

/* Calls the job's progress callback, and checks --memory. */
tkm_status tkm_train_report(const tkm_pack *job, tkm_pack_progress progress, tkm_error *error);

#endif
