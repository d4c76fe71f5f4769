/* The stage that renders conversations, and gives their ids with a label bit in each. */
#include <stdlib.h>

#include "chat/worker.h"
#include "stages/stage.h"

typedef struct chat_stage_worker {
    const tkm_chat *chat;
    tkm_isa isa;
    tkm_chat_worker *renderer;
    tkm_buffer record, mask;
} chat_stage_worker;

static tkm_status open_chat(const tkm_stage_context *context, void **self, tkm_error *error) {
    (void)error;
    *self = (void *)context->chat;
    return TKM_OK;
}

static tkm_status open_worker(const void *self, void **out, tkm_error *error) {
    chat_stage_worker *worker = *out = calloc(1, sizeof *worker);
    if (!worker) return tkm_fail_memory(error);
    worker->chat = self;
    return tkm_isa_select(&worker->isa, error);
}

static void close_worker(void *memory) {
    chat_stage_worker *worker = memory;
    tkm_chat_worker_free(worker->renderer);
    tkm_buffer_free(&worker->record);
    tkm_buffer_free(&worker->mask);
    free(worker);
}

static tkm_status render(chat_stage_worker *worker, const tkm_record *record,
                         tkm_record_encoder *encoder, tkm_error *error) {
    tkm_document document = {record->text, {record->origin.file, record->offset}};
    tkm_bytes conversation;
    TKM_TRY(tkm_document_conversation(encoder->corpus, &document, worker->isa, &worker->record,
                                      &conversation, error));
    worker->mask.size = 0;
    tkm_chat_worker_keep_special_text(worker->renderer,
                                      encoder->flags & TKM_ENCODE_SPECIAL_AS_TEXT);
    return tkm_chat_worker_encode(worker->renderer, conversation, &encoder->ids, &worker->mask,
                                  error);
}

static void set_label_bits(uint32_t *restrict ids, const char *restrict mask, size_t count) {
    for (size_t i = 0; i < count; i++) ids[i] |= (uint32_t)mask[i] * TKM_LABEL_BIT;
}

static tkm_status encode(void *memory, tkm_records *records, tkm_record *record,
                         tkm_record_encoder *encoder, tkm_error *error) {
    chat_stage_worker *worker = memory;
    if (!worker->renderer)
        TKM_TRY(tkm_chat_worker_create(worker->chat, encoder->encoder, &worker->renderer, error));
    size_t first = encoder->ids.size;
    uint64_t special_before = tkm_chat_worker_special_count(worker->renderer);
    tkm_status status = render(worker, record, encoder, error);
    if (status != TKM_OK) return tkm_records_reject(records, record, status, error);
    encoder->special_texts += tkm_chat_worker_special_count(worker->renderer) - special_before;
    set_label_bits(encoder->ids.data + first, worker->mask.data, encoder->ids.size - first);
    return TKM_OK;
}

const tkm_stage_ops tkm_chat_stage = {
    .name = "chat",
    .open = open_chat,
    .open_worker = open_worker,
    .close_worker = close_worker,
    .encode = encode,
};
