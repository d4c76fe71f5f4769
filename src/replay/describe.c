/* A recording's summary. */
#include "replay/replay.h"

json_t *tkm_replay_key_name(const tkm_value *key) {
    if (tkm_value_is_text(key)) return json_stringn(key->text, key->size);
    return json_string(tkm_phrase_of_value(key).text);
}

void tkm_replay_list_left_out(const tkm_replay *replay, tkm_error *message) {
    for (size_t i = 0; i < replay->keys.size; i++)
        if (replay->keys.data[i].is_left_out)
            tkm_error_append(message, "%s%s", message->message[0] ? ", " : "",
                             tkm_phrase_of_value(replay->keys.data[i].key).text);
}

static tkm_status add_keys(const tkm_replay *replay, json_t *summary, tkm_error *error) {
    json_t *keys = json_object_get(summary, "keys");
    json_t *left_out = json_object_get(summary, "left_out");
    for (size_t i = 0; i < replay->keys.size; i++) {
        const tkm_recorded_key *key = &replay->keys.data[i];
        json_t *entry = json_pack("{s:o, s:s, s:I}", "name", tkm_replay_key_name(key->key), "first",
                                  tkm_phrase_of_value(key->first_value).text, "batches",
                                  (json_int_t)key->batches);
        TKM_TRY(tkm_json_push(keys, entry, error));
        if (key->is_left_out)
            TKM_TRY(tkm_json_push(left_out, tkm_replay_key_name(key->key), error));
    }
    return TKM_OK;
}

tkm_status tkm_replay_describe(const tkm_replay *replay, tkm_buffer *json, tkm_error *error) {
    size_t min_ranks = SIZE_MAX;
    size_t max_ranks = 0;
    for (size_t step = 0; step < tkm_replay_step_count(replay); step++) {
        min_ranks = TKM_MIN(min_ranks, tkm_replay_rank_count(replay, step));
        max_ranks = TKM_MAX(max_ranks, tkm_replay_rank_count(replay, step));
    }
    uint64_t tokens = 0;
    for (size_t i = 0; i < replay->batches.size; i++)
        tokens += tkm_tensor_elements(
            tkm_recorded_batch_tensor(&replay->batches.data[i], TKM_FIELD_INPUT_IDS));
    json_t *summary = json_pack(
        "{s:I, s:I, s:I, s:I, s:I, s:I, s:[], s:[]}", "steps",
        (json_int_t)tkm_replay_step_count(replay), "min_ranks", (json_int_t)min_ranks, "max_ranks",
        (json_int_t)max_ranks, "batches", (json_int_t)replay->batches.size, "samples",
        (json_int_t)replay->sample_count, "tokens", (json_int_t)tokens, "keys", "left_out");
    return tkm_json_emit(add_keys(replay, summary, error), summary, json, error);
}
