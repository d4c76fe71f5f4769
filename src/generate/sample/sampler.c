/* Top-p needs neither a sort nor its threshold. A token is drawn from all, and stands if those that
 * rank above it weigh less than top_p. If not, it and all below it are out, and we draw again. */
#include "tokenmill/sampler.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "base/buffer.h"
#include "base/options.h"
#include "generate/sample/survey.h"

struct tkm_sampler {
    tkm_sampling settings;
    tkm_ids suppressed;
    size_t vocab_size;
    float *edited; /* The logits, where a penalty or a ban changes them. */
    tkm_survey survey;
};

static tkm_status check_settings(const tkm_sampling *settings, tkm_error *error) {
    const struct {
        const char *name, *range;
        double value, least, most;
    } numbers[] = {{"temperature", "0 or more", settings->temperature, 0, DBL_MAX},
                   {"top_p", "from 0 to 1", settings->top_p, 0, 1},
                   {"min_p", "from 0 to 1", settings->min_p, 0, 1},
                   {"repetition_penalty", "above 0, and 1 for none", settings->repetition_penalty,
                    FLT_MIN, FLT_MAX}};
    for (size_t i = 0; i < TKM_COUNT(numbers); i++) {
        if (!(numbers[i].value >= numbers[i].least && numbers[i].value <= numbers[i].most))
            return tkm_fail(error, TKM_ERR_ARGUMENT, "%s is %g; it must be %s", numbers[i].name,
                            numbers[i].value, numbers[i].range);
    }
    return TKM_OK;
}

static tkm_status set_up(tkm_sampler *sampler, const tkm_sampling *sampling, tkm_error *error) {
    static const tkm_sampling defaults = TKM_SAMPLING_INIT;
    tkm_sampling *settings = &sampler->settings;
    TKM_TRY(tkm_options_copy(settings, sizeof *settings, sampling ? sampling : &defaults, error));
    TKM_TRY(check_settings(settings, error));
    settings->greedy = settings->greedy || settings->temperature == 0;
    TKM_TRY(tkm_ids_append(&sampler->suppressed, settings->suppressed, settings->suppressed_count,
                           error));
    TKM_TRY(tkm_survey_init(&sampler->survey, sampler->vocab_size, error));
    sampler->edited = malloc(sampler->vocab_size * sizeof(float));
    return sampler->edited ? TKM_OK : tkm_fail_memory(error);
}

tkm_status tkm_sampler_create(const tkm_sampling *sampling, size_t vocab_size, tkm_sampler **out,
                              tkm_error *error) {
    *out = NULL;
    tkm_sampler *sampler = calloc(1, sizeof *sampler);
    if (!sampler) return tkm_fail_memory(error);
    sampler->vocab_size = vocab_size;
    tkm_status status = set_up(sampler, sampling, error);
    if (status == TKM_OK)
        *out = sampler;
    else
        tkm_sampler_free(sampler);
    return status;
}

void tkm_sampler_free(tkm_sampler *sampler) {
    if (!sampler) return;
    tkm_ids_free(&sampler->suppressed);
    tkm_survey_free(&sampler->survey);
    free(sampler->edited);
    free(sampler);
}

/* Both leave NaN and +Infinity as they are, to be reported. */
static void penalize(tkm_sampler *sampler, const tkm_choice *choice) {
    float penalty = (float)sampler->settings.repetition_penalty;
    for (size_t i = 0; i < choice->seen_count; i++) {
        uint32_t id = choice->seen[i];
        if (id >= sampler->vocab_size || !(choice->logits[id] < INFINITY)) continue;
        float logit = choice->logits[id];
        sampler->edited[id] = logit < 0 ? logit * penalty : TKM_MIN(logit / penalty, FLT_MAX);
    }
}

static void ban(tkm_sampler *sampler, const uint32_t *ids, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (ids[i] < sampler->vocab_size && sampler->edited[ids[i]] < INFINITY)
            sampler->edited[ids[i]] = -INFINITY;
    }
}

/* Does all that comes before the weights. */
static tkm_status prepare(tkm_sampler *sampler, const tkm_choice *given, tkm_choice *choice,
                          tkm_error *error) {
    const tkm_sampling *settings = &sampler->settings;
    TKM_TRY(tkm_options_copy(choice, sizeof *choice, given, error));
    const float *logits = choice->logits;
    if (!logits) return tkm_fail(error, TKM_ERR_ARGUMENT, "the choice has no logits");
    if (settings->repetition_penalty == 1) choice->seen_count = 0;
    if (choice->seen_count > 0 || choice->banned_count > 0 || sampler->suppressed.size > 0) {
        logits = memcpy(sampler->edited, logits, sampler->vocab_size * sizeof *logits);
        penalize(sampler, choice);
        ban(sampler, sampler->suppressed.data, sampler->suppressed.size);
        ban(sampler, choice->banned, choice->banned_count);
    }
    TKM_TRY(tkm_survey_begin(&sampler->survey, logits, sampler->vocab_size, error));
    if (!settings->greedy && settings->top_k > 0)
        tkm_survey_narrow(&sampler->survey, settings->top_k);
    return TKM_OK;
}

