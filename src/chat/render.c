/* One conversation through its template. */
#include "chat/chat.h"

/* transformers appends this to the message to continue, and cuts the text there. Some templates
 * know it. */
#define CONTINUE_TAG "CONTINUE_FINAL_MESSAGE_TAG"

void tkm_chat_run_template(jinja_run *run, const tkm_chat *chat, const chat_template *template,
                           const chat_conversation *conversation, bool adds_generation_prompt) {
    const jinja_template *jinja = &template->jinja;
    tkm_jinja_prepare(run, jinja);
    const jinja_value *entries = conversation->variables.items;
    for (size_t i = 0; i < conversation->variables.size; i++)
        tkm_jinja_define(jinja, run->globals, jinja_bytes(entries[2 * i]), entries[2 * i + 1]);
    tkm_jinja_define(jinja, run->globals, tkm_bytes_of("messages"), conversation->messages);
    tkm_jinja_define(jinja, run->globals, tkm_bytes_of("add_generation_prompt"),
                     jinja_boolean(adds_generation_prompt));
    run->name = template->name;
    run->date = chat->has_date ? &chat->date : NULL;
    tkm_jinja_render(run, jinja);
}

static jinja_value *find_member(jinja_run *run, jinja_value object, const char *name) {
    return object.kind == JINJA_DICT ? tkm_jinja_find_entry(run, object, jinja_word(name)) : NULL;
}

/* Returns the text as it was. */
static jinja_value tag_last_message(jinja_run *run, const chat_template *template,
                                    jinja_value messages, const char *field) {
    jinja_value *text = find_member(run, messages.items[messages.size - 1], field);
    if (text && text->kind == JINJA_LIST) {
        jinja_value parts = *text;
        text = NULL;
        for (size_t i = parts.size; i > 0 && !text; i--)
            text = find_member(run, parts.items[i - 1], "text");
    }
    if (!text || text->kind != JINJA_STRING)
        jinja_fail(run, "the last message has no text in \"%s\" to continue", field);
    if (tkm_jinja_find(run, template->source, tkm_bytes_of(field), 0) == SIZE_MAX)
        jinja_fail(run, "%s does not use the field \"%s\", so it cannot be continued",
                   template->name, field);
    jinja_value original = *text;
    jinja_output_start opened = tkm_jinja_open(run);
    tkm_jinja_write(run, original);
    jinja_write_word(run, CONTINUE_TAG " ", original.is_mixed ? 0 : original.origin);
    *text = tkm_jinja_close(run, opened);
    return original;
}

static void cut_at_tag(jinja_run *run, jinja_value original) {
    tkm_bytes text = tkm_buffer_bytes(&run->text);
    size_t end = tkm_jinja_find_last(run, text, tkm_bytes_of(CONTINUE_TAG), text.size);
    if (end == SIZE_MAX ||
        tkm_jinja_find(run, text,
                       jinja_bytes(tkm_jinja_strip(run, original, jinja_none(), JINJA_BOTH)),
                       0) == SIZE_MAX)
        jinja_fail(run, "%s drops part of the last message, so it cannot be continued", run->name);
    if (!tkm_bytes_starts_with(tkm_bytes_slice(text, end, text.size),
                               tkm_bytes_of(CONTINUE_TAG " ")))
        end = tkm_jinja_strip(run, jinja_string(tkm_bytes_slice(text, 0, end)), jinja_none(),
                              JINJA_RIGHT)
                  .size;
    run->text.size = end;
    while (run->pieces.size > 0 && run->pieces.data[run->pieces.size - 1].begin > end)
        run->pieces.size--;
    for (jinja_block *block = run->generated.data;
         block && block < run->generated.data + run->generated.size; block++)
        *block = (jinja_block){TKM_MIN(block->begin, end), TKM_MIN(block->end, end)};
}

/* The first rendering of a record has no limits. Those that look for the cause of its failure do.
 */
typedef struct render_attempt {
    chat_rendering *rendering;
    size_t most_messages;
    bool omits_tools;
    size_t message_count; /* The record's. */
    bool has_added_system;
} render_attempt;

