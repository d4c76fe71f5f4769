/* Slices of a source, such as ":-100000". */
#ifndef TKM_PACK_SLICE_H
#define TKM_PACK_SLICE_H

#include "pack/spill_feed.h"

typedef enum tkm_bound_unit {
    TKM_BOUND_OPEN,
    TKM_BOUND_DOCUMENTS,
    TKM_BOUND_PERCENT,
    TKM_BOUND_FRACTION,
    TKM_BOUND_TOKENS
} tkm_bound_unit;

typedef struct tkm_bound {
    tkm_bound_unit unit;
    bool from_end;
    uint64_t count; /* Documents or tokens. */
    double share;   /* A percentage or a fraction. */
} tkm_bound;

/* {0} takes all. */
typedef struct tkm_slice {
    tkm_bound start, stop;
} tkm_slice;

tkm_status tkm_slice_parse(const char *text, tkm_slice *out, tkm_error *error);

static inline bool tkm_slice_is_whole(const tkm_slice *slice) {
    return slice->start.unit == TKM_BOUND_OPEN && slice->stop.unit == TKM_BOUND_OPEN;
}

/* As in Python, bounds past an end stop there, and crossed bounds give nothing. */
tkm_status tkm_slice_resolve(const tkm_slice *slice, const tkm_spill *spill, tkm_spill_stretch *out,
                             tkm_error *error);

/* Ends the stretch with the document in which it reaches `tokens`. */
tkm_status tkm_stretch_shorten(tkm_spill_stretch *stretch, uint64_t tokens, tkm_error *error);

#endif
