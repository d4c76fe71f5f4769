#include "chat/fit/fit.h"

#include "tokenmill/chat.h"

/* As long as the real tag, so that mending it moves no byte. */
#define HIDDEN_END_THINK "<\x1Athink>"

typedef struct message_fitting {
    jinja_run *run;
    const chat_fitting *fitting;
    chat_conversation *conversation;
    size_t last_question; /* The last message of the user; CHAT_NO_MESSAGE if there is none. */
    const char *thinking_switch;

    size_t index;
    const chat_message *message;
    uint32_t reference; /* The origin of this message's keys and ids. */
} message_fitting;

bool tkm_chat_template_quotes(jinja_run *run, tkm_bytes source, tkm_bytes word) {
    for (size_t at = 0; word.size > 0 && (at = tkm_jinja_find(run, source, word, at)) != SIZE_MAX;
         at++) {
        size_t end = at + word.size;
        if (at > 0 && end < source.size && source.data[at - 1] == source.data[end] &&
            (source.data[end] == '"' || source.data[end] == '\''))
            return true;
    }
    return false;
}

static uint32_t new_part(const message_fitting *self, chat_part_kind kind, jinja_value text,
                         size_t number) {
    chat_part part = {kind, self->index, number,
                      text.kind == JINJA_STRING ? jinja_bytes(text) : (tkm_bytes){0}};
    return tkm_chat_add_part(self->run, self->conversation, part);
}

static jinja_value as_part(const message_fitting *self, chat_part_kind kind, jinja_value text) {
    return jinja_with_origin(text, new_part(self, kind, text, 0));
}

static void push(const message_fitting *self, const char *key, jinja_value value, uint32_t origin) {
    tkm_jinja_push(self->run, jinja_with_origin(jinja_word(key), origin));
    tkm_jinja_push(self->run, value);
}

static void push_reference(const message_fitting *self, const char *key, jinja_value value) {
    if (value.kind != JINJA_ABSENT)
        push(self, key, jinja_with_origin(value, self->reference), self->reference);
}

/* A member that only some templates know. */
static void push_further(const message_fitting *self, jinja_value key, jinja_value value,
                         uint32_t key_origin) {
    bool is_essential = chat_is_among(key, tkm_chat_essential_members);
    /* Flags and numbers steer a template, which does not print them. */
    bool is_said = value.kind >= JINJA_STRING && value.size > 0;
    chat_part_kind kind = !is_said       ? CHAT_PART_REFERENCE
                          : is_essential ? CHAT_PART_MEMBER
                                         : CHAT_PART_DETAIL;
    tkm_chat_stamp(&value, new_part(self, kind, value, 0));
    tkm_jinja_push(self->run, jinja_with_origin(key, key_origin));
    tkm_jinja_push(self->run, value);
}

static jinja_value fit_call(const message_fitting *self, const chat_call *call, size_t number) {
    jinja_run *run = self->run;
    const chat_conventions *conventions = self->fitting->conventions;
    uint32_t syntax = new_part(self, CHAT_PART_SYNTAX, jinja_none(), number);
    uint32_t name = new_part(self, CHAT_PART_CALL_NAME, call->name, number);
    jinja_value arguments = call->arguments;
    tkm_chat_stamp_leaves(run, self->conversation, &arguments,
                          (chat_part){CHAT_PART_ARGUMENT, self->index, number}, syntax);
    if (conventions->wants_text_arguments) arguments = tkm_chat_to_json(run, arguments);

    size_t base = run->stack.size;
    push(self, "name", jinja_with_origin(call->name, name), syntax);
    push(self, "arguments", arguments, syntax);
    for (const jinja_value *entry = call->function.items;
         entry < call->function.items + 2 * (size_t)call->function.size; entry += 2)
        if (entry[1].kind != JINJA_NONE &&
            !chat_is_among(entry[0], CHAT_WORDS("name", "arguments", "parameters", "input", "args",
                                                "id", "call_id", "type", "index")))
            push_further(self, entry[0], entry[1], syntax);
    jinja_value function = jinja_with_origin(tkm_jinja_collect_dict(run, base), syntax);

    if (call->id.kind != JINJA_ABSENT)
        push(self, "id",
             jinja_with_origin(call->id,
                               conventions->ids == CHAT_IDS_NAMED ? name : self->reference),
             syntax);
    push(self, "type", jinja_with_origin(jinja_word("function"), self->reference), syntax);
    push(self, "function", function, syntax);
    return jinja_with_origin(tkm_jinja_collect_dict(run, base), syntax);
}

