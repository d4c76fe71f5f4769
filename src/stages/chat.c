/* The stage that renders conversations, and gives their ids with a label bit in each. A preference
 * pair is one document: its prompt, its chosen reply, which has the bit, and its rejected reply. */
#include <stdlib.h>

#include "chat/worker.h"
#include "stages/stage.h"

static const tkm_option options[] = {
    {"preference", TKM_OPTION_SWITCH, TKM_FOR_PACK | TKM_FOR_COUNT, "Conversations", NULL,
     "records are pairs of a chosen and a rejected reply: write prompt_ids, chosen_ids and "
     "rejected_ids, for DPO",
     .needs = "chat"},
    {"chat_column", TKM_OPTION_PAIR, TKM_FOR_ALL, "Conversations", "PART=FIELD",
     "the field that holds a part of a conversation, as in prompt=question; with no FIELD, that "
     "part is ignored; may be repeated",
     .traits = TKM_OPTION_LIST, .needs = "chat"},
    {"reasoning", TKM_OPTION_TEXT, TKM_FOR_PACK | TKM_FOR_COUNT, "Conversations", NULL,
     "keep: where the template puts it (the default); inline: also between <think> tags, if the "
     "template has no place for it; drop: leave it out",
     "keep", TKM_CHOICES("keep", "inline", "drop"), .needs = "chat"},
    {0}};

enum { OVERLONG_PAIR };
enum { REASONING_LEFT_OUT, DETAILS_LEFT_OUT, WEIGHTS_IGNORED, UNTRAINED_PIECE };

typedef struct chat_stage {
    const tkm_chat *chat;
    bool makes_pairs, drops_overlong;
    size_t longest_pair; /* 0 for no limit. */
    size_t piece_length; /* Of the pieces that a long conversation is cut into, or 0. */
} chat_stage;

typedef struct chat_stage_worker {
    const chat_stage *stage;
    tkm_chat_worker *renderer;
    tkm_buffer mask;
} chat_stage_worker;

static tkm_status open_chat(const tkm_stage_context *context, void **self, tkm_error *error) {
    if (!context->chat) return TKM_OK;
    chat_stage *stage = *self = malloc(sizeof *stage);
    if (!stage) return tkm_fail_memory(error);
    const tkm_option_values *values = context->options;
    const char *overlong =
        tkm_option_given(values, "overlong") ? tkm_option_text(values, "overlong") : "";
    size_t length = tkm_option_count(values, "length");
    *stage = (chat_stage){context->chat, tkm_option_switch(values, "preference"),
                          strcmp(overlong, "drop") == 0, length,
                          strcmp(overlong, "split") == 0 ? length : 0};
    return TKM_OK;
}

static tkm_field_request fields(const void *self) {
    return (tkm_field_request){.conversation = tkm_chat_fields(((const chat_stage *)self)->chat)};
}

static tkm_status open_worker(const void *self, void **out, tkm_error *error) {
    chat_stage_worker *worker = *out = calloc(1, sizeof *worker);
    if (!worker) return tkm_fail_memory(error);
    worker->stage = self;
    return TKM_OK;
}

static void close_worker(void *memory) {
    chat_stage_worker *worker = memory;
    tkm_chat_worker_free(worker->renderer);
    tkm_buffer_free(&worker->mask);
    free(worker);
}

static tkm_status render(chat_stage_worker *worker, const tkm_record *record,
                         tkm_record_encoder *encoder, tkm_error *error) {
    worker->mask.size = 0;
    tkm_chat_worker_keep_special_text(worker->renderer,
                                      encoder->flags & TKM_ENCODE_SPECIAL_AS_TEXT);
    tkm_chat_worker_use_field(worker->renderer, tkm_corpus_named_field(encoder->corpus));
    return (worker->stage->makes_pairs ? tkm_chat_worker_encode_pair : tkm_chat_worker_encode)(
        worker->renderer, record->text, &encoder->ids, &worker->mask, error);
}

static void set_label_bits(uint32_t *restrict ids, const char *restrict mask, size_t count) {
    for (size_t i = 0; i < count; i++) ids[i] |= (uint32_t)mask[i] * TKM_LABEL_BIT;
}

static void count_changes(const chat_stage_worker *worker, tkm_records *records) {
    chat_omissions omissions = tkm_chat_worker_omissions(worker->renderer);
    if (omissions.reasonings > 0) tkm_records_count(records, REASONING_LEFT_OUT, 0);
    if (omissions.details > 0) tkm_records_count(records, DETAILS_LEFT_OUT, 0);
    if (omissions.weights > 0) tkm_records_count(records, WEIGHTS_IGNORED, 0);
    size_t length = worker->stage->piece_length, size = worker->mask.size;
    /* No model learns a sequence's first token. */
    for (size_t at = 0; length > 0 && size > length && at < size; at += length)
        if (!memchr(worker->mask.data + at + 1, 1, TKM_MIN(length, size - at) - 1))
            tkm_records_count(records, UNTRAINED_PIECE, 0);
}

static tkm_status limit_pair(const chat_stage *stage, tkm_records *records, tkm_record *record,
                             size_t length, tkm_error *error) {
    if (stage->longest_pair == 0 || length <= stage->longest_pair) return TKM_OK;
    if (!stage->drops_overlong)
        return tkm_fail(error, TKM_ERR_FORMAT,
                        "has %zu tokens in its prompt and longer reply, and the limit is %zu; "
                        "raise --length, or choose --overlong drop",
                        length, stage->longest_pair);
    tkm_records_drop(records, record, OVERLONG_PAIR);
    return TKM_OK;
}

static tkm_status encode(void *memory, tkm_records *records, tkm_record *record,
                         tkm_record_encoder *encoder, tkm_error *error) {
    chat_stage_worker *worker = memory;
    const chat_stage *stage = worker->stage;
    if (!worker->renderer)
        TKM_TRY(tkm_chat_worker_create(stage->chat, encoder->encoder, &worker->renderer, error));
    size_t first = encoder->ids.size;
    uint64_t special_before = tkm_chat_worker_special_count(worker->renderer);
    tkm_status status = render(worker, record, encoder, error);
    if (status != TKM_OK) return tkm_records_reject(records, record, status, error);
    encoder->special_texts += tkm_chat_worker_special_count(worker->renderer) - special_before;
    uint32_t *ids = encoder->ids.data + first;
    set_label_bits(ids, worker->mask.data, worker->mask.size);
    if (stage->makes_pairs)
        TKM_TRY(limit_pair(stage, records, record, tkm_pair_length(ids, worker->mask.size), error));
    if (record->fate == TKM_RECORD_KEPT) count_changes(worker, records);
    return TKM_OK;
}

const tkm_stage_ops tkm_chat_stage = {
    .name = "chat",
    .options = options,
    .reasons = TKM_NAMES("overlong-pair"),
    .changes =
        TKM_NAMES("reasoning-left-out", "details-left-out", "weights-ignored", "untrained-piece"),
    .open = open_chat,
    .close = free,
    .fields = fields,
    .open_worker = open_worker,
    .close_worker = close_worker,
    .encode = encode,
};
