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
    if (plan->prefix == TKM_PREFIX_NEVER || (plan->prefix == TKM_PREFIX_AT_START && !at_start))
        return false;
    uint32_t first = tkm_utf8_at(text.data, 0);
    return first != ' ' && !(first == TKM_SPACE_MARK && plan->marks_spaces);
}

tkm_status tkm_fast_encode(tkm_fast_state *state, tkm_bytes text, bool at_start, tkm_ids *ids,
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
    uint32_t ends[TKM_BATCH_ROOM];
    while (text.size > 0) {
        size_t count = plan->splitter->split(plan->splitter, text, ends);
        TKM_TRY(tkm_cache_encode(&state->cache, &state->pieces, (tkm_word_list){text, ends, count},
                                 ids, NULL, error));
        text = tkm_bytes_slice(text, ends[count - 1], text.size);
    }
    return TKM_OK;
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
    free(state);
}
