#include "corpus/text/json_record.h"

#include "corpus/fields.h"

enum { MAX_LISTED_FIELDS = 20, MAX_LISTED_DEPTH = 3 };

static tkm_json start_scanner(tkm_collector *collector, tkm_bytes text) {
    tkm_json json = tkm_json_start(text, collector->isa, &collector->fault.error);
    json.allows_nan = true;
    return json;
}

tkm_json tkm_json_record_scanner(const tkm_piece *piece, tkm_bytes text) {
    return start_scanner(piece->collector, text);
}

/* One pass over a record. */
typedef struct record_scan {
    tkm_json json;
    tkm_collector *collector;
    tkm_bytes field;
    char *out;          /* Where the text is unescaped to. */
    bool copies_fields; /* Unescaping overwrites the record, so they are copied as they pass. */
    tkm_bytes text;
    bool has_null_text;
    bool is_textless; /* The record is sound, but its text is missing or null. */
} record_scan;

static tkm_status take_text(record_scan *self) {
    tkm_json *json = &self->json;
    if (self->text.data)
        return tkm_fail(json->error, TKM_ERR_FORMAT, "the record has the field \"%.*s\" twice",
                        TKM_SHOW(self->field));
    tkm_json_kind kind = tkm_json_peek(json);
    if (kind != TKM_JSON_STRING) {
        TKM_TRY(tkm_json_skip(json, NULL));
        self->has_null_text = kind == TKM_JSON_NULL;
        if (self->has_null_text) return TKM_OK;
        return tkm_fail(json->error, TKM_ERR_FORMAT, "the field \"%.*s\" is %s, not a string",
                        TKM_SHOW(self->field), tkm_json_kind_name(kind));
    }
    self->text.data = self->out;
    return tkm_json_string_into(json, self->out, &self->text.size);
}

/* Looks at the next value without passing it. */
static tkm_status copy_if_requested(const record_scan *self, tkm_bytes key) {
    tkm_field_request request = self->collector->request;
    if (!request.wants_all && !tkm_field_request_names(request, key)) return TKM_OK;
    tkm_json ahead = self->json;
    tkm_bytes value;
    TKM_TRY(tkm_json_skip(&ahead, &value));
    return tkm_fields_add(self->collector, key, value, true);
}

