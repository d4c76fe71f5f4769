#include "pack/order/order.h"

#include <stdlib.h>

#include "pack/order/permutation.h"

/* SplitMix64's output function. It is one-to-one, so a shuffle's keys never tie. */
static uint64_t mix(uint64_t value) {
    value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
    value = (value ^ value >> 27) * 0x94d049bb133111eb;
    return value ^ value >> 31;
}

static uint64_t fraction_key(uint64_t part, uint64_t whole) {
    return part < whole ? (uint64_t)(((__uint128_t)part << 64) / whole) : UINT64_MAX;
}

/* In a blend, a document's key is how far through its part it begins, so every stretch of the
 * result has the parts in proportion. */
bool tkm_order_key(const void *context, const tkm_spill_stretch *stretch, tkm_spill_size at,
                   uint64_t *key) {
    const tkm_order *self = context;
    uint64_t place = stretch->documents_before + at.documents - stretch->from.documents;
    if (self->ranks) place = self->ranks[at.documents] - self->first_rank;
    if (self->ranks && place >= self->rank_count) return false;
    if (self->shuffles)
        *key = mix(self->salt + place * 0x9e3779b97f4a7c15);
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
    return job->options.shuffle || split->parts.data[0].weight > 0 ||
           first_source(job, split)->permute;
}

tkm_status tkm_order_start(tkm_order *order, const tkm_pack *job, const tkm_split *split,
                           tkm_spill_stretches *stretches, tkm_error *error) {
    *order = (tkm_order){job->options.shuffle != 0, mix(job->options.seed + 1)};
    const tkm_pack_source *source = first_source(job, split);
    if (!source->permute || stretches->size == 0) return TKM_OK;
    tkm_spill_stretch *slice = stretches->data;
    order->first_rank = slice->from.documents;
    order->rank_count = tkm_stretch_size(slice).documents;
    *slice = (tkm_spill_stretch){slice->spill, .to = slice->spill->size};
    return tkm_permutation_ranks(source->permutation_seed, slice->to.documents, &order->ranks,
                                 error);
}

void tkm_order_free(tkm_order *order) {
    free(order->ranks);
}
