#include "stages/spoken.h"

#include <strings.h>

#include "base/json_scan.h"
#include "chat/chat.h"

tkm_status tkm_spoken_init(tkm_spoken *self, const tkm_stage_context *context, tkm_error *error) {
    *self =
        (tkm_spoken){.is_chat = tkm_option_switch(context->options, "chat"), .chat = context->chat};
    return tkm_isa_select(&self->isa, error);
}

void tkm_spoken_free(tkm_spoken *self) {
    tkm_buffer_free(&self->said);
    tkm_buffer_free(&self->setting);
    tkm_buffer_free(&self->scratch);
}

static bool is_among(tkm_bytes word, const char *const *names) {
    while (*names &&
           (strlen(*names) != word.size || strncasecmp(*names, word.data, word.size) != 0))
        names++;
    return *names != NULL;
}

static tkm_status add_value(tkm_spoken *self, tkm_json *json, tkm_buffer *out);

/* What a system message says is moved to the setting. */
/* NOLINTNEXTLINE(misc-no-recursion): the scanner limits the depth. */
static tkm_status add_object(tkm_spoken *self, tkm_json *json, tkm_buffer *out) {
    size_t start = out->size;
    bool is_system = false;
    TKM_TRY(tkm_json_enter(json, TKM_JSON_OBJECT));
    for (bool found = true;;) {
        tkm_bytes key, role;
        TKM_TRY(tkm_json_next_member(json, &self->scratch, &key, &found));
        if (!found) break;
        bool is_of_message = json->depth <= 3 && tkm_json_peek(json) == TKM_JSON_STRING;
        if (is_of_message && is_among(key, TKM_NAMES("role", "from"))) {
            TKM_TRY(tkm_json_string(json, &self->scratch, &role));
            is_system = is_among(role, TKM_NAMES("system", "developer"));
        } else {
            TKM_TRY(is_of_message && is_among(key, TKM_NAMES("id")) ? tkm_json_skip(json, NULL)
                                                                    : add_value(self, json, out));
        }
    }
    if (!is_system || out == &self->setting || out->size == start) return TKM_OK;
    TKM_TRY(tkm_buffer_append(&self->setting, out->data + start, out->size - start, json->error));
    out->size = start;
    return TKM_OK;
}

/* Each scalar is followed by ASCII's record separator. */
/* NOLINTNEXTLINE(misc-no-recursion): the scanner limits the depth. */
static tkm_status add_value(tkm_spoken *self, tkm_json *json, tkm_buffer *out) {
    tkm_json_kind kind = tkm_json_peek(json);
    if (kind == TKM_JSON_OBJECT) return add_object(self, json, out);
    if (kind == TKM_JSON_ARRAY) {
        TKM_TRY(tkm_json_enter(json, kind));
        for (bool found = true;;) {
            TKM_TRY(tkm_json_next_item(json, &found));
            if (!found) return TKM_OK;
            TKM_TRY(add_value(self, json, out));
        }
    }
    tkm_bytes text;
    TKM_TRY(kind == TKM_JSON_STRING ? tkm_json_string(json, &self->scratch, &text)
                                    : tkm_json_skip(json, &text));
    if (kind == TKM_JSON_NULL || text.size == 0) return TKM_OK;
    TKM_TRY(tkm_buffer_append(out, text.data, text.size, json->error));
    return tkm_buffer_append(out, "\x1E", 1, json->error);
}

/* `path` may be NULL, or step into the member with a dot. */
static bool leads_through(const char *path, tkm_bytes key) {
    return path && tkm_bytes_starts_with(tkm_bytes_of(path), key) &&
           (path[key.size] == '\0' || path[key.size] == '.');
}

/* NULL for a member that is no part of the conversation. */
static tkm_buffer *home_of(tkm_spoken *self, const tkm_records *records, tkm_bytes key) {
    if (leads_through(records->messages_field, key)) return &self->said;
    for (chat_column column = 0; column < CHAT_COLUMN_COUNT; column++) {
        const char *named = self->chat ? self->chat->fields[column] : NULL;
        if (named ? !leads_through(named, key) : !is_among(key, tkm_chat_usual_fields[column]))
            continue;
        bool is_setting = column == CHAT_COLUMN_SYSTEM || column == CHAT_COLUMN_TOOLS ||
                          column == CHAT_COLUMN_DOCUMENTS || column == CHAT_COLUMN_VARIABLES;
        return is_setting ? &self->setting : &self->said;
    }
    return NULL;
}

static tkm_status add_record(tkm_spoken *self, const tkm_records *records, tkm_json *json) {
    if (tkm_json_peek(json) != TKM_JSON_OBJECT) return add_value(self, json, &self->said);
    TKM_TRY(tkm_json_enter(json, TKM_JSON_OBJECT));
    for (bool found = true;;) {
        tkm_bytes key;
        TKM_TRY(tkm_json_next_member(json, &self->scratch, &key, &found));
        if (!found) return TKM_OK;
        tkm_buffer *out = home_of(self, records, key);
        TKM_TRY(out ? add_value(self, json, out) : tkm_json_skip(json, NULL));
    }
}

/* A record that is no conversation counts as it is written. The chat stage reports it. */
tkm_status tkm_spoken_read(tkm_spoken *self, const tkm_records *records, const tkm_record *record,
                           tkm_error *error) {
    self->all = self->turns = record->text;
    if (!self->is_chat) return TKM_OK;
    self->said.size = self->setting.size = 0;
    tkm_json json = tkm_json_start(record->text, self->isa, error);
    json.allows_nan = true;
    tkm_status status = add_record(self, records, &json);
    size_t turns = self->said.size;
    if (status != TKM_OK || turns == 0) return status == TKM_ERR_MEMORY ? status : TKM_OK;
    TKM_TRY(tkm_buffer_append(&self->said, "\x1D", 1, error));
    TKM_TRY(tkm_buffer_append(&self->said, self->setting.data, self->setting.size, error));
    self->all = tkm_buffer_bytes(&self->said);
    self->turns = tkm_bytes_slice(self->all, 0, turns);
    return TKM_OK;
}
