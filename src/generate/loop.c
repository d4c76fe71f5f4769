/* The loop: it runs the prompts through the back end in batches, one token for each row a step. */
#include <math.h>
#include <stdlib.h>

#include "generate/row.h"

struct tkm_generation {
    tkm_arena arena;
    size_t count;
    tkm_row rows[];
};

/* The rows now in the batch, as arrays in the back end's order. */
typedef struct batch {
    size_t count;
    size_t *rows;
    size_t *delivered; /* Positions, in this call of the back end. */
    uint32_t *ids, *own_ids;
    float *logprobs;
    tkm_bytes *texts;
    tkm_finish *finishes;
    size_t *scratch; /* The budgets for `prefill`, or the places for `keep`. */
} batch;

/* The state of a run, which the back end knows only as a place for logits. */
struct tkm_logits {
    tkm_request request;
    tkm_generation *generation;
    tkm_survey survey;
    tkm_arena arena;
    batch batch;
    bool every_position;
    bool wants_to_stop, has_stopped; /* With several processes, a step lies between the two. */
    tkm_status fault;                /* The first in any logits. */
    tkm_error fault_error;
};
typedef struct tkm_logits run;

static tkm_row *row_at(const run *self, size_t place) {
    return &self->generation->rows[self->batch.rows[place]];
}

static size_t positions_due(const run *self, size_t place) {
    return self->every_position ? row_at(self, place)->prompt_length : 1;
}

static void name_prompt(const run *self, size_t index, tkm_error *error) {
    tkm_error_prefix(error, "prompt %zu of %zu", index + 1, self->generation->count);
}

/* Logits */

static tkm_status use_position(run *self, size_t place, const float *values, tkm_error *error) {
    tkm_row *row = row_at(self, place);
    size_t next = ++self->batch.delivered[place];
    if (next == positions_due(self, place)) {
        if (row->result.finish != TKM_FINISH_NONE) return TKM_OK;
        tkm_status status = tkm_row_choose(row, &self->request, &self->survey, values,
                                           &self->batch.own_ids[place], error);
        if (status != TKM_OK) tkm_error_prefix(error, "new token %zu", tkm_row_new_count(row) + 1);
        return status;
    }
    if (row->ids.data[next] == TKM_NO_ID) return TKM_OK;
    TKM_TRY(tkm_scores_pad(&row->prompt.scores, next, error));
    tkm_status status =
        tkm_scores_add(&row->prompt.scores, &self->survey, values, self->request.backend.vocab_size,
                       row->ids.data[next], error);
    if (status != TKM_OK) tkm_error_prefix(error, "token %zu", next + 1);
    return status;
}

static tkm_status fail_delivery(const run *self, size_t place, size_t more, tkm_error *error) {
    return tkm_fail(error, TKM_ERR_ARGUMENT,
                    "the back end delivered logits for %zu positions, and %zu are due",
                    self->batch.delivered[place] + more, positions_due(self, place));
}

void tkm_logits_put(tkm_logits *logits, size_t row, const float *values, size_t count) {
    run *self = logits;
    tkm_error *error = &self->fault_error;
    if (self->fault != TKM_OK) return;
    if (row >= self->batch.count) {
        self->fault = tkm_fail(error, TKM_ERR_ARGUMENT,
                               "the back end delivered logits for row %zu of a batch of %zu", row,
                               self->batch.count);
        return;
    }
    if (count > positions_due(self, row) - self->batch.delivered[row])
        self->fault = fail_delivery(self, row, count, error);
    for (size_t i = 0; i < count && self->fault == TKM_OK; i++)
        self->fault = use_position(self, row, values + i * self->request.backend.vocab_size, error);
    if (self->fault != TKM_OK) name_prompt(self, self->batch.rows[row], error);
}

static void await_logits(run *self, bool every_position) {
    self->every_position = every_position;
    for (size_t place = 0; place < self->batch.count; place++) {
        self->batch.delivered[place] = 0;
        self->batch.own_ids[place] = TKM_NO_ID;
    }
}

static tkm_status check_logits(const run *self, tkm_error *error) {
    if (self->fault != TKM_OK) return tkm_fail(error, self->fault, "%s", self->fault_error.message);
    for (size_t place = 0; place < self->batch.count; place++) {
        size_t delivered = self->batch.delivered[place];
        if (delivered == positions_due(self, place)) continue;
        if (delivered == 0 && self->request.backend.agree) continue;
        tkm_status status = fail_delivery(self, place, 0, error);
        name_prompt(self, self->batch.rows[place], error);
        return status;
    }
    return TKM_OK;
}