static chat_template *choose_template(jinja_run *run, const tkm_chat *chat,
                                      const chat_record *record, bool is_fitted) {
    if (chat->is_base_model && (!record->is_text_pair || record->messages.size > 2))
        jinja_unfit(run, "the tokenizer has no chat template, and without one a record must be the "
                         "texts \"prompt\" and \"completion\"; use the tokenizer of an instruct "
                         "model, or give --chat-template FILE");
    bool has_tools = chat->has_tools || chat_member(run, record->variables, "tools").kind ||
                     (is_fitted ? record->tools.size > 0 : record->tools.kind != JINJA_ABSENT);
    chat_template *template = has_tools && chat->with_tools ? chat->with_tools : chat->usual;
    if (!template)
        jinja_fail(run, "the tokenizer has no default chat template; name one, or give tools");
    return template;
}

/* No template could take ShareGPT's turns as they are written. */
static bool has_sharegpt_turns(jinja_run *run, const chat_record *record) {
    for (size_t i = 0; i < record->messages.size; i++)
        if (chat_member(run, record->messages.items[i], "role").kind == JINJA_ABSENT &&
            chat_member(run, record->messages.items[i], "from").kind != JINJA_ABSENT)
            return true;
    return false;
}

/* Without it, a model that stops at the next message's marker would never learn to stop. */
static void close_last_reply(jinja_run *run, const chat_rendering *self) {
    const chat_messages *read = &self->conversation.read;
    const chat_message *last = &read->items[read->count - 1];
    const char *closer = self->profile->framing.added_closers[last->call_count > 0];
    if (closer && last->role == CHAT_ASSISTANT) jinja_write_word(run, closer, 0);
}

static void render_attempted(jinja_run *run, void *context) {
    render_attempt *attempt = context;
    chat_rendering *self = attempt->rendering;
    const tkm_chat *chat = self->chat;
    chat_record record = tkm_chat_record_read(run, &self->request);
    attempt->message_count = record.messages.size;
    attempt->has_added_system = record.has_added_system;
    record.messages.size = (uint32_t)TKM_MIN(record.messages.size, attempt->most_messages);
    if (self->request.is_for_training && record.tools.size == 0 && chat->tools_json.size > 0 &&
        chat_member(run, record.variables, "tools").kind == JINJA_ABSENT)
        record.tools = tkm_jinja_read_json(run, jinja_bytes(chat->tools_json), chat->isa);
    if (attempt->omits_tools) record.tools = (jinja_value){0};

    bool is_fitted = self->request.is_for_training || has_sharegpt_turns(run, &record);
    chat_template *template = choose_template(run, chat, &record, is_fitted);
    uint32_t flags =
        chat->flags | (self->request.side == CHAT_PROMPT ? TKM_CHAT_GENERATION_PROMPT : 0);
    chat_fitting fitting = {NULL, template->source, flags, self->forces_thinking, chat->isa};
    if (is_fitted) {
        jinja_check(run, tkm_chat_profile(chat, template, &self->profile, run->error));
        fitting.conventions = &self->profile->conventions;
    }
    chat_conversation *conversation = &self->conversation;
    *conversation =
        is_fitted ? tkm_chat_fit(run, &fitting, &record) : tkm_chat_as_written(run, &record);

    jinja_value continued =
        chat->continue_field
            ? tag_last_message(run, template, conversation->messages, chat->continue_field)
            : (jinja_value){0};
    tkm_chat_run_template(run, chat, template, conversation, flags & TKM_CHAT_GENERATION_PROMPT);
    tkm_chat_reveal_think_tags(run, conversation);
    if (self->request.is_for_training) {
        const chat_part *lost = tkm_chat_audit(run, &fitting, conversation, &self->omissions);
        if (lost) tkm_chat_fail_lost(run, conversation, lost);
        if (!chat->continue_field && !(flags & TKM_CHAT_GENERATION_PROMPT))
            close_last_reply(run, self);
    }
    if (chat->continue_field) cut_at_tag(run, continued);
}

static tkm_status attempt_rendering(jinja_run *run, render_attempt *attempt, tkm_error *error) {
    const chat_rendering *self = attempt->rendering;
    tkm_jinja_reset(run, self->request.json.size + self->chat->variables_size);
    return tkm_jinja_guard(run, render_attempted, attempt, error);
}

