/* Expressions, from the tightest binding to the loosest. */
#include "chat/jinja/parser.h"

static jinja_node *constant(jinja_parser *parser, jinja_value value) {
    jinja_node *node = tkm_jinja_new_node(parser, JINJA_NODE_CONSTANT, NULL);
    node->value = value;
    return node;
}

/* Steps to the next item, or past `closer`. A comma may follow the last. */
static bool next_item(jinja_parser *parser, bool is_first, const char *closer) {
    if (jinja_accept(parser, closer)) return false;
    if (!is_first && !jinja_accept(parser, ",")) tkm_jinja_expect(parser, closer);
    return is_first || !jinja_accept(parser, closer);
}

static jinja_node *parse_collection(jinja_parser *parser, jinja_node_kind kind,
                                    const char *closer) {
    jinja_node *node = tkm_jinja_new_node(parser, kind, NULL);
    for (jinja_node **end = &node->items; next_item(parser, !node->items, closer);) {
        end = jinja_append(end, tkm_jinja_parse_expression(parser));
        if (kind != JINJA_NODE_DICT) continue;
        tkm_jinja_expect(parser, ":");
        end = jinja_append(end, tkm_jinja_parse_expression(parser));
    }
    return node;
}

static jinja_node *parse_word(jinja_parser *parser) {
    jinja_value word = tkm_jinja_advance(parser).value;
    if (jinja_is_word(word, "true") || jinja_is_word(word, "True"))
        return constant(parser, jinja_boolean(true));
    if (jinja_is_word(word, "false") || jinja_is_word(word, "False"))
        return constant(parser, jinja_boolean(false));
    if (jinja_is_word(word, "none") || jinja_is_word(word, "None"))
        return constant(parser, jinja_none());
    jinja_node *name = tkm_jinja_name_node(parser, word);
    tkm_jinja_note_read(parser, name);
    return name;
}

static bool is_at_string(const jinja_parser *parser) {
    return parser->token.kind == JINJA_TOKEN_LITERAL && parser->token.value.kind == JINJA_STRING;
}

static jinja_node *parse_primary(jinja_parser *parser) {
    if (parser->token.kind == JINJA_TOKEN_NAME) return parse_word(parser);
    if (is_at_string(parser)) {
        jinja_output_start opened = tkm_jinja_open(parser->run);
        while (is_at_string(parser)) tkm_jinja_write(parser->run, tkm_jinja_advance(parser).value);
        return constant(parser, tkm_jinja_close(parser->run, opened));
    }
    if (parser->token.kind == JINJA_TOKEN_LITERAL)
        return constant(parser, tkm_jinja_advance(parser).value);
    if (jinja_accept(parser, "[")) return parse_collection(parser, JINJA_NODE_LIST, "]");
    if (jinja_accept(parser, "{")) return parse_collection(parser, JINJA_NODE_DICT, "}");
    if (!jinja_accept(parser, "(")) tkm_jinja_unexpected(parser, "an expression");
    if (jinja_accept(parser, ")")) return tkm_jinja_new_node(parser, JINJA_NODE_TUPLE, NULL);
    jinja_node *inner = tkm_jinja_parse_tuple(parser, true);
    tkm_jinja_expect(parser, ")");
    return inner;
}

/* What follows a `(`. */
static jinja_node *parse_arguments(jinja_parser *parser) {
    jinja_node *first = NULL;
    jinja_node *keywords = NULL;
    bool unpacks = false;
    for (jinja_node **end = &first; next_item(parser, !first, ")");) {
        if (unpacks) jinja_fail(parser->run, "no argument can follow an unpacked dict");
        if (jinja_token_is(parser->token, "*"))
            jinja_unsupported(parser->run, "unpacking a list into arguments");
        if (jinja_accept(parser, "**")) {
            unpacks = true;
            jinja_node *dict = tkm_jinja_new_node(parser, JINJA_NODE_KEYWORD, NULL);
            dict->subject = tkm_jinja_parse_expression(parser);
            end = jinja_append(end, dict);
            continue;
        }
        if (parser->token.kind != JINJA_TOKEN_NAME ||
            !jinja_token_is(tkm_jinja_peek(parser), "=")) {
            if (keywords) tkm_jinja_unexpected(parser, "an argument with a name");
            end = jinja_append(end, tkm_jinja_parse_expression(parser));
            continue;
        }
        jinja_node *keyword = tkm_jinja_new_node(parser, JINJA_NODE_KEYWORD, NULL);
        keyword->value = tkm_jinja_advance(parser).value;
        for (const jinja_node *earlier = keywords; earlier; earlier = earlier->next)
            if (tkm_jinja_equal(parser->run, earlier->value, keyword->value))
                jinja_fail(parser->run, "the argument '%.*s' is repeated",
                           TKM_SHOW(jinja_bytes(keyword->value)));
        tkm_jinja_advance(parser);
        keyword->subject = tkm_jinja_parse_expression(parser);
        end = jinja_append(end, keyword);
        if (!keywords) keywords = keyword;
    }
    return first;
}

