#include "corpus/text/json_record.h"

enum { MAX_LISTED_FIELDS = 20, MAX_LISTED_DEPTH = 3 };

tkm_json tkm_json_record_scanner(const tkm_piece *piece, tkm_bytes text) {
    tkm_json json = tkm_json_start(text, piece->collector->isa, &piece->collector->fault.error);
    json.allows_nan = true;
    return json;
}

static tkm_status take_text(tkm_piece *piece, tkm_json *json, tkm_bytes *text) {
    tkm_bytes field = piece->layout->dialect->field;
    if (text->data)
        return tkm_fail(json->error, TKM_ERR_FORMAT, "the record has the field \"%.*s\" twice",
                        TKM_SHOW(field));
    tkm_json_kind kind = tkm_json_peek(json);
    if (kind != TKM_JSON_STRING) {
        TKM_TRY(tkm_json_skip(json, NULL));
        return tkm_fail(json->error, TKM_ERR_FORMAT, "the field \"%.*s\" is %s, not a string",
                        TKM_SHOW(field), tkm_json_kind_name(kind));
    }
    text->data = piece->out;
    return tkm_json_string_into(json, piece->out, &text->size);
}

/* A dot in `path` either is part of a name or steps into an object. */
/* NOLINTNEXTLINE(misc-no-recursion): the scanner limits the depth. */
static tkm_status find_text(tkm_piece *piece, tkm_json *json, tkm_bytes path, tkm_bytes *text) {
    TKM_TRY(tkm_json_enter(json, TKM_JSON_OBJECT));
    for (;;) {
        tkm_bytes key;
        bool found;
        TKM_TRY(tkm_json_next_member(json, &piece->collector->scratch, &key, &found));
        if (!found) return TKM_OK;
        bool is_on_path = tkm_bytes_starts_with(path, key);
        if (is_on_path && key.size == path.size)
            TKM_TRY(take_text(piece, json, text));
        else if (is_on_path && path.data[key.size] == '.' && tkm_json_peek(json) == TKM_JSON_OBJECT)
            TKM_TRY(find_text(piece, json, tkm_bytes_slice(path, key.size + 1, path.size), text));
        else
            TKM_TRY(tkm_json_skip(json, NULL));
    }
}

/* Appends the dotted names of the object's fields to the message. `path` leads to the object. */
/* NOLINTNEXTLINE(misc-no-recursion): MAX_LISTED_DEPTH limits it. */
static tkm_status list_fields(tkm_json *json, tkm_buffer *scratch, tkm_buffer *path,
                              size_t *listed) {
    TKM_TRY(tkm_json_enter(json, TKM_JSON_OBJECT));
    for (size_t parent_size = path->size;; path->size = parent_size) {
        tkm_bytes key;
        bool found;
        TKM_TRY(tkm_json_next_member(json, scratch, &key, &found));
        if (!found) return TKM_OK;
        TKM_TRY(
            tkm_buffer_printf(path, json->error, "%s%.*s", parent_size ? "." : "", TKM_SHOW(key)));
        size_t before = *listed;
        if (tkm_json_peek(json) == TKM_JSON_OBJECT && json->depth < MAX_LISTED_DEPTH)
            TKM_TRY(list_fields(json, scratch, path, listed));
        else
            TKM_TRY(tkm_json_skip(json, NULL));
        if (*listed == before && ++*listed <= MAX_LISTED_FIELDS)
            tkm_error_append(json->error, "%s \"%.*s\"", before ? "," : "; it has",
                             TKM_SHOW(*path));
    }
}

static tkm_status fail_missing(tkm_piece *piece, tkm_bytes record) {
    tkm_json json = tkm_json_record_scanner(piece, record);
    tkm_error_format(json.error, "the record has no field \"%.*s\"",
                     TKM_SHOW(piece->layout->dialect->field));
    tkm_buffer path = {0};
    size_t listed = 0;
    tkm_status status = list_fields(&json, &piece->collector->scratch, &path, &listed);
    tkm_buffer_free(&path);
    if (listed > MAX_LISTED_FIELDS)
        tkm_error_append(json.error, " and %zu more", listed - MAX_LISTED_FIELDS);
    tkm_error_append(json.error, listed ? "; choose one with --field" : ", nor any other");
    return status == TKM_OK ? TKM_ERR_FORMAT : status;
}

static tkm_status read_text(tkm_piece *piece, tkm_bytes record, tkm_bytes *text) {
    tkm_json json = tkm_json_record_scanner(piece, record);
    const tkm_layout *layout = piece->layout;
    if (layout->syntax == &tkm_syntax_json_array && tkm_json_peek(&json) == TKM_JSON_STRING)
        return take_text(piece, &json, text);
    tkm_status status = find_text(piece, &json, layout->dialect->field, text);
    if (status == TKM_OK) status = tkm_json_finish(&json);
    if (status == TKM_OK) return text->data ? TKM_OK : fail_missing(piece, record);

    bool opens_json = !text->data && (record.data[0] == '[' || tkm_bytes_is(record, "{"));
    if (opens_json && layout->syntax == &tkm_syntax_jsonl)
        tkm_error_append(json.error, "; for a JSON array, or records that span lines, pass "
                                     "--input-format json");
    return status;
}

tkm_status tkm_json_record_add(tkm_piece *piece, tkm_bytes record, uint64_t line) {
    if (!tkm_piece_is_utf8(piece, record)) return tkm_piece_reject_encoding(piece, record, line);
    /* A bracket alone is no record, and read_text() says what to do about it. */
    bool is_bracket = tkm_bytes_is(record, "[") || tkm_bytes_is(record, "{");
    if (piece->collector->keeps_records && !is_bracket)
        return tkm_piece_add(piece, record, record, line);
    tkm_bytes text = {0};
    tkm_status status = read_text(piece, record, &text);
    if (status != TKM_OK)
        return tkm_collector_reject(piece->collector, tkm_piece_place(piece, line), status);
    piece->out += text.size;
    return tkm_piece_add(piece, record, text, line);
}
