#include "chat/read/messages.h"

#include <stdio.h>

static const char *const reasoning_members[] = {"reasoning_content", "reasoning", "thinking",
                                                "thought",           "tool_plan", NULL};
static const char *const weight_members[] = {"weight",     "loss",  "loss_weight",
                                             "loss_scale", "train", NULL};
static const char *const call_speakers[] = {"function_call", "tool_call", "tool_calls", NULL};
static const char *const text_types[] = {"text", "input_text", "output_text", "refusal", NULL};
static const char *const reasoning_types[] = {"reasoning", "thinking", "reasoning_text", NULL};
static const char *const call_types[] = {"tool_call", "function_call", "tool_use", NULL};

const char *const tkm_chat_essential_members[] = {"tools",      "functions",      "function_calls",
                                                  "tool_calls", "tool_responses", NULL};

typedef struct message_reading {
    jinja_run *run;
    const char *part_separator;
    tkm_isa isa;
    chat_messages out;
} message_reading;

chat_place tkm_chat_place(const chat_message *message) {
    chat_place place = {"the system prompt"};
    if (message->number > 0)
        (void)snprintf(place.text, sizeof place.text, "message %zu", message->number);
    return place;
}

static bool spells_any(jinja_value string, const char *const *words) {
    while (*words && !chat_spells(string, *words)) words++;
    return *words != NULL;
}

chat_role tkm_chat_role_of(jinja_run *run, jinja_value speaker) {
    if (speaker.kind != JINJA_STRING) return CHAT_OTHER_ROLE;
    speaker = chat_trimmed(run, speaker);
    if (spells_any(speaker, CHAT_WORDS("user", "human"))) return CHAT_USER;
    if (spells_any(speaker, CHAT_WORDS("assistant", "gpt", "chatgpt", "bard", "bing", "model")) ||
        spells_any(speaker, call_speakers))
        return CHAT_ASSISTANT;
    if (chat_spells(speaker, "system")) return CHAT_SYSTEM;
    if (chat_spells(speaker, "developer")) return CHAT_DEVELOPER;
    return spells_any(speaker, CHAT_WORDS("tool", "function", "observation", "ipython",
                                          "tool_response", "function_response"))
               ? CHAT_TOOL
               : CHAT_OTHER_ROLE;
}

bool tkm_chat_is_read_member(const chat_message *message, jinja_value key) {
    if (chat_is_among(key, CHAT_WORDS("role", "content", "from", "value")) ||
        chat_is_among(key, weight_members))
        return true;
    if (message->role == CHAT_TOOL) return chat_is_among(key, CHAT_WORDS("name", "tool_call_id"));
    return message->role == CHAT_ASSISTANT &&
           (chat_is_among(key, reasoning_members) ||
            chat_is_among(key, CHAT_WORDS("tool_calls", "function_call", "refusal")));
}

static void append(message_reading *self, const chat_message *message) {
    chat_messages *out = &self->out;
    out->items = tkm_chat_grow(self->run, out->items, out->count, sizeof *message);
    out->items[out->count++] = *message;
}

static jinja_value text_of(jinja_run *run, const chat_message *message, jinja_value value) {
    if (tkm_chat_has_nan(value))
        jinja_fail(run,
                   "%s holds NaN where text belongs; fill the missing value in, or drop the record",
                   tkm_chat_place(message).text);
    return value.kind == JINJA_STRING || value.kind == JINJA_ABSENT ? value
                                                                    : tkm_chat_to_json(run, value);
}

static void add_reasoning(jinja_run *run, chat_message *message, jinja_value text) {
    if (!jinja_is_true(text)) return;
    text = text_of(run, message, text);
    if (chat_trimmed(run, text).size == 0) return;
    /* Some exports have it twice, under two names. */
    if (message->reasoning.size > 0 &&
        tkm_jinja_equal(run, chat_trimmed(run, message->reasoning), chat_trimmed(run, text)))
        return;
    message->reasoning = tkm_chat_join(run, message->reasoning, "\n", text);
}

