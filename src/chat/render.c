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
    jinja_write_word(run, CONTINUE_TAG " ", original.origin);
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

chat_template *tkm_chat_render_in(jinja_run *run, const tkm_chat *chat,
                                  chat_conversation *conversation) {
    bool has_tools = chat->has_tools ||
                     jinja_is_given(jinja_get(run, conversation->variables, jinja_word("tools")));
    chat_template *template = has_tools && chat->with_tools ? chat->with_tools : chat->usual;
    if (!template)
        jinja_fail(run, "the tokenizer has no default chat template; name one, or give tools");
    jinja_value continued =
        chat->continue_field
            ? tag_last_message(run, template, conversation->messages, chat->continue_field)
            : (jinja_value){0};
    tkm_chat_run_template(run, chat, template, conversation,
                          chat->flags & TKM_CHAT_GENERATION_PROMPT);
    if (chat->continue_field) cut_at_tag(run, continued);
    return template;
}

void tkm_chat_check_generated(jinja_run *run) {
    run->line = run->hidden_generation_line;
    if (run->line > 0)
        jinja_unsupported(run,
                          "a mask from {%% generation %%} inside a macro, filter or set block");
}

typedef struct rendering {
    const tkm_chat *chat;
    tkm_bytes record;
    tkm_buffer *text;
    tkm_chat_spans *generated;
} rendering;

static void render(jinja_run *run, void *context) {
    const rendering *self = context;
    chat_conversation conversation =
        tkm_conversation_read(run, self->record, self->chat->isa, false);
    tkm_chat_render_in(run, self->chat, &conversation);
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
    tkm_jinja_reset(&run, conversation.size + chat->variables_size);
    tkm_status status =
        tkm_jinja_guard(&run, render, &(rendering){chat, conversation, text, generated}, error);
    tkm_jinja_run_free(&run);
    return status;
}
