/* A record's JSON as the variables of a template, in which every value knows its message. */
#ifndef TKM_CHAT_CONVERSATION_H
#define TKM_CHAT_CONVERSATION_H

#include "chat/jinja/print.h"

/* The part of a message that a value lies in. */
typedef enum chat_field {
    CHAT_CONTENT,
    CHAT_OTHER, /* Reasoning, a tool call's arguments, and the like. */
    CHAT_LABEL  /* A name, id or type, which a template may repeat in a later turn. */
} chat_field;

/* The origin of a record's tools, documents and variables. */
#define CHAT_NO_MESSAGE 1

#define CHAT_MAX_MESSAGES 1000000
#define CHAT_MAX_RECORD (256 * TKM_MIB)

static inline uint32_t chat_origin(size_t message, chat_field field) {
    return (uint32_t)(message + 1) << 2 | field;
}

/* SIZE_MAX if the origin is no message. */
static inline size_t chat_message_of(uint32_t origin) {
    return (size_t)(origin >> 2) - 1;
}

static inline chat_field chat_field_of(uint32_t origin) {
    return (chat_field)(origin & 3);
}

typedef struct chat_conversation {
    jinja_value messages;  /* A list, never empty. */
    jinja_value variables; /* A dict: the record's tools, documents and chat_template_kwargs. */
    size_t first_trained;  /* The messages before it are a prompt. */
} chat_conversation;

/* With `is_strict`, it refuses what a template would silently drop, or print as "None". */
chat_conversation tkm_conversation_read(jinja_run *run, tkm_bytes record, tkm_isa isa,
                                        bool is_strict);

/* Whether the assistant wrote that message, and not as part of a prompt. Accepts SIZE_MAX. */
bool tkm_conversation_is_reply(jinja_run *run, const chat_conversation *conversation,
                               size_t message);

/* Whether it has `"weight": 0`, which asks for no labels. */
bool tkm_conversation_is_muted(jinja_run *run, const chat_conversation *conversation,
                               size_t message);

bool tkm_conversation_calls_tools(jinja_run *run, const chat_conversation *conversation,
                                  size_t message);

#endif
