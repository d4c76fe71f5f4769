/* Slices of a source, such as ":-100000". */
#ifndef TKM_JOB_SLICE_H
#define TKM_JOB_SLICE_H

#include "base/error.h"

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

    /* Unless it is open, this many of the documents, or this fraction, are held out by a hash of
     * their text. The slice has only those, or only the others. */
    tkm_bound hashed;
    bool takes_hashed;
} tkm_slice;

tkm_status tkm_slice_parse(const char *text, tkm_slice *out, tkm_error *error);

static inline bool tkm_slice_is_whole(const tkm_slice *slice) {
    return slice->start.unit == TKM_BOUND_OPEN && slice->stop.unit == TKM_BOUND_OPEN &&
           slice->hashed.unit == TKM_BOUND_OPEN;
}

/* Where a bound that is not open lies among `total` documents, or tokens. */
uint64_t tkm_bound_position(const tkm_bound *bound, uint64_t total);

/* Whether they overlap in every source in which neither is empty. */
bool tkm_slices_always_overlap(const tkm_slice *one, const tkm_slice *other);

#endif
