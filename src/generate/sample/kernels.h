/* The loops over a whole vocabulary, one set per instruction set. All sets give the same bits. */
#ifndef TKM_GENERATE_SAMPLE_KERNELS_H
#define TKM_GENERATE_SAMPLE_KERNELS_H

#include "base/common.h"

/* Each loop takes whole blocks, and leaves one number for each. Searches then read those numbers
 * and a few blocks, not the vocabulary. */
#define TKM_BLOCK ((size_t)256)

typedef struct tkm_sample_kernels {
    /* Returns false if a logit is NaN or +Infinity. */
    bool (*find_maxima)(const float *logits, size_t blocks, float *maxima);
    /* A weight is 2^((logit - highest) * scale): exactly 1 for the highest, 0 below 2^-125. */
    void (*weigh)(const float *logits, size_t blocks, float highest, float scale, float *weights,
                  float *sums);
    /* Makes the weights below `least` 0. */
    void (*drop_below)(float *weights, size_t blocks, float least, float *sums);
} tkm_sample_kernels;

extern const tkm_sample_kernels tkm_sample_scalar, tkm_sample_avx2, tkm_sample_avx512;

#endif
