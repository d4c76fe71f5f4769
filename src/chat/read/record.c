#include "chat/read/record.h"

#include "chat/read/fields.h"
#include "chat/read/messages.h"

static bool has(const chat_record_reading *self, chat_column column) {
    return self->values[column].kind != JINJA_ABSENT;
}

static jinja_value speaker_of(jinja_run *run, jinja_value message) {
    return tkm_chat_any_member(run, message, CHAT_WORDS("role", "from"));
}

static jinja_value new_message(jinja_run *run, const char *role, jinja_value content) {
    size_t base = run->stack.size;
    chat_push_member(run, "role", jinja_word(role));
    chat_push_member(run, "content", content);
    return tkm_jinja_collect_dict(run, base);
}

/* A list of messages, one message, either as a string of JSON, or else a content of `role`. */
static jinja_value messages_in(const chat_record_reading *self, jinja_value value,
                               const char *role) {
    jinja_run *run = self->run;
    jinja_value list = value;
    if (value.kind == JINJA_STRING && value.size > 0 && strchr("[{", value.text[0]))
        list = tkm_chat_parse_json(run, value, self->request->isa);
    if (list.kind == JINJA_DICT) list = tkm_jinja_copy_items(run, JINJA_LIST, &list, 1);
    if (list.kind == JINJA_LIST && list.size > 0 &&
        speaker_of(run, list.items[0]).kind != JINJA_ABSENT &&
        tkm_chat_any_member(run, list.items[0], CHAT_WORDS("content", "value", "tool_calls")).kind)
        return list;
    if (value.kind == JINJA_LIST && value.size > 0 && speaker_of(run, value.items[0]).kind)
        return value;
    value = new_message(run, role, value);
    return tkm_jinja_copy_items(run, JINJA_LIST, &value, 1);
}

static void push_all(jinja_run *run, jinja_value list) {
    for (size_t i = 0; i < list.size; i++) tkm_jinja_push(run, list.items[i]);
}

static bool begins_with_reply(jinja_run *run, jinja_value list) {
    return list.size > 0 && tkm_chat_role_of(run, speaker_of(run, list.items[0])) == CHAT_ASSISTANT;
}

/* Alpaca's earlier turns are pairs of a question and its answer. */
static void push_history(const chat_record_reading *self) {
    jinja_run *run = self->run;
    jinja_value history = tkm_chat_nested_column(self, CHAT_COLUMN_HISTORY, JINJA_LIST);
    for (size_t i = 0; i < history.size; i++) {
        const jinja_value *turn = &history.items[i];
        if (turn->kind == JINJA_DICT) {
            tkm_jinja_push(run, *turn);
            continue;
        }
        if (turn->kind != JINJA_LIST || turn->size != 2)
            jinja_fail(run, "each item of \"%s\" must be a message, or a question and its answer",
                       self->names[CHAT_COLUMN_HISTORY]);
        tkm_jinja_push(run, new_message(run, "user", turn->items[0]));
        tkm_jinja_push(run, new_message(run, "assistant", turn->items[1]));
    }
}

/* Pushes what precedes the last reply. Returns how many of these messages get no labels. */
static size_t push_prompt(chat_record_reading *self) {
    jinja_run *run = self->run;
    jinja_value prompt = tkm_chat_take_column(self, CHAT_COLUMN_PROMPT),
                input = tkm_chat_take_column(self, CHAT_COLUMN_INPUT);
    if (prompt.kind == JINJA_ABSENT) {
        prompt = input;
    } else if (jinja_is_true(input)) {
        if (prompt.kind != JINJA_STRING)
            jinja_fail(run, "\"%s\" cannot be added to \"%s\", which is no text",
                       self->names[CHAT_COLUMN_INPUT], self->names[CHAT_COLUMN_PROMPT]);
        if (tkm_chat_has_nan(input))
            jinja_fail(run, "\"%s\" holds NaN; write null or \"\"", self->names[CHAT_COLUMN_INPUT]);
        if (input.kind != JINJA_STRING) input = tkm_chat_to_json(run, input);
        /* Some sets have the input again in a ready-made prompt. */
        bool is_repeat = strcmp(self->names[CHAT_COLUMN_PROMPT], "prompt") == 0 &&
                         tkm_chat_repeats(run, prompt, input);
        if (!is_repeat) prompt = tkm_chat_join(run, prompt, "\n", input);
    }
    push_history(self);
    size_t history_size = run->stack.size - self->base;
    jinja_value messages = messages_in(self, prompt, "user");
    self->out.is_text_pair = history_size == 0 && prompt.kind == JINJA_STRING &&
                             strcmp(self->names[CHAT_COLUMN_PROMPT], "instruction") != 0;
    push_all(run, messages);
    /* Alpaca's trainers learn the answers in a history too. */
    return history_size > 0 ? 0 : messages.size;
}