/* A dot in `path` either is part of a name or steps into an object. */
/* NOLINTNEXTLINE(misc-no-recursion): the scanner limits the depth. */
static tkm_status find_text(record_scan *self, tkm_bytes path) {
    tkm_json *json = &self->json;
    TKM_TRY(tkm_json_enter(json, TKM_JSON_OBJECT));
    for (;;) {
        tkm_bytes key;
        bool found;
        TKM_TRY(tkm_json_next_member(json, &self->collector->scratch, &key, &found));
        if (!found) return TKM_OK;
        if (self->copies_fields && json->depth == 1) TKM_TRY(copy_if_requested(self, key));
        bool is_on_path = tkm_bytes_starts_with(path, key);
        if (is_on_path && key.size == path.size)
            TKM_TRY(take_text(self));
        else if (is_on_path && path.data[key.size] == '.' && tkm_json_peek(json) == TKM_JSON_OBJECT)
            TKM_TRY(find_text(self, tkm_bytes_slice(path, key.size + 1, path.size)));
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

static tkm_status fail_missing(const record_scan *self, tkm_bytes record) {
    tkm_json json = start_scanner(self->collector, record);
    tkm_error_format(json.error, "the record has no field \"%.*s\"", TKM_SHOW(self->field));
    tkm_buffer path = {0};
    size_t listed = 0;
    tkm_status status = list_fields(&json, &self->collector->scratch, &path, &listed);
    tkm_buffer_free(&path);
    if (listed > MAX_LISTED_FIELDS)
        tkm_error_append(json.error, " and %zu more", listed - MAX_LISTED_FIELDS);
    tkm_error_append(json.error, listed ? "; choose one with --field" : ", nor any other");
    return status == TKM_OK ? TKM_ERR_FORMAT : status;
}

static tkm_status scan_object(record_scan *self, tkm_bytes record) {
    TKM_TRY(find_text(self, self->field));
    TKM_TRY(tkm_json_finish(&self->json));
    if (TKM_LIKELY(self->text.data && !self->has_null_text)) return TKM_OK;
    self->is_textless = !self->text.data;
    if (!self->has_null_text) return fail_missing(self, record);
    return tkm_fail(self->json.error, TKM_ERR_FORMAT, "the field \"%.*s\" is null, not a string",
                    TKM_SHOW(self->field));
}

/* Where a stage may yet remove a record that has no text, the failure is kept for it in `*why`. */
static tkm_status defer_failure(record_scan *self, tkm_status status, const char **why) {
    tkm_collector *collector = self->collector;
    if (status != TKM_ERR_FORMAT || !self->is_textless || !collector->request.takes_textless)
        return status;
    self->text = tkm_bytes_of("");
    *why = tkm_arena_copy(&collector->kept, tkm_bytes_of(collector->fault.error.message));
    return *why ? TKM_OK : tkm_fail_memory(&collector->fault.error);
}

tkm_status tkm_json_record_text(tkm_collector *collector, tkm_bytes record, tkm_bytes field,
                                char *out, tkm_document *document) {
    record_scan scan = {start_scanner(collector, record), collector, field, out};
    tkm_status status = defer_failure(&scan, scan_object(&scan, record), &document->why_no_text);
    document->text = scan.text;
    return status;
}

static tkm_status read_text(const tkm_piece *piece, record_scan *scan, tkm_bytes record) {
    const tkm_layout *layout = piece->layout;
    if (layout->syntax == &tkm_syntax_json_array && tkm_json_peek(&scan->json) == TKM_JSON_STRING) {
        scan->copies_fields = false;
        return take_text(scan);
    }
    bool opens_json = record.data[0] == '[' || tkm_bytes_is(record, "{");
    tkm_status status = scan_object(scan, record);
    if (status != TKM_OK && opens_json && layout->syntax == &tkm_syntax_jsonl)
        tkm_error_append(scan->json.error, "; for a JSON array, or records that span lines, pass "
                                           "--input-format json");
    bool is_only_record = record.size + 2 * strlen("\r\n") >= piece->size;
    if (status != TKM_OK && !opens_json && !scan->text.data && is_only_record &&
        memchr(record.data, '[', record.size))
        tkm_error_append(
            scan->json.error,
            "; a list of records in a .json file is named with its field, as in --field "
            "data.text%s",
            record.size > TKM_HEAD_SIZE ? ", and must begin in the file's first 256 KiB" : "");
    return status;
}

tkm_status tkm_json_record_add(tkm_piece *piece, tkm_bytes record, uint64_t line) {
    if (!tkm_piece_is_utf8(piece, record)) return tkm_piece_reject_encoding(piece, record, line);
    tkm_collector *collector = piece->collector;
    /* A bracket alone is no record, and read_text() says what to do about it. */
    bool is_bracket = tkm_bytes_is(record, "[") || tkm_bytes_is(record, "{");
    if (collector->keeps_records && !is_bracket) {
        tkm_bytes whole = record;
        if (piece->layout->wrappers > 0) TKM_TRY(tkm_json_rewrap(piece, &whole));
        TKM_TRY(tkm_piece_add(piece, record, whole, line));
        collector->documents.data[collector->documents.size - 1].fields = record;
        return TKM_OK;
    }
    record_scan scan = {start_scanner(collector, record), collector, piece->layout->field,
                        piece->out, tkm_collector_keeps_fields(collector)};
    collector->members.size = 0;
    const char *why_no_text = NULL;
    tkm_status status = defer_failure(&scan, read_text(piece, &scan, record), &why_no_text);
    if (status != TKM_OK)
        return tkm_collector_reject(collector, tkm_piece_place(piece, line), status);
    piece->out += scan.text.size;
    TKM_TRY(tkm_piece_add(piece, record, scan.text, line));
    collector->documents.data[collector->documents.size - 1].why_no_text = why_no_text;
    return scan.copies_fields ? tkm_fields_finish(collector, TKM_FIELDS_OF_JSON) : TKM_OK;
}
