/* A back end for tests, over the `bytes` tokenizer. It keeps each row's history as a cache would,
 * and its logits are a function of that history alone. */
#ifndef TKM_TESTS_TOY_MODEL_H
#define TKM_TESTS_TOY_MODEL_H

#include <math.h>

#include "random.h"
#include "testing.h"
#include "tokenmill/generate.h"

enum { TOY_EOS = 257, TOY_VOCAB = 300, TOY_ROWS = 8, TOY_LENGTH = 256 };

typedef struct toy_row {
    uint32_t ids[TOY_LENGTH];
    size_t length, prompt_length, index;
} toy_row;

typedef struct toy_model {
    /* Changes the pseudo-random logits that follow `row`; may be NULL. */
    void (*edit)(const struct toy_model *model, const toy_row *row, float *logits);
    const char *script; /* For edit_by_script(). */
    bool is_silent;     /* It delivers nothing, as the first stage of a pipeline. */
    toy_row rows[TOY_ROWS];
    size_t count, prefills, rows_stepped;
} toy_model;

static inline void toy_logits(const toy_model *model, const toy_row *row, float *logits) {
    uint64_t seed = 1;
    for (size_t i = 0; i < row->length; i++) seed = seed * 1000003 + row->ids[i];
    for (size_t id = 0; id < TOY_VOCAB; id++)
        logits[id] = (float)(next_random(&seed) % 8192) / 1024 - (id >= 128 ? 40.0F : 4.0F);
    if (model->edit) model->edit(model, row, logits);
}

/* Makes the model say its script, then EOS. */
static inline void edit_by_script(const toy_model *model, const toy_row *row, float *logits) {
    size_t step = row->length - row->prompt_length;
    logits[step < strlen(model->script) ? (uint8_t)model->script[step] : TOY_EOS] = 50;
}

static inline void toy_feed(toy_model *model, size_t place, uint32_t id, tkm_logits *out) {
    toy_row *row = &model->rows[place];
    require(row->length < TOY_LENGTH, "the row is too long");
    row->ids[row->length++] = id;
    if (!out || model->is_silent) return;
    float logits[TOY_VOCAB];
    toy_logits(model, row, logits);
    tkm_logits_put(out, place, logits, 1);
}

static inline tkm_status toy_prefill(void *context, const tkm_prefill *batch, tkm_logits *logits,
                                     tkm_error *error) {
    (void)error;
    toy_model *model = context;
    model->count = batch->count;
    model->prefills++;
    for (size_t place = 0; place < batch->count; place++) {
        const tkm_prompt *prompt = &batch->prompts[place];
        toy_row *row = &model->rows[place];
        *row = (toy_row){.index = batch->first_row + place};
        for (size_t s = 0; s < prompt->span_count; s++)
            row->prompt_length += prompt->spans[s].length;
        for (size_t s = 0; s < prompt->span_count; s++) {
            const tkm_span *span = &prompt->spans[s];
            for (size_t i = 0; i < span->length; i++) {
                bool is_due = batch->every_position || row->length + 1 == row->prompt_length;
                toy_feed(model, place, span->ids ? span->ids[i] : TKM_NO_ID,
                         is_due ? logits : NULL);
            }
        }
    }
    return TKM_OK;
}

static inline tkm_status toy_step(void *context, const uint32_t *ids, size_t count,
                                  tkm_logits *logits, tkm_error *error) {
    (void)error;
    toy_model *model = context;
    assert_int_equal(count, model->count);
    model->rows_stepped += count;
    for (size_t place = 0; place < count; place++) toy_feed(model, place, ids[place], logits);
    return TKM_OK;
}

static inline tkm_status toy_keep(void *context, const size_t *rows, size_t count,
                                  tkm_error *error) {
    (void)error;
    toy_model *model = context;
    require(count > 0 && count < model->count, "keep has %zu of %zu rows", count, model->count);
    for (size_t i = 0; i < count; i++)
        memmove(&model->rows[i], &model->rows[rows[i]], sizeof(toy_row));
    model->count = count;
    return TKM_OK;
}

static inline tkm_backend toy_backend(toy_model *model) {
    return (tkm_backend){sizeof(tkm_backend), model,           TOY_VOCAB, .prefill = toy_prefill,
                         .step = toy_step,    .keep = toy_keep};
}

#endif
