/* Tags, and the template as a whole. */
#include "chat/jinja/parser.h"

static jinja_node *parse_statements(jinja_parser *parser);

static void expect_close(jinja_parser *parser) {
    if (parser->token.kind != JINJA_TOKEN_CLOSE) tkm_jinja_unexpected(parser, "the end of the tag");
    tkm_jinja_advance(parser);
}

/* From the end of the opening tag to the name of the tag that ends the body. */
static jinja_node *parse_body(jinja_parser *parser) {
    jinja_accept(parser, ":");
    expect_close(parser);
    jinja_enter(parser->run);
    jinja_node *body = parse_statements(parser);
    jinja_leave(parser->run);
    return body;
}

static void enter_scope(jinja_parser *parser, bool is_in_loop) {
    parser->place = (jinja_place){.is_in_loop = is_in_loop};
}

static jinja_node *parse_new_name(jinja_parser *parser) {
    static const char *const constants[] = {"true", "false", "none", "True", "False", "None"};
    for (size_t i = 0; i < TKM_COUNT(constants); i++)
        if (jinja_token_is(parser->token, constants[i])) tkm_jinja_unexpected(parser, "a name");
    return tkm_jinja_name_node(parser, tkm_jinja_expect_name(parser));
}

static jinja_node *parse_target(jinja_parser *parser, bool allows_attribute);

static jinja_node *parse_single_target(jinja_parser *parser, bool allows_attribute) {
    if (jinja_accept(parser, "(")) {
        jinja_enter(parser->run);
        jinja_node *inner = parse_target(parser, false);
        jinja_leave(parser->run);
        tkm_jinja_expect(parser, ")");
        return inner;
    }
    jinja_node *name = parse_new_name(parser);
    if (!allows_attribute || !jinja_accept(parser, ".")) return name;
    tkm_jinja_note_read(parser, name);
    jinja_node *attribute = tkm_jinja_new_node(parser, JINJA_NODE_ATTRIBUTE, name);
    attribute->value = tkm_jinja_expect_name(parser);
    return attribute;
}

static jinja_node *parse_target(jinja_parser *parser, bool allows_attribute) {
    jinja_node *first = parse_single_target(parser, allows_attribute);
    if (!jinja_token_is(parser->token, ",")) return first;
    jinja_node *tuple = tkm_jinja_new_node(parser, JINJA_NODE_TUPLE, NULL);
    jinja_node **end = jinja_append(&tuple->items, first);
    while (jinja_accept(parser, ",") && !jinja_token_is(parser->token, ")"))
        end = jinja_append(end, parse_single_target(parser, allows_attribute));
    return tuple;
}

/* Filters, and the body whose output goes through them. */
static jinja_node *parse_capture(jinja_parser *parser, bool starts_with_filter, const char *end) {
    jinja_node *capture = tkm_jinja_new_node(parser, JINJA_NODE_CAPTURE, NULL);
    enter_scope(parser, false);
    jinja_node *node = starts_with_filter ? tkm_jinja_parse_filter(parser, capture) : capture;
    while (jinja_accept(parser, "|")) node = tkm_jinja_parse_filter(parser, node);
    capture->body = parse_body(parser);
    tkm_jinja_expect(parser, end);
    return node;
}

static void parse_set(jinja_parser *parser, jinja_node *node) {
    node->items = parse_target(parser, true);
    node->subject = jinja_accept(parser, "=") ? tkm_jinja_parse_tuple(parser, true)
                                              : parse_capture(parser, false, "endset");
}

static void parse_filter_block(jinja_parser *parser, jinja_node *node) {
    node->subject = parse_capture(parser, true, "endfilter");
}

static void parse_print(jinja_parser *parser, jinja_node *node) {
    node->subject = tkm_jinja_parse_expression(parser);
}

static void parse_if(jinja_parser *parser, jinja_node *node) {
    parser->place.is_conditional = true;
    for (;; node = node->otherwise) {
        node->condition = tkm_jinja_parse_tuple(parser, false);
        node->body = parse_body(parser);
        if (!jinja_accept(parser, "elif")) break;
        node->otherwise = tkm_jinja_new_node(parser, JINJA_NODE_IF, NULL);
    }
    if (jinja_accept(parser, "else")) node->otherwise = parse_body(parser);
    tkm_jinja_expect(parser, "endif");
}

static void parse_for(jinja_parser *parser, jinja_node *node) {
    bool was_in_loop = parser->place.is_in_loop;
    node->items = parse_target(parser, false);
    tkm_jinja_expect(parser, "in");
    node->subject = tkm_jinja_parse_tuple(parser, false);
    enter_scope(parser, true);
    if (jinja_accept(parser, "if")) node->condition = tkm_jinja_parse_expression(parser);
    node->is_recursive = jinja_accept(parser, "recursive");
    node->body = parse_body(parser);
    enter_scope(parser, was_in_loop && !node->is_recursive);
    if (jinja_accept(parser, "else")) node->otherwise = parse_body(parser);
    tkm_jinja_expect(parser, "endfor");
}

