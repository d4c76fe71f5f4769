#include "pack/order/select.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "job/splits.h"
#include "pack/order/order.h"
#include "pack/order/sample.h"
#include "pack/order/slices.h"

/* How often a blend may repeat a part. */
enum { MAX_REPEATS = 10000 };

/* How far, in points, a part's share may pass its weight's without a warning. */
enum { NOTABLE_POINTS = 5 };

typedef struct selection {
    tkm_session *session;
    const char *stem;
    tkm_hash_filter held_out;

    /* The current split. */
    const tkm_split *split;
    tkm_split_state *state;
    tkm_spill_stretches parts; /* All that each part could give. */
    uint64_t documents;
} selection;

bool tkm_selects_documents(const tkm_pack *job) {
    return tkm_job_has_blend(job) || tkm_job_hashed_split(job);
}

static const char *source_name(const tkm_pack *job, const tkm_split *split, size_t part) {
    return job->sources.data[split->parts.data[part].source].name;
}

static tkm_status apply_filter(selection *self, const tkm_hash_filter *filter,
                               tkm_spill_stretch *stretch, tkm_error *error) {
    tkm_session *session = self->session;
    TKM_TRY(tkm_session_report(session, (tkm_pack_progress){"ordering", self->split->given.name},
                               error));
    if (!session->view.index.path) TKM_TRY(tkm_spill_open(&session->view, self->stem, error));
    return tkm_hash_filter_apply(filter, &session->view, stretch, error);
}

static tkm_status cut_slices(selection *self, const tkm_split *split, tkm_error *error) {
    self->parts.size = 0;
    for (size_t i = 0; i < split->parts.size; i++) {
        tkm_spill_stretch stretch;
        TKM_TRY(tkm_part_stretch(self->session, &split->parts.data[i], &stretch, error));
        TKM_TRY(TKM_PUSH(&self->parts, error, stretch));
    }
    return TKM_OK;
}

/* A fraction is a fixed range of hashes, so its members stay when data is added. */
static tkm_status fit_held_out(selection *self, const tkm_split *split, tkm_error *error) {
    const tkm_bound *size = &split->parts.data[0].slice.hashed;
    self->held_out = (tkm_hash_filter){.hashes_text = true, .highest = UINT64_MAX};
    if (size->unit == TKM_BOUND_FRACTION) {
        self->held_out.highest = (uint64_t)ldexp(size->share, 64);
        return TKM_OK;
    }
    TKM_TRY(cut_slices(self, split, error));
    if (size->count >= tkm_stream_size(&self->parts).documents) return TKM_OK;
    return tkm_hash_filter_fit(&self->held_out, &self->parts, size->count, false, error);
}

static tkm_status hold_out(selection *self, tkm_error *error) {
    const tkm_slice *slice = &self->split->parts.data[0].slice;
    if (slice->hashed.unit == TKM_BOUND_OPEN) return TKM_OK;
    uint64_t all = tkm_stream_size(&self->parts).documents;
    self->held_out.takes_others = !slice->takes_hashed;
    for (size_t i = 0; i < self->parts.size; i++)
        TKM_TRY(apply_filter(self, &self->held_out, &self->parts.data[i], error));
    if (!slice->takes_hashed || all == 0 || tkm_stream_size(&self->parts).documents > 0)
        return TKM_OK;
    return tkm_fail(
        error, TKM_ERR_FORMAT,
        "split \"%s\" gets no documents: they are held out by a hash of their text, and "
        "it chose none of the %" PRIu64 "; raise --validation-fraction, or give "
        "--validation N",
        self->split->given.name, all);
}

