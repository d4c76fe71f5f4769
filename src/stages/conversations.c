/* The stage that refuses records which are no conversations, in jobs that render none: `curate` and
 * `train-tokenizer`. Later stages see only a conversation's usual or named fields, so they would
 * take records with the same "response" and another "question" for copies. */
#include <stdlib.h>

#include "stages/spoken.h"

typedef struct conversation_check {
    tkm_spoken spoken; /* What each worker starts from. */
    tkm_arena memory;
    TKM_ARRAY(const char *) top_fields;
} conversation_check;

static tkm_status list_top_fields(conversation_check *self, tkm_error *error) {
    for (chat_column column = 0; column < CHAT_COLUMN_COUNT; column++) {
        const char *path = self->spoken.named[column];
        for (const char *const *name = tkm_chat_usual_fields[column]; !path && *name; name++)
            TKM_TRY(TKM_PUSH(&self->top_fields, error, *name));
        if (!path || !*path) continue;
        /* A dot either is part of a column's name or steps into a struct. */
        const char *top = tkm_arena_copy(&self->memory, (tkm_bytes){path, strcspn(path, ".")});
        if (!top) return tkm_fail_memory(error);
        TKM_TRY(TKM_PUSH(&self->top_fields, error, path));
        TKM_TRY(TKM_PUSH(&self->top_fields, error, top));
    }
    return TKM_PUSH(&self->top_fields, error, NULL);
}

static tkm_status open_check(const tkm_stage_context *context, void **out, tkm_error *error) {
    if (context->chat || !tkm_option_switch(context->options, "chat")) return TKM_OK;
    conversation_check *self = *out = calloc(1, sizeof *self);
    if (!self) return tkm_fail_memory(error);
    TKM_TRY(tkm_spoken_init(&self->spoken, context->options, error));
    return list_top_fields(self, error);
}

static void close_check(void *memory) {
    conversation_check *self = memory;
    free((void *)self->top_fields.data);
    tkm_arena_free(&self->memory);
    free(self);
}

static tkm_field_request fields(const void *self) {
    return (tkm_field_request){.conversation = ((const conversation_check *)self)->top_fields.data};
}

static tkm_status open_worker(const void *self, void **out, tkm_error *error) {
    tkm_spoken *worker = *out = malloc(sizeof *worker);
    if (!worker) return tkm_fail_memory(error);
    *worker = ((const conversation_check *)self)->spoken;
    return TKM_OK;
}

static void close_worker(void *worker) {
    tkm_spoken_free(worker);
    free(worker);
}

static tkm_status apply(void *worker, tkm_records *records, tkm_error *error) {
    TKM_EACH_RECORD (record, records) {
        tkm_status status = tkm_spoken_check(worker, records, record, error);
        if (status != TKM_OK) TKM_TRY(tkm_records_reject(records, record, status, error));
    }
    return TKM_OK;
}

const tkm_stage_ops tkm_conversations_stage = {
    .name = "conversations",
    .open = open_check,
    .close = close_check,
    .fields = fields,
    .open_worker = open_worker,
    .close_worker = close_worker,
    .apply = apply,
};
