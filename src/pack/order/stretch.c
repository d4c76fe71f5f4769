#include "pack/order/stretch.h"

#include <math.h>

/* Percentages and fractions are rounded as `datasets` rounds them in splits of either kind. */
static uint64_t bound_position(const tkm_bound *bound, uint64_t total) {
    uint64_t count = bound->count;
    if (bound->unit == TKM_BOUND_PERCENT)
        count = (uint64_t)rint(bound->share * (double)total / 100);
    if (bound->unit == TKM_BOUND_FRACTION) count = (uint64_t)ceil(bound->share * (double)total);
    count = TKM_MIN(count, total);
    return bound->from_end ? total - count : count;
}

/* A document that a bound of tokens cuts belongs to both sides. */
static tkm_status resolve_bound(const tkm_bound *bound, const tkm_spill *spill, bool is_start,
                                tkm_spill_size *at, tkm_error *error) {
    if (bound->unit == TKM_BOUND_OPEN) return TKM_OK;
    if (bound->unit != TKM_BOUND_TOKENS) {
        at->documents = bound_position(bound, spill->size.documents);
        return tkm_spill_start(spill, at->documents, &at->tokens, error);
    }
    at->tokens = bound_position(bound, spill->size.tokens);
    TKM_TRY(tkm_spill_count_before(spill, at->tokens, &at->documents, error));
    uint64_t next_start = 0;
    TKM_TRY(tkm_spill_start(spill, at->documents, &next_start, error));
    if (is_start && next_start > at->tokens) at->documents--;
    return TKM_OK;
}

tkm_status tkm_slice_resolve(const tkm_slice *slice, const tkm_spill *spill, tkm_spill_stretch *out,
                             tkm_error *error) {
    *out = (tkm_spill_stretch){.spill = spill, .to = spill->size};
    TKM_TRY(resolve_bound(&slice->start, spill, true, &out->from, error));
    TKM_TRY(resolve_bound(&slice->stop, spill, false, &out->to, error));
    if (out->to.documents <= out->from.documents || out->to.tokens <= out->from.tokens)
        out->to = out->from;
    return TKM_OK;
}

tkm_status tkm_stretch_shorten(tkm_spill_stretch *stretch, uint64_t tokens, tkm_error *error) {
    if (tokens >= tkm_stretch_size(stretch).tokens) return TKM_OK;
    uint64_t end = 0;
    TKM_TRY(tkm_spill_count_before(stretch->spill, stretch->from.tokens + tokens,
                                   &stretch->to.documents, error));
    TKM_TRY(tkm_spill_start(stretch->spill, stretch->to.documents, &end, error));
    stretch->to.tokens = TKM_MIN(stretch->to.tokens, end);
    return TKM_OK;
}
