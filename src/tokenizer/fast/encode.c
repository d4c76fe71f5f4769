/* Splits text and looks the pieces up. */
#include <stdlib.h>

#include "tokenizer/fast/state.h"
#include "unicode/utf8.h"

static tkm_status append_bytes(const tkm_fast_plan *plan, tkm_bytes text, tkm_ids *ids,
                               tkm_error *error) {
    TKM_TRY(TKM_RESERVE(ids, text.size, error));
    ids->size += tkm_write_byte_ids(plan, text, ids->data + ids->size);
    return TKM_OK;
}

static bool needs_prefix(const tkm_fast_plan *plan, tkm_bytes text, bool at_start) {
    if (plan->prefix == TKM_ADD_SPACE_NEVER ||
        (plan->prefix == TKM_ADD_SPACE_AT_START && !at_start))
        return false;
    uint32_t first = tkm_utf8_at(text.data, 0);
    return first != ' ' && !(first == TKM_SPACE_MARK_CODE && plan->marks_spaces);
}

static void clear_queue(tkm_queue *queue) {
    queue->text.size = queue->ends.size = queue->tokens.size = 0;
}

void tkm_fast_begin(tkm_fast_state *state) {
    clear_queue(&state->queue);
    tkm_cache_discard(&state->pieces);
    state->lent_text = (tkm_bytes){0};
}

void tkm_fast_lend_text(tkm_fast_state *state, tkm_bytes text) {
    state->lent_text = text;
}

static bool is_lent(const tkm_fast_state *state, tkm_bytes text) {
    return (uintptr_t)text.data - (uintptr_t)state->lent_text.data < state->lent_text.size;
}

static tkm_status splice_tokens(const tkm_queue *queue, tkm_ids *ids, tkm_error *error) {
    TKM_TRY(TKM_RESERVE(ids, queue->ids.size + queue->tokens.size, error));
    size_t taken = 0;
    for (size_t i = 0; i < queue->tokens.size; i++) {
        size_t end = queue->id_ends.data[queue->tokens.data[i].after_piece];
        while (taken < end) ids->data[ids->size++] = queue->ids.data[taken++];
        ids->data[ids->size++] = queue->tokens.data[i].id;
    }
    while (taken < queue->ids.size) ids->data[ids->size++] = queue->ids.data[taken++];
    return TKM_OK;
}

static tkm_status flush_queue(tkm_fast_state *state, tkm_ids *ids, tkm_error *error) {
    tkm_queue *queue = &state->queue;
    if (queue->ends.size == 0) return TKM_OK;
    tkm_word_list pieces = {tkm_buffer_bytes(&queue->text), queue->ends.data, queue->ends.size};
    if (queue->tokens.size == 0) {
        TKM_TRY(tkm_cache_encode(&state->cache, &state->pieces, pieces, ids, NULL, error));
    } else {
        TKM_TRY(tkm_cache_flush(&state->cache, &state->pieces, ids, error));
        queue->ids.size = 0;
        TKM_TRY(TKM_RESERVE(&queue->id_ends, pieces.count, error));
        TKM_TRY(tkm_cache_encode(&state->cache, &state->pieces, pieces, &queue->ids,
                                 queue->id_ends.data, error));
        TKM_TRY(splice_tokens(queue, ids, error));
    }
    clear_queue(queue);
    return TKM_OK;
}

tkm_status tkm_fast_flush(tkm_fast_state *state, tkm_ids *ids, tkm_error *error) {
    TKM_TRY(flush_queue(state, ids, error));
    return tkm_cache_flush(&state->cache, &state->pieces, ids, error);
}

tkm_status tkm_fast_note_end(tkm_fast_state *state, size_t *end, tkm_ids *ids, tkm_error *error) {
    TKM_TRY(flush_queue(state, ids, error));
    return tkm_cache_note_end(&state->cache, &state->pieces, end, ids, error);
}

