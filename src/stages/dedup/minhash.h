/* The loops of MinHash, which are compiled once for each instruction set. */
#ifndef TKM_STAGES_DEDUP_MINHASH_H
#define TKM_STAGES_DEDUP_MINHASH_H

#include "base/common.h"

enum { TKM_GRAM_WORDS = 5, TKM_PERMUTATIONS = 128 };

/* A bijection in which every bit of the result depends on every bit of `value`. */
TKM_ALWAYS_INLINE uint32_t tkm_scramble(uint32_t value) {
    value = (value ^ value >> 16) * 0x7FEB352DU;
    value = (value ^ value >> 15) * 0x846CA68BU;
    return value ^ value >> 16;
}

/* Turns the hashes of `count` + 4 words into those of their `count` 5-grams, in place. */
TKM_ALWAYS_INLINE void tkm_hash_grams(uint32_t *hashes, size_t count) {
    for (size_t i = 0; i < count; i++)
        hashes[i] =
            tkm_scramble(hashes[i] + hashes[i + 1] * 0x9E3779B1U + hashes[i + 2] * 0x85EBCA77U +
                         hashes[i + 3] * 0xC2B2AE3DU + hashes[i + 4] * 0x27D4EB2FU);
}

/* The hashes are as good as random, so multiplying by an odd number is permutation enough. */
TKM_ALWAYS_INLINE void tkm_list_multipliers(uint32_t *multipliers) {
    for (uint32_t i = 0; i < TKM_PERMUTATIONS; i++) multipliers[i] = tkm_scramble(i + 1) | 1;
}

/* Runs tkm_hash_grams(), and gives the least 5-gram under each permutation. */
void tkm_minhash_avx2(uint32_t *hashes, size_t count, uint32_t *least);

#endif
