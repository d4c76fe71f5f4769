/* Sample conversations, by which a template is probed. */
#ifndef TKM_CHAT_FIT_SAMPLES_H
#define TKM_CHAT_FIT_SAMPLES_H

#include "chat/chat.h"

#define SAMPLE_SAYS(role, text) "{\"role\":\"" role "\",\"content\":\"" text "\"}"
#define SAMPLE_RULES SAMPLE_SAYS("system", "Rules")
#define SAMPLE_ASKS SAMPLE_SAYS("user", "Question")
#define SAMPLE_REPLIES SAMPLE_SAYS("assistant", "Answer")

#define SAMPLE_CALL(more)                                                                          \
    "{" more "\"function\":{\"name\":\"lookup\",\"arguments\":{\"key\":\"Value\"}}}"
#define SAMPLE_CALLING(text, calls, more)                                                          \
    "{\"role\":\"assistant\",\"content\":\"" text "\"," more "\"tool_calls\":[" calls "]}"
#define SAMPLE_CALLS SAMPLE_CALLING("", SAMPLE_CALL(""), "")
#define SAMPLE_RESULT SAMPLE_SAYS("tool", "Result")

typedef struct chat_sample {
    const char *messages; /* A JSON list. */
    bool offers_tools, adds_generation_prompt;
    const char *variables; /* A JSON object, or NULL. */
    bool is_as_written;    /* Then it is not fitted, and has no parts. */
} chat_sample;

/* Renders samples one after another. The run holds the text of the latest. */
typedef struct chat_probe {
    jinja_run run;
    const tkm_chat *chat;
    const chat_template *template;
    chat_sample sample;
    const chat_conventions *conventions;
    chat_conversation conversation;
    bool is_complete; /* Nothing of the messages was lost. */
    tkm_error cause;  /* Of a failure. */
    bool lacks_memory, reached_limit;
} chat_probe;

/* False if the template fails on the sample. */
bool tkm_chat_probe(chat_probe *probe, const chat_conventions *conventions, chat_sample sample);

/* The template's own text before the first piece of a message, and after its last. NULL `data` if
 * the message was not printed. */
tkm_bytes tkm_chat_text_before(const chat_probe *probe, size_t message);
tkm_bytes tkm_chat_text_after(const chat_probe *probe, size_t message);

void tkm_chat_learn_conventions(chat_probe *probe, chat_conventions *out);

#endif
