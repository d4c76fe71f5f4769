/* Finding the messages and the tools in a record, whatever its form. The messages stay as they
 * were written; read/messages.h gives them one form. */
#ifndef TKM_CHAT_READ_RECORD_H
#define TKM_CHAT_READ_RECORD_H

#include "chat/read/values.h"

#define CHAT_MAX_MESSAGES 1000000
#define CHAT_MAX_RECORD (256 * TKM_MIB)

/* What a field of a record may hold. */
typedef enum chat_column {
    CHAT_COLUMN_MESSAGES,
    CHAT_COLUMN_PROMPT,
    CHAT_COLUMN_INPUT,
    CHAT_COLUMN_COMPLETION,
    CHAT_COLUMN_REASONING,
    CHAT_COLUMN_SYSTEM,
    CHAT_COLUMN_HISTORY,
    CHAT_COLUMN_CHOSEN,
    CHAT_COLUMN_REJECTED,
    CHAT_COLUMN_LABEL,
    CHAT_COLUMN_TOOLS,
    CHAT_COLUMN_DOCUMENTS,
    CHAT_COLUMN_VARIABLES,
    CHAT_COLUMN_MEDIA,
    CHAT_COLUMN_COUNT
} chat_column;

/* The fields that are tried for each, in order. The first also names the column for the user. */
extern const char *const *const tkm_chat_usual_fields[CHAT_COLUMN_COUNT];

/* Which conversation of a record is wanted. All but the first are those of a preference pair. */
typedef enum chat_side { CHAT_WHOLE, CHAT_PROMPT, CHAT_CHOSEN, CHAT_REJECTED } chat_side;

typedef struct chat_request {
    tkm_bytes json;
    /* The user's names for the columns, which may be dotted paths. NULL tries the usual fields, and
     * "" ignores the column. */
    const char *fields[CHAT_COLUMN_COUNT];
    chat_side side;
    bool is_for_training; /* Then what would be lost is refused. */
    tkm_isa isa;
} chat_request;

typedef struct chat_record {
    jinja_value messages;         /* A list, never empty. */
    size_t prompt_size;           /* So many of them are a prompt, and get no labels. */
    bool has_added_system;        /* The first was made of the column "system". */
    bool is_text_pair;            /* A prompt's text and a completion's, and nothing else. */
    jinja_value tools, documents; /* Lists, or absent. */
    jinja_value variables;        /* A dict, or absent. */
} chat_record;

/* TKM_ERR_UNSUPPORTED means that the whole file is likely to be like this record. */
chat_record tkm_chat_record_read(jinja_run *run, const chat_request *request);

/* Refuses the template's variables that would be ignored. */
void tkm_chat_check_variables(jinja_run *run, jinja_value variables);

#endif
