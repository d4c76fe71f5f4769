#include <immintrin.h>

#include "base/common.h"

typedef __m512 floats;

TKM_ALWAYS_INLINE floats greater_of(floats a, floats b) {
    return _mm512_max_ps(a, b);
}

TKM_ALWAYS_INLINE float greatest_lane(floats values) {
    return _mm512_reduce_max_ps(values);
}

#include "generate/sample/kernel_loops.h"

const tkm_sample_kernels tkm_sample_avx512 = {find_maxima, weigh, drop_below};
