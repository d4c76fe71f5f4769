#include <immintrin.h>

#include "base/common.h"

typedef __m256 floats;

TKM_ALWAYS_INLINE floats greater_of(floats a, floats b) {
    return _mm256_max_ps(a, b);
}

TKM_ALWAYS_INLINE float greatest_lane(floats values) {
    __m128 four = _mm_max_ps(_mm256_castps256_ps128(values), _mm256_extractf128_ps(values, 1));
    __m128 two = _mm_max_ps(four, _mm_movehl_ps(four, four));
    return _mm_cvtss_f32(_mm_max_ss(two, _mm_movehdup_ps(two)));
}

#include "generate/sample/kernel_loops.h"

const tkm_sample_kernels tkm_sample_avx2 = {find_maxima, weigh, drop_below};
