/** Choosing a token from logits, with the meaning and order of transformers' processors: repetition
 *  penalty, suppressed tokens, temperature, top-k, top-p, min-p. */
#ifndef TOKENMILL_SAMPLER_H
#define TOKENMILL_SAMPLER_H

#include "tokenmill/base.h"

/** Start from TKM_SAMPLING_INIT, which draws from the model's own distribution. */
typedef struct tkm_sampling {
    size_t struct_size;
    double temperature;         /**< 0 is greedy. */
    double top_p;               /**< From 0, which keeps one token, to 1, which keeps all. */
    double repetition_penalty;  /**< Above 0; 1 changes nothing. Greedy choice heeds it too. */
    double min_p;               /**< Drops tokens less likely than this share of the likeliest. */
    size_t top_k;               /**< 0 keeps all. Tokens tied with the last one stay. */
    size_t greedy;              /**< Not 0: takes the likeliest token, the lowest id of a tie. */
    const uint32_t *suppressed; /**< Never chosen. Ids past the logits are ignored. */
    size_t suppressed_count;
} tkm_sampling;
#define TKM_SAMPLING_INIT                                                                          \
    { sizeof(tkm_sampling), 1.0, 1.0, 1.0 }

/** Settings and working memory, for one thread at a time. It remembers nothing between calls, and
 *  its answers do not depend on the instruction set. */
typedef struct tkm_sampler tkm_sampler;

/** For ids below `vocab_size`. Keeps no argument. */
TKM_API tkm_status tkm_sampler_create(const tkm_sampling *sampling, size_t vocab_size,
                                      tkm_sampler **out, tkm_error *error);
TKM_API void tkm_sampler_free(tkm_sampler *sampler);

/** What one choice is made from. */
typedef struct tkm_choice {
    size_t struct_size;
    const float *logits;  /**< `vocab_size` of them. -Infinity rules a token out. */
    const uint32_t *seen; /**< The ids so far, for the repetition penalty. */
    size_t seen_count;
    const uint32_t *banned; /**< Suppressed for this choice only. */
    size_t banned_count;
    uint64_t seed, step; /**< The draw is a function of these two. */
} tkm_choice;
#define TKM_CHOICE_INIT                                                                            \
    { sizeof(tkm_choice) }

/** A logit that is NaN or +Infinity, or no token left to choose, is TKM_ERR_FORMAT. */
TKM_API tkm_status tkm_sampler_choose(tkm_sampler *sampler, const tkm_choice *choice, uint32_t *id,
                                      tkm_error *error);

/** Writes the `vocab_size` probabilities that tkm_sampler_choose() draws by. */
TKM_API tkm_status tkm_sampler_probabilities(tkm_sampler *sampler, const tkm_choice *choice,
                                             float *probabilities, tkm_error *error);

#endif
