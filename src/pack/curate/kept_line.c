#include "pack/curate/kept_line.h"

#include <strings.h>

#include "base/json_scan.h"
#include "columnar/records.h"

typedef struct text_search {
    tkm_json json;
    tkm_bytes field, original;
    tkm_buffer scratch;
    size_t start, end; /* Of the string as it is written; `end` is 0 until it is found. */
} text_search;

/* A column of CSV may differ from the field in letter case and trailing spaces. */
static bool ends_field(tkm_bytes field, tkm_bytes key) {
    while (key.size > 0 && key.data[key.size - 1] == ' ') key.size--;
    if (key.size > field.size) return false;
    const char *tail = field.data + field.size - key.size;
    return (key.size == field.size || tail[-1] == '.') &&
           strncasecmp(tail, key.data, key.size) == 0;
}

/* Readers reach the text by several ways, so it is known here by its name and its content. A member
 * of the record itself is preferred to one further in. */
/* NOLINTNEXTLINE(misc-no-recursion): the scanner limits the depth. */
static tkm_status find_text(text_search *self) {
    tkm_json *json = &self->json;
    TKM_TRY(tkm_json_enter(json, TKM_JSON_OBJECT));
    for (bool found = true;;) {
        tkm_bytes key, value;
        TKM_TRY(tkm_json_next_member(json, &self->scratch, &key, &found));
        if (!found) return TKM_OK;
        tkm_json_kind kind = tkm_json_peek(json);
        bool may_lead = key.size < self->field.size &&
                        memmem(self->field.data, self->field.size, key.data, key.size);
        if (kind == TKM_JSON_OBJECT && may_lead) {
            TKM_TRY(find_text(self));
        } else if (kind == TKM_JSON_STRING && ends_field(self->field, key)) {
            size_t start = tkm_json_offset(json);
            bool is_preferred = json->depth > 1 || key.size == self->field.size;
            TKM_TRY(tkm_json_string(json, &self->scratch, &value));
            if (!tkm_bytes_equal(value, self->original) || (self->end && !is_preferred)) continue;
            self->start = start;
            self->end = tkm_json_offset(json);
        } else {
            TKM_TRY(tkm_json_skip(json, NULL));
        }
    }
}

/* In JSON, a line end can only be white space between values. */
static tkm_status put_on_one_line(tkm_buffer *out, tkm_bytes json, tkm_error *error) {
    TKM_TRY(TKM_RESERVE(out, json.size, error));
    char *restrict to = out->data + out->size;
    for (size_t i = 0; i < json.size; i++)
        to[i] = (char)(((json.data[i] == '\n') | (json.data[i] == '\r')) ? ' ' : json.data[i]);
    out->size += json.size;
    return TKM_OK;
}

static tkm_status put_string(tkm_buffer *out, tkm_bytes text, tkm_error *error) {
    tkm_record_writer writer = {out, .record_start = out->size, .error = error};
    return tkm_record_put_string(&writer, text);
}

static tkm_status put_rewritten(const tkm_record *record, tkm_bytes original, const char *field,
                                tkm_buffer *out, tkm_error *error) {
    tkm_bytes fields = record->fields;
    text_search search = {tkm_json_start(fields, TKM_ISA_SCALAR, error), tkm_bytes_of(field),
                          original};
    search.json.allows_nan = true;
    tkm_status status = find_text(&search);
    tkm_buffer_free(&search.scratch);
    TKM_TRY(status);
    if (search.end == 0)
        return tkm_fail(
            error, TKM_ERR_UNSUPPORTED,
            "its text has changed, and cannot be put back in \"%.100s\"; give the text a "
            "field of its own",
            field);
    TKM_TRY(put_on_one_line(out, tkm_bytes_slice(fields, 0, search.start), error));
    TKM_TRY(put_string(out, record->text, error));
    return put_on_one_line(out, tkm_bytes_slice(fields, search.end, fields.size), error);
}

tkm_status tkm_print_kept_line(const tkm_record *record, tkm_bytes original, const char *field,
                               tkm_buffer *out, tkm_error *error) {
    if (!field) {
        TKM_TRY(put_on_one_line(out, record->fields.data ? record->fields : record->text, error));
    } else if (!record->fields.data) {
        TKM_TRY(tkm_buffer_append(out, "{\"text\":", strlen("{\"text\":"), error));
        TKM_TRY(put_string(out, record->text, error));
        TKM_TRY(tkm_buffer_append(out, "}", 1, error));
    } else {
        TKM_TRY(record->text.data == original.data
                    ? put_on_one_line(out, record->fields, error)
                    : put_rewritten(record, original, field, out, error));
    }
    return tkm_buffer_append(out, "\n", 1, error);
}
