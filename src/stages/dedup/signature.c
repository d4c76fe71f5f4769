#include "stages/dedup/signature.h"

#include <stdlib.h>

#include "base/digest_kernel.h"
#include "stages/dedup/minhash.h"

enum { BIN_SHIFT = 23, FINGERPRINTS = 15 };
_Static_assert(TKM_SKETCH_BINS == 1 << (32 - BIN_SHIFT), "the top bits of a hash name its bin");
_Static_assert(TKM_BANDS *TKM_MOST_BAND_ROWS == TKM_PERMUTATIONS, "the bands share them out");

static void minhash(uint32_t *restrict hashes, size_t count, uint32_t *restrict least) {
    uint32_t multipliers[TKM_PERMUTATIONS];
    tkm_list_multipliers(multipliers);
    tkm_hash_grams(hashes, count);
    memset(least, 0xFF, TKM_PERMUTATIONS * sizeof *least);
    for (size_t i = 0; i < count; i++)
        for (size_t k = 0; k < TKM_PERMUTATIONS; k++)
            least[k] = TKM_MIN(least[k], hashes[i] * multipliers[k]);
}

/* The most rows with which a pair at the threshold shares one of 16 bands 94 times in 100. */
static size_t rows_for(double threshold) {
    size_t rows = 1;
    double chance = threshold * threshold;
    while (rows < TKM_MOST_BAND_ROWS && chance >= 0.16) {
        chance *= threshold;
        rows++;
    }
    return rows;
}

/* One-permutation hashing: each 5-gram falls in one bin, which keeps a fingerprint of its least. */
static void sketch(const uint32_t *grams, size_t count, uint8_t *out) {
    enum { HALF = TKM_SKETCH_BINS / 2 };
    uint32_t bins[TKM_SKETCH_BINS];
    memset(bins, 0xFF, sizeof bins);
    for (size_t i = 0; i < count; i++) {
        uint32_t *bin = &bins[grams[i] >> BIN_SHIFT];
        *bin = TKM_MIN(*bin, grams[i] & ((1U << BIN_SHIFT) - 1));
    }
    for (size_t i = 0; i < TKM_SKETCH_BINS; i++)
        bins[i] = bins[i] == UINT32_MAX ? 0 : 1 + ((bins[i] & 0xFFF) * FINGERPRINTS >> 12);
    for (size_t i = 0; i < HALF; i++) out[i] = (uint8_t)(bins[i] | bins[i + HALF] << 4);
}

tkm_status tkm_sign_words(tkm_signer *signer, tkm_bytes text, tkm_signature *signature,
                          tkm_error *error) {
    TKM_TRY(tkm_fold_words(&signer->words, signer->isa, text, error));
    size_t words = signer->words.starts.size;
    TKM_TRY(TKM_RESERVE(&signer->hashes, words + TKM_GRAM_WORDS, error));
    uint32_t *hashes = signer->hashes.data;
    for (size_t i = 0; i < words; i++) {
        tkm_bytes word = tkm_folded_word(&signer->words, i);
        hashes[i] = (uint32_t)tkm_hash_word(word.data, word.size);
    }
    /* A text of under five words is one gram. One of none has its digest for words. */
    memset(hashes + words, 0, TKM_GRAM_WORDS * sizeof *hashes);
    if (words == 0) memcpy(hashes, &signature->digest, sizeof signature->digest);
    size_t grams = TKM_MAX(words, (size_t)TKM_GRAM_WORDS) - (TKM_GRAM_WORDS - 1);

    uint32_t least[TKM_PERMUTATIONS];
    __typeof__(minhash) *run = minhash;
#if defined(__x86_64__)
    if (signer->isa >= TKM_ISA_AVX2) run = tkm_minhash_avx2;
#endif
    run(hashes, grams, least);
    size_t rows = rows_for(signer->threshold);
    /* Among billions of short texts, 32-bit hashes of their few grams would agree by chance. */
    tkm_bytes letters = tkm_buffer_bytes(&signer->words.letters);
    uint64_t seed = words == 0   ? tkm_load64(&signature->digest)
                    : grams == 1 ? XXH3_64bits(letters.data, letters.size)
                                 : 0;
    for (size_t band = 0; band < TKM_BANDS; band++)
        signature->bands[band] =
            XXH3_64bits_withSeed(least + band * rows, rows * sizeof *least, seed + band);
    sketch(hashes, grams, signature->sketch);
    return TKM_OK;
}

void tkm_signer_free(tkm_signer *signer) {
    tkm_folded_free(&signer->words);
    free(signer->hashes.data);
}

/* The estimate is the share of equal bins among those that either text fills. One in 15 of the
 * bins that differ has equal fingerprints by chance, which is taken off. */
bool tkm_signatures_are_near(const tkm_signature *one, const tkm_signature *other,
                             double threshold) {
    int either = 0, both = 0, equal = 0;
    for (int mask = 0x0F; mask <= 0xF0; mask <<= 4)
        for (size_t i = 0; i < sizeof one->sketch; i++) {
            int left = one->sketch[i] & mask, right = other->sketch[i] & mask;
            either += (left | right) != 0;
            both += (left != 0) & (right != 0);
            equal += (left != 0) & (left == right);
        }
    return FINGERPRINTS * equal - both >= threshold * ((FINGERPRINTS - 1) * either);
}