static bool fails_at(jinja_run *run, render_attempt attempt, unsigned line) {
    tkm_error ignored;
    return attempt_rendering(run, &attempt, &ignored) != TKM_OK && run->line == line;
}

/* A template's error names only its own line. The message to blame is the first with which the
 * template fails there. */
static void blame_message(jinja_run *run, render_attempt attempt, tkm_error *error) {
    unsigned line = run->line;
    size_t low = 1, high = attempt.message_count;
    while (low < high) {
        attempt.most_messages = (low + high) / 2;
        if (fails_at(run, attempt, line))
            high = attempt.most_messages;
        else
            low = attempt.most_messages + 1;
    }
    attempt.most_messages = low;
    attempt.omits_tools = true;
    if (low == 1 && !fails_at(run, attempt, line))
        tkm_error_prefix(error, "the template fails on the record's tools");
    else
        tkm_error_prefix(
            error, "the template fails on %s",
            tkm_chat_place(&(chat_message){.number = low - attempt.has_added_system}).text);
}

/* A template that knows no tools fails on them with words such as "roles must alternate". */
static tkm_status blame_calls(const jinja_run *run, const chat_rendering *self, tkm_error *error) {
    const chat_messages *read = &self->conversation.read;
    for (size_t i = 0; i < read->count && !self->profile->conventions.prints_calls; i++)
        if (read->items[i].call_count > 0)
            return tkm_fail(error, TKM_ERR_UNSUPPORTED,
                            "%s has no place for tool calls, such as that of %s; use a template "
                            "that does",
                            run->name, tkm_chat_place(&read->items[i]).text);
    return TKM_OK;
}

chat_rendering tkm_chat_rendering_of(const tkm_chat *chat, tkm_bytes record, bool is_for_training) {
    chat_rendering self = {chat, {record, .isa = chat->isa}};
    self.request.is_for_training = is_for_training || chat->flags & TKM_CHAT_FOR_TRAINING;
    memcpy((void *)self.request.fields, (const void *)chat->fields, sizeof chat->fields);
    return self;
}

tkm_status tkm_chat_render_record(jinja_run *run, chat_rendering *rendering, tkm_error *error) {
    render_attempt attempt = {rendering, SIZE_MAX};
    tkm_status status = attempt_rendering(run, &attempt, error);
    if (status != TKM_ERR_FORMAT || run->line == 0 || !rendering->request.is_for_training)
        return status;
    TKM_TRY(blame_calls(run, rendering, error));
    blame_message(run, attempt, error);
    return status;
}

void tkm_chat_check_generated(jinja_run *run) {
    run->line = run->hidden_generation_line;
    if (run->line > 0)
        jinja_unsupported(run,
                          "a mask from {%% generation %%} inside a macro, filter or set block");
}

typedef struct render_outputs {
    tkm_buffer *text;
    tkm_chat_spans *generated;
} render_outputs;

static void copy_outputs(jinja_run *run, void *context) {
    const render_outputs *self = context;
    tkm_chat_spans *spans = self->generated;
    if (spans) tkm_chat_check_generated(run);
    if (spans) jinja_check(run, TKM_RESERVE(spans, run->generated.size, run->error));
    jinja_check(run, tkm_buffer_append(self->text, run->text.data, run->text.size, run->error));
    for (size_t i = 0; spans && i < run->generated.size; i++)
        spans->data[spans->size++] =
            (tkm_chat_span){run->generated.data[i].begin, run->generated.data[i].end};
}

tkm_status tkm_chat_render(const tkm_chat *chat, tkm_bytes conversation, tkm_buffer *text,
                           tkm_chat_spans *generated, tkm_error *error) {
    jinja_run run = {0};
    chat_rendering rendering = tkm_chat_rendering_of(chat, conversation, false);
    tkm_status status = tkm_chat_render_record(&run, &rendering, error);
    if (status == TKM_OK)
        status = tkm_jinja_guard(&run, copy_outputs, &(render_outputs){text, generated}, error);
    tkm_jinja_run_free(&run);
    return status;
}
