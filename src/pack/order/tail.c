#include "pack/order/tail.h"

#include <math.h>
#include <stdlib.h>

/* The rest that is spilled is so many times the tail's expected size, and at least this share of
 * the input. Spilling costs about a fifth more than writing rows; a miss costs the whole run. */
#define SAFETY 4.0
#define LEAST_SHARE 0.05

static const tkm_bound *tail_of(const tkm_pack *job) {
    return &job->splits.data[0].parts.data[0].slice.stop;
}

static bool is_same_bound(const tkm_bound *one, const tkm_bound *other) {
    return one->unit == other->unit && one->from_end == other->from_end &&
           one->count == other->count && one->share == other->share;
}

bool tkm_job_cuts_tail(const tkm_pack *job) {
    const tkm_part *head = job->splits.data[0].parts.data;
    const tkm_bound *tail = tail_of(job);
    if (job->options.shuffle || job->sources.data[0].permute ||
        job->splits.data[0].parts.size > 1 || head->source != 0 || head->weight > 0 ||
        head->slice.start.unit != TKM_BOUND_OPEN || !tail->from_end ||
        tail->unit == TKM_BOUND_TOKENS)
        return false;
    for (size_t split = 1; split < job->splits.size; split++) {
        for (size_t i = 0; i < job->splits.data[split].parts.size; i++) {
            const tkm_part *part = &job->splits.data[split].parts.data[i];
            bool takes_tail =
                is_same_bound(&part->slice.start, tail) && part->slice.stop.unit == TKM_BOUND_OPEN;
            if (part->source == 0 && !takes_tail) return false;
        }
    }
    return true;
}

/* Whether the input after this batch should be ample for the tail. */
static bool is_far_from_tail(const tkm_tail_sink *self, const tkm_slot *slot, uint64_t documents) {
    bool is_piece = slot->index == TKM_NO_INDEX;
    double read = (double)(is_piece ? self->session->flow.end : slot->end).progress;
    double all = (double)self->input_bytes;
    const tkm_bound *tail = tail_of(self->session->job);
    double needed = tail->unit == TKM_BOUND_DOCUMENTS
                        ? (double)tail->count * read / (double)TKM_MAX(documents, 1)
                    : tail->unit == TKM_BOUND_PERCENT ? tail->share / 100 * all
                                                      : tail->share * all;
    double one_document = documents > 0 ? read / (double)documents : all;
    return all - read > fmax(SAFETY * fmax(needed, one_document), LEAST_SHARE * all);
}

static bool goes_to_rows(const tkm_tail_sink *self, const tkm_slot *slot, bool ends_inside) {
    const tkm_spill *spill = &self->session->encoded;
    const tkm_tail_state *state = &self->session->tail;
    uint64_t documents = spill->size.documents + slot->batch.ends.size;
    if (memcmp(&spill->size, &spill->absent, sizeof spill->size) != 0) return false;
    if (state->is_known) return !ends_inside && documents <= state->documents_before;
    return state->is_inside_document || is_far_from_tail(self, slot, documents);
}

typedef struct inner_state {
    const tkm_sink_ops *ops;
    void *state;
} inner_state;

typedef struct slot_state {
    inner_state rows, spill;
    bool is_spilled;
} slot_state;

static tkm_status place(void *context, tkm_slot *slot, tkm_error *error) {
    tkm_tail_sink *self = context;
    slot_state *state = slot->sink_state;
    tkm_spill *spill = &self->session->encoded;
    tkm_spill_size size = {slot->batch.ends.size, tkm_token_batch_tokens(&slot->batch)};
    bool ends_inside = size.tokens > tkm_token_batch_start(&slot->batch, size.documents) ||
                       (size.documents == 0 && self->session->tail.is_inside_document);
    state->is_spilled = !goes_to_rows(self, slot, ends_inside);
    if (!state->is_spilled) {
        spill->size = spill->absent = tkm_spill_plus(spill->absent, size);
        self->session->tail.is_inside_document = ends_inside;
    }
    tkm_sink sink = state->is_spilled ? self->spill : self->rows;
    inner_state *inner = state->is_spilled ? &state->spill : &state->rows;
    if (!inner->state) *inner = (inner_state){sink.ops, calloc(1, sink.ops->state_size)};
    if (!inner->state) return tkm_fail_memory(error);
    slot->sink_state = inner->state;
    tkm_status status = sink.ops->place(sink.self, slot, error);
    slot->sink_state = state;
    return status;
}

static tkm_status write_slot(void *context, tkm_slot *slot, tkm_buffer *scratch, tkm_error *error) {
    const tkm_tail_sink *self = context;
    slot_state *state = slot->sink_state;
    tkm_sink sink = state->is_spilled ? self->spill : self->rows;
    slot->sink_state = state->is_spilled ? state->spill.state : state->rows.state;
    tkm_status status = sink.ops->write(sink.self, slot, scratch, error);
    slot->sink_state = state;
    return status;
}

static void free_inner(const inner_state *inner) {
    if (inner->state) inner->ops->free_state(inner->state);
    free(inner->state);
}

static void free_state(void *memory) {
    slot_state *state = memory;
    free_inner(&state->rows);
    free_inner(&state->spill);
}

tkm_sink tkm_tail_sink_of(tkm_tail_sink *sink) {
    static const tkm_sink_ops ops = {sizeof(slot_state), place, write_slot, free_state};
    return (tkm_sink){&ops, sink};
}

tkm_status tkm_tail_check(tkm_session *session, tkm_error *error) {
    uint64_t before =
        tkm_bound_position(tail_of(session->job), session->sources[0].tally.documents);
    if (session->encoded.absent.documents <= before) return TKM_OK;
    session->tail = (tkm_tail_state){.documents_before = before, .was_missed = true};
    return tkm_fail(error, TKM_ERR_MISMATCH,
                    "reading the input again, as the held-out documents take far more of it than "
                    "the others suggested");
}