/* Takes `<think>...</think>` from the start of the content. The opening tag may be missing, since
 * many templates put it in the prompt; the closing one must then begin a line, in a message with no
 * other reasoning. */
static void take_think_block(jinja_run *run, chat_message *message) {
    jinja_value text = message->content, newline = jinja_word("\n");
    size_t end = tkm_jinja_find(run, jinja_bytes(text), tkm_bytes_of(CHAT_END_THINK), 0);
    if (end == SIZE_MAX) return;
    jinja_value inside = tkm_jinja_substring(run, text, 0, end);
    jinja_value opened = tkm_jinja_strip(run, inside, jinja_none(), JINJA_LEFT);
    if (tkm_bytes_starts_with(jinja_bytes(opened), tkm_bytes_of(CHAT_THINK)))
        inside = tkm_jinja_substring(run, opened, strlen(CHAT_THINK), opened.size);
    else if (message->reasoning.size > 0 || end == 0 || text.text[end - 1] != '\n' ||
             chat_holds(run, jinja_bytes(inside), CHAT_THINK))
        return;
    jinja_value rest = tkm_jinja_substring(run, text, end + strlen(CHAT_END_THINK), text.size);
    message->content = tkm_jinja_strip(run, rest, newline, JINJA_LEFT);
    if (message->reasoning.kind == JINJA_ABSENT)
        message->think_block = tkm_jinja_substring(run, text, 0, text.size - message->content.size);
    add_reasoning(run, message, tkm_jinja_strip(run, inside, newline, JINJA_BOTH));
}

/* A list or object may also be data, such as a tool's result with a "type" of its own. */
static bool is_part(jinja_run *run, jinja_value item, chat_role role) {
    static const char *const media[] = {"image", "audio", "video", "input_"};
    jinja_value type = chat_member(run, item, "type");
    if (type.kind != JINJA_STRING) return false;
    if (chat_is_among(type, text_types))
        return tkm_chat_any_member(run, item, CHAT_WORDS("text", "value", "refusal")).kind;
    for (size_t i = 0; i < TKM_COUNT(media); i++)
        if (tkm_bytes_starts_with(jinja_bytes(type), tkm_bytes_of(media[i]))) return true;
    return role != CHAT_TOOL;
}

static void read_content(message_reading *self, chat_message *message, jinja_value content);

/* Anthropic's form has a tool's result as a part of the user's message. */
/* NOLINTNEXTLINE(misc-no-recursion): reading the JSON bounded the depth. */
static void read_result_part(message_reading *self, const chat_message *outer, jinja_value part) {
    jinja_run *run = self->run;
    chat_message result = {
        .number = outer->number, .role = CHAT_TOOL, .is_prompt = outer->is_prompt};
    result.call_id = text_of(run, outer, chat_member(run, part, "tool_use_id"));
    read_content(self, &result, tkm_chat_any_member(run, part, CHAT_WORDS("content", "value")));
    result.content = jinja_or(result.content, jinja_word(""));
    append(self, &result);
}

