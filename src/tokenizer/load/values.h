/* Small helpers over Jansson. A value that is taken over may be NULL: a failed allocation. */
#ifndef TKM_TOKENIZER_LOAD_VALUES_H
#define TKM_TOKENIZER_LOAD_VALUES_H

#include "base/json_out.h"

/* `data` is NULL unless `value` is a string. */
static inline tkm_bytes tkm_value_text(const json_t *value) {
    return (tkm_bytes){json_string_value(value), json_string_length(value)};
}

static inline bool tkm_value_is(const json_t *value, const char *text) {
    return json_is_string(value) && tkm_bytes_is(tkm_value_text(value), text);
}

/* NULL where the member is absent or null. */
static inline json_t *tkm_value_get(const json_t *object, const char *key) {
    json_t *value = json_object_get(object, key);
    return json_is_null(value) ? NULL : value;
}

static inline bool tkm_value_flag(const json_t *object, const char *key, bool fallback) {
    const json_t *value = tkm_value_get(object, key);
    return value ? json_is_true(value) || json_number_value(value) != 0 : fallback;
}

/* Both take `value` over. */
static inline tkm_status tkm_value_set_default(json_t *object, const char *key, json_t *value,
                                               tkm_error *error) {
    if (!json_object_get(object, key)) return tkm_json_put(object, key, value, error);
    json_decref(value);
    return TKM_OK;
}

static inline tkm_status tkm_value_replace(json_t **slot, json_t *value, tkm_error *error) {
    json_decref(*slot);
    *slot = value;
    return value ? TKM_OK : tkm_fail_memory(error);
}

/* A token in the settings is a string or an object with "content". NULL for anything else. */
static inline json_t *tkm_value_token_content(json_t *token) {
    json_t *content = json_is_object(token) ? json_object_get(token, "content") : token;
    return json_is_string(content) ? content : NULL;
}

#endif
