/* The loops of kernels.h. The including file defines `floats`, a vector of up to 16, and on
 * it greater_of() and greatest_lane(). */
#ifndef TKM_GENERATE_SAMPLE_KERNEL_LOOPS_H
#define TKM_GENERATE_SAMPLE_KERNEL_LOOPS_H

#include <math.h>

#include "generate/sample/kernels.h"

/* A fused multiply-add would round differently from one set to the next. GCC fuses none in ISO C.
 */
#ifdef __clang__
#pragma STDC FP_CONTRACT OFF
#endif

/* Sums run in 16 lanes whatever the vector's width, so that they too round alike everywhere. */
enum { SUM_LANES = 16, WIDTH = sizeof(floats) / sizeof(float), VECTORS = SUM_LANES / WIDTH };

typedef uint32_t bits __attribute__((vector_size(sizeof(floats))));
typedef float quad __attribute__((vector_size(16)));
typedef union lanes {
    floats vectors[VECTORS];
    quad quads[SUM_LANES / 4];
} lanes;

#define EACH_VECTOR(v) _Pragma("GCC unroll 4") for (size_t v = 0; (v) < VECTORS; (v)++)

TKM_ALWAYS_INLINE floats load(const float *from) {
    floats values;
    memcpy(&values, from, sizeof values);
    return values;
}

TKM_ALWAYS_INLINE float sum_of(lanes sums) {
    quad four = (sums.quads[0] + sums.quads[2]) + (sums.quads[1] + sums.quads[3]);
    return (four[0] + four[2]) + (four[1] + four[3]);
}

static bool find_maxima(const float *logits, size_t blocks, float *maxima) {
    bits usable = ~(bits){0};
    for (size_t block = 0; block < blocks; block++, logits += TKM_BLOCK) {
        floats highest = load(logits);
        _Pragma("GCC unroll 4") for (size_t i = 0; i < TKM_BLOCK; i += 2 * WIDTH) {
            floats first = load(logits + i);
            floats second = load(logits + i + WIDTH);
            usable &= (bits)(first < INFINITY) & (bits)(second < INFINITY);
            highest = greater_of(highest, greater_of(first, second));
        }
        maxima[block] = greatest_lane(highest);
    }
    uint32_t all = UINT32_MAX;
    for (size_t lane = 0; lane < WIDTH; lane++) all &= usable[lane];
    return all != 0;
}

/* For exponents up to 0, within 3e-7 of the true value. */
TKM_ALWAYS_INLINE floats power_of_two(floats exponent) {
    /* Adding 1.5 * 2^23 rounds to a whole number, and leaves it in the low bits. */
    floats shifted = exponent + 0x1.8p23F;
    floats rest = exponent - (shifted - 0x1.8p23F);
    /* The Taylor series of 2^rest: ln(2)^n / n!. */
    floats power = rest * 1.5403530e-4F + 1.3333558e-3F;
    power = power * rest + 9.6181291e-3F;
    power = power * rest + 5.5504109e-2F;
    power = power * rest + 2.4022651e-1F;
    power = power * rest + 6.9314718e-1F;
    power = power * rest + 1.0F;
    return (floats)(((bits)power + ((bits)shifted << 23)) & (bits)(exponent > -125.0F));
}

static void weigh(const float *logits, size_t blocks, float highest, float scale, float *weights,
                  float *sums) {
    for (size_t block = 0, at = 0; block < blocks; block++) {
        lanes total = {0};
        for (size_t i = 0; i < TKM_BLOCK; i += SUM_LANES) {
            EACH_VECTOR(v) {
                floats weight = power_of_two((load(logits + at) - highest) * scale);
                memcpy(weights + at, &weight, sizeof weight);
                total.vectors[v] += weight;
                at += WIDTH;
            }
        }
        sums[block] = sum_of(total);
    }
}

static void drop_below(float *weights, size_t blocks, float least, float *sums) {
    for (size_t block = 0, at = 0; block < blocks; block++) {
        lanes total = {0};
        for (size_t i = 0; i < TKM_BLOCK; i += SUM_LANES) {
            EACH_VECTOR(v) {
                floats weight = load(weights + at);
                weight = (floats)((bits)weight & (bits)(weight >= least));
                memcpy(weights + at, &weight, sizeof weight);
                total.vectors[v] += weight;
                at += WIDTH;
            }
        }
        sums[block] = sum_of(total);
    }
}

#endif
