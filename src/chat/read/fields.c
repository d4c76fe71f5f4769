#include "chat/read/fields.h"

const char *const *const tkm_chat_usual_fields[CHAT_COLUMN_COUNT] = {
    [CHAT_COLUMN_MESSAGES] = CHAT_WORDS("messages", "conversations", "conversation"),
    [CHAT_COLUMN_PROMPT] = CHAT_WORDS("prompt", "instruction", "query"),
    [CHAT_COLUMN_INPUT] = CHAT_WORDS("input", "context"),
    [CHAT_COLUMN_COMPLETION] = CHAT_WORDS("completion", "output", "response"),
    [CHAT_COLUMN_REASONING] = CHAT_WORDS("reasoning", "reasoning_content", "thinking"),
    [CHAT_COLUMN_SYSTEM] = CHAT_WORDS("system", "system_prompt"),
    [CHAT_COLUMN_HISTORY] = CHAT_WORDS("history"),
    [CHAT_COLUMN_CHOSEN] = CHAT_WORDS("chosen"),
    [CHAT_COLUMN_REJECTED] = CHAT_WORDS("rejected", "rejected_response"),
    [CHAT_COLUMN_LABEL] = CHAT_WORDS("label", "kto_tag"),
    [CHAT_COLUMN_TOOLS] = CHAT_WORDS("tools", "functions"),
    [CHAT_COLUMN_DOCUMENTS] = CHAT_WORDS("documents"),
    [CHAT_COLUMN_VARIABLES] = CHAT_WORDS("chat_template_kwargs"),
    [CHAT_COLUMN_MEDIA] = CHAT_WORDS("images", "image", "videos", "video", "audios", "audio")};

/* A dot in `path` either is part of a name or steps into an object. */
static jinja_value at_path(jinja_run *run, jinja_value object, tkm_bytes path) {
    while (object.kind == JINJA_DICT) {
        jinja_value whole = jinja_get(run, object, jinja_string(path));
        const char *dot = memchr(path.data, '.', path.size);
        if (whole.kind != JINJA_ABSENT || !dot)
            return jinja_is_given(whole) ? whole : (jinja_value){0};
        size_t size = (size_t)(dot - path.data);
        object = jinja_get(run, object, jinja_string(tkm_bytes_slice(path, 0, size)));
        path = tkm_bytes_slice(path, size + 1, path.size);
    }
    return (jinja_value){0};
}

bool tkm_chat_names_field(const chat_request *request, const char *field) {
    for (size_t i = 0; i < CHAT_COLUMN_COUNT; i++)
        if (request->fields[i] && strcmp(request->fields[i], field) == 0) return true;
    return false;
}

bool tkm_chat_repeats(jinja_run *run, jinja_value whole, jinja_value text) {
    if (whole.kind != JINJA_STRING || text.kind != JINJA_STRING) return false;
    tkm_bytes said = jinja_bytes(chat_trimmed(run, text));
    return said.size == 0 || tkm_jinja_find(run, jinja_bytes(whole), said, 0) != SIZE_MAX;
}

void tkm_chat_find_column(chat_record_reading *self, jinja_value record, chat_column column) {
    const char *named = self->request->fields[column];
    self->names[column] = named ? named : tkm_chat_usual_fields[column][0];
    if (named) {
        if (*named) self->values[column] = at_path(self->run, record, tkm_bytes_of(named));
        return;
    }
    for (const char *const *name = tkm_chat_usual_fields[column]; *name; name++) {
        for (size_t i = 0; i < record.size; i++) {
            const jinja_value *entry = &record.items[2 * i];
            if (!chat_spells(entry[0], *name) || entry[1].kind == JINJA_NONE ||
                tkm_chat_names_field(self->request, *name))
                continue;
            jinja_value found = self->values[column];
            if (found.kind == JINJA_ABSENT || (found.kind == JINJA_STRING && found.size == 0)) {
                self->values[column] = entry[1];
                self->names[column] = *name;
            } else if (entry[1].kind == JINJA_STRING &&
                       !tkm_chat_repeats(self->run, found, entry[1])) {
                self->rivals[column] = *name;
            }
        }
    }
}

jinja_value tkm_chat_take_column(const chat_record_reading *self, chat_column column) {
    if (self->rivals[column] && self->values[column].kind == JINJA_STRING &&
        self->request->is_for_training)
        jinja_unfit(
            self->run,
            "the record has both \"%s\" and \"%s\"; say which to use, as in --chat-column %s=%s",
            self->names[column], self->rivals[column], tkm_chat_usual_fields[column][0],
            self->rivals[column]);
    return self->values[column];
}

jinja_value tkm_chat_unfolded(const chat_record_reading *self, jinja_value value,
                              const char *name) {
    if (value.kind != JINJA_STRING) return value;
    jinja_value text = chat_trimmed(self->run, value);
    if (text.size == 0 || jinja_is_word(text, "null")) return (jinja_value){0};
    value = tkm_chat_parse_json(self->run, text, self->request->isa);
    if (value.kind != JINJA_LIST && value.kind != JINJA_DICT)
        jinja_fail(self->run, "\"%s\" is a string that holds no JSON list or object", name);
    return value;
}

jinja_value tkm_chat_nested_column(const chat_record_reading *self, chat_column column,
                                   jinja_kind kind) {
    jinja_value value = tkm_chat_unfolded(self, self->values[column], self->names[column]);
    if (value.kind != JINJA_ABSENT && value.kind != kind)
        jinja_fail(self->run, "\"%s\" must be %s, not %s", self->names[column],
                   kind == JINJA_LIST ? "a list" : "an object",
                   tkm_chat_has_nan(value) ? "NaN" : tkm_jinja_kind_name(value));
    return value;
}
