/* Choosing documents by a hash: those that are held out, and those that a blend takes of a part
 * that it does not need whole. The chosen ones become a view, so no ids are copied. */
#ifndef TKM_PACK_ORDER_SAMPLE_H
#define TKM_PACK_ORDER_SAMPLE_H

#include "pack/spill/stream.h"

/* The documents whose hash is at most `highest`, or all the others. */
typedef struct tkm_hash_filter {
    bool hashes_text; /* Else it hashes a document's number in its stretch, with `salt`. */
    uint64_t salt;
    uint64_t highest;
    bool takes_others;
} tkm_hash_filter;

/* Sets `highest` as low as it can be for the filter to take `goal` documents, or tokens. The stream
 * has at least that many. This reads its index a few times, in constant memory. */
tkm_status tkm_hash_filter_fit(tkm_hash_filter *filter, const tkm_spill_stretches *stream,
                               uint64_t goal, bool counts_tokens, tkm_error *error);

/* Appends what the filter takes of `*stretch` to the open `view`, and makes `*stretch` that. */
tkm_status tkm_hash_filter_apply(const tkm_hash_filter *filter, tkm_spill *view,
                                 tkm_spill_stretch *stretch, tkm_error *error);

#endif
