/* The symbols that words start as: their bytes, or the tokens of the vocabulary to be extended. */
#ifndef TKM_TRAIN_SYMBOLS_H
#define TKM_TRAIN_SYMBOLS_H

#include "job/job.h"
#include "tokenizer/load/blueprint.h"
#include "train/learner.h"
#include "train/lexicon.h"

/* For a vocabulary of characters, as SentencePiece's is: adds at most `most` of those that it
 * lacks, the most frequent first, until it covers 99.95% of the text. */
tkm_status tkm_add_characters(tkm_blueprint *draft, const tkm_lexicon *lexicon, size_t most,
                              tkm_error *error);

/* Gives each word to the learner, as the draft tokenizes it now. */
tkm_status tkm_feed_learner(const tkm_pack *job, const tkm_blueprint *draft,
                            const tkm_lexicon *lexicon, tkm_learner *learner, tkm_error *error);

#endif
