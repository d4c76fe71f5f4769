#include "tokenizer/load/text_files.h"

#include <math.h>

#include "store/store.h"
#include "tokenizer/load/numbers.h"
#include "tokenizer/load/values.h"
#include "unicode/utf8.h"

tkm_status tkm_load_blame(const tkm_loader *loader, const char *name, size_t line,
                          tkm_status status) {
    if (status == TKM_OK) return status;
    if (line > 0) tkm_error_prefix(loader->error, "line %zu", line);
    tkm_store_blame(loader->store, name, loader->error);
    return status;
}

tkm_status tkm_load_text(tkm_loader *loader, const char *name, tkm_bytes *text) {
    TKM_TRY(tkm_store_read(loader->store, name, text, loader->error));
    tkm_bytes bom = tkm_bytes_of("\xEF\xBB\xBF");
    if (tkm_bytes_starts_with(*text, bom)) *text = tkm_bytes_slice(*text, bom.size, text->size);
    size_t valid = tkm_utf8_valid_prefix(loader->isa, *text);
    if (valid == text->size) return TKM_OK;
    size_t line = 1;
    for (size_t i = 0; i < valid; i++) line += text->data[i] == '\n';
    return tkm_load_blame(loader, name, line,
                          tkm_fail(loader->error, TKM_ERR_FORMAT,
                                   "invalid UTF-8; save the file as UTF-8, or fetch it again"));
}

tkm_status tkm_load_lines(tkm_loader *loader, const char *name, tkm_line_fn read, void *context) {
    tkm_bytes rest;
    TKM_TRY(tkm_load_text(loader, name, &rest));
    for (size_t index = 0; rest.size > 0; index++) {
        const char *end = memchr(rest.data, '\n', rest.size);
        tkm_bytes line = {rest.data, end ? (size_t)(end - rest.data) : rest.size};
        rest = tkm_bytes_slice(rest, line.size + (end != NULL), rest.size);
        line.size -= tkm_bytes_ends_with(line, tkm_bytes_of("\r"));
        TKM_TRY(tkm_load_blame(loader, name, index + 1, read(loader, line, index, context)));
    }
    return TKM_OK;
}

tkm_status tkm_load_members(tkm_loader *loader, tkm_json *json, tkm_member_fn read, void *context) {
    TKM_TRY(tkm_json_enter(json, TKM_JSON_OBJECT));
    for (;;) {
        tkm_bytes key;
        bool found;
        TKM_TRY(tkm_json_next_member(json, &loader->scratch, &key, &found));
        if (!found) return TKM_OK;
        TKM_TRY(read(loader, json, key, context));
    }
}

tkm_status tkm_load_object_file(tkm_loader *loader, const char *name, tkm_member_fn read,
                                void *context) {
    tkm_bytes text;
    TKM_TRY(tkm_load_text(loader, name, &text));
    tkm_json json = tkm_json_start(text, loader->isa, loader->error);
    json.allows_nan = true;
    tkm_status status = tkm_load_members(loader, &json, read, context);
    if (status == TKM_OK) status = tkm_json_finish(&json);
    return status == TKM_OK ? status : tkm_load_blame(loader, name, tkm_json_line(&json), status);
}

/* Jansson's own parser refuses numbers that these files have, such as a 31-digit
 * model_max_length. What is not finite becomes null. */
static json_t *number_value(tkm_bytes text) {
    double number = tkm_parse_real(text);
    if (!isfinite(number)) return json_null();
    bool is_whole = !memchr(text.data, '.', text.size) && number == trunc(number);
    return is_whole && fabs(number) < 0x1p53 ? json_integer((json_int_t)number) : json_real(number);
}

static tkm_status read_value(tkm_loader *loader, tkm_json *json, json_t **out);

static tkm_status read_items(tkm_loader *loader, tkm_json *json, json_t *array) {
    TKM_TRY(tkm_json_enter(json, TKM_JSON_ARRAY));
    for (;;) {
        bool found;
        TKM_TRY(tkm_json_next_item(json, &found));
        if (!found) return TKM_OK;
        json_t *item = NULL;
        tkm_status status = read_value(loader, json, &item);
        if (status == TKM_OK) status = tkm_json_push(array, json_incref(item), loader->error);
        json_decref(item);
        TKM_TRY(status);
    }
}

