/* The inside of a tkm_chat, for the files that implement it. A record goes through the folders in
 * this order: read/ finds its messages, fit/ gives them to the template and checks what that
 * printed, jinja/ runs the template, and mask/ finds the assistant's turns in the text. */
#ifndef TKM_CHAT_CHAT_H
#define TKM_CHAT_CHAT_H

#include "base/folder.h"
#include "chat/fit/fit.h"
#include "chat/jinja/template.h"
#include "tokenmill/chat.h"

/* The text with which a template frames the assistant's turns. */
typedef struct chat_framing {
    tkm_strings openers; /* What precedes a reply, in each setting. */
    /* The end-of-turn tokens, that of the last reply first. None where {% generation %} marks
     * turns. */
    tkm_strings closers;
    /* Where the next message's marker ends a reply, the last one needs it added. These are among
     * `closers`, or NULL: for a reply without calls, and with them. */
    const char *added_closers[2];

    tkm_error refusal; /* Why no mask is safe; empty if they are. */
} chat_framing;

/* What sample conversations show of a template. */
typedef struct chat_profile {
    chat_conventions conventions;
    chat_framing framing;
} chat_profile;

typedef struct chat_template {
    jinja_template jinja;
    const char *name;
    tkm_bytes source;
    /* Learnt by the first call that needs it. No lock guards it, so fork() cannot leave one held.
     */
    _Atomic(chat_profile *) profile;
} chat_template;

struct tkm_chat {
    const tkm_tokenizer *tokenizer;
    jinja_run memory;                  /* It holds the templates, and their variables. */
    chat_template *usual, *with_tools; /* One of them may be NULL. */
    jinja_value variables;             /* A dict, or absent. */
    size_t variables_size;             /* As JSON. The limits grow with it. */
    bool has_tools;                    /* Among those variables. */
    jinja_value tools_json;            /* Those tools, to be read and checked with each record. */
    bool is_base_model;                /* It has no template, so it takes only pairs of texts. */
    const char *fields[CHAT_COLUMN_COUNT]; /* As in a chat_request. */
    const char **top_fields;               /* For tkm_chat_fields(). */
    const char *continue_field;
    struct tm date;
    bool has_date;
    uint32_t flags;
    tkm_train_on train_on;
    tkm_isa isa;
};

bool tkm_chat_sets_variable(const tkm_chat *chat, const char *name);

/* One record's way through its template. */
typedef struct chat_rendering {
    const tkm_chat *chat;
    chat_request request;
    bool forces_thinking; /* Since the other side of a pair has reasoning. */

    /* What tkm_chat_render_record() gives. */
    chat_conversation conversation;
    const chat_profile *profile; /* NULL if the record was taken as it was written. */
    chat_omissions omissions;
} chat_rendering;

chat_rendering tkm_chat_rendering_of(const tkm_chat *chat, tkm_bytes record, bool is_for_training);

/* Resets the run, and leaves the text in it. */
tkm_status tkm_chat_render_record(jinja_run *run, chat_rendering *rendering, tkm_error *error);

/* Runs a given template, regardless of the chat's flags and field to continue. */
void tkm_chat_run_template(jinja_run *run, const tkm_chat *chat, const chat_template *template,
                           const chat_conversation *conversation, bool adds_generation_prompt);

/* Fails if a {% generation %} block has no known place in the run's text. */
void tkm_chat_check_generated(jinja_run *run);

/* The template keeps the result. It fails only for want of memory. */
tkm_status tkm_chat_profile(const tkm_chat *chat, chat_template *template, const chat_profile **out,
                            tkm_error *error);
void tkm_chat_profile_free(chat_profile *profile);

/* Replaces the run's `generated` with the stretches of its text to train on, in order. */
void tkm_chat_find_turns(jinja_run *run, const tkm_chat *chat,
                         const chat_conversation *conversation, const chat_framing *framing);

/* The templates that come with the library, for models that ship none. */
typedef struct chat_builtin {
    const char *name;
    const char *const *lines; /* Of its source, up to a NULL. */
} chat_builtin;

/* The one of that name, or, with NULL, the one for the tokenizer. NULL if there is none. */
const chat_builtin *tkm_chat_builtin(const tkm_tokenizer *tokenizer, const char *name);

/* A prompt and its completion as plain text. */
extern const chat_builtin tkm_chat_plain_text;

#endif