/* Writes the part if it is text. Returns whether it was. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static bool read_part(message_reading *self, chat_message *message, jinja_value part,
                      bool follows_text) {
    jinja_run *run = self->run;
    jinja_value type = chat_member(run, part, "type");
    jinja_value value = part.kind == JINJA_STRING
                            ? part
                            : tkm_chat_any_member(run, part,
                                                  CHAT_WORDS("text", "value", "thinking",
                                                             "reasoning", "refusal", "tool_call"));
    bool is_reply = message->role == CHAT_ASSISTANT, has_value = value.kind != JINJA_ABSENT;
    if (part.kind == JINJA_STRING || (has_value && chat_is_among(type, text_types))) {
        value = text_of(run, message, value);
        if (follows_text) jinja_write_word(run, self->part_separator, 0);
        tkm_jinja_write(run, value);
        return true;
    }
    if (is_reply && has_value && chat_is_among(type, reasoning_types))
        add_reasoning(run, message, value);
    else if (is_reply && chat_is_among(type, call_types))
        tkm_chat_add_calls(run, message, jinja_or(value, part), self->isa);
    else if (message->role == CHAT_USER && jinja_is_word(type, "tool_result"))
        read_result_part(self, message, part);
    else
        jinja_fail(run,
                   "%s has a part of the type \"%.*s\" that no row can hold: a row has only text, "
                   "and the assistant's reasoning and tool calls",
                   tkm_chat_place(message).text,
                   TKM_SHOW(jinja_bytes(tkm_jinja_to_string(run, jinja_or(type, jinja_word(""))))));
    return false;
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static void read_content(message_reading *self, chat_message *message, jinja_value content) {
    jinja_run *run = self->run;
    if (content.kind == JINJA_DICT && is_part(run, content, CHAT_TOOL))
        content = tkm_jinja_copy_items(run, JINJA_LIST, &content, 1);
    bool has_parts = content.kind == JINJA_LIST && content.size == 0 && message->role != CHAT_TOOL;
    for (size_t i = 0; content.kind == JINJA_LIST && i < content.size && !has_parts; i++)
        has_parts = is_part(run, content.items[i], message->role);
    if (!has_parts) {
        message->content = text_of(run, message, content);
        if (message->role == CHAT_TOOL && content.kind > JINJA_STRING) message->data = content;
        return;
    }
    jinja_output_start opened = tkm_jinja_open(run);
    bool has_text = false;
    for (size_t i = 0; i < content.size; i++)
        has_text |= read_part(self, message, content.items[i], has_text);
    jinja_value text = tkm_jinja_close(run, opened);
    if (has_text || content.size == 0) message->content = text;
}

static void read_weight(message_reading *self, chat_message *message, jinja_value key,
                        jinja_value weight) {
    if (chat_spells(weight, "false") || chat_spells(weight, "true"))
        weight = jinja_boolean(chat_spells(weight, "true"));
    if (weight.kind == JINJA_STRING) weight = tkm_chat_parse_json(self->run, weight, self->isa);
    if (!jinja_is_number(weight) || tkm_chat_has_nan(weight) || jinja_as_real(weight) < 0)
        jinja_fail(self->run, "in %s, \"%.*s\" must be 0 or 1, or false or true",
                   tkm_chat_place(message).text, TKM_SHOW(jinja_bytes(key)));
    double value = jinja_as_real(weight);
    message->is_muted |= value == 0;
    message->has_odd_weight |= value != 0 && (value != 1 || message->role != CHAT_ASSISTANT);
}

/* Returns whether the message has a further member that a template may print in place of text. */
static bool read_members(message_reading *self, chat_message *message) {
    jinja_run *run = self->run;
    bool is_reply = message->role == CHAT_ASSISTANT, has_more = false;
    for (size_t i = 0; i < message->written.size; i++) {
        jinja_value key = message->written.items[2 * i], value = message->written.items[2 * i + 1];
        if (value.kind == JINJA_NONE || chat_is_among(key, CHAT_WORDS("role", "content"))) continue;
        if (chat_is_among(key, weight_members))
            read_weight(self, message, key, value);
        else if (is_reply && chat_is_among(key, reasoning_members))
            add_reasoning(run, message, value);
        else if (is_reply && chat_is_among(key, CHAT_WORDS("tool_calls", "function_call")))
            tkm_chat_add_calls(run, message, value, self->isa);
        else if (is_reply && jinja_is_word(key, "refusal"))
            message->content =
                tkm_chat_join(run, message->content, "\n", text_of(run, message, value));
        else if (message->role == CHAT_TOOL && jinja_is_word(key, "tool_call_id"))
            message->call_id = text_of(run, message, value);
        else if (message->role == CHAT_TOOL && jinja_is_word(key, "name"))
            message->tool_name = text_of(run, message, value);
        else if (chat_is_among(key, tkm_chat_usual_fields[CHAT_COLUMN_MEDIA]) &&
                 jinja_is_true(value))
            jinja_fail(run, "%s has \"%.*s\", and a row holds only text",
                       tkm_chat_place(message).text, TKM_SHOW(jinja_bytes(key)));
        else
            has_more |= jinja_is_true(value) && chat_is_among(key, tkm_chat_essential_members);
    }
    return has_more;
}

