#include <immintrin.h>

#include "stages/dedup/minhash.h"

void tkm_minhash_avx2(uint32_t *hashes, size_t count, uint32_t *least) {
    enum { LANES = 8, VECTORS = 8 }; /* As many as stay in registers. */
    uint32_t multipliers[TKM_PERMUTATIONS];
    tkm_list_multipliers(multipliers);
    tkm_hash_grams(hashes, count);
    for (size_t first = 0; first < TKM_PERMUTATIONS; first += (size_t)LANES * VECTORS) {
        const __m256i *factors = (const __m256i *)(multipliers + first);
        __m256i minima[VECTORS];
        for (size_t k = 0; k < VECTORS; k++) minima[k] = _mm256_set1_epi32(-1);
        for (size_t i = 0; i < count; i++) {
            __m256i gram = _mm256_set1_epi32((int)hashes[i]);
            for (size_t k = 0; k < VECTORS; k++)
                minima[k] = _mm256_min_epu32(
                    minima[k], _mm256_mullo_epi32(gram, _mm256_loadu_si256(factors + k)));
        }
        for (size_t k = 0; k < VECTORS; k++)
            _mm256_storeu_si256((__m256i *)(least + first) + k, minima[k]);
    }
}
