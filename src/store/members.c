#include "store/members.h"

#include <stdlib.h>

#include "unicode/utf8.h"

typedef TKM_ARRAY(tkm_named_bytes) member_list;

tkm_status tkm_value_scan(tkm_bytes value, tkm_json *json, tkm_error *error) {
    tkm_isa isa;
    TKM_TRY(tkm_isa_select(&isa, error));
    *json = tkm_json_start(value, isa, error);
    json->allows_nan = true;
    return TKM_OK;
}

static tkm_status keep_string(tkm_bytes string, tkm_arena *arena, const char **out,
                              tkm_error *error) {
    if (string.size > 0 && memchr(string.data, '\0', string.size))
        return tkm_fail(error, TKM_ERR_FORMAT, "the name '%.*s' holds a NUL", TKM_SHOW(string));
    *out = tkm_arena_copy(arena, string);
    return *out ? TKM_OK : tkm_fail_memory(error);
}

static tkm_status collect(tkm_json *json, tkm_arena *arena, tkm_buffer *scratch,
                          member_list *list) {
    TKM_TRY(tkm_json_enter(json, TKM_JSON_OBJECT));
    for (;;) {
        tkm_bytes key;
        bool found;
        TKM_TRY(tkm_json_next_member(json, scratch, &key, &found));
        if (!found) return tkm_json_finish(json);
        tkm_named_bytes member;
        TKM_TRY(keep_string(key, arena, &member.name, json->error));
        TKM_TRY(tkm_json_skip(json, &member.content));
        TKM_TRY(TKM_PUSH(list, json->error, member));
    }
}

tkm_status tkm_members_parse(tkm_bytes text, tkm_arena *arena, tkm_members *out, tkm_error *error) {
    const tkm_bytes mark = tkm_bytes_of("\xEF\xBB\xBF");
    if (tkm_bytes_starts_with(text, mark)) text = tkm_bytes_slice(text, mark.size, text.size);
    *out = (tkm_members){text};
    size_t valid = tkm_utf8_valid_prefix(TKM_ISA_SCALAR, text);
    if (valid < text.size)
        return tkm_fail(error, TKM_ERR_FORMAT, "byte %zu is not UTF-8; save the file as UTF-8",
                        valid);
    tkm_json json;
    TKM_TRY(tkm_value_scan(text, &json, error));
    tkm_buffer scratch = {0};
    member_list list = {0};
    tkm_status status = collect(&json, arena, &scratch, &list);
    if (status != TKM_OK) tkm_error_prefix(error, "line %zu", tkm_json_line(&json));
    if (status == TKM_OK) {
        out->data = tkm_arena_alloc(arena, list.size, sizeof *list.data);
        if (!out->data) status = tkm_fail_memory(error);
    }
    for (; status == TKM_OK && out->size < list.size; out->size++)
        out->data[out->size] = list.data[out->size];
    free(list.data);
    tkm_buffer_free(&scratch);
    return status;
}

tkm_status tkm_members_read(const tkm_store *store, const char *name, tkm_arena *arena,
                            tkm_members *out, tkm_error *error) {
    tkm_bytes text;
    TKM_TRY(tkm_store_read(store, name, &text, error));
    tkm_status status = tkm_members_parse(text, arena, out, error);
    if (status != TKM_OK) tkm_store_blame(store, name, error);
    return status;
}

tkm_bytes tkm_members_get(const tkm_members *members, const char *name) {
    for (size_t i = members->size; i-- > 0;) {
        if (strcmp(members->data[i].name, name) == 0) return members->data[i].content;
    }
    return tkm_bytes_of("");
}

tkm_status tkm_value_string(tkm_bytes value, tkm_arena *arena, const char **out, tkm_error *error) {
    *out = NULL;
    tkm_json json;
    TKM_TRY(tkm_value_scan(value, &json, error));
    if (tkm_json_peek(&json) != TKM_JSON_STRING) return TKM_OK;
    tkm_buffer scratch = {0};
    tkm_bytes string;
    tkm_status status = tkm_json_string(&json, &scratch, &string);
    if (status == TKM_OK) status = keep_string(string, arena, out, error);
    tkm_buffer_free(&scratch);
    return status;
}

tkm_bytes tkm_value_first(tkm_bytes value) {
    tkm_json json = tkm_json_start(value, TKM_ISA_SCALAR, NULL);
    if (tkm_json_enter(&json, TKM_JSON_ARRAY) != TKM_OK) return value;
    bool found;
    tkm_bytes first;
    bool has_first = tkm_json_next_item(&json, &found) == TKM_OK && found &&
                     tkm_json_skip(&json, &first) == TKM_OK;
    return has_first ? first : tkm_bytes_of("");
}

tkm_status tkm_value_put(json_t *object, const char *key, tkm_bytes value, tkm_error *error) {
    tkm_json json;
    TKM_TRY(tkm_value_scan(value, &json, error));
    if (tkm_json_peek(&json) != TKM_JSON_STRING) {
        uint64_t count;
        if (tkm_json_unsigned(&json, &count) != TKM_OK || count > INT64_MAX) return TKM_OK;
        return tkm_json_put(object, key, json_integer((json_int_t)count), error);
    }
    tkm_buffer scratch = {0};
    tkm_bytes text;
    tkm_status status = tkm_json_string(&json, &scratch, &text);
    if (status == TKM_OK)
        status = tkm_json_put(object, key, json_stringn(text.data, text.size), error);
    tkm_buffer_free(&scratch);
    return status;
}