static jinja_node *parse_call(jinja_parser *parser, jinja_node *subject) {
    jinja_node *node = tkm_jinja_new_node(parser, JINJA_NODE_CALL, subject);
    node->items = parse_arguments(parser);
    return node;
}

static jinja_node *parse_bound(jinja_parser *parser) {
    bool is_empty = jinja_token_is(parser->token, ":") || jinja_token_is(parser->token, "]");
    return is_empty ? constant(parser, jinja_none()) : tkm_jinja_parse_expression(parser);
}

static jinja_node *parse_subscript(jinja_parser *parser, jinja_node *subject) {
    jinja_node *node = tkm_jinja_new_node(parser, JINJA_NODE_ITEM, subject);
    jinja_node *key = node->items = parse_bound(parser);
    if (jinja_accept(parser, ":")) {
        node->kind = JINJA_NODE_SLICE;
        key->next = parse_bound(parser);
        key->next->next =
            jinja_accept(parser, ":") ? parse_bound(parser) : constant(parser, jinja_none());
    } else if (key->kind == JINJA_NODE_CONSTANT) {
        node->builtin = tkm_jinja_find_method(key->value);
    }
    if (jinja_token_is(parser->token, ","))
        jinja_unsupported(parser->run, "an index of several parts");
    tkm_jinja_expect(parser, "]");
    return node;
}

static jinja_node *parse_attribute(jinja_parser *parser, jinja_node *subject) {
    jinja_node *node = tkm_jinja_new_node(parser, JINJA_NODE_ATTRIBUTE, subject);
    if (parser->token.value.kind == JINJA_INTEGER) {
        node->kind = JINJA_NODE_ITEM;
        node->items = constant(parser, tkm_jinja_advance(parser).value);
    } else {
        node->value = tkm_jinja_expect_name(parser);
        node->builtin = tkm_jinja_find_method(node->value);
    }
    return node;
}

static jinja_node *parse_postfix(jinja_parser *parser, jinja_node *node) {
    for (;;) {
        if (jinja_accept(parser, "."))
            node = parse_attribute(parser, node);
        else if (jinja_accept(parser, "["))
            node = parse_subscript(parser, node);
        else if (jinja_accept(parser, "("))
            node = parse_call(parser, node);
        else
            return node;
    }
}

static jinja_node *parse_builtin_name(jinja_parser *parser, jinja_node *subject, bool is_test) {
    jinja_node *node = tkm_jinja_new_node(parser, JINJA_NODE_BUILTIN, subject);
    node->value = tkm_jinja_expect_name(parser);
    tkm_bytes name = jinja_bytes(node->value);
    node->builtin =
        is_test ? tkm_jinja_find_builtin(tkm_jinja_tests, name) : tkm_jinja_find_filter(name);
    if (!node->builtin && !parser->place.is_conditional && !parser->unknown) parser->unknown = node;
    return node;
}

jinja_node *tkm_jinja_parse_filter(jinja_parser *parser, jinja_node *subject) {
    jinja_node *node = parse_builtin_name(parser, subject, false);
    if (jinja_accept(parser, "(")) node->items = parse_arguments(parser);
    return node;
}

static bool starts_bare_argument(jinja_token token) {
    if (token.kind == JINJA_TOKEN_NAME)
        return !jinja_token_is(token, "else") && !jinja_token_is(token, "or") &&
               !jinja_token_is(token, "and");
    return token.kind == JINJA_TOKEN_LITERAL || jinja_token_is(token, "[") ||
           jinja_token_is(token, "{");
}

static jinja_node *parse_test(jinja_parser *parser, jinja_node *subject) {
    bool is_negated = jinja_accept(parser, "not");
    jinja_node *node = parse_builtin_name(parser, subject, true);
    if (jinja_token_is(parser->token, "is"))
        jinja_fail(parser->run, "one test cannot follow another");
    if (jinja_accept(parser, "("))
        node->items = parse_arguments(parser);
    else if (starts_bare_argument(parser->token))
        node->items = parse_postfix(parser, parse_primary(parser));
    return is_negated ? tkm_jinja_new_node(parser, JINJA_NODE_NOT, node) : node;
}

static jinja_node *parse_signed(jinja_parser *parser) {
    bool is_minus = jinja_accept(parser, "-");
    if (!is_minus && !jinja_accept(parser, "+"))
        return parse_postfix(parser, parse_primary(parser));
    jinja_enter(parser->run);
    jinja_node *node = tkm_jinja_new_node(parser, is_minus ? JINJA_NODE_MINUS : JINJA_NODE_PLUS,
                                          parse_signed(parser));
    jinja_leave(parser->run);
    return node;
}

