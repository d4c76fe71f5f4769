/* A conversation as a template is given it. Every value has an origin, which its bytes keep all the
 * way into the text, and which says what part of the record they are. */
#ifndef TKM_CHAT_FIT_CONVERSATION_H
#define TKM_CHAT_FIT_CONVERSATION_H

#include "chat/read/messages.h"

typedef enum chat_part_kind {
    /* These need not be printed. */
    CHAT_PART_SYNTAX,    /* Keys and brackets of a call, or a think block with nothing in it. */
    CHAT_PART_REFERENCE, /* An id or a type, which a template may repeat in a later turn. */
    /* These are counted if they are not printed. */
    CHAT_PART_DETAIL,    /* A further member of a message or call, or a tool's description. */
    CHAT_PART_REASONING, /* But that of the last reply must be. */
    /* These must be printed. */
    CHAT_PART_CONTENT,
    CHAT_PART_CALL_NAME,
    CHAT_PART_ARGUMENT,
    CHAT_PART_MEMBER, /* One of tkm_chat_essential_members. */
    CHAT_PART_TOOL_NAME,
    CHAT_PART_DOCUMENT
} chat_part_kind;

#define CHAT_NO_MESSAGE SIZE_MAX

typedef struct chat_part {
    chat_part_kind kind;
    size_t message;
    size_t number;  /* Of its call, tool or document, from 1. */
    tkm_bytes text; /* All of which must be printed. NULL `data` means that any byte will do. */
    size_t printed; /* Bytes of the template's output. */
} chat_part;

/* The origins below this are no part: 0 is the template's own text, and 1 any other. */
enum { CHAT_ANY_ORIGIN = 1, CHAT_FIRST_PART = 2 };

typedef struct chat_conversation {
    jinja_value messages;  /* A list, never empty. */
    jinja_value variables; /* A dict: the record's tools, documents and chat_template_kwargs. */
    chat_messages read;    /* One for each of `messages`, unless it is given as it was written. */
    chat_part *parts;      /* By origin. */
    size_t part_count;
    bool hides_think_tag; /* See CHAT_REASONING_HIDDEN. */
    bool turns_thinking_on;
} chat_conversation;

static inline size_t chat_message_of(const chat_conversation *conversation, uint32_t origin) {
    return origin < CHAT_FIRST_PART ? CHAT_NO_MESSAGE : conversation->parts[origin].message;
}

/* Whether the assistant wrote that message, and not as part of a prompt. */
static inline bool chat_is_reply(const chat_conversation *conversation, size_t message) {
    return message < conversation->read.count && !conversation->read.items[message].is_prompt &&
           conversation->read.items[message].role == CHAT_ASSISTANT;
}

static inline tkm_bytes chat_piece_text(const jinja_run *run, size_t index) {
    size_t end = index + 1 < run->pieces.size ? run->pieces.data[index + 1].begin : run->text.size;
    return tkm_bytes_slice(tkm_buffer_bytes(&run->text), run->pieces.data[index].begin, end);
}

/* Returns its origin. */
uint32_t tkm_chat_add_part(jinja_run *run, chat_conversation *conversation, chat_part part);

/* Gives one origin to the value and to all that lies in it. */
void tkm_chat_stamp(jinja_value *value, uint32_t origin);

/* Makes each string, number and truth value in it a part like `leaf`. The rest gets `syntax`. */
void tkm_chat_stamp_leaves(jinja_run *run, chat_conversation *conversation, jinja_value *value,
                           chat_part leaf, uint32_t syntax);

/* Sets `variables` from the record's, with a part for each tool and document. */
void tkm_chat_fit_variables(jinja_run *run, chat_conversation *conversation,
                            const chat_record *record, const char *thinking_switch, tkm_isa isa);

/* The record as apply_chat_template would see it. It has no parts. */
chat_conversation tkm_chat_as_written(jinja_run *run, const chat_record *record);

#endif
