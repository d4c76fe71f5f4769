/* The loop's batches, as calls of the plug-in. */
#include "generate/llama/model.h"

static tkm_status read_queue(tkm_llama *model, tkm_logits *out, tkm_error *error) {
    size_t count = model->queued;
    model->queued = 0;
    if (count == 0) return TKM_OK;
    const float *logits[TKM_ENGINE_TOKENS];
    tkm_error cause;
    tkm_status status = model->plugin->read(model->engine, model->queue, count, logits, &cause);
    if (status != TKM_OK) return tkm_fail(error, status, "%s", cause.message);
    for (size_t i = 0; i < count; i++) {
        if (model->queue[i].wants_logits) tkm_logits_put(out, model->queue_rows[i], logits[i], 1);
    }
    return TKM_OK;
}

static tkm_status feed(tkm_llama *model, size_t place, uint32_t id, bool wants_logits,
                       tkm_logits *out, tkm_error *error) {
    tkm_llama_row *row = &model->rows.data[place];
    model->queue_rows[model->queued] = place;
    model->queue[model->queued++] =
        (tkm_engine_token){id, row->sequence, row->length++, wants_logits};
    return model->queued == TKM_ENGINE_TOKENS ? read_queue(model, out, error) : TKM_OK;
}

static size_t length_of(const tkm_prompt *prompt) {
    size_t length = 0;
    for (size_t s = 0; s < prompt->span_count; s++) length += prompt->spans[s].length;
    return length;
}

static bool has_only_tokens(const tkm_prompt *prompt) {
    for (size_t s = 0; s < prompt->span_count; s++) {
        if (!prompt->spans[s].ids && prompt->spans[s].length > 0) return false;
    }
    return prompt->encoder_span_count == 0;
}

static tkm_status begin_batch(tkm_llama *model, const tkm_prefill *batch, tkm_error *error) {
    if (batch->count > model->facts.most_sequences)
        return tkm_fail(error, TKM_ERR_LIMIT,
                        "llama.cpp runs up to %zu rows together, not %zu; lower the batch size",
                        model->facts.most_sequences, batch->count);
    model->rows.size = model->queued = 0;
    size_t positions = 0;
    for (size_t place = 0; place < batch->count; place++) {
        if (!has_only_tokens(&batch->prompts[place]))
            return tkm_fail(error, TKM_ERR_UNSUPPORTED,
                            "the llama.cpp back end takes neither embeddings nor an encoder's "
                            "input; use the PyTorch back end");
        positions += length_of(&batch->prompts[place]) + batch->budgets[place];
        TKM_TRY(TKM_PUSH(&model->rows, error, (tkm_llama_row){(uint32_t)place}));
    }
    tkm_error cause;
    tkm_status status = model->plugin->begin(model->engine, batch->count, positions, &cause);
    return status == TKM_OK ? TKM_OK : tkm_fail(error, status, "%s", cause.message);
}

static tkm_status prefill(void *context, const tkm_prefill *batch, tkm_logits *out,
                          tkm_error *error) {
    tkm_llama *model = context;
    TKM_TRY(begin_batch(model, batch, error));
    for (size_t place = 0; place < batch->count; place++) {
        const tkm_prompt *prompt = &batch->prompts[place];
        size_t left = length_of(prompt);
        for (const tkm_span *span = prompt->spans; left > 0; span++) {
            for (size_t i = 0; i < span->length; i++, left--)
                TKM_TRY(feed(model, place, span->ids[i], batch->every_position || left == 1, out,
                             error));
        }
    }
    return read_queue(model, out, error);
}

static tkm_status step(void *context, const uint32_t *ids, size_t count, tkm_logits *out,
                       tkm_error *error) {
    for (size_t place = 0; place < count; place++)
        TKM_TRY(feed(context, place, ids[place], true, out, error));
    return read_queue(context, out, error);
}

static tkm_status keep(void *context, const size_t *rows, size_t count, tkm_error *error) {
    (void)error;
    tkm_llama *model = context;
    size_t kept = 0;
    for (size_t place = 0; place < model->rows.size; place++) {
        if (kept < count && rows[kept] == place)
            model->rows.data[kept++] = model->rows.data[place];
        else
            model->plugin->forget(model->engine, model->rows.data[place].sequence);
    }
    model->rows.size = kept;
    return TKM_OK;
}

const tkm_backend *tkm_llama_backend(tkm_llama *model) {
    model->backend = (tkm_backend){sizeof(tkm_backend),
                                   model,
                                   model->facts.vocab_size,
                                   model->facts.context_length,
                                   .prefill = prefill,
                                   .step = step,
                                   .keep = keep};
    return &model->backend;
}
