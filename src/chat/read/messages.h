/* The one form into which messages of every other are read: OpenAI's, ShareGPT's, ms-swift's, and
 * those with typed parts. It owes nothing to any template. */
#ifndef TKM_CHAT_READ_MESSAGES_H
#define TKM_CHAT_READ_MESSAGES_H

#include "chat/read/record.h"

typedef enum chat_role {
    CHAT_SYSTEM,
    CHAT_DEVELOPER,
    CHAT_USER,
    CHAT_ASSISTANT,
    CHAT_TOOL,
    CHAT_OTHER_ROLE /* Only a template that spells it out can take it. */
} chat_role;

typedef struct chat_call {
    jinja_value id; /* A string, or absent. */
    jinja_value name;
    jinja_value arguments; /* A dict. */
    jinja_value function;  /* As it was written, for its further members. */
} chat_call;

typedef struct chat_message {
    jinja_value written; /* For its further members. */
    size_t number;       /* In the record, from 1. The column "system" has 0. */
    chat_role role;
    jinja_value content; /* A string, without the reasoning. */
    jinja_value data; /* The object or list of which a tool's `content` is the JSON; or absent. */
    jinja_value reasoning;   /* A string that is not blank, or absent. */
    jinja_value think_block; /* If the reasoning opened the content: that part, with its tags. */
    chat_call *calls;
    size_t call_count;
    jinja_value call_id, tool_name; /* Of a tool's result: strings, or absent. */
    bool is_prompt, is_muted;       /* Either means that it gets no labels. */
    bool has_odd_weight;            /* One that labels cannot express. */
} chat_message;

typedef struct chat_messages {
    chat_message *items;
    size_t count;
} chat_messages;

/* `part_separator` goes between two parts of text. */
chat_messages tkm_chat_messages_read(jinja_run *run, const chat_record *record,
                                     const char *part_separator, tkm_isa isa);

chat_role tkm_chat_role_of(jinja_run *run, jinja_value speaker);

/* Whether reading takes that member of a message, so that it is not one of the further ones. */
bool tkm_chat_is_read_member(const chat_message *message, jinja_value key);

/* The further members that some templates read, and without which a message has another sense. */
extern const char *const tkm_chat_essential_members[];

/* "message 3", for errors. */
typedef struct chat_place {
    char text[32];
} chat_place;
chat_place tkm_chat_place(const chat_message *message);

/* Appends the calls in `value`: one, or a list of them, or either as a string of JSON. */
void tkm_chat_add_calls(jinja_run *run, chat_message *message, jinja_value value, tkm_isa isa);

/* Appends the calls that stand as JSON in `text`, and returns the text beside them. */
jinja_value tkm_chat_take_calls(jinja_run *run, chat_message *message, jinja_value text,
                                tkm_isa isa);

/* Gives each tool the form {"type": "function", "function": {"name": ...}}, in place. */
void tkm_chat_wrap_tools(jinja_run *run, jinja_value tools, tkm_isa isa);

#endif
