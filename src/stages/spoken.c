#include "stages/spoken.h"

#include <strings.h>

#include "base/json_scan.h"

static bool is_among(tkm_bytes word, const char *const *names) {
    while (*names &&
           (strlen(*names) != word.size || strncasecmp(*names, word.data, word.size) != 0))
        names++;
    return *names != NULL;
}

/* `item` is PART=FIELD. */
static tkm_status name_column(tkm_spoken *self, const char *item, tkm_error *error) {
    tkm_bytes part = {item, strcspn(item, "=")};
    for (chat_column column = 0; column < CHAT_COLUMN_COUNT; column++) {
        if (!is_among(part, tkm_chat_usual_fields[column])) continue;
        self->named[column] = item + part.size + 1;
        return TKM_OK;
    }
    tkm_error_format(error, "--chat-column: there is no \"%.*s\"; choose from", TKM_SHOW(part));
    for (chat_column column = 0; column < CHAT_COLUMN_COUNT; column++)
        tkm_error_append(error, " %s", tkm_chat_usual_fields[column][0]);
    return TKM_ERR_ARGUMENT;
}

tkm_status tkm_spoken_init(tkm_spoken *self, const tkm_option_values *options, tkm_error *error) {
    *self = (tkm_spoken){.is_chat = tkm_option_switch(options, "chat")};
    const char *item;
    for (size_t i = 0; (item = tkm_option_item(options, "chat_column", i)); i++)
        TKM_TRY(name_column(self, item, error));
    return tkm_isa_select(&self->isa, error);
}

void tkm_spoken_free(tkm_spoken *self) {
    tkm_buffer_free(&self->said);
    tkm_buffer_free(&self->setting);
    tkm_buffer_free(&self->scratch);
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

static bool holds(const tkm_spoken *self, tkm_bytes key, chat_column column) {
    const char *named = self->named[column];
    return named ? leads_through(named, key) : is_among(key, tkm_chat_usual_fields[column]);
}

/* NULL for a member that is no part of the conversation. */
static tkm_buffer *home_of(tkm_spoken *self, const tkm_records *records, tkm_bytes key) {
    if (leads_through(records->messages_field, key)) return &self->said;
    for (chat_column column = 0; column < CHAT_COLUMN_COUNT; column++) {
        if (!holds(self, key, column)) continue;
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

/* A record that is no conversation counts as it is written. Another stage reports it. */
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

/* Sets `has` for each part that a member of the object gives. */
static tkm_status find_parts(tkm_spoken *self, const char *messages_field, tkm_json *json,
                             bool *has) {
    TKM_TRY(tkm_json_enter(json, TKM_JSON_OBJECT));
    for (bool found = true;;) {
        tkm_bytes key;
        TKM_TRY(tkm_json_next_member(json, &self->scratch, &key, &found));
        if (!found) return TKM_OK;
        bool counts = tkm_json_peek(json) != TKM_JSON_NULL;
        /* A context alone is no prompt: its question lies in a field of some other name. */
        bool is_context = !self->named[CHAT_COLUMN_INPUT] && is_among(key, TKM_NAMES("context"));
        for (chat_column column = 0; counts && column < CHAT_COLUMN_COUNT; column++)
            has[column] |=
                column == CHAT_COLUMN_MESSAGES && messages_field
                    ? leads_through(messages_field, key)
                    : holds(self, key, column) && !(column == CHAT_COLUMN_INPUT && is_context);
        TKM_TRY(tkm_json_skip(json, NULL));
    }
}

tkm_status tkm_spoken_check(tkm_spoken *self, const tkm_records *records, const tkm_record *record,
                            tkm_error *error) {
    tkm_json json = tkm_json_start(record->text, self->isa, error);
    json.allows_nan = true;
    tkm_json_kind kind = tkm_json_peek(&json);
    bool has[CHAT_COLUMN_COUNT] = {[CHAT_COLUMN_MESSAGES] = kind == TKM_JSON_ARRAY};
    const char *field = records->messages_field;
    TKM_TRY(kind == TKM_JSON_OBJECT ? find_parts(self, field, &json, has)
                                    : tkm_json_skip(&json, NULL));
    TKM_TRY(tkm_json_finish(&json));
    if (has[CHAT_COLUMN_MESSAGES]) return TKM_OK;
    if (field)
        return tkm_fail(error, TKM_ERR_FORMAT, "the record has nothing in the field \"%.120s\"",
                        field);
    bool has_prompt =
        has[CHAT_COLUMN_PROMPT] || (has[CHAT_COLUMN_INPUT] && !self->named[CHAT_COLUMN_PROMPT]);
    bool has_pair = has[CHAT_COLUMN_CHOSEN] && has[CHAT_COLUMN_REJECTED];
    if ((has_prompt && has[CHAT_COLUMN_COMPLETION]) || has_pair) return TKM_OK;
    return tkm_fail(error, TKM_ERR_FORMAT,
                    "the record has no messages, and no prompt with a completion; name the fields, "
                    "as in --chat-column prompt=question --chat-column completion=answer");
}
