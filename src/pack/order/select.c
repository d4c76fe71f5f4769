/* Which documents a split takes from each of its parts. */
#include <inttypes.h>
#include <math.h>

#include "pack/order/assemble.h"
#include "pack/order/stretch.h"

/* How often a blend may repeat a part. */
enum { MAX_REPEATS = 10000 };

typedef struct selection {
    tkm_session *session;
    const tkm_split *split;
    tkm_spill_stretches *stretches;
    uint64_t documents;
} selection;

static tkm_status resolve(const selection *self, const tkm_part *part, tkm_spill_stretch *out,
                          tkm_error *error) {
    return tkm_slice_resolve(&part->slice, &self->session->sources[part->source].spill, out, error);
}

static const char *source_name(const selection *self, const tkm_part *part) {
    return self->session->job->sources.data[part->source].name;
}

/* The tokens that a weight of 1 stands for. */
static tkm_status weigh(const selection *self, double *unit, tkm_error *error) {
    double weights = 0;
    *unit = INFINITY;
    for (size_t i = 0; i < self->split->parts.size; i++) {
        const tkm_part *part = &self->split->parts.data[i];
        tkm_spill_stretch all;
        TKM_TRY(resolve(self, part, &all, error));
        if (tkm_stretch_size(&all).tokens == 0)
            return tkm_fail(
                error, TKM_ERR_FORMAT,
                "split \"%s\": \"%s\" has no tokens to blend; check its inputs and slice",
                self->split->given.name, source_name(self, part));
        weights += part->weight;
        *unit = fmin(*unit, (double)tkm_stretch_size(&all).tokens / part->weight);
    }
    if (self->split->given.blend_tokens > 0)
        *unit = (double)self->split->given.blend_tokens / weights;
    return TKM_OK;
}

static tkm_status add(selection *self, tkm_spill_stretch stretch, tkm_spill_size *taken,
                      tkm_error *error) {
    tkm_spill_size size = tkm_stretch_size(&stretch);
    if (size.documents == 0) return TKM_OK;
    stretch.documents_before = self->documents;
    stretch.part_tokens_before = taken->tokens;
    self->documents += size.documents;
    taken->documents += size.documents;
    taken->tokens += size.tokens;
    return TKM_PUSH(self->stretches, error, stretch);
}

static tkm_status add_share(selection *self, const tkm_part *part, tkm_spill_stretch all,
                            double share, tkm_spill_size *taken, tkm_error *error) {
    const tkm_pack_split *split = &self->split->given;
    uint64_t available = tkm_stretch_size(&all).tokens;
    if (split->blend_tokens == 0) share = fmin(share, (double)available);
    if (!(share <= (double)available * MAX_REPEATS))
        return tkm_fail(error, TKM_ERR_LIMIT,
                        "split \"%s\" would repeat \"%s\" more than %d times; lower its weight",
                        split->name, source_name(self, part), MAX_REPEATS);
    size_t first = self->stretches->size;
    for (uint64_t quota = (uint64_t)fmax(round(share), 1); taken->tokens < quota;) {
        tkm_spill_stretch next = all;
        TKM_TRY(tkm_stretch_shorten(&next, quota - taken->tokens, error));
        TKM_TRY(add(self, next, taken, error));
    }
    for (size_t i = first; i < self->stretches->size; i++)
        self->stretches->data[i].part_tokens = taken->tokens;
    const tkm_pack_options *options = &self->session->job->options;
    if (taken->tokens < available)
        tkm_warn(options->warn, options->context,
                 "split \"%s\" uses %" PRIu64 " of the %" PRIu64
                 " tokens of \"%s\", to keep to the "
                 "weights",
                 split->name, taken->tokens, available, source_name(self, part));
    return TKM_OK;
}

tkm_status tkm_select_documents(tkm_session *session, size_t split, tkm_spill_stretches *stretches,
                                tkm_error *error) {
    selection self = {session, &session->job->splits.data[split], stretches};
    double unit = 0;
    if (self.split->parts.data[0].weight > 0) TKM_TRY(weigh(&self, &unit, error));
    for (size_t i = 0; i < self.split->parts.size; i++) {
        const tkm_part *part = &self.split->parts.data[i];
        tkm_spill_size *taken = &session->splits[split].parts[i];
        tkm_spill_stretch all;
        TKM_TRY(resolve(&self, part, &all, error));
        TKM_TRY(part->weight > 0 ? add_share(&self, part, all, part->weight * unit, taken, error)
                                 : add(&self, all, taken, error));
    }
    return TKM_OK;
}