/* Weighs what top-k and min-p keep, and returns the mass at which top-p cuts. */
static double weigh(tkm_sampler *sampler) {
    tkm_survey *survey = &sampler->survey;
    const tkm_sampling *settings = &sampler->settings;
    tkm_survey_weigh(survey, settings->temperature);
    /* Above 0, so that the likeliest token always stands. */
    double limit =
        settings->top_p < 1 ? fmax(settings->top_p * tkm_survey_mass(survey), DBL_MIN) : INFINITY;
    if (settings->min_p > 0)
        survey->kernels->drop_below(survey->weights, tkm_survey_blocks(survey),
                                    (float)settings->min_p, survey->sums);
    return limit;
}

/* Orders tokens by weight, and equal ones by id, as a stable sort would. */
static uint64_t rank_of(float weight, size_t place) {
    return (uint64_t)tkm_load32(&weight) << 32 | place;
}

/* Drops the tokens that do not rank above `rank`, and returns the mass of the others. */
static double keep_above(tkm_survey *survey, uint64_t rank) {
    uint32_t raw = (uint32_t)(rank >> 32);
    float weight;
    memcpy(&weight, &raw, sizeof weight);
    size_t place = TKM_MIN(rank & UINT32_MAX, survey->count - 1);
    size_t before = place / TKM_BLOCK;
    for (size_t i = before * TKM_BLOCK; i <= place; i++) {
        if (survey->weights[i] == weight) survey->weights[i] = 0;
    }
    survey->kernels->drop_below(survey->weights, before, nextafterf(weight, INFINITY),
                                survey->sums);
    survey->kernels->drop_below(survey->weights + before * TKM_BLOCK,
                                tkm_survey_blocks(survey) - before, weight, survey->sums + before);
    return tkm_survey_mass(survey);
}

/* The finalizer of SplitMix64. */
static uint64_t scramble(uint64_t value) {
    value += UINT64_C(0x9E3779B97F4A7C15);
    value = (value ^ value >> 30) * UINT64_C(0xBF58476D1CE4E5B9);
    value = (value ^ value >> 27) * UINT64_C(0x94D049BB133111EB);
    return value ^ value >> 31;
}

/* The place where the running sum passes `*target`, which becomes the part that falls there. Should
 * rounding leave the sum short, the last place that has any weight. */
static size_t find_place(const float *weights, size_t count, double *target) {
    size_t place = 0;
    for (; place < count && *target >= weights[place]; place++) *target -= weights[place];
    if (place < count) return place;
    while (weights[--place] == 0) continue;
    *target = INFINITY;
    return place;
}

static size_t draw(const tkm_survey *survey, double mass, uint64_t random) {
    double target = (double)(random >> 11) * 0x1p-53 * mass;
    size_t first = find_place(survey->sums, tkm_survey_blocks(survey), &target) * TKM_BLOCK;
    return first + find_place(survey->weights + first, TKM_BLOCK, &target);
}

tkm_status tkm_sampler_choose(tkm_sampler *sampler, const tkm_choice *choice, uint32_t *id,
                              tkm_error *error) {
    tkm_survey *survey = &sampler->survey;
    tkm_choice ours;
    TKM_TRY(prepare(sampler, choice, &ours, error));
    if (sampler->settings.greedy) {
        *id = tkm_survey_likeliest(survey);
        return TKM_OK;
    }
    double limit = weigh(sampler);
    double mass = tkm_survey_mass(survey);
    uint64_t random = scramble(ours.seed) + ours.step;
    size_t place;
    do {
        random = scramble(random);
        place = draw(survey, mass, random);
        if (mass >= limit) mass = keep_above(survey, rank_of(survey->weights[place], place));
    } while (mass >= limit);
    *id = tkm_survey_id(survey, place);
    return TKM_OK;
}

/* Leaves the weights of the tokens that would stand, by bisecting for the lowest such rank. */
static void weigh_standing(tkm_sampler *sampler) {
    double limit = weigh(sampler);
    if (limit == INFINITY) return;
    uint64_t falls = 0;
    uint64_t stands = rank_of(1, UINT32_MAX);
    while (stands - falls > 1) {
        uint64_t middle = falls + (stands - falls) / 2;
        if (keep_above(&sampler->survey, middle) >= limit) {
            falls = middle;
        } else {
            stands = middle;
            weigh(sampler);
        }
    }
    keep_above(&sampler->survey, falls);
}

tkm_status tkm_sampler_probabilities(tkm_sampler *sampler, const tkm_choice *choice,
                                     float *probabilities, tkm_error *error) {
    const tkm_survey *survey = &sampler->survey;
    tkm_choice ours;
    TKM_TRY(prepare(sampler, choice, &ours, error));
    uint32_t likeliest = sampler->settings.greedy ? tkm_survey_likeliest(survey) : TKM_NO_ID;
    if (likeliest == TKM_NO_ID) weigh_standing(sampler);
    memset(probabilities, 0, sampler->vocab_size * sizeof *probabilities);
    if (likeliest != TKM_NO_ID) {
        probabilities[likeliest] = 1;
        return TKM_OK;
    }
    double mass = tkm_survey_mass(survey);
    for (size_t place = 0; place < survey->count; place++)
        probabilities[tkm_survey_id(survey, place)] = (float)(survey->weights[place] / mass);
    return TKM_OK;
}
