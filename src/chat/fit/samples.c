#include "chat/fit/samples.h"

#define TOOLS                                                                                      \
    "[{\"name\":\"lookup\",\"description\":\"d\",\"parameters\":{\"type\":\"object\","             \
    "\"properties\":{\"key\":{\"type\":\"string\",\"description\":\"d\"}},\"required\":[\"key\"]}" \
    "}]"

static void render_sample(jinja_run *run, void *context) {
    chat_probe *probe = context;
    const chat_sample *sample = &probe->sample;
    tkm_isa isa = probe->chat->isa;
    chat_record record = {tkm_jinja_read_json(run, tkm_bytes_of(sample->messages), isa)};
    if (sample->offers_tools || probe->conventions->needs_tools)
        record.tools = tkm_jinja_read_json(run, tkm_bytes_of(TOOLS), isa);
    if (sample->variables)
        record.variables = tkm_jinja_read_json(run, tkm_bytes_of(sample->variables), isa);
    chat_fitting fitting = {probe->conventions, probe->template->source, .isa = isa};
    chat_conversation *conversation = &probe->conversation;
    *conversation = sample->is_as_written ? tkm_chat_as_written(run, &record)
                                          : tkm_chat_fit(run, &fitting, &record);
    tkm_chat_run_template(run, probe->chat, probe->template, conversation,
                          sample->adds_generation_prompt);
    if (sample->is_as_written) return;
    tkm_chat_reveal_think_tags(run, conversation);
    /* The tools come last among the parts, and no convention decides whether they are printed. */
    const chat_part *lost = tkm_chat_audit(run, &fitting, conversation, &(chat_omissions){0});
    probe->is_complete = !lost || lost->message == CHAT_NO_MESSAGE;
}

bool tkm_chat_probe(chat_probe *probe, const chat_conventions *conventions, chat_sample sample) {
    probe->conventions = conventions;
    probe->sample = sample;
    probe->is_complete = false;
    /* A template that ran into a limit would take as long over each further sample. */
    if (probe->reached_limit) return false;
    tkm_jinja_reset(&probe->run, probe->chat->variables_size);
    tkm_status status = tkm_jinja_guard(&probe->run, render_sample, probe, &probe->cause);
    probe->lacks_memory |= status == TKM_ERR_MEMORY;
    probe->reached_limit = status == TKM_ERR_LIMIT;
    return status == TKM_OK;
}

static tkm_bytes own_text(const jinja_run *run, size_t piece) {
    return piece < run->pieces.size && run->pieces.data[piece].origin == 0
               ? chat_piece_text(run, piece)
               : tkm_bytes_of("");
}

tkm_bytes tkm_chat_text_before(const chat_probe *probe, size_t message) {
    for (size_t i = 0; i < probe->run.pieces.size; i++)
        if (chat_message_of(&probe->conversation, probe->run.pieces.data[i].origin) == message)
            return own_text(&probe->run, i - 1);
    return (tkm_bytes){0};
}

tkm_bytes tkm_chat_text_after(const chat_probe *probe, size_t message) {
    for (size_t i = probe->run.pieces.size; i > 0; i--)
        if (chat_message_of(&probe->conversation, probe->run.pieces.data[i - 1].origin) == message)
            return own_text(&probe->run, i);
    return (tkm_bytes){0};
}
