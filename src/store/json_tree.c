#include "store/json_tree.h"

#include <math.h>

#include "base/decimal.h"
#include "base/json_out.h"
#include "unicode/utf8.h"

static bool read_integer(tkm_bytes text, json_int_t *out) {
    bool is_negative = text.data[0] == '-';
    *out = 0;
    for (size_t i = is_negative; i < text.size; i++) {
        int digit = text.data[i] - '0';
        if (digit < 0 || digit > 9 || __builtin_mul_overflow(*out, 10, out) ||
            __builtin_add_overflow(*out, is_negative ? -digit : digit, out))
            return false;
    }
    return true;
}

static json_t *number_value(tkm_bytes text) {
    json_int_t integer;
    if (read_integer(text, &integer)) return json_integer(integer);
    double number = tkm_parse_real(text);
    if (!isfinite(number)) return json_null();
    bool is_whole = !memchr(text.data, '.', text.size) && number == trunc(number);
    return is_whole && fabs(number) < 0x1p53 ? json_integer((json_int_t)number) : json_real(number);
}

static tkm_status read_items(tkm_json *json, json_t *array) {
    TKM_TRY(tkm_json_enter(json, TKM_JSON_ARRAY));
    for (;;) {
        bool found;
        json_t *item;
        TKM_TRY(tkm_json_next_item(json, &found));
        if (!found) return TKM_OK;
        TKM_TRY(tkm_json_value(json, &item));
        TKM_TRY(tkm_json_push(array, item, json->error));
    }
}

static tkm_status read_members(tkm_json *json, tkm_buffer *scratch, json_t *object) {
    TKM_TRY(tkm_json_enter(json, TKM_JSON_OBJECT));
    for (;;) {
        bool found;
        tkm_bytes key;
        json_t *value;
        TKM_TRY(tkm_json_next_member(json, scratch, &key, &found));
        if (!found) return TKM_OK;
        TKM_TRY(tkm_json_value(json, &value));
        if (json_object_setn_new_nocheck(object, key.data, key.size, value) != 0)
            return tkm_fail_memory(json->error);
    }
}

/* Leaves `*out` NULL where memory ran out for it. */
static tkm_status read_value(tkm_json *json, tkm_buffer *scratch, json_t **out) {
    tkm_bytes text;
    bool flag;
    switch (tkm_json_peek(json)) {
    case TKM_JSON_OBJECT:
        *out = json_object();
        return *out ? read_members(json, scratch, *out) : TKM_OK;
    case TKM_JSON_ARRAY: *out = json_array(); return *out ? read_items(json, *out) : TKM_OK;
    case TKM_JSON_STRING:
        TKM_TRY(tkm_json_string(json, scratch, &text));
        *out = json_stringn_nocheck(text.data, text.size);
        return TKM_OK;
    case TKM_JSON_NUMBER:
        TKM_TRY(tkm_json_number(json, &text));
        *out = number_value(text);
        return TKM_OK;
    case TKM_JSON_BOOLEAN:
        TKM_TRY(tkm_json_boolean(json, &flag));
        *out = json_boolean(flag);
        return TKM_OK;
    default: *out = json_null(); return tkm_json_skip(json, NULL);
    }
}

static tkm_status keep_if_ok(tkm_status status, json_t **out) {
    if (status == TKM_OK) return TKM_OK;
    json_decref(*out);
    *out = NULL;
    return status;
}

tkm_status tkm_json_value(tkm_json *json, json_t **out) {
    *out = NULL;
    tkm_buffer scratch = {0};
    tkm_status status = read_value(json, &scratch, out);
    tkm_buffer_free(&scratch);
    if (status == TKM_OK && !*out) return tkm_fail_memory(json->error);
    return keep_if_ok(status, out);
}

static tkm_status read_whole(tkm_json *json, tkm_isa isa, tkm_bytes text, json_t **out) {
    size_t valid = tkm_utf8_valid_prefix(isa, text);
    if (valid < text.size) {
        json->at += valid;
        return tkm_fail(json->error, TKM_ERR_FORMAT, "invalid UTF-8");
    }
    TKM_TRY(tkm_json_value(json, out));
    return tkm_json_finish(json);
}

tkm_status tkm_json_parse(tkm_bytes text, json_t **out, tkm_error *error) {
    *out = NULL;
    tkm_isa isa;
    TKM_TRY(tkm_isa_select(&isa, error));
    tkm_json json = tkm_json_start(text, isa, error);
    tkm_status status = read_whole(&json, isa, text, out);
    if (status != TKM_OK && status != TKM_ERR_MEMORY)
        tkm_error_prefix(error, "line %zu", tkm_json_line(&json));
    return keep_if_ok(status, out);
}