/* A context alone is no prompt: its question lies in a field of some other name. */
static bool has_prompt(const chat_record_reading *self) {
    return has(self, CHAT_COLUMN_PROMPT) ||
           (has(self, CHAT_COLUMN_INPUT) && !self->request->fields[CHAT_COLUMN_PROMPT] &&
            strcmp(self->names[CHAT_COLUMN_INPUT], "context") != 0);
}

static void push_completion(const chat_record_reading *self) {
    jinja_run *run = self->run;
    jinja_value completion = tkm_chat_take_column(self, CHAT_COLUMN_COMPLETION);
    jinja_value reasoning = tkm_chat_take_column(self, CHAT_COLUMN_REASONING);
    jinja_value messages = messages_in(self, completion, "assistant");
    /* Some sets have a field of that name that only says "on" or "off". */
    bool is_text =
        reasoning.kind == JINJA_STRING &&
        (self->request->fields[CHAT_COLUMN_REASONING] || reasoning.size > strlen("medium"));
    if (is_text && !tkm_chat_repeats(run, completion, reasoning)) {
        jinja_value *last = &messages.items[messages.size - 1];
        size_t base = run->stack.size;
        for (size_t i = 0; last->kind == JINJA_DICT && i < 2 * (size_t)last->size; i++)
            tkm_jinja_push(run, last->items[i]);
        chat_push_member(run, "thought", reasoning);
        *last = tkm_jinja_collect_dict(run, base);
    }
    push_all(run, messages);
}

_Noreturn static void fail_without_messages(const chat_record_reading *self, jinja_value record) {
    enum { MOST_SHOWN = 12 };
    tkm_error *error = self->run->error;
    const char *const *named = self->request->fields;
    for (chat_column i = 0; i < CHAT_COLUMN_COUNT; i++)
        if (named[i] && *named[i] && !has(self, i) && i != CHAT_COLUMN_INPUT &&
            i <= CHAT_COLUMN_COMPLETION)
            jinja_fail(self->run, "the record has nothing in the field \"%.120s\"", named[i]);
    tkm_error_format(error, "the record has no \"messages\", no \"conversations\", no \"prompt\" "
                            "with \"completion\", and no \"instruction\" with \"output\"");
    for (size_t i = 0; i < record.size && i < MOST_SHOWN; i++)
        tkm_error_append(error, "%s \"%.*s\"", i > 0 ? "," : ", but",
                         TKM_SHOW(jinja_bytes(record.items[2 * i])));
    tkm_error_append(error, "; name the fields, as in --chat-column prompt=question --chat-column "
                            "completion=answer");
    tkm_jinja_abort(self->run, TKM_ERR_UNSUPPORTED);
}

/* Pushes the prompt of a pair, or of the replies in a field that the user named. False if the
 * record has none. */
static bool push_shared_prompt(chat_record_reading *self, jinja_value record) {
    jinja_value list =
        has(self, CHAT_COLUMN_MESSAGES) && self->request->side != CHAT_WHOLE
            ? self->values[CHAT_COLUMN_MESSAGES]
        : has_prompt(self) || tkm_chat_names_field(self->request, "conversations") ||
                tkm_chat_names_field(self->request, "messages")
            ? (jinja_value){0}
            : tkm_chat_any_member(self->run, record, tkm_chat_usual_fields[CHAT_COLUMN_MESSAGES]);
    if (list.kind != JINJA_ABSENT)
        push_all(self->run, messages_in(self, list, "user"));
    else if (has_prompt(self))
        push_prompt(self);
    self->out.prompt_size = self->run->stack.size - self->base;
    return self->out.prompt_size > 0;
}