static void push_calls(const message_fitting *self) {
    jinja_run *run = self->run;
    size_t base = run->stack.size;
    for (size_t i = 0; i < self->message->call_count; i++)
        tkm_jinja_push(run, fit_call(self, &self->message->calls[i], i + 1));
    jinja_value calls = tkm_jinja_collect(run, JINJA_LIST, base);
    push(self, "tool_calls", jinja_with_origin(calls, calls.items[0].origin), self->reference);
}

static jinja_value typed_part(jinja_run *run, const char *type, jinja_value text) {
    size_t base = run->stack.size;
    chat_push_member(run, "type", jinja_word(type));
    chat_push_member(run, type, text);
    return tkm_jinja_collect_dict(run, base);
}

static jinja_value after_think_block(const message_fitting *self, jinja_value reasoning,
                                     const char *closing_tag, jinja_value content) {
    jinja_run *run = self->run;
    jinja_output_start opened = tkm_jinja_open(run);
    jinja_write_word(run, CHAT_THINK "\n", 0);
    tkm_jinja_write(run, reasoning);
    jinja_write_word(run, "\n", 0);
    jinja_write_word(run, closing_tag, 0);
    jinja_write_word(run, "\n\n", 0);
    tkm_jinja_write(run, content);
    return tkm_jinja_close(run, opened);
}

/* Returns the content, with the reasoning if that belongs there; or else pushes its member. */
static jinja_value fit_reasoning(message_fitting *self, jinja_value content) {
    jinja_run *run = self->run;
    const chat_message *message = self->message;
    const chat_conventions *conventions = self->fitting->conventions;
    chat_reasoning_form form = conventions->reasoning[message->call_count > 0];
    bool has_reasoning = message->reasoning.size > 0, is_inline = message->think_block.size > 0;
    uint32_t origin = !has_reasoning && !is_inline
                          ? 0
                          : new_part(self, has_reasoning ? CHAT_PART_REASONING : CHAT_PART_SYNTAX,
                                     message->reasoning, 0);
    if (origin == 0 || self->fitting->flags & TKM_CHAT_DROP_REASONING) {
        /* Without the member, many templates take any closing tag for the end of reasoning. */
        if (form.place == CHAT_REASONING_MEMBER &&
            chat_holds(run, jinja_bytes(content), CHAT_END_THINK))
            push_reference(self, form.member, jinja_word(""));
        return content;
    }
    bool is_latest = self->index + 1 > self->last_question + 1;
    if (has_reasoning && is_latest && form.thinking_switch)
        self->thinking_switch = form.thinking_switch;
    jinja_value reasoning = jinja_with_origin(message->reasoning, origin);
    if (form.place == CHAT_REASONING_MEMBER) {
        if (has_reasoning) push(self, form.member, reasoning, self->reference);
        return content;
    }
    if (form.place == CHAT_REASONING_PART) {
        if (!has_reasoning) return content;
        jinja_value parts[] = {typed_part(run, "thinking", reasoning),
                               typed_part(run, "text", content)};
        return tkm_jinja_copy_items(run, JINJA_LIST, parts, 2);
    }
    if (form.place == CHAT_REASONING_HIDDEN && is_latest && has_reasoning) {
        self->conversation->hides_think_tag = true;
        return after_think_block(self, reasoning, HIDDEN_END_THINK, content);
    }
    if (is_inline)
        return tkm_chat_join(run, jinja_with_origin(message->think_block, origin), "", content);
    bool may_inline = (form.place == CHAT_REASONING_INLINE && conventions->knows_think_tags) ||
                      self->fitting->flags & TKM_CHAT_INLINE_REASONING;
    return may_inline ? after_think_block(self, reasoning, CHAT_END_THINK, content) : content;
}

static void push_content(message_fitting *self, jinja_value joined_system) {
    jinja_run *run = self->run;
    const chat_message *message = self->message;
    const chat_conventions *conventions = self->fitting->conventions;
    jinja_value content = message->data;
    if (content.kind != JINJA_ABSENT && conventions->quotes_results)
        tkm_chat_stamp(&content, new_part(self, CHAT_PART_CONTENT, content, 0));
    else
        content = as_part(self, CHAT_PART_CONTENT, message->content);
    if (message->role == CHAT_ASSISTANT) content = fit_reasoning(self, content);
    if (joined_system.size > 0)
        content = tkm_chat_join(run, joined_system, conventions->system_separator, content);
    /* Templates that were written for ShareGPT's form read its members. */
    jinja_value speaker = chat_member(run, message->written, "from");
    if (speaker.kind == JINJA_STRING) {
        push_reference(self, "from", speaker);
        push(self, "value", content, self->reference);
    }
    if (content.size == 0 && message->call_count > 0 &&
        conventions->empty_text != CHAT_EMPTY_STRING) {
        if (conventions->empty_text == CHAT_EMPTY_NULL)
            push_reference(self, "content", jinja_none());
        return;
    }
    if (conventions->wants_parts && content.kind == JINJA_STRING) {
        content = typed_part(run, "text", content);
        content = tkm_jinja_copy_items(run, JINJA_LIST, &content, 1);
    }
    push(self, "content", content, self->reference);
}