_Noreturn static void fail_without_role(jinja_run *run, const chat_message *message) {
    const char *const *fields = CHAT_WORDS("messages", "conversations", "completion", "output");
    for (; *fields; fields++)
        if (chat_member(run, message->written, *fields).kind != JINJA_ABSENT)
            jinja_unfit(run,
                        "%s has \"%s\" and no role, so it is a whole conversation; give each "
                        "its own line, or pack an array of them with --input-format json",
                        tkm_chat_place(message).text, *fields);
    jinja_fail(run, "%s needs to be an object with \"role\" and \"content\"",
               tkm_chat_place(message).text);
}

/* ms-swift writes each call of a reply as a message of its own, after the reply's text. */
static bool join_previous(message_reading *self, const chat_message *message) {
    jinja_run *run = self->run;
    chat_message *reply = self->out.count > 0 ? &self->out.items[self->out.count - 1] : NULL;
    if (!reply || reply->role != CHAT_ASSISTANT || reply->is_muted != message->is_muted ||
        reply->is_prompt != message->is_prompt || message->reasoning.size || message->content.size)
        return false;
    for (size_t i = 0; i < message->call_count; i++) {
        reply->calls = tkm_chat_grow(run, reply->calls, reply->call_count, sizeof *reply->calls);
        reply->calls[reply->call_count++] = message->calls[i];
    }
    return true;
}

static void read_message(message_reading *self, chat_message message) {
    jinja_run *run = self->run;
    /* `datasets` keeps messages that differ in their members as strings of JSON. */
    if (message.written.kind == JINJA_STRING)
        message.written = tkm_chat_parse_json(run, message.written, self->isa);
    jinja_value speaker = tkm_chat_any_member(run, message.written, CHAT_WORDS("role", "from"));
    if (speaker.kind != JINJA_STRING) fail_without_role(run, &message);
    message.role = tkm_chat_role_of(run, speaker);
    bool is_call = message.role == CHAT_ASSISTANT && spells_any(speaker, call_speakers);
    jinja_value content = tkm_chat_any_member(run, message.written, CHAT_WORDS("content", "value"));
    size_t count_before = self->out.count;
    if (is_call && content.kind != JINJA_STRING)
        tkm_chat_add_calls(run, &message, content, self->isa);
    else
        read_content(self, &message, content);
    bool has_more = read_members(self, &message);
    if (message.content.kind == JINJA_ABSENT) {
        if (self->out.count > count_before) return;
        if (message.call_count == 0 && message.reasoning.size == 0 && !has_more)
            jinja_fail(run, "%s has neither \"content\" nor tool calls",
                       tkm_chat_place(&message).text);
        message.content = jinja_word("");
    }
    if (message.role == CHAT_ASSISTANT) take_think_block(run, &message);
    if (is_call && content.kind == JINJA_STRING)
        message.content = tkm_chat_take_calls(run, &message, message.content, self->isa);
    if (!is_call || !join_previous(self, &message)) append(self, &message);
}

chat_messages tkm_chat_messages_read(jinja_run *run, const chat_record *record,
                                     const char *part_separator, tkm_isa isa) {
    message_reading self = {run, part_separator, isa};
    for (size_t i = 0; i < record->messages.size; i++)
        read_message(&self, (chat_message){.written = record->messages.items[i],
                                           .number = i + 1 - record->has_added_system,
                                           .is_prompt = i < record->prompt_size});
    return self.out;
}
