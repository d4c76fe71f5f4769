#include "chat/fit/conversation.h"

uint32_t tkm_chat_add_part(jinja_run *run, chat_conversation *conversation, chat_part part) {
    if (conversation->part_count >> JINJA_ORIGIN_BITS)
        tkm_jinja_fail_as(run, TKM_ERR_LIMIT, "a conversation is limited to %u values",
                          1U << JINJA_ORIGIN_BITS);
    conversation->parts =
        tkm_chat_grow(run, conversation->parts, conversation->part_count, sizeof part);
    while (conversation->part_count < CHAT_FIRST_PART)
        conversation->parts[conversation->part_count++] = (chat_part){.message = CHAT_NO_MESSAGE};
    conversation->parts[conversation->part_count] = part;
    return (uint32_t)conversation->part_count++;
}

static size_t item_count(jinja_value value) {
    return value.kind == JINJA_DICT   ? 2 * (size_t)value.size
           : value.kind == JINJA_LIST ? value.size
                                      : 0;
}

/* NOLINTNEXTLINE(misc-no-recursion): reading the JSON bounded the depth. */
void tkm_chat_stamp(jinja_value *value, uint32_t origin) {
    *value = jinja_with_origin(*value, origin);
    for (size_t i = 0; i < item_count(*value); i++) tkm_chat_stamp(&value->items[i], origin);
}

/* NOLINTNEXTLINE(misc-no-recursion) */
void tkm_chat_stamp_leaves(jinja_run *run, chat_conversation *conversation, jinja_value *value,
                           chat_part leaf, uint32_t syntax) {
    bool is_leaf = value->kind > JINJA_NONE && value->kind <= JINJA_STRING;
    if (value->kind == JINJA_STRING) leaf.text = jinja_bytes(*value);
    *value =
        jinja_with_origin(*value, is_leaf ? tkm_chat_add_part(run, conversation, leaf) : syntax);
    for (size_t i = 0; i < item_count(*value); i++) {
        if (value->kind == JINJA_DICT && i % 2 == 0)
            tkm_chat_stamp(&value->items[i], syntax);
        else
            tkm_chat_stamp_leaves(run, conversation, &value->items[i], leaf, syntax);
    }
}

/* Templates rewrite a schema in many ways, so only the words that its author chose are parts. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static void stamp_schema(jinja_run *run, chat_conversation *conversation, jinja_value schema,
                         bool holds_properties) {
    const chat_part detail = {CHAT_PART_DETAIL, CHAT_NO_MESSAGE};
    for (size_t i = 0; schema.kind == JINJA_LIST && i < schema.size; i++)
        stamp_schema(run, conversation, schema.items[i], false);
    for (size_t i = 0; schema.kind == JINJA_DICT && i < schema.size; i++) {
        jinja_value *entry = &schema.items[2 * i];
        if (holds_properties)
            tkm_chat_stamp_leaves(run, conversation, &entry[0], detail, CHAT_ANY_ORIGIN);
        if (!holds_properties &&
            chat_is_among(entry[0], CHAT_WORDS("description", "enum", "default")))
            tkm_chat_stamp_leaves(run, conversation, &entry[1], detail, CHAT_ANY_ORIGIN);
        else
            stamp_schema(run, conversation, entry[1],
                         !holds_properties && jinja_is_word(entry[0], "properties"));
    }
}

static void stamp_tool(jinja_run *run, chat_conversation *conversation, jinja_value *tool,
                       size_t number) {
    chat_part part = {CHAT_PART_TOOL_NAME, CHAT_NO_MESSAGE, number};
    jinja_value function = chat_member(run, *tool, "function");
    jinja_value *name = function.kind == JINJA_DICT
                            ? tkm_jinja_find_entry(run, function, jinja_word("name"))
                            : NULL;
    tkm_chat_stamp(tool, name ? CHAT_ANY_ORIGIN : tkm_chat_add_part(run, conversation, part));
    if (!name) return;
    stamp_schema(run, conversation, function, false);
    tkm_chat_stamp_leaves(run, conversation, name, part, CHAT_ANY_ORIGIN);
}

static void push_variables(jinja_run *run, jinja_value variables) {
    tkm_chat_stamp(&variables, CHAT_ANY_ORIGIN);
    for (size_t i = 0; i < item_count(variables); i++) tkm_jinja_push(run, variables.items[i]);
}

void tkm_chat_fit_variables(jinja_run *run, chat_conversation *conversation,
                            const chat_record *record, const char *thinking_switch, tkm_isa isa) {
    jinja_value tools = record->tools, documents = record->documents;
    tkm_chat_wrap_tools(run, tools, isa);
    size_t base = run->stack.size;
    /* First, so that the record's own setting replaces it. */
    if (thinking_switch) chat_push_member(run, thinking_switch, jinja_boolean(true));
    push_variables(run, record->variables);
    for (size_t i = 0; i < tools.size; i++) stamp_tool(run, conversation, &tools.items[i], i + 1);
    for (size_t i = 0; i < documents.size; i++) {
        jinja_value *document = &documents.items[i];
        chat_part whole = {CHAT_PART_DOCUMENT, CHAT_NO_MESSAGE, i + 1};
        jinja_value *text = document->kind == JINJA_DICT
                                ? tkm_jinja_find_entry(run, *document, jinja_word("text"))
                                : NULL;
        if (!text) {
            tkm_chat_stamp(document, tkm_chat_add_part(run, conversation, whole));
            continue;
        }
        /* The text is stamped apart, so that it is not also a detail. */
        jinja_value kept = *text;
        *text = jinja_none();
        tkm_chat_stamp_leaves(run, conversation, document,
                              (chat_part){CHAT_PART_DETAIL, CHAT_NO_MESSAGE}, CHAT_ANY_ORIGIN);
        *text = kept;
        tkm_chat_stamp_leaves(run, conversation, text, whole, CHAT_ANY_ORIGIN);
    }
    if (tools.size > 0) chat_push_member(run, "tools", jinja_with_origin(tools, CHAT_ANY_ORIGIN));
    if (documents.size > 0)
        chat_push_member(run, "documents", jinja_with_origin(documents, CHAT_ANY_ORIGIN));
    conversation->variables = tkm_jinja_collect_dict(run, base);
}

/* Such a role counts as the template's own text, which may build a special token around it. */
static bool is_ordinary_role(jinja_value role) {
    for (size_t i = 0; role.kind == JINJA_STRING && i < role.size; i++)
        if (role.text[i] != '_' && (role.text[i] < 'a' || role.text[i] > 'z')) return false;
    return role.kind == JINJA_STRING;
}

chat_conversation tkm_chat_as_written(jinja_run *run, const chat_record *record) {
    chat_conversation conversation = {record->messages};
    for (size_t i = 0; i < record->messages.size; i++) {
        jinja_value *message = &record->messages.items[i];
        tkm_chat_stamp(message, CHAT_ANY_ORIGIN);
        if (is_ordinary_role(chat_member(run, *message, "role")))
            tkm_chat_stamp(tkm_jinja_find_entry(run, *message, jinja_word("role")), 0);
    }
    size_t base = run->stack.size;
    push_variables(run, record->variables);
    if (record->tools.kind != JINJA_ABSENT) chat_push_member(run, "tools", record->tools);
    if (record->documents.kind != JINJA_ABSENT)
        chat_push_member(run, "documents", record->documents);
    conversation.variables = tkm_jinja_collect_dict(run, base);
    tkm_chat_stamp(&conversation.variables, CHAT_ANY_ORIGIN);
    return conversation;
}
