/* Questions about one position's logits, for the sampler and for log-probabilities. */
#ifndef TKM_GENERATE_SAMPLE_SURVEY_H
#define TKM_GENERATE_SAMPLE_SURVEY_H

#include "base/error.h"
#include "generate/sample/kernels.h"

typedef struct tkm_survey {
    const tkm_sample_kernels *kernels;
    const float *logits; /* Borrowed, or after tkm_survey_narrow() `narrow_logits`. */
    const uint32_t *ids; /* Of `logits`, rising; NULL while each one's place is its id. */
    size_t count;
    float highest;
    float *maxima;         /* Of each block, until it is narrowed. */
    float *weights, *sums; /* Of each logit, with zeros up to a whole block; of each block. */
    float *narrow_logits;
    uint32_t *narrow_ids, *keys;
} tkm_survey;

/* For up to `capacity` logits. Start from {0}, and free it on failure too. */
tkm_status tkm_survey_init(tkm_survey *survey, size_t capacity, tkm_error *error);
void tkm_survey_free(tkm_survey *survey);

/* Comes first. NaN, +Infinity or nothing but -Infinity is TKM_ERR_FORMAT. */
tkm_status tkm_survey_begin(tkm_survey *survey, const float *logits, size_t count,
                            tkm_error *error);

/* The message for a logit that is NaN or +Infinity. */
tkm_status tkm_fail_logit(float logit, size_t id, tkm_error *error);

/* The lowest id that has the highest logit. Not after tkm_survey_narrow(). */
uint32_t tkm_survey_likeliest(const tkm_survey *survey);

/* Keeps the `count` highest logits, and those tied with the last. At most once after beginning. */
void tkm_survey_narrow(tkm_survey *survey, size_t count);

/* Fills `weights`, in which the highest logit has 1, and `sums`. */
void tkm_survey_weigh(tkm_survey *survey, double temperature);

/* The sum of `sums`. */
double tkm_survey_mass(const tkm_survey *survey);

static inline size_t tkm_survey_blocks(const tkm_survey *survey) {
    return (survey->count + TKM_BLOCK - 1) / TKM_BLOCK;
}

static inline uint32_t tkm_survey_id(const tkm_survey *survey, size_t place) {
    return survey->ids ? survey->ids[place] : (uint32_t)place;
}

#endif