static void parse_with(jinja_parser *parser, jinja_node *node) {
    for (jinja_node **end = &node->items; parser->token.kind != JINJA_TOKEN_CLOSE;) {
        if (node->items) tkm_jinja_expect(parser, ",");
        jinja_node *set = tkm_jinja_new_node(parser, JINJA_NODE_SET, NULL);
        set->items = parse_target(parser, false);
        tkm_jinja_expect(parser, "=");
        set->subject = tkm_jinja_parse_expression(parser);
        end = jinja_append(end, set);
    }
    enter_scope(parser, parser->place.is_in_loop);
    node->body = parse_body(parser);
    tkm_jinja_expect(parser, "endwith");
}

static void parse_generation(jinja_parser *parser, jinja_node *node) {
    parser->template->has_generation_tags = true;
    enter_scope(parser, false);
    node->body = parse_body(parser);
    tkm_jinja_expect(parser, "endgeneration");
}

/* What follows a `(`. */
static void parse_parameters(jinja_parser *parser, jinja_node *macro) {
    bool has_defaults = false;
    for (jinja_node **end = &macro->items; !jinja_accept(parser, ")");) {
        if (end != &macro->items) tkm_jinja_expect(parser, ",");
        jinja_node *name = parse_new_name(parser);
        *end = name;
        for (const jinja_node *earlier = macro->items; earlier != name; earlier = earlier->next)
            if (tkm_jinja_equal(parser->run, earlier->value, name->value))
                jinja_fail(parser->run, "a parameter is repeated");
        if (has_defaults || jinja_token_is(parser->token, "=")) {
            tkm_jinja_expect(parser, "=");
            name->subject = tkm_jinja_parse_expression(parser);
            has_defaults = true;
        }
        end = &name->next;
    }
}

static void parse_macro_body(jinja_parser *parser, jinja_node *macro, const char *end) {
    unsigned outer = parser->implied;
    parser->implied = 0;
    enter_scope(parser, false);
    macro->body = parse_body(parser);
    macro->implied = parser->implied;
    for (const jinja_node *name = macro->items; name; name = name->next)
        if (name->symbol < JINJA_SYMBOL_COUNT) macro->implied &= ~(1U << name->symbol);
    parser->implied |= outer;
    tkm_jinja_expect(parser, end);
}

static void parse_macro(jinja_parser *parser, jinja_node *node) {
    node->items = parse_new_name(parser);
    node->subject = tkm_jinja_new_node(parser, JINJA_NODE_MACRO, NULL);
    tkm_jinja_expect(parser, "(");
    enter_scope(parser, false);
    parse_parameters(parser, node->subject);
    parse_macro_body(parser, node->subject, "endmacro");
}

/* The body becomes a macro, which the call gets as its argument `caller`. */
static void parse_call_block(jinja_parser *parser, jinja_node *node) {
    jinja_node *macro = tkm_jinja_new_node(parser, JINJA_NODE_MACRO, NULL);
    if (jinja_accept(parser, "(")) parse_parameters(parser, macro);
    node->subject = tkm_jinja_parse_expression(parser);
    if (node->subject->kind != JINJA_NODE_CALL) jinja_fail(parser->run, "expected a call");
    jinja_node **end = &node->subject->items;
    while (*end) end = &(*end)->next;
    *end = tkm_jinja_new_node(parser, JINJA_NODE_KEYWORD, macro);
    (*end)->value = jinja_word("caller");
    parse_macro_body(parser, macro, "endcall");
}

static void parse_loop_control(jinja_parser *parser, jinja_node *node) {
    (void)node;
    if (!parser->place.is_in_loop)
        jinja_fail(parser->run, "there is no loop here to break or continue");
}

static const struct tag {
    const char *name;
    jinja_node_kind kind;
    void (*parse)(jinja_parser *parser, jinja_node *node); /* NULL for one that is not supported. */
} tags[] = {
    {"if", JINJA_NODE_IF, parse_if},
    {"set", JINJA_NODE_SET, parse_set},
    {"for", JINJA_NODE_FOR, parse_for},
    {"macro", JINJA_NODE_SET, parse_macro},
    {"call", JINJA_NODE_PRINT, parse_call_block},
    {"filter", JINJA_NODE_PRINT, parse_filter_block},
    {"print", JINJA_NODE_PRINT, parse_print},
    {"with", JINJA_NODE_WITH, parse_with},
    {"generation", JINJA_NODE_GENERATION, parse_generation},
    {"break", JINJA_NODE_BREAK, parse_loop_control},
    {"continue", JINJA_NODE_CONTINUE, parse_loop_control},
    {"autoescape"},
    {"block"},
    {"extends"},
    {"from"},
    {"import"},
    {"include"},
};

