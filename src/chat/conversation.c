#include "chat/conversation.h"

#include <strings.h>

/* Absent also if it is null, as a column is in the rows that lack it. */
static jinja_value member(jinja_run *run, jinja_value object, const char *name) {
    jinja_value value =
        object.kind == JINJA_DICT ? jinja_get(run, object, jinja_word(name)) : (jinja_value){0};
    return value.kind == JINJA_NONE ? (jinja_value){0} : value;
}

/* Tables often keep nested data as a string of JSON. */
static jinja_value unfolded(jinja_run *run, jinja_value value, const char *name, tkm_isa isa) {
    if (value.kind != JINJA_STRING) return value;
    jinja_value text = tkm_jinja_strip(run, value, jinja_none(), JINJA_BOTH);
    if (text.size == 0) return (jinja_value){0};
    if (text.text[0] != '[' && text.text[0] != '{' && !jinja_is_word(text, "null"))
        jinja_fail(run, "\"%s\" is a string that holds no JSON list or object", name);
    value = tkm_jinja_read_json(run, jinja_bytes(text), isa);
    return value.kind == JINJA_NONE ? (jinja_value){0} : value;
}

static void push_member(jinja_run *run, const char *name, jinja_value value) {
    tkm_jinja_push(run, jinja_word(name));
    tkm_jinja_push(run, value);
}

static jinja_value new_message(jinja_run *run, const char *role, jinja_value content,
                               jinja_value tool_calls) {
    size_t base = run->stack.size;
    push_member(run, "role", jinja_word(role));
    push_member(run, "content", content);
    if (tool_calls.kind != JINJA_ABSENT) push_member(run, "tool_calls", tool_calls);
    return tkm_jinja_collect_dict(run, base);
}

/* ShareGPT writes one call, or a list of them, as JSON in place of the message's text. */
static jinja_value tool_calls_of(jinja_run *run, jinja_value text, tkm_isa isa) {
    jinja_value calls = unfolded(run, text, "value", isa);
    if (calls.kind != JINJA_LIST) calls = tkm_jinja_copy_items(run, JINJA_LIST, &calls, 1);
    for (size_t i = 0; i < calls.size; i++) {
        if (member(run, calls.items[i], "name").kind != JINJA_STRING)
            jinja_fail(run, "a function_call needs JSON with \"name\" and \"arguments\"");
        size_t base = run->stack.size;
        push_member(run, "type", jinja_word("function"));
        push_member(run, "function", calls.items[i]);
        calls.items[i] = tkm_jinja_collect_dict(run, base);
    }
    return calls;
}

static bool spells(jinja_value string, const char *word) {
    return string.kind == JINJA_STRING && string.size == strlen(word) &&
           strncasecmp(string.text, word, string.size) == 0;
}

static const char *role_of_speaker(jinja_value speaker) {
    static const char *const roles[][2] = {
        {"human", "user"},          {"user", "user"},         {"gpt", "assistant"},
        {"assistant", "assistant"}, {"chatgpt", "assistant"}, {"bard", "assistant"},
        {"bing", "assistant"},      {"model", "assistant"},   {"system", "system"},
        {"tool", "tool"},           {"observation", "tool"},  {"function_response", "tool"}};
    for (size_t i = 0; i < TKM_COUNT(roles); i++)
        if (spells(speaker, roles[i][0])) return roles[i][1];
    return NULL;
}

static jinja_value from_sharegpt(jinja_run *run, jinja_value turn, size_t number, tkm_isa isa) {
    jinja_value speaker = member(run, turn, "from"), text = member(run, turn, "value");
    if (speaker.kind != JINJA_STRING || text.kind != JINJA_STRING)
        jinja_fail(run, "message %zu needs strings in \"from\" and \"value\"", number);
    if (spells(speaker, "function_call"))
        return new_message(run, "assistant", jinja_word(""), tool_calls_of(run, text, isa));
    const char *role = role_of_speaker(speaker);
    if (!role)
        jinja_fail(
            run,
            "message %zu is from \"%.*s\"; use human, gpt, system, function_call or observation",
            number, TKM_SHOW(jinja_bytes(speaker)));
    /* Some templates read "from" and "value" themselves. */
    size_t base = run->stack.size;
    push_member(run, "role", jinja_word(role));
    push_member(run, "content", text);
    for (size_t i = 0; i < 2 * (size_t)turn.size; i++)
        if (turn.items[i | 1].kind != JINJA_NONE) tkm_jinja_push(run, turn.items[i]);
    return tkm_jinja_collect_dict(run, base);
}

static void check_message(jinja_run *run, jinja_value message, size_t number) {
    jinja_value role = member(run, message, "role");
    if (role.kind != JINJA_STRING)
        jinja_fail(run, "message %zu needs to be an object with \"role\" and \"content\"", number);
    /* Templates drop these roles or print them as they are, and neither gives a label. */
    const char *usual = role_of_speaker(tkm_jinja_strip(run, role, jinja_none(), JINJA_BOTH));
    if (usual && !jinja_is_word(role, usual) && !jinja_is_word(role, "observation") &&
        !jinja_is_word(role, "function_response"))
        jinja_fail(run, "message %zu has the role \"%.*s\"; write \"%s\"", number,
                   TKM_SHOW(jinja_bytes(role)), usual);
    if (member(run, message, "content").kind != JINJA_ABSENT) return;
    for (size_t i = 0; i < message.size; i++)
        if (message.items[2 * i + 1].kind > JINJA_STRING && message.items[2 * i + 1].size > 0)
            return;
    jinja_fail(run, "message %zu has neither \"content\" nor tool calls", number);
}

