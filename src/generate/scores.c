#include "generate/scores.h"

#include <math.h>
#include <stdlib.h>

typedef struct candidate {
    float logit;
    uint32_t id;
} candidate;

static int likeliest_first(const void *left, const void *right) {
    const candidate *a = left;
    const candidate *b = right;
    if (a->logit != b->logit) return a->logit > b->logit ? -1 : 1;
    return a->id < b->id ? -1 : 1;
}

static tkm_status reserve_position(tkm_scores *scores, tkm_error *error) {
    TKM_TRY(TKM_RESERVE(&scores->logprobs, 1, error));
    TKM_TRY(TKM_RESERVE(&scores->top_ids, scores->top_count, error));
    TKM_TRY(TKM_RESERVE(&scores->top_logprobs, scores->top_count, error));
    return TKM_RESERVE(&scores->distributions, scores->distribution_size, error);
}

static tkm_status add_likeliest(tkm_scores *scores, tkm_survey *survey, float log_mass,
                                tkm_error *error) {
    tkm_survey_narrow(survey, scores->top_count);
    candidate *candidates = malloc(survey->count * sizeof *candidates);
    if (!candidates) return tkm_fail_memory(error);
    for (size_t i = 0; i < survey->count; i++)
        candidates[i] = (candidate){survey->logits[i], tkm_survey_id(survey, i)};
    qsort(candidates, survey->count, sizeof *candidates, likeliest_first);
    for (size_t i = 0; i < TKM_MIN(scores->top_count, survey->count); i++) {
        scores->top_ids.data[scores->top_ids.size++] = candidates[i].id;
        scores->top_logprobs.data[scores->top_logprobs.size++] =
            candidates[i].logit - survey->highest - log_mass;
    }
    free(candidates);
    return TKM_OK;
}

tkm_status tkm_scores_add(tkm_scores *scores, tkm_survey *survey, const float *logits, size_t count,
                          uint32_t id, tkm_error *error) {
    if (!scores->is_wanted) return TKM_OK;
    TKM_TRY(reserve_position(scores, error));
    TKM_TRY(tkm_survey_begin(survey, logits, count, error));
    tkm_survey_weigh(survey, 1);
    float highest = survey->highest;
    float log_mass = (float)log(tkm_survey_mass(survey));
    scores->logprobs.data[scores->logprobs.size++] = logits[id] - highest - log_mass;
    float *distribution = scores->distributions.data + scores->distributions.size;
    for (size_t i = 0; i < scores->distribution_size; i++)
        distribution[i] = logits[i] - highest - log_mass;
    scores->distributions.size += scores->distribution_size;
    return scores->top_count > 0 ? add_likeliest(scores, survey, log_mass, error) : TKM_OK;
}

tkm_status tkm_scores_pad(tkm_scores *scores, size_t count, tkm_error *error) {
    if (!scores->is_wanted) return TKM_OK;
    /* Also with no position: the arrays that were asked for are never NULL. */
    if (!scores->logprobs.data) TKM_TRY(reserve_position(scores, error));
    while (scores->logprobs.size < count) {
        TKM_TRY(reserve_position(scores, error));
        scores->logprobs.data[scores->logprobs.size++] = NAN;
        for (size_t i = 0; i < scores->top_count; i++) {
            scores->top_ids.data[scores->top_ids.size++] = TKM_NO_ID;
            scores->top_logprobs.data[scores->top_logprobs.size++] = NAN;
        }
        for (size_t i = 0; i < scores->distribution_size; i++)
            scores->distributions.data[scores->distributions.size++] = NAN;
    }
    return TKM_OK;
}

void tkm_scores_free(tkm_scores *scores) {
    free(scores->logprobs.data);
    free(scores->top_logprobs.data);
    free(scores->distributions.data);
    tkm_ids_free(&scores->top_ids);
}