/* NULL if the tag starts no statement, as one that ends a body does not. */
static jinja_node *parse_tag(jinja_parser *parser) {
    for (const struct tag *tag = tags; tag < tags + TKM_COUNT(tags); tag++) {
        if (!jinja_token_is(parser->token, tag->name)) continue;
        if (!tag->parse) jinja_unsupported(parser->run, "the tag '%s'", tag->name);
        jinja_node *node = tkm_jinja_new_node(parser, tag->kind, NULL);
        tkm_jinja_advance(parser);
        jinja_place place = parser->place;
        tag->parse(parser, node);
        parser->place = place;
        expect_close(parser);
        return node;
    }
    return NULL;
}

static jinja_node *parse_statements(jinja_parser *parser) {
    jinja_node *first = NULL;
    for (jinja_node **end = &first; parser->token.kind != JINJA_TOKEN_END;) {
        jinja_node *node = parser->token.kind == JINJA_TOKEN_STATEMENT
                               ? NULL
                               : tkm_jinja_new_node(parser, JINJA_NODE_PRINT, NULL);
        jinja_token opener = tkm_jinja_advance(parser);
        if (!node) {
            node = parse_tag(parser);
            if (!node) break;
        } else if (opener.kind == JINJA_TOKEN_PRINT) {
            node->subject = tkm_jinja_parse_tuple(parser, true);
            expect_close(parser);
        } else {
            if (opener.value.size == 0) continue;
            node->subject = tkm_jinja_new_node(parser, JINJA_NODE_CONSTANT, NULL);
            node->subject->value = opener.value;
        }
        end = jinja_append(end, node);
    }
    return first;
}

static void define_functions(jinja_run *run, jinja_template *template) {
    size_t count = template->name_count;
    template->globals = tkm_jinja_alloc(run, count, sizeof *template->globals);
    memset(template->globals, 0, count * sizeof *template->globals);
    for (const jinja_builtin *builtin = tkm_jinja_globals; builtin->name; builtin++)
        tkm_jinja_define(template, template->globals, tkm_bytes_of(builtin->name),
                         tkm_jinja_new_function(run, builtin, jinja_none()));
}

void tkm_jinja_parse(jinja_run *run, tkm_bytes source, jinja_template *template) {
    static const char *const fixed_names[JINJA_SYMBOL_COUNT] = {"loop", "caller", "varargs",
                                                                "kwargs"};
    run->line = 1;
    if (source.size > JINJA_MAX_SOURCE)
        tkm_jinja_fail_as(run, TKM_ERR_LIMIT, "a template is limited to %zu MiB",
                          JINJA_MAX_SOURCE >> 20);
    size_t valid = tkm_utf8_valid_prefix(TKM_ISA_SCALAR, source);
    for (size_t i = 0; i < valid && valid < source.size; i++) run->line += source.data[i] == '\n';
    if (valid < source.size) jinja_fail(run, "the template is not valid UTF-8; save it as UTF-8");

    jinja_parser parser = {run, template, tkm_jinja_start_lexer(run, source)};
    for (size_t i = 0; i < JINJA_SYMBOL_COUNT; i++)
        tkm_jinja_name_node(&parser, jinja_word(fixed_names[i]));
    tkm_jinja_advance(&parser);
    jinja_node *body = parse_statements(&parser);
    if (parser.token.kind != JINJA_TOKEN_END)
        tkm_jinja_unexpected(&parser, "a tag that starts a statement");
    if (parser.unknown) {
        run->line = parser.unknown->line;
        jinja_fail(run, "there is no filter or test '%.*s'",
                   TKM_SHOW(jinja_bytes(parser.unknown->value)));
    }
    tkm_jinja_hide_names(&parser, &body);
    template->body = body;
    run->line = 0;
    define_functions(run, template);
}

void tkm_jinja_template_free(jinja_template *template) {
    tkm_vocab_free(&template->names);
}

bool tkm_jinja_mentions(const jinja_template *template, const char *name) {
    return tkm_vocab_find(&template->names, tkm_bytes_of(name)) != TKM_NO_ID;
}

void tkm_jinja_define(const jinja_template *template, jinja_value *globals, tkm_bytes name,
                      jinja_value value) {
    uint32_t symbol = tkm_vocab_find(&template->names, name);
    if (symbol != TKM_NO_ID) globals[symbol] = value;
}
