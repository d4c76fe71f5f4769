#include "generate/sample/survey.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "base/cpu.h"

#define MOST_LOGITS ((size_t)1 << 28)
#define CACHE_LINE ((size_t)64)

tkm_status tkm_survey_init(tkm_survey *survey, size_t capacity, tkm_error *error) {
    if (capacity == 0) return tkm_fail(error, TKM_ERR_ARGUMENT, "the vocabulary size is 0");
    if (capacity > MOST_LOGITS)
        return tkm_fail(error, TKM_ERR_LIMIT, "a vocabulary of %zu is past the limit of %zu",
                        capacity, MOST_LOGITS);
    tkm_isa isa;
    TKM_TRY(tkm_isa_select(&isa, error));
    survey->kernels = &tkm_sample_scalar;
#if defined(__x86_64__)
    if (isa >= TKM_ISA_AVX2) survey->kernels = &tkm_sample_avx2;
    if (isa >= TKM_ISA_AVX512) survey->kernels = &tkm_sample_avx512;
#endif
    size_t blocks = capacity / TKM_BLOCK + 1;
    size_t size = blocks * TKM_BLOCK * sizeof(float);
    survey->maxima = malloc(blocks * sizeof(float));
    survey->sums = malloc(blocks * sizeof(float));
    survey->weights = aligned_alloc(CACHE_LINE, size);
    survey->narrow_logits = malloc(size);
    survey->narrow_ids = malloc(size);
    survey->keys = malloc(size);
    bool has_all = survey->maxima && survey->sums && survey->weights && survey->narrow_logits &&
                   survey->narrow_ids && survey->keys;
    return has_all ? TKM_OK : tkm_fail_memory(error);
}

void tkm_survey_free(tkm_survey *survey) {
    free(survey->maxima);
    free(survey->sums);
    free(survey->weights);
    free(survey->narrow_logits);
    free(survey->narrow_ids);
    free(survey->keys);
}

/* Makes a block of the logits that follow the last whole one. False if there are none. */
static bool fill_last_block(const tkm_survey *survey, float block[TKM_BLOCK]) {
    size_t rest = survey->count % TKM_BLOCK;
    if (rest == 0) return false;
    for (size_t i = 0; i < TKM_BLOCK; i++) block[i] = -INFINITY;
    memcpy(block, survey->logits + survey->count - rest, rest * sizeof *block);
    return true;
}

tkm_status tkm_fail_logit(float logit, size_t id, tkm_error *error) {
    return tkm_fail(error, TKM_ERR_FORMAT,
                    "the logit of token %zu is %s; check the weights, or run the model in float32",
                    id, isnan(logit) ? "NaN" : "+Infinity");
}

tkm_status tkm_survey_begin(tkm_survey *survey, const float *logits, size_t count,
                            tkm_error *error) {
    survey->logits = logits;
    survey->ids = NULL;
    survey->count = count;
    size_t whole = count / TKM_BLOCK;
    float last[TKM_BLOCK];
    bool is_usable = survey->kernels->find_maxima(logits, whole, survey->maxima);
    if (fill_last_block(survey, last))
        is_usable &= survey->kernels->find_maxima(last, 1, survey->maxima + whole);
    for (size_t id = 0; !is_usable && id < count; id++) {
        if (!(logits[id] < INFINITY)) return tkm_fail_logit(logits[id], id, error);
    }
    float highest = -INFINITY;
    for (size_t block = 0; block < tkm_survey_blocks(survey); block++)
        highest = TKM_MAX(highest, survey->maxima[block]);
    survey->highest = highest;
    if (highest > -INFINITY) return TKM_OK;
    return tkm_fail(error, TKM_ERR_FORMAT,
                    "no token is left to choose: each is suppressed or has a logit of -Infinity");
}

uint32_t tkm_survey_likeliest(const tkm_survey *survey) {
    size_t block = 0;
    while (survey->maxima[block] != survey->highest) block++;
    size_t id = block * TKM_BLOCK;
    while (survey->logits[id] != survey->highest) id++;
    return (uint32_t)id;
}

/* The value of `rank`, from 1 for the highest, in linear time: it is found byte by byte, in keys
 * that sort as the values do. */
static float value_of_rank(const float *values, size_t count, size_t rank, uint32_t *keys) {
    const uint32_t sign = UINT32_C(1) << 31;
    for (size_t i = 0; i < count; i++) {
        uint32_t raw = tkm_load32(&values[i]);
        keys[i] = raw & sign ? ~raw : raw | sign;
    }
    for (int shift = 24; shift >= 0 && count > 1; shift -= 8) {
        uint32_t counts[256] = {0};
        for (size_t i = 0; i < count; i++) counts[keys[i] >> shift & 255]++;
        uint32_t byte = 255;
        for (; counts[byte] < rank; byte--) rank -= counts[byte];
        size_t kept = 0;
        for (size_t i = 0; i < count; i++) {
            uint32_t key = keys[i];
            keys[kept] = key;
            kept += (key >> shift & 255) == byte;
        }
        count = kept;
    }
    uint32_t raw = keys[0] & sign ? keys[0] & ~sign : ~keys[0];
    float value;
    memcpy(&value, &raw, sizeof value);
    return value;
}

void tkm_survey_narrow(tkm_survey *survey, size_t count) {
    if (count >= survey->count) return;
    /* If `count` blocks reach a value, as many logits do, and few more. */
    size_t blocks = tkm_survey_blocks(survey);
    float least =
        count <= blocks ? value_of_rank(survey->maxima, blocks, count, survey->keys) : -INFINITY;
    const float *from = survey->logits;
    float *logits = survey->narrow_logits;
    uint32_t *ids = survey->narrow_ids;
    size_t found = 0;
    for (size_t block = 0; block < blocks; block++) {
        if (survey->maxima[block] < least) continue;
        size_t end = TKM_MIN((block + 1) * TKM_BLOCK, survey->count);
        for (size_t id = block * TKM_BLOCK; id < end; id++) {
            if (TKM_LIKELY(from[id] < least)) continue;
            logits[found] = from[id];
            ids[found++] = (uint32_t)id;
        }
    }
    least = value_of_rank(logits, found, count, survey->keys);
    size_t kept = 0;
    for (size_t i = 0; i < found; i++) {
        float logit = logits[i];
        logits[kept] = logit;
        ids[kept] = ids[i];
        kept += logit >= least;
    }
    survey->logits = logits;
    survey->ids = ids;
    survey->count = kept;
}

void tkm_survey_weigh(tkm_survey *survey, double temperature) {
    /* A scale of 0 or Infinity would make NaN of -Infinity or of the highest logit. */
    float scale = (float)fmin(fmax(M_LOG2E / temperature, FLT_MIN), FLT_MAX);
    size_t whole = survey->count / TKM_BLOCK;
    float last[TKM_BLOCK];
    survey->kernels->weigh(survey->logits, whole, survey->highest, scale, survey->weights,
                           survey->sums);
    if (fill_last_block(survey, last))
        survey->kernels->weigh(last, 1, survey->highest, scale, survey->weights + whole * TKM_BLOCK,
                               survey->sums + whole);
}

double tkm_survey_mass(const tkm_survey *survey) {
    double mass = 0;
    for (size_t block = 0; block < tkm_survey_blocks(survey); block++) mass += survey->sums[block];
    return mass;
}