static void push_pair(chat_record_reading *self, jinja_value record) {
    jinja_run *run = self->run;
    jinja_value chosen = self->values[CHAT_COLUMN_CHOSEN];
    if (!has(self, CHAT_COLUMN_CHOSEN) && has(self, CHAT_COLUMN_MESSAGES))
        chosen = self->values[CHAT_COLUMN_MESSAGES];
    if (chosen.kind == JINJA_ABSENT) chosen = self->values[CHAT_COLUMN_COMPLETION];
    if (chosen.kind == JINJA_ABSENT || !has(self, CHAT_COLUMN_REJECTED))
        jinja_unfit(run,
                    "the record has no \"%s\" with \"%s\", which --preference needs; name "
                    "the fields, as in --chat-column chosen=good --chat-column rejected=bad",
                    self->names[CHAT_COLUMN_CHOSEN], self->names[CHAT_COLUMN_REJECTED]);
    jinja_value sides[] = {messages_in(self, chosen, "assistant"),
                           messages_in(self, self->values[CHAT_COLUMN_REJECTED], "assistant")};
    size_t skipped[2] = {0};
    if (begins_with_reply(run, sides[0])) {
        if (!push_shared_prompt(self, record))
            jinja_fail(run, "the pair has no \"prompt\", and its two sides do not begin with one");
    } else {
        /* The chosen side is a whole conversation. The rejected one is too, or only a reply. */
        size_t size = 0;
        bool are_whole = !begins_with_reply(run, sides[1]);
        while (size + 1 < sides[0].size &&
               (!are_whole || (size + 1 < sides[1].size &&
                               tkm_jinja_equal(run, sides[0].items[size], sides[1].items[size]))))
            tkm_jinja_push(run, sides[0].items[size++]);
        skipped[0] = self->out.prompt_size = size;
        skipped[1] = are_whole ? size : 0;
    }
    for (size_t i = 0; i < 2; i++) {
        sides[i] =
            jinja_sequence(JINJA_LIST, sides[i].items + skipped[i], sides[i].size - skipped[i]);
        if (self->out.prompt_size == 0 || !begins_with_reply(run, sides[i]))
            jinja_fail(run,
                       "the two sides of the pair must share a prompt, and go on with a reply");
    }
    if (self->request->side != CHAT_PROMPT)
        push_all(run, sides[self->request->side == CHAT_REJECTED]);
}

/* Trained on as they are, these files would teach the bad answers, or nothing. */
static void refuse_preferences(const chat_record_reading *self) {
    const char *const *named = self->request->fields;
    if (has(self, CHAT_COLUMN_REJECTED) && !named[CHAT_COLUMN_MESSAGES] &&
        !named[CHAT_COLUMN_COMPLETION])
        jinja_unfit(
            self->run,
            "the record is a preference pair; pack pairs for DPO with --preference, "
            "or train on the better answers alone with --field %s",
            self->names[has(self, CHAT_COLUMN_CHOSEN) ? CHAT_COLUMN_CHOSEN : CHAT_COLUMN_MESSAGES]);
    jinja_value label = self->values[CHAT_COLUMN_LABEL];
    const char *name = self->names[CHAT_COLUMN_LABEL];
    if ((jinja_is_whole(label) && label.integer == 0) || chat_spells(label, "false"))
        jinja_unfit(self->run,
                    "\"%s\" is false, so this is a bad answer of a KTO file; keep the good "
                    "ones with --where %s, or ignore the field with --chat-column label=",
                    name, name);
}

static void push_conversation(chat_record_reading *self, jinja_value record) {
    jinja_run *run = self->run;
    const char *const *named = self->request->fields;
    bool wants_pair = named[CHAT_COLUMN_PROMPT] || named[CHAT_COLUMN_COMPLETION];
    if (named[CHAT_COLUMN_MESSAGES] && has(self, CHAT_COLUMN_MESSAGES)) {
        jinja_value list = messages_in(self, self->values[CHAT_COLUMN_MESSAGES], "assistant");
        bool is_text = self->values[CHAT_COLUMN_MESSAGES].kind == JINJA_STRING && list.size == 1;
        if (begins_with_reply(run, list) && !push_shared_prompt(self, record) && is_text)
            list = tkm_chat_nested_column(self, CHAT_COLUMN_MESSAGES, JINJA_LIST);
        push_all(run, list);
    } else if (has(self, CHAT_COLUMN_MESSAGES) && !wants_pair) {
        jinja_value list = tkm_chat_nested_column(self, CHAT_COLUMN_MESSAGES, JINJA_LIST);
        push_all(run, list);
        bool awaits_reply =
            list.size > 0 &&
            tkm_chat_role_of(run, speaker_of(run, list.items[list.size - 1])) == CHAT_USER;
        if (awaits_reply && has(self, CHAT_COLUMN_COMPLETION) && self->request->is_for_training)
            push_completion(self);
    } else if (has_prompt(self) && has(self, CHAT_COLUMN_COMPLETION) &&
               !named[CHAT_COLUMN_MESSAGES]) {
        self->out.prompt_size = push_prompt(self);
        push_completion(self);
    } else {
        fail_without_messages(self, record);
    }
}

