#include "chat/jinja/parser.h"

jinja_token tkm_jinja_advance(jinja_parser *parser) {
    jinja_token left = parser->token;
    parser->token = tkm_jinja_next_token(&parser->lexer);
    parser->run->line = parser->token.line;
    return left;
}

jinja_token tkm_jinja_peek(const jinja_parser *parser) {
    jinja_lexer ahead = parser->lexer;
    return tkm_jinja_next_token(&ahead);
}

void tkm_jinja_unexpected(jinja_parser *parser, const char *expected) {
    jinja_token found = parser->token;
    if (found.kind == JINJA_TOKEN_END)
        jinja_fail(parser->run, "the template ends before %s", expected);
    if (found.kind == JINJA_TOKEN_LITERAL)
        jinja_fail(parser->run, "expected %s, found %s", expected,
                   tkm_jinja_kind_name(found.value));
    jinja_fail(parser->run, "expected %s, found '%.*s'", expected,
               TKM_SHOW(jinja_bytes(found.value)));
}

void tkm_jinja_expect(jinja_parser *parser, const char *spelling) {
    if (jinja_accept(parser, spelling)) return;
    char quoted[32] = "'";
    memcpy(quoted + 1, spelling, strlen(spelling));
    quoted[strlen(quoted)] = '\'';
    tkm_jinja_unexpected(parser, quoted);
}

jinja_value tkm_jinja_expect_name(jinja_parser *parser) {
    if (parser->token.kind != JINJA_TOKEN_NAME) tkm_jinja_unexpected(parser, "a name");
    return tkm_jinja_advance(parser).value;
}

jinja_node *tkm_jinja_new_node(jinja_parser *parser, jinja_node_kind kind, jinja_node *subject) {
    jinja_node *node = tkm_jinja_alloc(parser->run, 1, sizeof *node);
    *node = (jinja_node){kind, .line = parser->token.line, .subject = subject};
    return node;
}

jinja_node *tkm_jinja_name_node(jinja_parser *parser, jinja_value name) {
    jinja_template *template = parser->template;
    jinja_run *run = parser->run;
    jinja_node *node = tkm_jinja_new_node(parser, JINJA_NODE_NAME, NULL);
    node->value = name;
    node->symbol = tkm_vocab_find(&template->names, jinja_bytes(name));
    if (node->symbol != TKM_NO_ID) return node;
    node->symbol = template->name_count++;
    jinja_check(run, tkm_vocab_add(&template->names, jinja_bytes(name), node->symbol, run->error));
    return node;
}

void tkm_jinja_note_read(jinja_parser *parser, const jinja_node *name) {
    if (name->symbol < JINJA_SYMBOL_COUNT) parser->implied |= 1U << name->symbol;
}