/* `*out` is the caller's also on failure. */
static tkm_status read_value(tkm_loader *loader, tkm_json *json, json_t **out) {
    tkm_bytes text;
    bool flag;
    switch (tkm_json_peek(json)) {
    case TKM_JSON_OBJECT:
        TKM_TRY(tkm_value_replace(out, json_object(), loader->error));
        return tkm_load_members(loader, json, tkm_load_keep_member, *out);
    case TKM_JSON_ARRAY:
        TKM_TRY(tkm_value_replace(out, json_array(), loader->error));
        return read_items(loader, json, *out);
    case TKM_JSON_STRING:
        TKM_TRY(tkm_json_string(json, &loader->scratch, &text));
        return tkm_value_replace(out, json_stringn_nocheck(text.data, text.size), loader->error);
    case TKM_JSON_NUMBER:
        TKM_TRY(tkm_json_number(json, &text));
        return tkm_value_replace(out, number_value(text), loader->error);
    case TKM_JSON_BOOLEAN:
        TKM_TRY(tkm_json_boolean(json, &flag));
        *out = json_boolean(flag);
        return TKM_OK;
    default: *out = json_null(); return tkm_json_skip(json, NULL);
    }
}

tkm_status tkm_load_keep_member(tkm_loader *loader, tkm_json *json, tkm_bytes key, void *object) {
    const char *name = tkm_arena_copy(&loader->arena, key);
    if (!name) return tkm_fail_memory(loader->error);
    json_t *value = NULL;
    tkm_status status = read_value(loader, json, &value);
    if (status == TKM_OK && json_object_setn(object, name, key.size, value) != 0)
        status = tkm_fail_memory(loader->error);
    json_decref(value);
    return status;
}

tkm_status tkm_load_optional_object(tkm_loader *loader, const char *name, json_t **out) {
    if (!tkm_store_has(loader->store, name)) return TKM_OK;
    TKM_TRY(tkm_value_replace(out, json_object(), loader->error));
    return tkm_load_object_file(loader, name, tkm_load_keep_member, *out);
}

tkm_status tkm_load_id(tkm_json *json, uint32_t *id) {
    uint64_t value;
    TKM_TRY(tkm_json_unsigned(json, &value));
    if (value > TKM_MAX_ID)
        return tkm_fail(json->error, TKM_ERR_LIMIT, "id %llu is past the limit of %u",
                        (unsigned long long)value, TKM_MAX_ID);
    *id = (uint32_t)value;
    return TKM_OK;
}

tkm_status tkm_load_vocab_member(tkm_loader *loader, tkm_json *json, tkm_bytes key, void *unused) {
    (void)unused;
    uint32_t id;
    TKM_TRY(tkm_load_id(json, &id));
    return tkm_vocab_add(&loader->blueprint->model.vocab, key, id, loader->error);
}

uint32_t tkm_parse_id(tkm_bytes text) {
    uint32_t id = 0;
    for (size_t i = 0; i < text.size; i++) {
        if (text.data[i] < '0' || text.data[i] > '9' || id > TKM_MAX_ID) return TKM_NO_ID;
        id = id * 10 + (uint32_t)(text.data[i] - '0');
    }
    return text.size > 0 && id <= TKM_MAX_ID ? id : TKM_NO_ID;
}

static tkm_status read_token_member(tkm_loader *loader, tkm_json *json, tkm_bytes key,
                                    void *context) {
    tkm_listed_token *listed = context;
    tkm_blueprint_token *token = &listed->token;
    if (tkm_bytes_is(key, "id")) return tkm_load_id(json, &token->id);
    if (tkm_bytes_is(key, "special")) return tkm_json_boolean(json, &token->special);
    if (tkm_bytes_is(key, "single_word")) return tkm_json_boolean(json, &token->single_word);
    if (tkm_bytes_is(key, "lstrip")) return tkm_json_boolean(json, &token->lstrip);
    if (tkm_bytes_is(key, "rstrip")) return tkm_json_boolean(json, &token->rstrip);
    if (tkm_bytes_is(key, "normalized")) {
        listed->has_normalized = true;
        return tkm_json_boolean(json, &token->normalized);
    }
    if (!tkm_bytes_is(key, "content")) return tkm_json_skip(json, NULL);
    tkm_bytes content;
    TKM_TRY(tkm_json_string(json, &loader->scratch, &content));
    token->content = tkm_arena_copy(&loader->arena, content);
    token->size = content.size;
    return token->content ? TKM_OK : tkm_fail_memory(loader->error);
}

tkm_status tkm_load_listed_token(tkm_loader *loader, tkm_json *json, uint32_t id,
                                 tkm_listed_tokens *list) {
    tkm_listed_token listed = {.token.id = id};
    TKM_TRY(tkm_load_members(loader, json, read_token_member, &listed));
    if (!listed.token.content || listed.token.id == TKM_NO_ID)
        return tkm_fail(loader->error, TKM_ERR_FORMAT, "an added token lacks its %s",
                        listed.token.content ? "id" : "content");
    if (!listed.has_normalized) listed.token.normalized = !listed.token.special;
    return TKM_PUSH(list, loader->error, listed);
}
