/* The stretch of a spilled source that a slice stands for. */
#ifndef TKM_PACK_ORDER_STRETCH_H
#define TKM_PACK_ORDER_STRETCH_H

#include "job/slice.h"
#include "pack/spill/spill_feed.h"

/* As in Python, bounds past an end stop there, and crossed bounds give nothing. */
tkm_status tkm_slice_resolve(const tkm_slice *slice, const tkm_spill *spill, tkm_spill_stretch *out,
                             tkm_error *error);

/* Ends the stretch with the document in which it reaches `tokens`. */
tkm_status tkm_stretch_shorten(tkm_spill_stretch *stretch, uint64_t tokens, tkm_error *error);

#endif
