/* The inside of a tkm_chat, for the files that implement it. */
#ifndef TKM_CHAT_CHAT_H
#define TKM_CHAT_CHAT_H

#include "base/folder.h"
#include "chat/conversation.h"
#include "chat/jinja/template.h"
#include "tokenmill/chat.h"

/* The text with which a template frames the assistant's turns. */
typedef struct chat_framing {
    tkm_strings openers; /* What precedes a reply, in each setting. */
    /* The end-of-turn tokens, that of the last reply first. None where {% generation %} marks
     * turns. */
    tkm_strings closers;

    tkm_error refusal; /* Why no mask is safe; empty if they are. */
} chat_framing;

typedef struct chat_template {
    jinja_template jinja;
    const char *name;
    tkm_bytes source;
    /* Learnt by the first call that needs it. No lock guards it, so fork() cannot leave one held.
     */
    _Atomic(chat_framing *) framing;
} chat_template;

struct tkm_chat {
    const tkm_tokenizer *tokenizer;
    jinja_run memory;                  /* It holds the templates, and their variables. */
    chat_template *usual, *with_tools; /* One of them may be NULL. */
    size_t variables_size;             /* As JSON. The limits grow with it. */
    bool has_tools;                    /* Among those variables. */
    const char *continue_field;
    struct tm date;
    bool has_date;
    uint32_t flags;
    tkm_train_on train_on;
    tkm_isa isa;
};

/* Leaves the text in the run, and returns the template that it chose. */
chat_template *tkm_chat_render_in(jinja_run *run, const tkm_chat *chat,
                                  chat_conversation *conversation);

/* The same, with a given template, and regardless of the chat's flags and field to continue. */
void tkm_chat_run_template(jinja_run *run, const tkm_chat *chat, const chat_template *template,
                           const chat_conversation *conversation, bool adds_generation_prompt);

/* Fails if a {% generation %} block has no known place in the run's text. */
void tkm_chat_check_generated(jinja_run *run);

/* The template keeps the result. It fails only for want of memory. */
tkm_status tkm_chat_framing(const tkm_chat *chat, chat_template *template, const chat_framing **out,
                            tkm_error *error);
void tkm_chat_framing_free(chat_framing *framing);

/* Replaces the run's `generated` with the stretches of its text to train on, in order. */
void tkm_chat_find_turns(jinja_run *run, const tkm_chat *chat,
                         const chat_conversation *conversation, const chat_framing *framing);

static inline tkm_bytes chat_piece_text(const jinja_run *run, size_t index) {
    size_t end = index + 1 < run->pieces.size ? run->pieces.data[index + 1].begin : run->text.size;
    return tkm_bytes_slice(tkm_buffer_bytes(&run->text), run->pieces.data[index].begin, end);
}

#endif