static void add_system(chat_record_reading *self) {
    jinja_run *run = self->run;
    jinja_value system = tkm_chat_take_column(self, CHAT_COLUMN_SYSTEM),
                messages = self->out.messages;
    if (!jinja_is_true(system) || messages.size == 0) return;
    if (tkm_chat_role_of(run, speaker_of(run, messages.items[0])) <= CHAT_DEVELOPER) {
        jinja_value own =
            tkm_chat_any_member(run, messages.items[0], CHAT_WORDS("content", "value"));
        if (tkm_chat_repeats(run, own, system) || !self->request->is_for_training) return;
        jinja_fail(run,
                   "\"%s\" and message 1 are two different system prompts; join them, or ignore "
                   "the field with --chat-column system=",
                   self->names[CHAT_COLUMN_SYSTEM]);
    }
    tkm_jinja_push(run, new_message(run, "system", system));
    push_all(run, messages);
    self->out.messages = tkm_jinja_collect(run, JINJA_LIST, self->base);
    self->out.prompt_size++;
    self->out.has_added_system = true;
    self->out.is_text_pair = false;
}

void tkm_chat_check_variables(jinja_run *run, jinja_value variables) {
    if (chat_member(run, variables, "messages").kind != JINJA_ABSENT)
        jinja_fail(run,
                   "\"messages\" cannot be a variable, since each conversation brings its own");
    if (jinja_is_true(chat_member(run, variables, "add_generation_prompt")))
        jinja_fail(run,
                   "\"add_generation_prompt\" cannot be a variable; use the option of that name");
}

static void read_fields(chat_record_reading *self, jinja_value record) {
    jinja_run *run = self->run;
    for (chat_column i = 0; i < CHAT_COLUMN_COUNT; i++) tkm_chat_find_column(self, record, i);
    jinja_value inner = self->values[CHAT_COLUMN_MESSAGES];
    /* A field that the user named may hold a whole record. */
    if (inner.kind == JINJA_DICT && speaker_of(run, inner).kind == JINJA_ABSENT) {
        chat_request request = *self->request;
        const chat_request *outer = self->request;
        request.fields[CHAT_COLUMN_MESSAGES] = NULL;
        self->request = &request;
        self->values[CHAT_COLUMN_MESSAGES] = (jinja_value){0};
        read_fields(self, inner);
        self->request = outer;
        return;
    }
    bool is_for_training = self->request->is_for_training;
    if (is_for_training && jinja_is_true(self->values[CHAT_COLUMN_MEDIA]))
        jinja_fail(run,
                   "the record has \"%s\", and a row holds only text; to pack the text without "
                   "them, give --chat-column images=",
                   self->names[CHAT_COLUMN_MEDIA]);
    if (is_for_training && self->request->side == CHAT_WHOLE) refuse_preferences(self);
    if (self->request->side == CHAT_WHOLE)
        push_conversation(self, record);
    else
        push_pair(self, record);
    self->out.messages = tkm_jinja_collect(run, JINJA_LIST, self->base);
    add_system(self);
    self->out.tools = tkm_chat_nested_column(self, CHAT_COLUMN_TOOLS, JINJA_LIST);
    self->out.documents = tkm_chat_nested_column(self, CHAT_COLUMN_DOCUMENTS, JINJA_LIST);
    self->out.variables = tkm_chat_nested_column(self, CHAT_COLUMN_VARIABLES, JINJA_DICT);
    if (is_for_training) tkm_chat_check_variables(run, self->out.variables);
}

chat_record tkm_chat_record_read(jinja_run *run, const chat_request *request) {
    if (request->json.size > CHAT_MAX_RECORD)
        tkm_jinja_fail_as(run, TKM_ERR_LIMIT, "a conversation is limited to %zu MiB",
                          CHAT_MAX_RECORD / TKM_MIB);
    size_t valid = tkm_utf8_valid_prefix(request->isa, request->json);
    if (valid < request->json.size)
        jinja_fail(run, "the conversation is not valid UTF-8 at byte %zu; convert it to UTF-8",
                   valid);
    chat_record_reading self = {run, request, .base = run->stack.size};
    jinja_value value =
        tkm_chat_unfolded(&self, tkm_jinja_read_json(run, request->json, request->isa), "messages");
    if (value.kind == JINJA_DICT)
        read_fields(&self, value);
    else if (value.kind == JINJA_LIST && request->side == CHAT_WHOLE)
        self.out.messages = value;
    else
        jinja_fail(run, "a %s, not %s",
                   request->side == CHAT_WHOLE ? "conversation is a list of messages or an object"
                                               : "preference pair is an object",
                   tkm_jinja_kind_name(value));
    if (self.out.messages.size == 0) jinja_fail(run, "the conversation has no messages");
    if (self.out.messages.size > CHAT_MAX_MESSAGES)
        tkm_jinja_fail_as(run, TKM_ERR_LIMIT, "a conversation is limited to %d messages",
                          CHAT_MAX_MESSAGES);
    return self.out;
}
