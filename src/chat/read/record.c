#include "chat/read/record.h"

#include "chat/read/messages.h"

const char *const *const tkm_chat_usual_fields[CHAT_COLUMN_COUNT] = {
    [CHAT_COLUMN_MESSAGES] = CHAT_WORDS("messages", "conversations", "conversation"),
    [CHAT_COLUMN_PROMPT] = CHAT_WORDS("prompt", "instruction", "query"),
    [CHAT_COLUMN_INPUT] = CHAT_WORDS("input", "context"),
    [CHAT_COLUMN_COMPLETION] = CHAT_WORDS("completion", "output", "response"),
    [CHAT_COLUMN_SYSTEM] = CHAT_WORDS("system", "system_prompt"),
    [CHAT_COLUMN_HISTORY] = CHAT_WORDS("history"),
    [CHAT_COLUMN_CHOSEN] = CHAT_WORDS("chosen"),
    [CHAT_COLUMN_REJECTED] = CHAT_WORDS("rejected", "rejected_response"),
    [CHAT_COLUMN_LABEL] = CHAT_WORDS("label", "kto_tag"),
    [CHAT_COLUMN_TOOLS] = CHAT_WORDS("tools", "functions"),
    [CHAT_COLUMN_DOCUMENTS] = CHAT_WORDS("documents"),
    [CHAT_COLUMN_VARIABLES] = CHAT_WORDS("chat_template_kwargs"),
    [CHAT_COLUMN_MEDIA] = CHAT_WORDS("images", "image", "videos", "video", "audios", "audio")};

typedef struct record_reading {
    jinja_run *run;
    const chat_request *request;
    jinja_value values[CHAT_COLUMN_COUNT];
    const char *names[CHAT_COLUMN_COUNT]; /* Of the fields that they came from. */
    size_t base;                          /* The messages are gathered on the run's stack. */
    chat_record out;
} record_reading;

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

static bool is_named_by_user(const chat_request *request, const char *field) {
    for (size_t i = 0; i < CHAT_COLUMN_COUNT; i++)
        if (request->fields[i] && strcmp(request->fields[i], field) == 0) return true;
    return false;
}

static void find_column(record_reading *self, jinja_value record, chat_column column) {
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
                is_named_by_user(self->request, *name))
                continue;
            self->values[column] = entry[1];
            self->names[column] = *name;
            return;
        }
    }
}

static bool has(const record_reading *self, chat_column column) {
    return self->values[column].kind != JINJA_ABSENT;
}

/* Tables often keep nested data as a string of JSON. */
static jinja_value unfolded(const record_reading *self, jinja_value value, const char *name) {
    if (value.kind != JINJA_STRING) return value;
    jinja_value text = chat_trimmed(self->run, value);
    if (text.size == 0 || jinja_is_word(text, "null")) return (jinja_value){0};
    value = tkm_chat_parse_json(self->run, text, self->request->isa);
    if (value.kind != JINJA_LIST && value.kind != JINJA_DICT)
        jinja_fail(self->run, "\"%s\" is a string that holds no JSON list or object", name);
    return value;
}