/* Steps */

/* Fills the batch's `ids` after the back end has returned `status`. */
static tkm_status settle_ids(run *self, tkm_status status, tkm_error *error) {
    const tkm_backend *backend = &self->request.backend;
    batch *now = &self->batch;
    if (status == TKM_OK) status = check_logits(self, error);
    memcpy(now->ids, now->own_ids, now->count * sizeof *now->ids);
    if (!backend->agree) return status;

    tkm_status verdict = status == TKM_OK && self->wants_to_stop ? TKM_ERR_CANCELLED : status;
    tkm_error later = {0};
    tkm_status agreed = backend->agree(backend->context, now->ids, now->count, &verdict, &later);
    if (status != TKM_OK) return status;
    if (agreed != TKM_OK) return tkm_fail(error, agreed, "%s", later.message);
    self->has_stopped = verdict == TKM_ERR_CANCELLED;
    if (self->has_stopped) return TKM_OK;
    if (verdict != TKM_OK)
        return tkm_fail(error, verdict, "another process of the model failed; see its message");
    for (size_t place = 0; place < now->count; place++) {
        if (now->ids[place] >= backend->vocab_size && !row_at(self, place)->result.finish)
            return tkm_fail(error, TKM_ERR_ARGUMENT,
                            "the processes agreed on no token; the one that decides must deliver "
                            "logits");
    }
    return TKM_OK;
}

/* Drops the rows that have finished from our arrays. `scratch` follows them. */
static void drop_finished(run *self) {
    batch *now = &self->batch;
    size_t kept = 0;
    for (size_t place = 0; place < now->count; place++) {
        if (row_at(self, place)->result.finish != TKM_FINISH_NONE) continue;
        now->rows[kept] = now->rows[place];
        now->ids[kept] = now->ids[place];
        now->own_ids[kept] = now->own_ids[place];
        now->scratch[kept++] = now->scratch[place];
    }
    now->count = kept;
}

static tkm_status append_ids(run *self, tkm_error *error) {
    const tkm_request *request = &self->request;
    batch *now = &self->batch;
    for (size_t place = 0; place < now->count; place++) {
        tkm_row *row = row_at(self, place);
        const tkm_scores *scores = &row->output.scores;
        uint32_t id = now->ids[place];
        TKM_TRY(tkm_row_append(row, request, id, id == now->own_ids[place], error));
        now->logprobs[place] =
            scores->is_wanted ? scores->logprobs.data[tkm_row_new_count(row) - 1] : NAN;
        now->texts[place] = tkm_transcript_take(&row->output.transcript, &request->ends);
        now->finishes[place] = row->result.finish;
    }
    tkm_step step = {now->count, now->rows, now->ids, now->logprobs, now->texts, now->finishes};
    if (now->count > 0 && request->options.on_step)
        self->wants_to_stop = !request->options.on_step(request->options.context, &step);
    self->has_stopped = self->wants_to_stop && !request->backend.agree;
    return TKM_OK;
}

static tkm_status run_batch(run *self, const tkm_prompt *prompts, size_t first, size_t count,
                            tkm_error *error) {
    const tkm_backend *backend = &self->request.backend;
    batch *now = &self->batch;
    now->count = count;
    for (size_t place = 0; place < count; place++) {
        now->rows[place] = first + place;
        now->scratch[place] = row_at(self, place)->budget;
    }
    tkm_prefill prefill = {prompts + first, count, first, now->scratch,
                           self->request.options.flags & TKM_GENERATE_PROMPT_LOGPROBS};
    await_logits(self, prefill.every_position);
    tkm_status status = backend->prefill(backend->context, &prefill, self, error);
    for (;;) {
        TKM_TRY(settle_ids(self, status, error));
        if (self->has_stopped) return TKM_OK;
        size_t cached = now->count;
        for (size_t place = 0; place < cached; place++) now->scratch[place] = place;
        drop_finished(self); /* A row without a budget takes no token. */
        TKM_TRY(append_ids(self, error));
        drop_finished(self);
        if (self->has_stopped || now->count == 0) return TKM_OK;
        if (now->count < cached)
            TKM_TRY(backend->keep(backend->context, now->scratch, now->count, error));
        await_logits(self, false);
        status = backend->step(backend->context, now->ids, now->count, self, error);
    }
}

