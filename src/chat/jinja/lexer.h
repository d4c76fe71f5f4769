/* A template's source as tokens, with `trim_blocks` and `lstrip_blocks` on. */
#ifndef TKM_CHAT_JINJA_LEXER_H
#define TKM_CHAT_JINJA_LEXER_H

#include "chat/jinja/run.h"

typedef enum jinja_token_kind {
    JINJA_TOKEN_END,
    JINJA_TOKEN_TEXT,
    JINJA_TOKEN_PRINT,     /* {{ */
    JINJA_TOKEN_STATEMENT, /* {% */
    JINJA_TOKEN_CLOSE,     /* }} or %} */
    JINJA_TOKEN_NAME,
    JINJA_TOKEN_SIGN,
    JINJA_TOKEN_LITERAL
} jinja_token_kind;

typedef struct jinja_token {
    jinja_token_kind kind;
    unsigned line;
    jinja_value value; /* The spelling, except of a literal. */
} jinja_token;

/* It owns nothing, so a copy can look ahead. */
typedef struct jinja_lexer {
    jinja_run *run;
    jinja_value source;
    size_t at;
    unsigned line;
    const char *closer; /* Of the tag that is open; NULL in text. */
    size_t brackets;    /* While any is open, "}}" is two of them. */
} jinja_lexer;

/* Copies `source`, which is UTF-8, into the run. */
jinja_lexer tkm_jinja_start_lexer(jinja_run *run, tkm_bytes source);

jinja_token tkm_jinja_next_token(jinja_lexer *lexer);

#endif