static jinja_node *parse_filtered(jinja_parser *parser) {
    for (jinja_node *node = parse_signed(parser);;) {
        if (jinja_accept(parser, "|"))
            node = tkm_jinja_parse_filter(parser, node);
        else if (jinja_accept(parser, "is"))
            node = parse_test(parser, node);
        else if (jinja_accept(parser, "("))
            node = parse_call(parser, node);
        else
            return node;
    }
}

typedef enum level { OR, AND, COMPARISON, SUM, JOINED, PRODUCT, POWER, OPERAND } level;

static bool accept_operator(jinja_parser *parser, level at, jinja_operator *operation) {
    // clang-format off
    static const struct { level at; const char *spelling; jinja_operator operation; } operators[] = {
        {OR, "or"}, {AND, "and"},
        {COMPARISON, "==", JINJA_EQUAL}, {COMPARISON, "!=", JINJA_UNEQUAL},
        {COMPARISON, "<", JINJA_LESS}, {COMPARISON, "<=", JINJA_AT_MOST},
        {COMPARISON, ">", JINJA_GREATER}, {COMPARISON, ">=", JINJA_AT_LEAST},
        {COMPARISON, "in", JINJA_IN}, {COMPARISON, "not", JINJA_NOT_IN},
        {SUM, "+", JINJA_ADD}, {SUM, "-", JINJA_SUBTRACT}, {JOINED, "~"},
        {PRODUCT, "*", JINJA_MULTIPLY}, {PRODUCT, "/", JINJA_DIVIDE},
        {PRODUCT, "//", JINJA_FLOOR_DIVIDE}, {PRODUCT, "%", JINJA_MODULO},
        {POWER, "**", JINJA_POWER}};
    // clang-format on
    for (size_t i = 0; i < TKM_COUNT(operators); i++) {
        if (operators[i].at != at || !jinja_accept(parser, operators[i].spelling)) continue;
        *operation = operators[i].operation;
        if (*operation == JINJA_NOT_IN) tkm_jinja_expect(parser, "in");
        return true;
    }
    return false;
}

/* A run of operators of one level is one node, so a long one needs no deep recursion. */
static jinja_node *parse_level(jinja_parser *parser, level at) {
    static const jinja_node_kind kinds[] = {
        JINJA_NODE_OR,     JINJA_NODE_AND,        JINJA_NODE_COMPARISON, JINJA_NODE_ARITHMETIC,
        JINJA_NODE_JOINED, JINJA_NODE_ARITHMETIC, JINJA_NODE_ARITHMETIC};
    if (at == OPERAND) return parse_filtered(parser);
    if (at == COMPARISON && jinja_accept(parser, "not")) {
        jinja_enter(parser->run);
        jinja_node *node = tkm_jinja_new_node(parser, JINJA_NODE_NOT, parse_level(parser, at));
        jinja_leave(parser->run);
        return node;
    }
    jinja_node *first = parse_level(parser, at + 1);
    jinja_operator operation;
    for (jinja_node *last = first; accept_operator(parser, at, &operation); last = last->next) {
        last->next = parse_level(parser, at + 1);
        last->next->joined_by = operation;
    }
    if (!first->next) return first;
    jinja_node *node = tkm_jinja_new_node(parser, kinds[at], NULL);
    node->line = first->line;
    node->items = first;
    return node;
}

jinja_node *tkm_jinja_parse_expression(jinja_parser *parser) {
    const jinja_node *unknown = parser->unknown;
    jinja_enter(parser->run);
    jinja_node *node = parse_level(parser, OR);
    while (jinja_accept(parser, "if")) {
        node = tkm_jinja_new_node(parser, JINJA_NODE_CHOICE, node);
        node->condition = parse_level(parser, OR);
        if (jinja_accept(parser, "else")) node->otherwise = tkm_jinja_parse_expression(parser);
        parser->unknown = unknown;
    }
    jinja_leave(parser->run);
    return node;
}

jinja_node *tkm_jinja_parse_tuple(jinja_parser *parser, bool allows_choice) {
    jinja_node *first =
        allows_choice ? tkm_jinja_parse_expression(parser) : parse_level(parser, OR);
    if (!jinja_token_is(parser->token, ",")) return first;
    jinja_node *tuple = tkm_jinja_new_node(parser, JINJA_NODE_TUPLE, NULL);
    jinja_node **end = jinja_append(&tuple->items, first);
    while (jinja_accept(parser, ",") && parser->token.kind != JINJA_TOKEN_CLOSE &&
           !jinja_token_is(parser->token, ")"))
        end = jinja_append(end, allows_choice ? tkm_jinja_parse_expression(parser)
                                              : parse_level(parser, OR));
    return tuple;
}