/* The whole run */

static tkm_status make_room(run *self, tkm_error *error) {
    size_t size = self->request.options.batch_size;
    batch *now = &self->batch;
    now->rows = tkm_arena_alloc(&self->arena, size, sizeof *now->rows);
    now->delivered = tkm_arena_alloc(&self->arena, size, sizeof *now->delivered);
    now->ids = tkm_arena_alloc(&self->arena, size, sizeof *now->ids);
    now->own_ids = tkm_arena_alloc(&self->arena, size, sizeof *now->own_ids);
    now->logprobs = tkm_arena_alloc(&self->arena, size, sizeof *now->logprobs);
    now->texts = tkm_arena_alloc(&self->arena, size, sizeof *now->texts);
    now->finishes = tkm_arena_alloc(&self->arena, size, sizeof *now->finishes);
    now->scratch = tkm_arena_alloc(&self->arena, size, sizeof *now->scratch);
    if (!now->rows || !now->delivered || !now->ids || !now->own_ids || !now->logprobs ||
        !now->texts || !now->finishes || !now->scratch)
        return tkm_fail_memory(error);
    if (!(self->request.options.flags & TKM_GENERATE_LOGPROBS)) return TKM_OK;
    return tkm_survey_init(&self->survey, self->request.backend.vocab_size, error);
}

static tkm_status run_all(run *self, const tkm_prompt *prompts, tkm_error *error) {
    tkm_row *rows = self->generation->rows;
    size_t count = self->generation->count;
    TKM_TRY(make_room(self, error));
    for (size_t i = 0; i < count; i++) {
        rows[i].arena = &self->generation->arena;
        tkm_status status = tkm_row_init(&rows[i], &self->request, &prompts[i], i, error);
        if (status == TKM_OK) continue;
        name_prompt(self, i, error);
        return status;
    }
    size_t size = self->request.options.batch_size;
    for (size_t first = 0; first < count && !self->has_stopped; first += size)
        TKM_TRY(run_batch(self, prompts, first, TKM_MIN(size, count - first), error));
    for (size_t i = 0; i < count; i++) TKM_TRY(tkm_row_publish(&rows[i], &self->request, error));
    return TKM_OK;
}

tkm_status tkm_generate(const tkm_backend *backend, const tkm_tokenizer *tokenizer,
                        const tkm_prompt *prompts, size_t count,
                        const tkm_generate_options *options, tkm_generation **out,
                        tkm_error *error) {
    *out = NULL;
    if (count > SIZE_MAX / 2 / sizeof(tkm_row)) return tkm_fail_memory(error);
    run self = {.generation = calloc(1, sizeof(tkm_generation) + count * sizeof(tkm_row))};
    if (!self.generation) return tkm_fail_memory(error);
    self.generation->count = count;
    tkm_status status = tkm_request_init(&self.request, backend, tokenizer, count, options, error);
    if (status == TKM_OK) status = run_all(&self, prompts, error);
    tkm_request_free(&self.request);
    tkm_survey_free(&self.survey);
    tkm_arena_free(&self.arena);
    if (status == TKM_OK)
        *out = self.generation;
    else
        tkm_generation_free(self.generation);
    return status;
}

const tkm_generated *tkm_generation_row(const tkm_generation *generation, size_t row) {
    return row < generation->count ? &generation->rows[row].result : NULL;
}

void tkm_generation_free(tkm_generation *generation) {
    if (!generation) return;
    for (size_t i = 0; i < generation->count; i++) tkm_row_free(&generation->rows[i]);
    tkm_arena_free(&generation->arena);
    free(generation);
}

const char *tkm_finish_name(tkm_finish finish) {
    static const char *const names[] = {[TKM_FINISH_EOS] = "eos",
                                        [TKM_FINISH_END_STRING] = "end_string",
                                        [TKM_FINISH_LENGTH] = "length",
                                        [TKM_FINISH_CONTEXT] = "context",
                                        [TKM_FINISH_CANCELLED] = "cancelled"};
    return (size_t)finish < TKM_COUNT(names) ? names[finish] : NULL;
}
