/* Stretches of spills, and a list of them seen as one stream. A place in either is the documents
 * that end before it, and the tokens before it. */
#ifndef TKM_PACK_SPILL_STREAM_H
#define TKM_PACK_SPILL_STREAM_H

#include "pack/spill/spill.h"

/* Consecutive documents. The first and the last may be cut short by the token bounds. */
typedef struct tkm_spill_stretch {
    const tkm_spill *spill;
    tkm_spill_size from, to;

    /* Its place in a split: the documents before it, and the tokens of its part. */
    uint64_t documents_before;
    uint64_t part_tokens_before, part_tokens;
} tkm_spill_stretch;

typedef TKM_ARRAY(tkm_spill_stretch) tkm_spill_stretches;

static inline tkm_spill_size tkm_stretch_size(const tkm_spill_stretch *stretch) {
    return tkm_spill_minus(stretch->to, stretch->from);
}

/* Leaves only the documents that begin in the stretch's first `tokens` tokens. */
tkm_status tkm_stretch_keep_before(tkm_spill_stretch *stretch, uint64_t tokens, tkm_error *error);

/* The same, but a stretch that has no more than `tokens` keeps the empty documents at its end. */
tkm_status tkm_stretch_shorten(tkm_spill_stretch *stretch, uint64_t tokens, tkm_error *error);

/* Leaves only the stretch's documents from number `first` on, counted from its start; and of those
 * at most `count`. It keeps its place in the split. */
tkm_status tkm_stretch_narrow(tkm_spill_stretch *stretch, uint64_t first, uint64_t count,
                              tkm_error *error);

tkm_spill_size tkm_stream_size(const tkm_spill_stretches *stream);
uint64_t tkm_stream_bytes(const tkm_spill_stretches *stream); /* As tkm_spill_bytes(). */

/* The start of the first document that begins at or after `token`; else the stream's end. */
tkm_status tkm_stream_find(const tkm_spill_stretches *stream, uint64_t token, tkm_spill_size *at,
                           tkm_error *error);

/* Leaves only what lies between two places. Each stretch keeps its place in the split. */
void tkm_stream_trim(tkm_spill_stretches *stream, tkm_spill_size from, tkm_spill_size to);

/* A document of a stretch, or as much of it as lies in the stretch. */
typedef struct tkm_spilled_document {
    const tkm_spill_stretch *stretch;
    tkm_spill_size at; /* Where it begins in the stretch's spill. */
    uint64_t tokens;
    tkm_spill_entry *entry; /* It has TKM_BASE_END even where the spill is no view. */
} tkm_spilled_document;

typedef tkm_status (*tkm_spilled_document_fn)(void *context, const tkm_spilled_document *document,
                                              tkm_error *error);

/* Both visit each document in order, and read no ids. */
tkm_status tkm_stretch_scan(const tkm_spill_stretch *stretch, tkm_spilled_document_fn visit,
                            void *context, tkm_error *error);
tkm_status tkm_stream_scan(const tkm_spill_stretches *stream, tkm_spilled_document_fn visit,
                           void *context, tkm_error *error);

/* Gives a document's key for sorting, or returns false to leave it out. */
typedef bool (*tkm_key_fn)(const void *context, const tkm_spilled_document *document,
                           uint64_t *key);

#endif
