/* The log-probabilities of a passage, position by position. */
#ifndef TKM_GENERATE_SCORES_H
#define TKM_GENERATE_SCORES_H

#include "base/buffer.h"
#include "generate/sample/survey.h"

/* Fill the first group of fields, and leave the rest 0. */
typedef struct tkm_scores {
    bool is_wanted;
    size_t top_count;
    size_t distribution_size; /* 0 if none is wanted. */

    TKM_ARRAY(float) logprobs, top_logprobs, distributions;
    tkm_ids top_ids;
} tkm_scores;

/* Adds a position at which the model gave `count` logits, and the token is `id`. */
tkm_status tkm_scores_add(tkm_scores *scores, tkm_survey *survey, const float *logits, size_t count,
                          uint32_t id, tkm_error *error);

/* Adds positions that have no score, until there are `count`. */
tkm_status tkm_scores_pad(tkm_scores *scores, size_t count, tkm_error *error);

void tkm_scores_free(tkm_scores *scores);

#endif
