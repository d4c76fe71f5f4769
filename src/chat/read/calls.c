/* The forms of tool calls, and of tools. */
#include "chat/read/messages.h"

static jinja_value read_arguments(jinja_run *run, const chat_message *message, jinja_value function,
                                  tkm_isa isa) {
    jinja_value value =
        tkm_chat_any_member(run, function, CHAT_WORDS("arguments", "parameters", "input", "args"));
    /* Some exports encode them twice. */
    for (int i = 0; i < 2 && value.kind == JINJA_STRING && chat_trimmed(run, value).size > 0; i++)
        value = jinja_or(tkm_chat_parse_json(run, value, isa), value);
    if (value.kind <= JINJA_NONE || (value.kind == JINJA_STRING && !chat_trimmed(run, value).size))
        return tkm_jinja_collect_dict(run, run->stack.size);
    if (value.kind != JINJA_DICT || tkm_chat_has_nan(value))
        jinja_fail(run, "in %s, the arguments of call %zu %s", tkm_chat_place(message).text,
                   message->call_count + 1,
                   tkm_chat_has_nan(value) ? "hold NaN or an infinity, which JSON does not have"
                                           : "are not a valid JSON object");
    return value;
}

static jinja_value function_of(jinja_run *run, jinja_value call) {
    return jinja_or(chat_member(run, call, "function"), call);
}

static void add_call(jinja_run *run, chat_message *message, jinja_value written, tkm_isa isa) {
    if (written.kind == JINJA_STRING) written = tkm_chat_parse_json(run, written, isa);
    chat_call call = {.function = function_of(run, written)};
    call.name = chat_member(run, call.function, "name");
    if (call.name.kind != JINJA_STRING || call.name.size == 0)
        jinja_fail(run, "in %s, call %zu needs to be JSON with \"name\" and \"arguments\"",
                   tkm_chat_place(message).text, message->call_count + 1);
    call.arguments = read_arguments(run, message, call.function, isa);
    call.id = tkm_chat_any_member(run, written, CHAT_WORDS("id", "call_id"));
    if (call.id.kind != JINJA_ABSENT) call.id = tkm_jinja_to_string(run, call.id);
    message->calls = tkm_chat_grow(run, message->calls, message->call_count, sizeof call);
    message->calls[message->call_count++] = call;
}

void tkm_chat_add_calls(jinja_run *run, chat_message *message, jinja_value value, tkm_isa isa) {
    if (value.kind == JINJA_STRING) value = jinja_or(tkm_chat_parse_json(run, value, isa), value);
    if (!jinja_is_true(value)) return;
    if (value.kind != JINJA_LIST) value = tkm_jinja_copy_items(run, JINJA_LIST, &value, 1);
    for (size_t i = 0; i < value.size; i++) add_call(run, message, value.items[i], isa);
}

static bool looks_like_calls(jinja_run *run, jinja_value value) {
    if (value.kind == JINJA_LIST && value.size > 0) value = value.items[0];
    return chat_member(run, function_of(run, value), "name").kind == JINJA_STRING;
}

/* Writes the text between two calls, less the marks that enclose a call. */
static void write_beside_calls(jinja_run *run, jinja_value text, jinja_output_start start) {
    static const char *const marks[] = {"</tool_call>", "<tool_call>", "```json", "```"};
    text = chat_trimmed(run, text);
    for (size_t i = 0; i < TKM_COUNT(marks); i++) {
        tkm_bytes mark = tkm_bytes_of(marks[i]);
        if (tkm_bytes_ends_with(jinja_bytes(text), mark))
            text = chat_trimmed(run, tkm_jinja_substring(run, text, 0, text.size - mark.size));
        if (tkm_bytes_starts_with(jinja_bytes(text), mark))
            text = chat_trimmed(run, tkm_jinja_substring(run, text, mark.size, text.size));
    }
    if (text.size > 0 && run->text.size > start.text_size) jinja_write_word(run, "\n", 0);
    tkm_jinja_write(run, text);
}

jinja_value tkm_chat_take_calls(jinja_run *run, chat_message *message, jinja_value text,
                                tkm_isa isa) {
    size_t calls_before = message->call_count, taken = 0;
    jinja_output_start opened = tkm_jinja_open(run);
    for (size_t at = 0; at < text.size;) {
        tkm_bytes rest = tkm_bytes_slice(jinja_bytes(text), at, text.size);
        bool may_open = rest.data[0] == '{' || rest.data[0] == '[';
        size_t size = may_open ? tkm_chat_json_size(run, rest, isa) : 0;
        jinja_value value =
            size ? tkm_jinja_read_json(run, tkm_bytes_slice(rest, 0, size), isa) : jinja_none();
        if (looks_like_calls(run, value)) {
            write_beside_calls(run, tkm_jinja_substring(run, text, taken, at), opened);
            tkm_chat_add_calls(run, message, value, isa);
            taken = at + size;
        }
        at += TKM_MAX(size, (size_t)1);
    }
    write_beside_calls(run, tkm_jinja_substring(run, text, taken, text.size), opened);
    jinja_value beside = tkm_jinja_close(run, opened);
    /* What is left of a call with broken JSON must not pass for text. */
    if (message->call_count == calls_before ||
        chat_holds(run, jinja_bytes(beside), "\"arguments\""))
        jinja_fail(run, "%s is a tool call, and needs valid JSON with \"name\" and \"arguments\"",
                   tkm_chat_place(message).text);
    return beside;
}

/* Tables keep a schema as a string of JSON, since each tool's has other members. */
static jinja_value clean_function(jinja_run *run, jinja_value function, tkm_isa isa) {
    size_t base = run->stack.size;
    for (size_t i = 0; i < function.size; i++) {
        jinja_value key = function.items[2 * i], value = function.items[2 * i + 1];
        if (jinja_is_word(key, "type") && jinja_is_word(value, "function")) continue;
        if (jinja_is_word(key, "input_schema")) key = jinja_word("parameters");
        if (jinja_is_word(key, "parameters") && value.kind == JINJA_STRING)
            value = jinja_or(tkm_chat_parse_json(run, value, isa), value);
        tkm_jinja_push(run, key);
        tkm_jinja_push(run, value);
    }
    return tkm_jinja_collect_dict(run, base);
}

void tkm_chat_wrap_tools(jinja_run *run, jinja_value tools, tkm_isa isa) {
    for (size_t i = 0; i < tools.size; i++) {
        jinja_value tool = tools.items[i];
        if (tool.kind == JINJA_STRING) tool = tkm_chat_parse_json(run, tool, isa);
        if (tool.kind != JINJA_DICT || tkm_chat_has_nan(tool))
            jinja_fail(run, "tool %zu must be a JSON object, with no NaN in it", i + 1);
        jinja_value function = function_of(run, tool);
        tools.items[i] = tool;
        /* A tool of another type, such as a built-in search, has no name. */
        if (chat_member(run, function, "name").kind != JINJA_STRING) continue;
        bool is_wrapped = function.items != tool.items;
        function = clean_function(run, function, isa);
        size_t base = run->stack.size;
        if (chat_member(run, tool, "type").kind == JINJA_ABSENT || !is_wrapped)
            chat_push_member(run, "type", jinja_word("function"));
        for (size_t k = 0; is_wrapped && k < 2 * (size_t)tool.size; k++)
            tkm_jinja_push(run, tool.items[k]);
        /* If the tool has this member, it keeps its place. */
        chat_push_member(run, "function", function);
        tools.items[i] = tkm_jinja_collect_dict(run, base);
    }
}
