#include "pack/order/order.h"

#include <stdlib.h>

#include "job/splits.h"
#include "pack/order/permutation.h"

static uint64_t fraction_key(uint64_t part, uint64_t whole) {
    return part < whole ? (uint64_t)(((__uint128_t)part << 64) / whole) : UINT64_MAX;
}

/* In a blend, a document's key is how far through its part it begins, so every stretch of the
 * result has the parts in proportion. */
bool tkm_order_key(const void *context, const tkm_spilled_document *document, uint64_t *key) {
    const tkm_order *self = context;
    const tkm_spill_stretch *stretch = document->stretch;
    tkm_spill_size at = document->at;
    uint64_t place = stretch->documents_before + at.documents - stretch->from.documents;
    if (self->ranks) place = self->ranks[at.documents - self->first_document] - self->first_rank;
    if (self->ranks && place >= self->rank_count) return false;
    if (self->shuffles)
        *key = tkm_shuffle_key(self->salt, place);
    else if (self->ranks)
        *key = fraction_key(place, self->rank_count);
    else
        *key = fraction_key(stretch->part_tokens_before + at.tokens - stretch->from.tokens,
                            stretch->part_tokens);
    return true;
}

static const tkm_pack_source *first_source(const tkm_pack *job, const tkm_split *split) {
    return &job->sources.data[split->parts.data[0].source];
}

bool tkm_split_is_reordered(const tkm_pack *job, const tkm_split *split) {
    return job->options.shuffle || tkm_split_is_blend(split) || first_source(job, split)->permute;
}

tkm_status tkm_order_start(tkm_order *order, tkm_session *session, size_t split, tkm_error *error) {
    const tkm_pack *job = session->job;
    *order = (tkm_order){job->options.shuffle != 0, tkm_shuffle_salt(job->options.seed)};
    size_t source = job->splits.data[split].parts.data[0].source;
    tkm_spill_stretches *selected = &session->splits[split].selected;
    if (!job->sources.data[source].permute || selected->size == 0) return TKM_OK;
    tkm_spill_stretch all = session->sources[source].stretch;
    order->first_document = all.from.documents;
    order->first_rank = selected->data->from.documents - all.from.documents;
    order->rank_count = tkm_stretch_size(selected->data).documents;
    *selected->data = all;
    return tkm_permutation_ranks(job->sources.data[source].permutation_seed,
                                 tkm_stretch_size(&all).documents, &order->ranks, error);
}

void tkm_order_free(tkm_order *order) {
    free(order->ranks);
}
