#include "pack/order/slices.h"

#include <stdlib.h>

#include "job/overlap.h"

void tkm_locate_sources(tkm_session *session) {
    tkm_spill_size start = {0};
    for (size_t i = 0; i < session->job->sources.size; i++) {
        tkm_source_state *source = &session->sources[i];
        if (!source->is_spilled) continue;
        tkm_spill_size size = {source->tally.documents, source->tally.tokens};
        source->stretch =
            (tkm_spill_stretch){&session->encoded, start, tkm_spill_plus(start, size)};
        start = source->stretch.to;
    }
}

/* A document that a bound of tokens cuts belongs to both sides. */
static tkm_status resolve_bound(const tkm_bound *bound, tkm_spill_stretch source, bool is_start,
                                tkm_spill_size *at, tkm_error *error) {
    if (bound->unit == TKM_BOUND_OPEN) return TKM_OK;
    tkm_spill_size size = tkm_stretch_size(&source);
    if (bound->unit != TKM_BOUND_TOKENS) {
        TKM_TRY(tkm_stretch_narrow(&source, tkm_bound_position(bound, size.documents), 0, error));
        *at = source.from;
        return TKM_OK;
    }
    uint64_t tokens = tkm_bound_position(bound, size.tokens);
    TKM_TRY(tkm_stretch_keep_before(&source, tokens, error));
    *at = (tkm_spill_size){source.to.documents, source.from.tokens + tokens};
    at->documents -= is_start && source.to.tokens > at->tokens;
    return TKM_OK;
}

tkm_status tkm_part_stretch(const tkm_session *session, const tkm_part *part,
                            tkm_spill_stretch *out, tkm_error *error) {
    const tkm_spill_stretch *source = &session->sources[part->source].stretch;
    *out = *source;
    TKM_TRY(resolve_bound(&part->slice.start, *source, true, &out->from, error));
    TKM_TRY(resolve_bound(&part->slice.stop, *source, false, &out->to, error));
    if (out->to.documents <= out->from.documents || out->to.tokens <= out->from.tokens)
        out->to = out->from;
    return TKM_OK;
}

static tkm_status find_tokens(const void *context, const tkm_part *part, uint64_t range[2],
                              tkm_error *error) {
    const tkm_session *session = context;
    tkm_spill_stretch stretch = {0};
    if (session->sources[part->source].is_spilled)
        TKM_TRY(tkm_part_stretch(session, part, &stretch, error));
    range[0] = stretch.from.tokens;
    range[1] = stretch.to.tokens;
    return TKM_OK;
}

tkm_status tkm_check_slices(const tkm_session *session, tkm_error *error) {
    return tkm_job_check_ranges(session->job, find_tokens, session, error);
}