/* Templates ask whether a member is there, as in `'tool_calls' in message`. Content stays, since
 * some look for a null one. */
static jinja_value without_nulls(jinja_run *run, jinja_value message) {
    size_t base = run->stack.size;
    for (size_t i = 0; i < 2 * (size_t)message.size; i++)
        if (message.items[i | 1].kind != JINJA_NONE ||
            jinja_is_word(message.items[i & ~(size_t)1], "content"))
            tkm_jinja_push(run, message.items[i]);
    return tkm_jinja_collect_dict(run, base);
}

/* Most templates would print an empty turn for it. */
static void refuse_record(jinja_run *run, jinja_value message, size_t number) {
    static const char *const fields[] = {"messages", "conversations", "completion"};
    for (size_t i = 0; i < TKM_COUNT(fields); i++)
        if (member(run, message, fields[i]).kind != JINJA_ABSENT)
            jinja_fail(run,
                       "message %zu has \"%s\" and no role, so it is a whole conversation; give "
                       "each its own line, or pack an array of them with --input-format json",
                       number, fields[i]);
}

static bool is_label(jinja_value key) {
    return jinja_is_word(key, "name") || jinja_is_word(key, "id") || jinja_is_word(key, "type") ||
           jinja_is_word(key, "tool_call_id");
}

/* With `has_labels`, the value is a tool call or a list of them. Reading bounded the depth. */
static void stamp(jinja_value *value, uint32_t origin, bool has_labels) {
    *value = jinja_with_origin(*value, origin);
    for (size_t i = 0; value->kind == JINJA_LIST && i < value->size; i++)
        stamp(&value->items[i], origin, has_labels);
    for (size_t i = 0; value->kind == JINJA_DICT && i < value->size; i++) {
        jinja_value *entry = &value->items[2 * i];
        stamp(&entry[0], origin, false);
        stamp(&entry[1],
              has_labels && is_label(entry[0]) ? chat_origin(chat_message_of(origin), CHAT_LABEL)
                                               : origin,
              has_labels && jinja_is_word(entry[0], "function"));
    }
}

/* Such a role counts as the template's own text, which may build a special token around it. */
static bool is_ordinary_role(jinja_value role) {
    for (size_t i = 0; role.kind == JINJA_STRING && i < role.size; i++)
        if (role.text[i] != '_' && (role.text[i] < 'a' || role.text[i] > 'z')) return false;
    return role.kind == JINJA_STRING;
}

static void stamp_message(jinja_value *message, size_t index) {
    if (message->kind != JINJA_DICT) {
        stamp(message, chat_origin(index, CHAT_CONTENT), false);
        return;
    }
    for (size_t i = 0; i < message->size; i++) {
        jinja_value *entry = &message->items[2 * i];
        bool is_role = jinja_is_word(entry[0], "role");
        chat_field field = jinja_is_word(entry[0], "content") ? CHAT_CONTENT
                           : is_role || is_label(entry[0])    ? CHAT_LABEL
                                                              : CHAT_OTHER;
        stamp(&entry[0], chat_origin(index, CHAT_LABEL), false);
        if (!is_role || !is_ordinary_role(entry[1]))
            stamp(&entry[1], chat_origin(index, field), field == CHAT_OTHER);
    }
}

/* Pushes a list's messages, or a string as one message of `role` unless that is NULL. */
static void push_messages(jinja_run *run, jinja_value value, const char *name, const char *role) {
    if (role && value.kind == JINJA_STRING) {
        tkm_jinja_push(run, new_message(run, role, value, (jinja_value){0}));
        return;
    }
    if (value.kind != JINJA_LIST)
        jinja_fail(run, "\"%s\" must be %sa list of messages, not %s", name,
                   role ? "a string or " : "", tkm_jinja_kind_name(value));
    for (size_t i = 0; i < value.size; i++) tkm_jinja_push(run, value.items[i]);
}

/* A record's "system" goes first, unless its messages open with one. */
static void push_opening(jinja_run *run, jinja_value record, jinja_value messages, const char *name,
                         const char *role) {
    jinja_value system = member(run, record, "system");
    jinja_value first =
        messages.kind == JINJA_LIST && messages.size > 0 ? messages.items[0] : jinja_none();
    bool has_system = spells(member(run, first, "from"), "system") ||
                      spells(member(run, first, "role"), "system");
    if (system.kind == JINJA_STRING && system.size > 0 && !has_system)
        push_messages(run, system, "system", "system");
    push_messages(run, messages, name, role);
}