/* The tokens that a weight of 1 stands for. */
static tkm_status weigh(const selection *self, double *unit, tkm_error *error) {
    const tkm_split *split = self->split;
    double weights = 0;
    *unit = INFINITY;
    for (size_t i = 0; i < self->parts.size; i++) {
        uint64_t tokens = tkm_stretch_size(&self->parts.data[i]).tokens;
        bool is_hashed = split->parts.data[i].slice.hashed.unit != TKM_BOUND_OPEN;
        if (tokens == 0)
            return tkm_fail(
                error, TKM_ERR_FORMAT,
                "split \"%s\": \"%s\" has no tokens to blend; check its inputs and slice%s",
                split->given.name, source_name(self->session->job, split, i),
                is_hashed ? ", or hold out fewer documents" : "");
        weights += split->parts.data[i].weight;
        *unit = fmin(*unit, (double)tokens / split->parts.data[i].weight);
    }
    if (split->given.blend_tokens > 0) *unit = (double)split->given.blend_tokens / weights;
    return TKM_OK;
}

static tkm_status add(selection *self, size_t part, tkm_spill_stretch stretch, tkm_error *error) {
    tkm_part_size *taken = &self->state->parts[part];
    tkm_spill_size size = tkm_stretch_size(&stretch);
    if (size.documents == 0) return TKM_OK;
    stretch.documents_before = self->documents;
    stretch.part_tokens_before = taken->tokens;
    self->documents += size.documents;
    taken->documents += size.documents;
    taken->tokens += size.tokens;
    return TKM_PUSH(&self->state->selected, error, stretch);
}

/* Leaves a random sample of `tokens` tokens, or a little more, as no document is cut. A part that
 * is needed up to its last document stays whole. */
static tkm_status sample(selection *self, size_t part, uint64_t tokens, tkm_spill_stretch *stretch,
                         tkm_error *error) {
    tkm_spill_stretch start = *stretch;
    TKM_TRY(tkm_stretch_shorten(&start, tokens, error));
    if (start.to.documents == stretch->to.documents) return TKM_OK;
    uint64_t salt = tkm_shuffle_salt(self->session->job->options.seed);
    tkm_hash_filter filter = {.salt = tkm_shuffle_key(~salt, part)};
    TKM_TRY(tkm_hash_filter_fit(&filter, &(tkm_spill_stretches){stretch, 1}, tokens, true, error));
    return apply_filter(self, &filter, stretch, error);
}

static tkm_status add_share(selection *self, size_t part, double share, tkm_error *error) {
    const tkm_pack_split *split = &self->split->given;
    const tkm_part_size *taken = &self->state->parts[part];
    tkm_spill_stretches *selected = &self->state->selected;
    if (split->blend_tokens == 0) share = fmin(share, (double)taken->available_tokens);
    if (!(share <= (double)taken->available_tokens * MAX_REPEATS))
        return tkm_fail(error, TKM_ERR_LIMIT,
                        "split \"%s\" would repeat \"%s\" more than %d times; lower its weight",
                        split->name, source_name(self->session->job, self->split, part),
                        MAX_REPEATS);
    size_t first = selected->size;
    for (uint64_t quota = (uint64_t)fmax(round(share), 1); taken->tokens < quota;) {
        tkm_spill_stretch next = self->parts.data[part];
        TKM_TRY(sample(self, part, quota - taken->tokens, &next, error));
        TKM_TRY(add(self, part, next, error));
    }
    for (size_t i = first; i < selected->size; i++) selected->data[i].part_tokens = taken->tokens;
    return TKM_OK;
}

static tkm_status select_split(selection *self, size_t index, tkm_error *error) {
    const tkm_split *split = self->split = &self->session->job->splits.data[index];
    self->state = &self->session->splits[index];
    self->documents = 0;
    if (!self->session->sources[split->parts.data[0].source].is_spilled) return TKM_OK;
    TKM_TRY(cut_slices(self, split, error));
    TKM_TRY(hold_out(self, error));
    double unit = 0;
    if (tkm_split_is_blend(split)) TKM_TRY(weigh(self, &unit, error));
    for (size_t i = 0; i < self->parts.size; i++) {
        self->state->parts[i].available_tokens = tkm_stretch_size(&self->parts.data[i]).tokens;
        TKM_TRY(tkm_split_is_blend(split)
                    ? add_share(self, i, split->parts.data[i].weight * unit, error)
                    : add(self, i, self->parts.data[i], error));
    }
    return TKM_OK;
}