/* It has no origin, since a template may build a special token around it. */
static jinja_value role_name(const message_fitting *self) {
    static const char *const names[] = {"system", "developer", "user", "assistant", "tool"};
    jinja_run *run = self->run;
    chat_role role = self->message->role;
    tkm_bytes source = self->fitting->source;
    if (role == CHAT_DEVELOPER && !tkm_chat_template_quotes(run, source, tkm_bytes_of(names[role])))
        role = CHAT_SYSTEM;
    if (role != CHAT_OTHER_ROLE) return jinja_word(names[role]);
    jinja_value name = tkm_chat_any_member(run, self->message->written, CHAT_WORDS("role", "from"));
    if (!tkm_chat_template_quotes(run, source, jinja_bytes(name)) ||
        chat_is_among(name, CHAT_WORDS("role", "content", "text", "type", "name")))
        jinja_fail(run,
                   "%s has the role \"%.*s\", which the template does not know; use system, user, "
                   "assistant or tool",
                   tkm_chat_place(self->message).text, TKM_SHOW(jinja_bytes(name)));
    return name;
}

static jinja_value fit_message(message_fitting *self, jinja_value joined_system) {
    jinja_run *run = self->run;
    const chat_message *message = self->message;
    self->reference = new_part(self, CHAT_PART_REFERENCE, jinja_none(), 0);
    size_t base = run->stack.size;
    push(self, "role", role_name(self), self->reference);
    push_content(self, joined_system);
    if (message->call_count > 0) push_calls(self);
    push_reference(self, "name", message->tool_name);
    push_reference(self, "tool_call_id", message->call_id);
    for (size_t i = 0; i < message->written.size; i++) {
        const jinja_value *entry = &message->written.items[2 * i];
        /* Templates ask whether a member is there, as in `'tool_calls' in message`. */
        if (entry[1].kind != JINJA_NONE && !tkm_chat_is_read_member(message, entry[0]))
            push_further(self, entry[0], entry[1], self->reference);
    }
    return tkm_jinja_collect_dict(run, base);
}

chat_conversation tkm_chat_fit(jinja_run *run, const chat_fitting *fitting,
                               const chat_record *record) {
    const chat_conventions *conventions = fitting->conventions;
    chat_conversation conversation = {0};
    chat_messages read = conversation.read = tkm_chat_link_calls(
        run, conventions,
        tkm_chat_messages_read(run, record, conventions->part_separator, fitting->isa));
    message_fitting self = {run, fitting, &conversation, CHAT_NO_MESSAGE};
    if (fitting->forces_thinking) self.thinking_switch = conventions->reasoning[0].thinking_switch;
    for (size_t i = 0; i < read.count; i++)
        if (read.items[i].role == CHAT_USER) self.last_question = i;

    jinja_value system = {0};
    if (conventions->system_joins_question && read.items[0].role <= CHAT_DEVELOPER &&
        self.last_question != CHAT_NO_MESSAGE) {
        system = as_part(&self, CHAT_PART_CONTENT, read.items[0].content);
        self.index++;
    }
    size_t base = run->stack.size;
    for (; self.index < read.count; self.index++) {
        self.message = &read.items[self.index];
        tkm_jinja_push(
            run, fit_message(&self, self.index == self.last_question ? system : jinja_none()));
    }
    conversation.messages = tkm_jinja_collect(run, JINJA_LIST, base);
    conversation.turns_thinking_on = self.thinking_switch != NULL;
    tkm_chat_fit_variables(run, &conversation, record, self.thinking_switch, fitting->isa);
    return conversation;
}

void tkm_chat_reveal_think_tags(jinja_run *run, const chat_conversation *conversation) {
    for (size_t i = 0; conversation->hides_think_tag && i < run->pieces.size; i++) {
        jinja_piece piece = run->pieces.data[i];
        if (piece.origin != 0) continue;
        size_t at = tkm_jinja_find(run, chat_piece_text(run, i), tkm_bytes_of(HIDDEN_END_THINK), 0);
        if (at != SIZE_MAX) run->text.data[piece.begin + at + 1] = '/';
    }
}