static jinja_value nested(const record_reading *self, chat_column column, jinja_kind kind) {
    jinja_value value = unfolded(self, self->values[column], self->names[column]);
    if (value.kind != JINJA_ABSENT && value.kind != kind)
        jinja_fail(self->run, "\"%s\" must be %s, not %s", self->names[column],
                   kind == JINJA_LIST ? "a list" : "an object",
                   tkm_chat_has_nan(value) ? "NaN" : tkm_jinja_kind_name(value));
    return value;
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
static jinja_value messages_in(const record_reading *self, jinja_value value, const char *role) {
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
static void push_history(const record_reading *self) {
    jinja_run *run = self->run;
    jinja_value history = nested(self, CHAT_COLUMN_HISTORY, JINJA_LIST);
    for (const jinja_value *turn = history.items; turn != history.items + history.size; turn++) {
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
static size_t push_prompt(record_reading *self) {
    jinja_run *run = self->run;
    jinja_value prompt = self->values[CHAT_COLUMN_PROMPT], input = self->values[CHAT_COLUMN_INPUT];
    if (jinja_is_true(input)) {
        if (prompt.kind != JINJA_STRING && prompt.kind != JINJA_ABSENT)
            jinja_fail(run, "\"%s\" cannot be added to \"%s\", which is no text",
                       self->names[CHAT_COLUMN_INPUT], self->names[CHAT_COLUMN_PROMPT]);
        if (tkm_chat_has_nan(input))
            jinja_fail(run, "\"%s\" holds NaN; write null or \"\"", self->names[CHAT_COLUMN_INPUT]);
        if (input.kind != JINJA_STRING) input = tkm_chat_to_json(run, input);
        /* Some sets have the input again in a ready-made prompt. */
        bool is_repeat =
            strcmp(self->names[CHAT_COLUMN_PROMPT], "prompt") == 0 && prompt.size &&
            tkm_jinja_find(run, jinja_bytes(prompt), jinja_bytes(input), 0) != SIZE_MAX;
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

static bool has_prompt(const record_reading *self) {
    return has(self, CHAT_COLUMN_PROMPT) || has(self, CHAT_COLUMN_INPUT);
}

_Noreturn static void fail_without_messages(const record_reading *self, jinja_value record) {
    enum { MOST_SHOWN = 12 };
    tkm_error *error = self->run->error;
    const char *const *named = self->request->fields;
    for (size_t i = 0; i < CHAT_COLUMN_COUNT; i++)
        if (named[i] && *named[i] && !has(self, i) && i != CHAT_COLUMN_INPUT &&
            i < CHAT_COLUMN_SYSTEM)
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
static bool push_shared_prompt(record_reading *self, jinja_value record) {
    jinja_value list =
        has(self, CHAT_COLUMN_MESSAGES) && self->request->side != CHAT_WHOLE
            ? self->values[CHAT_COLUMN_MESSAGES]
        : has_prompt(self) || is_named_by_user(self->request, "conversations") ||
                is_named_by_user(self->request, "messages")
            ? (jinja_value){0}
            : tkm_chat_any_member(self->run, record, tkm_chat_usual_fields[CHAT_COLUMN_MESSAGES]);
    if (list.kind != JINJA_ABSENT)
        push_all(self->run, messages_in(self, list, "user"));
    else if (has_prompt(self))
        push_prompt(self);
    self->out.prompt_size = self->run->stack.size - self->base;
    return self->out.prompt_size > 0;
}

static void push_pair(record_reading *self, jinja_value record) {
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
static void refuse_preferences(const record_reading *self) {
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

static void push_conversation(record_reading *self, jinja_value record) {
    jinja_run *run = self->run;
    const char *const *named = self->request->fields;
    bool wants_pair = named[CHAT_COLUMN_PROMPT] || named[CHAT_COLUMN_COMPLETION];
    if (named[CHAT_COLUMN_MESSAGES] && has(self, CHAT_COLUMN_MESSAGES)) {
        jinja_value list = messages_in(self, self->values[CHAT_COLUMN_MESSAGES], "assistant");
        bool is_text = self->values[CHAT_COLUMN_MESSAGES].kind == JINJA_STRING && list.size == 1;
        if (begins_with_reply(run, list) && !push_shared_prompt(self, record) && is_text)
            list = nested(self, CHAT_COLUMN_MESSAGES, JINJA_LIST);
        push_all(run, list);
    } else if (has(self, CHAT_COLUMN_MESSAGES) && !wants_pair) {
        push_all(run, nested(self, CHAT_COLUMN_MESSAGES, JINJA_LIST));
    } else if (has_prompt(self) && has(self, CHAT_COLUMN_COMPLETION) &&
               !named[CHAT_COLUMN_MESSAGES]) {
        self->out.prompt_size = push_prompt(self);
        push_all(run, messages_in(self, self->values[CHAT_COLUMN_COMPLETION], "assistant"));
    } else {
        fail_without_messages(self, record);
    }
}

static void add_system(record_reading *self) {
    jinja_run *run = self->run;
    jinja_value system = self->values[CHAT_COLUMN_SYSTEM], messages = self->out.messages;
    if (!jinja_is_true(system) || messages.size == 0) return;
    if (tkm_chat_role_of(run, speaker_of(run, messages.items[0])) <= CHAT_DEVELOPER) {
        jinja_value own =
            tkm_chat_any_member(run, messages.items[0], CHAT_WORDS("content", "value"));
        bool is_repeat = own.kind == JINJA_STRING && system.kind == JINJA_STRING &&
                         tkm_jinja_find(run, jinja_bytes(own),
                                        jinja_bytes(chat_trimmed(run, system)), 0) != SIZE_MAX;
        if (is_repeat || !self->request->is_for_training) return;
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

static void read_fields(record_reading *self, jinja_value record) {
    jinja_run *run = self->run;
    for (size_t i = 0; i < CHAT_COLUMN_COUNT; i++) find_column(self, record, i);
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
    self->out.tools = nested(self, CHAT_COLUMN_TOOLS, JINJA_LIST);
    self->out.documents = nested(self, CHAT_COLUMN_DOCUMENTS, JINJA_LIST);
    self->out.variables = nested(self, CHAT_COLUMN_VARIABLES, JINJA_DICT);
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
    record_reading self = {run, request, .base = run->stack.size};
    jinja_value value =
        unfolded(&self, tkm_jinja_read_json(run, request->json, request->isa), "messages");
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
