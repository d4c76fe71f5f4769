/* For any processor: the compiler turns these vectors into SSE2, NEON or plain arithmetic. */
#include "base/common.h"

typedef float floats __attribute__((vector_size(16)));

TKM_ALWAYS_INLINE floats greater_of(floats a, floats b) {
    __typeof__(a > b) takes_a = a > b;
    return (floats)(((__typeof__(takes_a))a & takes_a) | ((__typeof__(takes_a))b & ~takes_a));
}

TKM_ALWAYS_INLINE float greatest_lane(floats values) {
    return TKM_MAX(TKM_MAX(values[0], values[1]), TKM_MAX(values[2], values[3]));
}

#include "generate/sample/kernel_loops.h"

const tkm_sample_kernels tkm_sample_scalar = {find_maxima, weigh, drop_below};
