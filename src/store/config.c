#include <math.h>

#include "base/json_out.h"
#include "store/gguf.h"
#include "store/members.h"
#include "tokenmill/model.h"

/* Room for a value per layer, and none for a vocabulary. */
enum { LONGEST_ARRAY = 512 };

/* Takes an item of strings off `rest`. What JSON cannot hold becomes null. */
static json_t *item_as_json(const tkm_gguf_value *value, size_t index, tkm_bytes *rest) {
    if (value->type == TKM_GGUF_STRING) {
        tkm_bytes text = tkm_gguf_next_string(rest);
        return tkm_is_utf8(text) ? json_stringn(text.data, text.size) : json_null();
    }
    if (value->type == TKM_GGUF_F32 || value->type == TKM_GGUF_F64) {
        double real = tkm_gguf_real_at(value, index);
        return isfinite(real) ? json_real(real) : json_null();
    }
    int64_t integer = tkm_gguf_integer_at(value, index);
    return value->type == TKM_GGUF_BOOL ? json_boolean(integer) : json_integer(integer);
}

static tkm_status put_value(json_t *object, const char *key, const tkm_gguf_value *value,
                            size_t longest_array, tkm_error *error) {
    tkm_bytes rest = value->items;
    if (!value->is_array) return tkm_json_put(object, key, item_as_json(value, 0, &rest), error);
    if (value->count > longest_array) return TKM_OK;
    json_t *array = json_array();
    TKM_TRY(tkm_json_put(object, key, array, error));
    for (size_t i = 0; i < value->count; i++)
        TKM_TRY(tkm_json_push(array, item_as_json(value, i, &rest), error));
    return TKM_OK;
}

static tkm_status append_gguf(const tkm_store *store, const char *name, tkm_buffer *json,
                              tkm_error *error) {
    tkm_gguf gguf;
    TKM_TRY(tkm_gguf_open(&gguf, store, name, error));
    json_t *object = json_object();
    tkm_status status = TKM_OK;
    for (size_t i = 0; i < gguf.value_count && status == TKM_OK; i++)
        status = put_value(object, gguf.values[i].key, &gguf.values[i], LONGEST_ARRAY, error);
    tkm_gguf_close(&gguf);
    return tkm_json_emit(status, object, json, error);
}

/* The name in generation_config.json of a GGUF key; NULL if it is no generation setting. */
static const char *generation_key(const char *key) {
    static const char prefix[] = "general.sampling.";
    if (strcmp(key, "tokenizer.ggml.suppress_tokens") == 0) return "suppress_tokens";
    if (strncmp(key, prefix, sizeof prefix - 1) != 0) return NULL;
    key += sizeof prefix - 1;
    if (strcmp(key, "temp") == 0) return "temperature";
    return strcmp(key, "penalty_repeat") == 0 ? "repetition_penalty" : key;
}

static tkm_status put_generation_settings(json_t *object, const tkm_gguf *gguf, tkm_error *error) {
    for (size_t i = 0; i < gguf->value_count; i++) {
        const char *key = generation_key(gguf->values[i].key);
        if (key) TKM_TRY(put_value(object, key, &gguf->values[i], SIZE_MAX, error));
    }
    /* llama.cpp always draws, so GGUF has no key that turns it on. */
    static const char *const drawing[] = {"temperature", "top_k", "top_p", "min_p"};
    for (size_t i = 0; i < TKM_COUNT(drawing); i++)
        if (json_object_get(object, drawing[i]))
            return tkm_json_put(object, "do_sample", json_true(), error);
    return TKM_OK;
}

/* Appends nothing if the file has no such settings. */
static tkm_status append_gguf_generation(const tkm_store *store, const char *name, tkm_buffer *json,
                                         tkm_error *error) {
    tkm_gguf gguf;
    TKM_TRY(tkm_gguf_open(&gguf, store, name, error));
    json_t *object = json_object();
    tkm_status status = put_generation_settings(object, &gguf, error);
    tkm_gguf_close(&gguf);
    if (json_object_size(object) > 0) return tkm_json_emit(status, object, json, error);
    json_decref(object);
    return status;
}

static tkm_status append_file(const tkm_store *store, const char *name, tkm_buffer *json,
                              tkm_error *error) {
    tkm_arena arena = {0};
    tkm_members config;
    tkm_status status = tkm_members_read(store, name, &arena, &config, error);
    if (status == TKM_OK)
        status = tkm_buffer_append(json, config.text.data, config.text.size, error);
    tkm_arena_free(&arena);
    return status;
}

tkm_status tkm_model_config(const tkm_store *store, tkm_config_kind kind, tkm_buffer *json,
                            tkm_error *error) {
    static const char *const names[] = {[TKM_CONFIG_MODEL] = "config.json",
                                        [TKM_CONFIG_GENERATION] = "generation_config.json",
                                        [TKM_CONFIG_ADAPTER] = "adapter_config.json"};
    if ((size_t)kind >= TKM_COUNT(names))
        return tkm_fail(error, TKM_ERR_ARGUMENT, "%d is no kind of configuration", (int)kind);
    if (tkm_store_has(store, names[kind])) return append_file(store, names[kind], json, error);
    const char *gguf = tkm_gguf_find_file(store);
    if (kind == TKM_CONFIG_MODEL && gguf) return append_gguf(store, gguf, json, error);
    if (kind == TKM_CONFIG_GENERATION) {
        size_t size_before = json->size;
        if (gguf) TKM_TRY(append_gguf_generation(store, gguf, json, error));
        if (json->size > size_before) return TKM_OK;
        if (tkm_store_has(store, names[TKM_CONFIG_MODEL]))
            return append_file(store, names[TKM_CONFIG_MODEL], json, error);
    }
    tkm_error_format(error, "%s: has no %s", tkm_store_label(store), names[kind]);
    tkm_store_suggest_folders(store, error);
    return TKM_ERR_NOT_FOUND;
}
