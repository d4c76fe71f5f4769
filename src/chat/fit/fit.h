/* Giving a template the messages in the form that it was written for, and checking that it printed
 * them. */
#ifndef TKM_CHAT_FIT_FIT_H
#define TKM_CHAT_FIT_FIT_H

#include "chat/fit/conversation.h"
#include "chat/omissions.h"

typedef enum chat_reasoning_place {
    CHAT_REASONING_NOWHERE,
    CHAT_REASONING_MEMBER, /* A member of the message. */
    CHAT_REASONING_PART,   /* A typed part of the content. */
    CHAT_REASONING_INLINE, /* Between think tags, at the start of the content. */
    /* The same, for a template that cuts every think block off, even the one that the model is to
     * write. It is shown a misspelt closing tag, which is mended in its output. */
    CHAT_REASONING_HIDDEN
} chat_reasoning_place;

typedef struct chat_reasoning_form {
    chat_reasoning_place place;
    const char *member;
    const char *thinking_switch; /* A variable that must be true, or NULL. */
} chat_reasoning_form;

typedef enum chat_id_form {
    CHAT_IDS_AS_GIVEN,
    CHAT_IDS_FILLED, /* Each call and result needs one. */
    CHAT_IDS_NINE,   /* Of exactly nine letters and digits. */
    CHAT_IDS_NAMED   /* "functions.NAME:N", which is printed in place of the name. */
} chat_id_form;

typedef enum chat_empty_text {
    CHAT_EMPTY_STRING,
    CHAT_EMPTY_NULL,
    CHAT_EMPTY_ABSENT
} chat_empty_text;

/* What a template expects, where templates disagree. fit/conventions.c finds it out. */
typedef struct chat_conventions {
    bool needs_tools; /* It fails without any. */
    bool wants_parts; /* Content is a list of typed parts. */
    char part_separator[16];
    /* It prints the system prompt only before a question that comes last. */
    bool system_joins_question;
    char system_separator[16];

    bool prints_calls;
    bool wants_text_arguments;
    chat_empty_text empty_text; /* The content of a reply that only calls. */
    chat_id_form ids;
    bool wants_result_names;
    bool quotes_results;              /* So an object must not be made a string first. */
    bool takes_one_call;              /* In a reply. */
    bool prints_call_text;            /* The text beside a call, at least until a later reply. */
    chat_reasoning_form reasoning[2]; /* For a reply without calls, and with them. */
    bool knows_think_tags;            /* So reasoning may be put between them. */
} chat_conventions;

typedef struct chat_fitting {
    const chat_conventions *conventions;
    tkm_bytes source; /* The template's text. */
    uint32_t flags;   /* The chat's. */
    bool forces_thinking;
    tkm_isa isa;
} chat_fitting;

chat_conversation tkm_chat_fit(jinja_run *run, const chat_fitting *fitting,
                               const chat_record *record);

/* Gives calls and results the ids and names that the template needs, and each reply a single call
 * if it takes no more. */
chat_messages tkm_chat_link_calls(jinja_run *run, const chat_conventions *conventions,
                                  chat_messages messages);

/* Mends the tags of CHAT_REASONING_HIDDEN in the run's text. */
void tkm_chat_reveal_think_tags(jinja_run *run, const chat_conversation *conversation);

/* Whether the template has `word` between quotes, and so treats it in a way of its own. */
bool tkm_chat_template_quotes(jinja_run *run, tkm_bytes source, tkm_bytes word);

/* Compares the run's text with the parts. Returns the first that is missing and must not be, or
 * NULL. Call it once for a rendering. */
const chat_part *tkm_chat_audit(jinja_run *run, const chat_fitting *fitting,
                                chat_conversation *conversation, chat_omissions *omissions);

_Noreturn void tkm_chat_fail_lost(jinja_run *run, const chat_conversation *conversation,
                                  const chat_part *part);

#endif
