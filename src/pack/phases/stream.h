/* Stretches of spills seen as one stream. A place in it is the documents that end before it, and
 * the tokens before it. */
#ifndef TKM_PACK_PHASES_STREAM_H
#define TKM_PACK_PHASES_STREAM_H

#include "pack/spill/spill_feed.h"

tkm_spill_size tkm_stream_size(const tkm_spill_stretches *stream);

/* The start of the first document that begins at or after `token`; else the stream's end. */
tkm_status tkm_stream_find(const tkm_spill_stretches *stream, uint64_t token, tkm_spill_size *at,
                           tkm_error *error);

/* Leaves only what lies between two places. Each stretch keeps its place in the split. */
void tkm_stream_trim(tkm_spill_stretches *stream, tkm_spill_size from, tkm_spill_size to);

/* `at` is where the document begins in its stretch's spill. */
typedef tkm_status (*tkm_length_fn)(void *context, const tkm_spill_stretch *stretch,
                                    tkm_spill_size at, uint64_t tokens, tkm_error *error);

/* Visits each document in order, and reads no ids. */
tkm_status tkm_stream_scan(const tkm_spill_stretches *stream, tkm_length_fn visit, void *context,
                           tkm_error *error);

#endif
