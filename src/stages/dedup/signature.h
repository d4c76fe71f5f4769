/* What deduplication keeps of a document, and how two of those compare.
 *
 * A near signature has two MinHashes of the word 5-grams. One is cut into bands: documents that
 * share a band are candidates. The other, the sketch, is independent of it and four times as long,
 * and decides whether a candidate is a copy. */
#ifndef TKM_STAGES_DEDUP_SIGNATURE_H
#define TKM_STAGES_DEDUP_SIGNATURE_H

#include "base/digest.h"
#include "record/origin.h"
#include "stages/words/folded.h"

enum { TKM_BANDS = 16, TKM_MOST_BAND_ROWS = 8, TKM_SKETCH_BINS = 512 };

typedef struct tkm_signature {
    tkm_record_origin origin;
    uint64_t offset;
    tkm_digest digest;

    /* An exact signature ends here. */
    uint64_t bands[TKM_BANDS];
    uint8_t sketch[TKM_SKETCH_BINS / 2]; /* Four bits for each bin; 0 where it is empty. */
} tkm_signature;

/* `threshold` is the Jaccard similarity from which documents are copies; 0 for exact ones alone. */
static inline size_t tkm_signature_size(double threshold) {
    return threshold > 0 ? sizeof(tkm_signature) : offsetof(tkm_signature, bands);
}

/* One thread's room. Start from {isa, threshold}. */
typedef struct tkm_signer {
    tkm_isa isa;
    double threshold;
    tkm_folded words;
    TKM_ARRAY(uint32_t) hashes;
} tkm_signer;

/* Fills `bands` and `sketch`, once `digest` is set. */
tkm_status tkm_sign_words(tkm_signer *signer, tkm_bytes text, tkm_signature *signature,
                          tkm_error *error);
void tkm_signer_free(tkm_signer *signer);

bool tkm_signatures_are_near(const tkm_signature *one, const tkm_signature *other,
                             double threshold);

#endif
