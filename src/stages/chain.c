#include "stages/chain.h"

#include <assert.h>
#include <stdlib.h>

/* A stage without options is opened from the rest of the context, which may differ. */
static bool can_borrow(const tkm_stage_ops *ops, const tkm_option_values *options) {
    for (const tkm_option *row = ops->options; row && row->name; row++)
        for (size_t i = 0; i < options->given.size; i++)
            if (options->given.data[i].option == row) return false;
    return ops->options != NULL;
}

static tkm_status add_fields(tkm_stage_chain *chain, tkm_field_request request, tkm_error *error) {
    chain->fields.wants_all |= request.wants_all;
    chain->fields.takes_textless |= request.takes_textless;
    if (request.conversation) chain->fields.conversation = request.conversation;
    for (const char *const *name = request.names; name && *name; name++)
        TKM_TRY(TKM_PUSH(&chain->field_names, error, *name));
    return TKM_OK;
}

tkm_status tkm_chain_open(tkm_stage_chain *chain, const tkm_stage_context *context,
                          const tkm_stage_chain *shared, tkm_error *error) {
    assert(!tkm_outcome_at(TKM_MOST_OUTCOMES).name);
    for (size_t i = 0; tkm_stages[i]; i++) {
        const tkm_stage_ops *ops = tkm_stages[i];
        chain->is_borrowed[i] = shared && can_borrow(ops, context->options);
        if (chain->is_borrowed[i])
            chain->stages[i] = shared->stages[i];
        else
            TKM_TRY(ops->open(context, &chain->stages[i], error));
        if (!chain->stages[i]) continue;
        chain->has_stages = true;
        chain->may_remove |= ops->reasons != NULL;
        chain->encodes |= ops->encode != NULL;
        if (ops->fields) TKM_TRY(add_fields(chain, ops->fields(chain->stages[i]), error));
    }
    TKM_TRY(TKM_PUSH(&chain->field_names, error, NULL));
    chain->fields.names = chain->field_names.data;
    return TKM_OK;
}

void tkm_chain_close(tkm_stage_chain *chain) {
    for (size_t i = 0; tkm_stages[i]; i++)
        if (chain->stages[i] && !chain->is_borrowed[i] && tkm_stages[i]->close)
            tkm_stages[i]->close(chain->stages[i]);
    free(chain->field_names.data);
    *chain = (tkm_stage_chain){0};
}

tkm_status tkm_chain_add_terms(const tkm_stage_chain *chain, json_t *terms, tkm_error *error) {
    for (size_t i = 0; tkm_stages[i]; i++)
        if (chain->stages[i] && !chain->is_borrowed[i] && tkm_stages[i]->add_terms)
            TKM_TRY(tkm_stages[i]->add_terms(chain->stages[i], terms, error));
    return TKM_OK;
}

static void close_worker(tkm_chain_workers *workers, size_t stage) {
    if (workers->workers[stage] && tkm_stages[stage]->close_worker)
        tkm_stages[stage]->close_worker(workers->workers[stage]);
    workers->stages[stage] = workers->workers[stage] = NULL;
}

tkm_status tkm_chain_workers_prepare(tkm_chain_workers *workers, const tkm_stage_chain *chain,
                                     tkm_error *error) {
    for (size_t i = 0; tkm_stages[i]; i++) {
        void *stage = chain->stages[i];
        if (workers->stages[i] == stage) continue;
        close_worker(workers, i);
        if (stage && tkm_stages[i]->open_worker)
            TKM_TRY(tkm_stages[i]->open_worker(stage, &workers->workers[i], error));
        else
            workers->workers[i] = stage;
        workers->stages[i] = stage;
    }
    return TKM_OK;
}

void tkm_chain_workers_close(tkm_chain_workers *workers) {
    for (size_t i = 0; tkm_stages[i]; i++) close_worker(workers, i);
}

static void begin_stage(tkm_records *records, size_t stage) {
    records->first_reason = tkm_first_outcome(stage, false);
    records->first_change = tkm_first_outcome(stage, true);
}

tkm_status tkm_chain_apply(const tkm_chain_workers *workers, size_t end, tkm_records *records,
                           tkm_error *error) {
    for (size_t i = 0; i < end && tkm_stages[i]; i++) {
        if (!workers->stages[i] || !tkm_stages[i]->apply) continue;
        begin_stage(records, i);
        TKM_TRY(tkm_stages[i]->apply(workers->workers[i], records, error));
    }
    /* What follows is `encode`, which counts too. */
    for (size_t i = 0; tkm_stages[i]; i++)
        if (workers->stages[i] && tkm_stages[i]->encode) begin_stage(records, i);
    return TKM_OK;
}

tkm_status tkm_record_encoder_add(tkm_record_encoder *self, tkm_bytes text, bool is_continued,
                                  tkm_error *error) {
    uint32_t flags = self->flags | (is_continued ? TKM_ENCODE_CONTINUES : 0);
    uint64_t special_before = tkm_encoder_special_count(self->encoder);
    TKM_TRY(tkm_encoder_encode(self->encoder, text, flags, &self->ids, error));
    self->special_texts += tkm_encoder_special_count(self->encoder) - special_before;
    return TKM_OK;
}

tkm_status tkm_chain_encode(const tkm_chain_workers *workers, tkm_records *records,
                            tkm_record *record, tkm_record_encoder *encoder, tkm_error *error) {
    size_t i = 0;
    while (!workers->stages[i] || !tkm_stages[i]->encode) i++;
    return tkm_stages[i]->encode(workers->workers[i], records, record, encoder, error);
}