tkm_status tkm_fast_add_token(tkm_fast_state *state, uint32_t id, tkm_ids *ids, tkm_error *error) {
    tkm_queue *queue = &state->queue;
    if (queue->tokens.size >= TKM_BATCH) TKM_TRY(flush_queue(state, ids, error));
    if (queue->ends.size == 0)
        return tkm_cache_add_id(&state->cache, &state->pieces, id, ids, error);
    return TKM_PUSH(&queue->tokens, error, (tkm_queued_token){queue->ends.size - 1, id});
}

static tkm_status enqueue(tkm_fast_state *state, tkm_bytes text, tkm_error *error) {
    const tkm_splitter *splitter = state->plan->splitter;
    tkm_queue *queue = &state->queue;
    TKM_TRY(TKM_RESERVE(&queue->ends, TKM_BATCH_ROOM, error));
    uint32_t *ends = queue->ends.data + queue->ends.size, base = (uint32_t)queue->text.size;
    size_t count = splitter->split(splitter, text, ends);
    for (size_t i = 0; i < count; i++) ends[i] += base;
    queue->ends.size += count;
    return tkm_buffer_append(&queue->text, text.data, text.size, error);
}

tkm_status tkm_fast_add_text(tkm_fast_state *state, tkm_bytes text, bool at_start, tkm_ids *ids,
                             tkm_error *error) {
    const tkm_fast_plan *plan = state->plan;
    if (text.size == 0) return TKM_OK;
    if (plan->piece_kind == TKM_PIECE_BYTES) return append_bytes(plan, text, ids, error);
    if (!plan->splitter) return tkm_encode_generally(state, text, at_start, ids, error);
    if (needs_prefix(plan, text, at_start)) {
        state->prefixed.size = 0;
        TKM_TRY(tkm_buffer_append(&state->prefixed, " ", 1, error));
        TKM_TRY(tkm_buffer_append(&state->prefixed, text.data, text.size, error));
        text = tkm_buffer_bytes(&state->prefixed);
    }
    /* So short a stretch is split by one call. A whole text has no others to wait for. */
    bool lasts = is_lent(state, text);
    bool is_short = text.size <= TKM_BATCH && !(lasts && text.size == state->lent_text.size);
    if (!is_short || state->queue.ends.size >= TKM_BATCH * 3 / 4)
        TKM_TRY(flush_queue(state, ids, error));
    if (is_short) return enqueue(state, text, error);
    uint32_t ends[TKM_BATCH_ROOM];
    while (text.size > 0) {
        size_t count = plan->splitter->split(plan->splitter, text, ends);
        TKM_TRY(tkm_cache_add(&state->cache, &state->pieces, (tkm_word_list){text, ends, count},
                              ids, error));
        text = tkm_bytes_slice(text, ends[count - 1], text.size);
    }
    return lasts ? TKM_OK : tkm_cache_flush(&state->cache, &state->pieces, ids, error);
}

tkm_status tkm_fast_state_create(const tkm_fast_plan *plan, tkm_fast_state **out,
                                 tkm_error *error) {
    tkm_fast_state *state = *out = calloc(1, sizeof *state);
    if (!state) return tkm_fail_memory(error);
    state->plan = plan;
    state->model = plan->pipeline.model;
    tkm_choose_resolvers(state);
    tkm_status status = tkm_cache_open(&state->cache, error);
    if (status != TKM_OK) {
        tkm_fast_state_free(state);
        *out = NULL;
    }
    return status;
}

void tkm_fast_state_free(tkm_fast_state *state) {
    if (!state) return;
    tkm_cache_close(&state->cache);
    tkm_cache_client_close(&state->pieces);
    tkm_cache_client_close(&state->parts);
    tkm_buffer_free(&state->part_text);
    tkm_ids_free(&state->part_ends);
    free(state->part_id_ends.data);
    tkm_model_scratch_free(&state->model_scratch);
    tkm_pre_tokenizer_scratch_free(&state->split_scratch);
    tkm_buffer_free(&state->prefixed);
    tkm_buffer_free(&state->queue.text);
    tkm_ids_free(&state->queue.ends);
    tkm_ids_free(&state->queue.ids);
    free(state->queue.tokens.data);
    free(state->queue.id_ends.data);
    free(state);
}