/* Returns how many of them are a prompt. */
static size_t push_record_messages(jinja_run *run, jinja_value record, tkm_isa isa) {
    static const char *const lists[] = {"messages", "conversations"};
    for (size_t i = 0; i < TKM_COUNT(lists); i++) {
        jinja_value messages = member(run, record, lists[i]);
        if (messages.kind == JINJA_ABSENT) continue;
        push_opening(run, record, unfolded(run, messages, lists[i], isa), lists[i], NULL);
        return 0;
    }
    jinja_value prompt = member(run, record, "prompt"),
                completion = member(run, record, "completion");
    if (prompt.kind == JINJA_ABSENT || completion.kind == JINJA_ABSENT)
        jinja_fail(run, "the record has no \"messages\", no \"conversations\", and no \"prompt\" "
                        "with \"completion\"");
    size_t base = run->stack.size;
    push_opening(run, record, prompt, "prompt", "user");
    size_t prompt_size = run->stack.size - base;
    push_messages(run, completion, "completion", "assistant");
    return prompt_size;
}

static jinja_value variables_of(jinja_run *run, jinja_value record, tkm_isa isa) {
    static const char *const lists[] = {"tools", "documents"};
    size_t base = run->stack.size;
    jinja_value further =
        unfolded(run, member(run, record, "chat_template_kwargs"), "chat_template_kwargs", isa);
    if (further.kind != JINJA_ABSENT && further.kind != JINJA_DICT)
        jinja_fail(run, "\"chat_template_kwargs\" must be an object, not %s",
                   tkm_jinja_kind_name(further));
    for (size_t i = 0; i < 2 * (size_t)further.size; i++) tkm_jinja_push(run, further.items[i]);
    for (size_t i = 0; i < TKM_COUNT(lists); i++) {
        jinja_value list = unfolded(run, member(run, record, lists[i]), lists[i], isa);
        if (list.kind == JINJA_ABSENT) continue;
        if (list.kind != JINJA_LIST)
            jinja_fail(run, "\"%s\" must be a list, not %s", lists[i], tkm_jinja_kind_name(list));
        push_member(run, lists[i], list);
    }
    jinja_value variables = tkm_jinja_collect_dict(run, base);
    stamp(&variables, CHAT_NO_MESSAGE, false);
    return variables;
}

chat_conversation tkm_conversation_read(jinja_run *run, tkm_bytes record, tkm_isa isa,
                                        bool is_strict) {
    if (record.size > CHAT_MAX_RECORD)
        tkm_jinja_fail_as(run, TKM_ERR_LIMIT, "a conversation is limited to %zu MiB",
                          CHAT_MAX_RECORD / TKM_MIB);
    size_t valid = tkm_utf8_valid_prefix(isa, record);
    if (valid < record.size)
        jinja_fail(run, "the conversation is not valid UTF-8 at byte %zu; convert it to UTF-8",
                   valid);
    jinja_value value = unfolded(run, tkm_jinja_read_json(run, record, isa), "messages", isa);
    if (value.kind != JINJA_LIST && value.kind != JINJA_DICT)
        jinja_fail(run, "a conversation is a list of messages or an object, not %s",
                   tkm_jinja_kind_name(value));

    chat_conversation conversation = {.variables = variables_of(run, value, isa)};
    size_t base = run->stack.size;
    if (value.kind == JINJA_DICT)
        conversation.first_trained = push_record_messages(run, value, isa);
    jinja_value messages = conversation.messages =
        value.kind == JINJA_DICT ? tkm_jinja_collect(run, JINJA_LIST, base) : value;
    if (messages.size == 0) jinja_fail(run, "the conversation has no messages");
    if (messages.size > CHAT_MAX_MESSAGES)
        tkm_jinja_fail_as(run, TKM_ERR_LIMIT, "a conversation is limited to %d messages",
                          CHAT_MAX_MESSAGES);
    for (size_t i = 0; i < messages.size; i++) {
        jinja_value *message = &messages.items[i];
        bool has_role = member(run, *message, "role").kind != JINJA_ABSENT;
        if (!has_role) refuse_record(run, *message, i + 1);
        if (!has_role && member(run, *message, "from").kind != JINJA_ABSENT)
            *message = from_sharegpt(run, *message, i + 1, isa);
        if (is_strict) {
            check_message(run, *message, i + 1);
            *message = without_nulls(run, *message);
        }
        stamp_message(message, i);
    }
    return conversation;
}

bool tkm_conversation_is_reply(jinja_run *run, const chat_conversation *conversation,
                               size_t message) {
    return message < conversation->messages.size && message >= conversation->first_trained &&
           jinja_is_word(member(run, conversation->messages.items[message], "role"), "assistant");
}

bool tkm_conversation_is_muted(jinja_run *run, const chat_conversation *conversation,
                               size_t message) {
    jinja_value weight = member(run, conversation->messages.items[message], "weight");
    return weight.kind != JINJA_ABSENT && !jinja_is_true(weight);
}

bool tkm_conversation_calls_tools(jinja_run *run, const chat_conversation *conversation,
                                  size_t message) {
    return jinja_is_true(member(run, conversation->messages.items[message], "tool_calls"));
}