tkm_status tkm_select(tkm_session *session, const char *stem, tkm_error *error) {
    tkm_locate_sources(session);
    TKM_TRY(tkm_check_slices(session, error));
    selection self = {session, stem};
    const tkm_split *hashed = tkm_job_hashed_split(session->job);
    tkm_status status = hashed ? fit_held_out(&self, hashed, error) : TKM_OK;
    for (size_t i = 0; i < session->job->splits.size && status == TKM_OK; i++)
        status = select_split(&self, i, error);
    free(self.parts.data);
    return status;
}

static tkm_status transfer_stretch(tkm_transfer *self, tkm_session *session,
                                   tkm_spill_stretch *stretch) {
    bool is_of_view = stretch->spill == &session->view;
    TKM_TRANSFER(self, is_of_view);
    stretch->spill = is_of_view ? &session->view : &session->encoded;
    TKM_TRANSFER(self, stretch->from);
    TKM_TRANSFER(self, stretch->to);
    TKM_TRANSFER(self, stretch->documents_before);
    TKM_TRANSFER(self, stretch->part_tokens_before);
    TKM_TRANSFER(self, stretch->part_tokens);
    return TKM_OK;
}

tkm_status tkm_selection_transfer(tkm_transfer *transfer, tkm_session *session) {
    tkm_locate_sources(session);
    TKM_TRANSFER(transfer, session->view.size);
    for (size_t split = 0; split < session->job->splits.size; split++) {
        tkm_split_state *state = &session->splits[split];
        size_t count = state->selected.size, parts = session->job->splits.data[split].parts.size;
        TKM_TRY(tkm_transfer_bytes(transfer, state->parts, parts * sizeof *state->parts));
        TKM_TRANSFER(transfer, count);
        for (size_t i = 0; i < count; i++) {
            if (!transfer->out)
                TKM_TRY(TKM_PUSH(&state->selected, transfer->error, (tkm_spill_stretch){0}));
            TKM_TRY(transfer_stretch(transfer, session, &state->selected.data[i]));
        }
    }
    return TKM_OK;
}

/* No document is cut, so a part of a few large ones cannot give just its share. */
static void warn_of_shares(const tkm_pack *job, const tkm_split *split,
                           const tkm_part_size *parts) {
    double weights = 0, tokens = 0;
    for (size_t i = 0; i < split->parts.size; i++) {
        weights += split->parts.data[i].weight;
        tokens += (double)parts[i].tokens;
    }
    for (size_t i = 0; i < split->parts.size; i++) {
        double wanted = 100 * split->parts.data[i].weight / weights;
        double found = 100 * (double)parts[i].tokens / tokens;
        if (found > wanted + NOTABLE_POINTS)
            tkm_warn(job->options.warn, job->options.context,
                     "split \"%s\" has %.0f%% of its tokens from \"%s\", and not %.0f%%, as its "
                     "documents are so "
                     "large; cut text files into documents with --text-unit, or raise blend_tokens",
                     split->given.name, found, source_name(job, split, i), wanted);
    }
}

void tkm_selection_warn(const tkm_session *session) {
    const tkm_pack *job = session->job;
    for (size_t index = 0; index < job->splits.size; index++) {
        const tkm_split *split = &job->splits.data[index];
        if (tkm_split_is_blend(split)) warn_of_shares(job, split, session->splits[index].parts);
        for (size_t i = 0; i < split->parts.size; i++) {
            const tkm_part_size *taken = &session->splits[index].parts[i];
            if (taken->tokens < taken->available_tokens)
                tkm_warn(job->options.warn, job->options.context,
                         "split \"%s\" uses %" PRIu64 " of the %" PRIu64
                         " tokens of \"%s\", a random "
                         "sample, to keep to the weights",
                         split->given.name, taken->tokens, taken->available_tokens,
                         source_name(job, split, i));
        }
    }
}
