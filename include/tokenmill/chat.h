/** Conversations to text and ids, by a model's chat template. docs/chat.md has the details. */
#ifndef TOKENMILL_CHAT_H
#define TOKENMILL_CHAT_H

#include "tokenmill/tokenizer.h"

/** A parsed template with its options. It is immutable, so any number of threads may share it. */
typedef struct tkm_chat tkm_chat;

enum {
    /** Ends with the header of the assistant's next turn: `add_generation_prompt=True`. */
    TKM_CHAT_GENERATION_PROMPT = 1,
    /** A special token's spelling inside a conversation stays text; the template's own do not. */
    TKM_CHAT_SPECIAL_AS_TEXT = 2,
    /** Reads a record as pack does: in any usual form, fitted to the template, and refused if the
     *  template loses a part of it. A mask implies this. */
    TKM_CHAT_FOR_TRAINING = 4,
    /** Where the template has no place for reasoning, it goes between <think> tags in the reply. */
    TKM_CHAT_INLINE_REASONING = 8,
    /** Leaves all reasoning out. */
    TKM_CHAT_DROP_REASONING = 16
};

/** Which tokens a mask marks. */
typedef enum tkm_train_on {
    TKM_TRAIN_ON_ASSISTANT = 0, /**< Each assistant turn's content and its end-of-turn token. */
    TKM_TRAIN_ON_LAST = 1,      /**< Those of the last assistant turn. */
    TKM_TRAIN_ON_ALL = 2        /**< Every token. */
} tkm_train_on;

typedef struct tkm_chat_options {
    size_t struct_size;
    /** A template's text. With NULL `data`, the tokenizer's template is used. */
    tkm_bytes source;
    /** With `source`, what messages call it. Otherwise one of the tokenizer's named templates; NULL
     *  takes "tool_use", if there is one, for a conversation with tools, and else "default". */
    const char *name;
    /** A JSON object of further variables, such as "tools", "documents" or "enable_thinking". They
     *  override the tokenizer's special tokens. May be empty. */
    tkm_bytes variables;
    /** What strftime_now() sees: "YYYY-MM-DD" or "YYYY-MM-DDTHH:MM:SS". NULL means local time. */
    const char *date;
    /** Ends the text inside this field of the last message, usually "content", so that a model can
     *  go on with it: `continue_final_message`. May be NULL. */
    const char *continue_field;
    uint32_t flags; /**< TKM_CHAT_* bits. */
    tkm_train_on train_on;
    /** A JSON object that names a record's fields, as in {"prompt": "question", "completion":
     *  "answer"}. "" ignores a field. May be empty. */
    tkm_bytes columns;
} tkm_chat_options;
#define TKM_CHAT_OPTIONS_INIT                                                                      \
    { sizeof(tkm_chat_options) }

/** Keeps nothing of `options`, which may be NULL. The tokenizer must outlive the result, and stay
 *  unchanged; it may be NULL if `source` is given and only text is wanted. */
TKM_API tkm_status tkm_chat_create(const tkm_tokenizer *tokenizer, const tkm_chat_options *options,
                                   tkm_chat **out, tkm_error *error);
TKM_API void tkm_chat_free(tkm_chat *chat);

/** Whether the template mentions strftime_now, so that its text may depend on the date. */
TKM_API bool tkm_chat_uses_date(const tkm_chat *chat);

/** Whether the template marks the assistant's part with {% generation %}. */
TKM_API bool tkm_chat_has_generation_tags(const tkm_chat *chat);

/** Tries sample conversations. TKM_ERR_UNSUPPORTED, with the reason, unless masks are safe. */
TKM_API tkm_status tkm_chat_check_masks(const tkm_chat *chat, tkm_error *error);

/** Stretches of a text, in bytes. Start from {0}, and release `data` with tkm_free(). */
typedef struct tkm_chat_span {
    size_t begin, end;
} tkm_chat_span;
typedef struct tkm_chat_spans {
    tkm_chat_span *data;
    size_t size, capacity;
} tkm_chat_spans;

/* A `conversation` is JSON: a list of messages, or a record with "messages", ShareGPT's
 * "conversations", or "prompt" and "completion". A record may also have "tools", "documents" and
 * "chat_template_kwargs", which override the options' variables.
 *
 * A conversation that is malformed, or on which the template fails, is TKM_ERR_FORMAT. One of which
 * the template loses a part is TKM_ERR_UNSUPPORTED. On failure the outputs keep their sizes. */

/** Appends the text and, unless `generated` is NULL, the places in it of {% generation %} blocks,
 *  counted from the start of this text. */
TKM_API tkm_status tkm_chat_render(const tkm_chat *chat, tkm_bytes conversation, tkm_buffer *text,
                                   tkm_chat_spans *generated, tkm_error *error);

/** Appends the text's ids, as `apply_chat_template` gives them. Unless `mask` is NULL, appends a
 *  byte to it for each: 1 where `train_on` marks the token, else 0. */
TKM_API tkm_status tkm_chat_encode(const tkm_chat *chat, tkm_bytes conversation, tkm_ids *ids,
                                   tkm_buffer *mask, tkm_error *error);

#endif
