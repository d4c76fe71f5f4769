/* What the parsers of statements and of expressions share. */
#ifndef TKM_CHAT_JINJA_PARSER_H
#define TKM_CHAT_JINJA_PARSER_H

#include "chat/jinja/lexer.h"
#include "chat/jinja/syntax.h"
#include "chat/jinja/template.h"

/* What encloses the place being parsed. A block saves and restores it. */
typedef struct jinja_place {
    bool is_conditional; /* There, an unknown filter fails only when it is reached. */
    bool is_in_loop;
} jinja_place;

typedef struct jinja_parser {
    jinja_run *run;
    jinja_template *template;
    jinja_lexer lexer;
    jinja_token token;
    jinja_place place;
    unsigned implied;          /* Of the macro being parsed. */
    const jinja_node *unknown; /* The first unknown filter or test that is not conditional. */
} jinja_parser;

jinja_token tkm_jinja_advance(jinja_parser *parser); /* Returns the token that it leaves. */
jinja_token tkm_jinja_peek(const jinja_parser *parser);

static inline bool jinja_token_is(jinja_token token, const char *spelling) {
    return (token.kind == JINJA_TOKEN_NAME || token.kind == JINJA_TOKEN_SIGN) &&
           token.value.text[0] == spelling[0] && jinja_is_word(token.value, spelling);
}

static inline bool jinja_accept(jinja_parser *parser, const char *spelling) {
    if (!jinja_token_is(parser->token, spelling)) return false;
    tkm_jinja_advance(parser);
    return true;
}

_Noreturn void tkm_jinja_unexpected(jinja_parser *parser, const char *expected);
void tkm_jinja_expect(jinja_parser *parser, const char *spelling);
jinja_value tkm_jinja_expect_name(jinja_parser *parser);

jinja_node *tkm_jinja_new_node(jinja_parser *parser, jinja_node_kind kind, jinja_node *subject);
jinja_node *tkm_jinja_name_node(jinja_parser *parser, jinja_value name);
void tkm_jinja_note_read(jinja_parser *parser, const jinja_node *name);

/* Appends to a list, and returns its new end. */
static inline jinja_node **jinja_append(jinja_node **end, jinja_node *node) {
    *end = node;
    return &node->next;
}

jinja_node *tkm_jinja_parse_expression(jinja_parser *parser);

/* One expression, or several with commas. Without `allows_choice`, it ends before an `if`. */
jinja_node *tkm_jinja_parse_tuple(jinja_parser *parser, bool allows_choice);

/* What follows a `|`. */
jinja_node *tkm_jinja_parse_filter(jinja_parser *parser, jinja_node *subject);

/* The last step, on the whole template; hiding.c gives the reason. */
void tkm_jinja_hide_names(jinja_parser *parser, jinja_node **body);

#endif
