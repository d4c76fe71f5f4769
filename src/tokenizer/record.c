#include "tokenmill/record.h"

#include <stdio.h>

#include "base/json_scan.h"
#include "unicode/utf8.h"

typedef struct record_reader {
    tkm_json json;
    const char *field;
    tkm_buffer scratch;
    char others[256]; /* The names of the members that were passed, for a message. */
    size_t others_size;
} record_reader;

static void note_other(record_reader *self, tkm_bytes name) {
    if (self->others_size >= sizeof self->others) return;
    self->others_size +=
        (size_t)snprintf(self->others + self->others_size, sizeof self->others - self->others_size,
                         "%s\"%.*s\"", self->others_size ? ", " : "", TKM_SHOW(name));
}

/* Checks the whole object, and then goes back to the field's value. */
static tkm_status seek_field(record_reader *self, tkm_error *error) {
    tkm_json *json = &self->json;
    tkm_json value = {0};
    TKM_TRY(tkm_json_enter(json, TKM_JSON_OBJECT));
    for (;;) {
        tkm_bytes name;
        bool found;
        TKM_TRY(tkm_json_next_member(json, &self->scratch, &name, &found));
        if (!found) break;
        if (tkm_bytes_is(name, self->field)) {
            value = *json;
        } else if (!value.at) {
            note_other(self, name);
        }
        TKM_TRY(tkm_json_skip(json, NULL));
    }
    if (tkm_json_finish(json) != TKM_OK) {
        tkm_error_append(error, "; give each record a line that ends in LF or CRLF");
        return TKM_ERR_FORMAT;
    }
    if (!value.at)
        return tkm_fail(error, TKM_ERR_NOT_FOUND, "the record has no field \"%s\"; it has %s",
                        self->field, self->others_size ? self->others : "none");
    *json = value;
    return TKM_OK;
}

static tkm_status open_record(record_reader *self, tkm_bytes record, tkm_json_kind kind,
                              tkm_error *error) {
    tkm_isa isa;
    TKM_TRY(tkm_isa_select(&isa, error));
    size_t valid = tkm_utf8_valid_prefix(isa, record);
    if (valid < record.size)
        return tkm_fail(error, TKM_ERR_FORMAT,
                        "the record is not valid UTF-8 at byte %zu; save it as UTF-8", valid);
    self->json = tkm_json_start(record, isa, error);
    self->json.allows_nan = true;
    TKM_TRY(seek_field(self, error));
    tkm_json_kind found = tkm_json_peek(&self->json);
    if (found == kind) return TKM_OK;
    return tkm_fail(error, TKM_ERR_FORMAT, "the field \"%s\" is %s, and must be %s", self->field,
                    tkm_json_kind_name(found), tkm_json_kind_name(kind));
}

tkm_status tkm_record_text(tkm_bytes record, const char *field, tkm_buffer *text,
                           tkm_error *error) {
    record_reader reader = {.field = field};
    size_t size = 0;
    tkm_status status = open_record(&reader, record, TKM_JSON_STRING, error);
    if (status == TKM_OK) status = TKM_RESERVE(text, record.size + TKM_JSON_SLACK, error);
    if (status == TKM_OK)
        status = tkm_json_string_into(&reader.json, text->data + text->size, &size);
    if (status == TKM_OK) text->size += size;
    tkm_buffer_free(&reader.scratch);
    return status;
}

static tkm_status read_ids(tkm_json *json, tkm_ids *ids, tkm_error *error) {
    TKM_TRY(tkm_json_enter(json, TKM_JSON_ARRAY));
    for (;;) {
        bool found;
        TKM_TRY(tkm_json_next_item(json, &found));
        if (!found) return TKM_OK;
        tkm_json item = *json;
        uint64_t id;
        if (tkm_json_unsigned(json, &id) != TKM_OK || id >= TKM_NO_ID) {
            tkm_bytes written;
            TKM_TRY(tkm_json_skip(&item, &written));
            return tkm_fail(error, TKM_ERR_FORMAT, "%.*s is not an id", TKM_SHOW(written));
        }
        TKM_TRY(TKM_PUSH(ids, error, (uint32_t)id));
    }
}

tkm_status tkm_record_ids(tkm_bytes record, const char *field, tkm_ids *ids, tkm_error *error) {
    record_reader reader = {.field = field};
    size_t old_size = ids->size;
    tkm_status status = open_record(&reader, record, TKM_JSON_ARRAY, error);
    if (status == TKM_OK) status = read_ids(&reader.json, ids, error);
    if (status != TKM_OK) ids->size = old_size;
    tkm_buffer_free(&reader.scratch);
    return status;
}
