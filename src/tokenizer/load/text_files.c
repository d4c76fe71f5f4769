#include "tokenizer/load/text_files.h"

#include "store/json_tree.h"
#include "store/store.h"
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

tkm_status tkm_load_keep_member(tkm_loader *loader, tkm_json *json, tkm_bytes key, void *object) {
    json_t *value;
    TKM_TRY(tkm_json_value(json, &value));
    if (json_object_setn_new_nocheck(object, key.data, key.size, value) == 0) return TKM_OK;
    return tkm_fail_memory(loader->error);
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
    return tkm_vocab_append(&loader->blueprint->model.vocab, key, id, loader->error);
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
