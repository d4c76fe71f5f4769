#include "chat/jinja/condition.h"

#include <stdlib.h>
#include <strings.h>

#include "base/json_scan.h"
#include "chat/jinja/interpreter.h"
#include "chat/jinja/template.h"

struct jinja_condition {
    jinja_run run; /* Holds the tree. */
    jinja_template template;
    char *source;
    jinja_node *expression;
    TKM_ARRAY(const char *) fields; /* Field I is the variable number I. */
    tkm_arena names;
    tkm_isa isa;
};

struct jinja_tester {
    jinja_run run; /* First, so that check_field() finds the tester from it. */
    const jinja_condition *condition;
    const tkm_record *record;
    bool holds;
};

/* What the expression does with a field. */
typedef enum field_use {
    AS_VALUE,       /* A CSV cell is read as the number, boolean or null that it spells. */
    AS_TEXT,        /* A CSV cell stays text, even "007" or "1984". */
    AS_OBJECT,      /* One of its members is asked for, so a string of JSON is read as JSON. */
    AS_MAYBE,       /* It may be missing. */
    AS_MAYBE_OBJECT /* It may be missing, and one of its members is asked for. */
} field_use;

static bool is_word_in_any_case(tkm_bytes text, const char *word) {
    return text.size == strlen(word) && strncasecmp(text.data, word, text.size) == 0;
}

static size_t count_digits(tkm_bytes text, size_t from) {
    size_t at = from;
    while (at < text.size && text.data[at] >= '0' && text.data[at] <= '9') at++;
    return at - from;
}

/* Spreadsheets and people also write +3, 007, .5 and 5., which JSON does not allow. */
static tkm_bytes as_json_number(jinja_run *run, tkm_bytes text) {
    size_t at = text.data[0] == '+' || text.data[0] == '-';
    size_t whole = count_digits(text, at), end = at + whole;
    bool has_point = end < text.size && text.data[end] == '.';
    size_t fraction = has_point ? count_digits(text, end + 1) : 0;
    if (whole + fraction == 0) return text;
    char *number = tkm_jinja_alloc(run, text.size + 1, 1), *to = number;
    if (text.data[0] == '-') *to++ = '-';
    while (at < end && text.data[at] == '0') at++;
    if (at == end) *to++ = '0';
    for (; at < text.size; at++)
        if (at != end || !has_point || fraction > 0) *to++ = text.data[at];
    return (tkm_bytes){number, (size_t)(to - number)};
}

/* The JSON value of that kind which `text` spells, or else `otherwise`. */
static jinja_value spelled_value(jinja_run *run, tkm_bytes text, tkm_json_kind kind,
                                 jinja_value otherwise) {
    tkm_json json = tkm_json_start(text, TKM_ISA_SCALAR, NULL);
    bool is_spelled = tkm_json_peek(&json) == kind && tkm_json_skip(&json, NULL) == TKM_OK &&
                      tkm_json_finish(&json) == TKM_OK;
    return is_spelled ? tkm_jinja_read_json(run, text, TKM_ISA_SCALAR) : otherwise;
}

static jinja_value cell_value(jinja_tester *tester, jinja_value cell) {
    tkm_bytes text = jinja_bytes(cell);
    if (text.size == 0) return jinja_none();
    if (is_word_in_any_case(text, "true")) return jinja_boolean(true);
    if (is_word_in_any_case(text, "false")) return jinja_boolean(false);
    return spelled_value(&tester->run, as_json_number(&tester->run, text), TKM_JSON_NUMBER, cell);
}

/* A filter that is put behind every read of a field. */
static jinja_value check_field(jinja_run *run, jinja_value value, const jinja_args *args) {
    jinja_tester *tester = (jinja_tester *)run;
    tkm_field_types types = tester->record->field_types;
    field_use use = (field_use)args->variant;
    if (types == TKM_FIELDS_OF_CSV && value.kind == JINJA_STRING && use != AS_TEXT &&
        use != AS_OBJECT)
        value = cell_value(tester, value);
    if ((use == AS_OBJECT || use == AS_MAYBE_OBJECT) && value.kind == JINJA_STRING)
        value = spelled_value(run, jinja_bytes(value), TKM_JSON_OBJECT, value);
    if (use == AS_MAYBE_OBJECT && value.kind <= JINJA_NONE)
        return jinja_sequence(JINJA_DICT, NULL, 0);
    if (use == AS_MAYBE && value.kind == JINJA_NONE && types != TKM_FIELDS_OF_JSON)
        return jinja_undefined(jinja_none());
    if (use == AS_MAYBE || value.kind != JINJA_UNDEFINED) return value;
    if (jinja_bytes(value).size == 0)
        tkm_jinja_fail_as(run, TKM_ERR_NOT_FOUND, "the record has no item at that index");
    tkm_jinja_fail_as(run, TKM_ERR_NOT_FOUND, "the record has no field \"%.*s\"",
                      TKM_SHOW(jinja_bytes(value)));
}

static jinja_value is_present(jinja_run *run, jinja_value value, const jinja_args *args) {
    (void)run, (void)args;
    return jinja_boolean(value.kind != JINJA_UNDEFINED);
}

static jinja_node *new_node(jinja_run *run, jinja_node node) {
    jinja_node *copy = tkm_jinja_alloc(run, 1, sizeof *copy);
    *copy = node;
    return copy;
}

static void add_check(jinja_run *run, jinja_node *node, field_use use) {
    static const jinja_builtin checks[] = {{"field", check_field, .variant = AS_VALUE},
                                           {"field", check_field, .variant = AS_TEXT},
                                           {"field", check_field, .variant = AS_OBJECT},
                                           {"field", check_field, .variant = AS_MAYBE},
                                           {"field", check_field, .variant = AS_MAYBE_OBJECT}};
    jinja_node *read = new_node(run, *node);
    *node = (jinja_node){JINJA_NODE_BUILTIN, read->joined_by, .builtin = &checks[use],
                         .subject = read, .next = read->next};
}

static uint32_t field_number(jinja_condition *self, tkm_bytes name) {
    for (size_t i = 0; i < self->fields.size; i++)
        if (tkm_bytes_is(name, self->fields.data[i])) return (uint32_t)i;
    enum { MOST_FIELDS = 256 };
    if (self->fields.size == MOST_FIELDS)
        tkm_jinja_fail_as(&self->run, TKM_ERR_LIMIT, "it names more than %d fields", MOST_FIELDS);
    const char *copy = tkm_arena_copy(&self->names, name);
    jinja_check(&self->run, copy ? TKM_PUSH(&self->fields, self->run.error, copy)
                                 : tkm_fail_memory(self->run.error));
    return (uint32_t)self->fields.size - 1;
}

static bool is_string_constant(const jinja_node *node) {
    if (node->kind == JINJA_NODE_LIST || node->kind == JINJA_NODE_TUPLE) node = node->items;
    return node && node->kind == JINJA_NODE_CONSTANT && node->value.kind == JINJA_STRING;
}

static field_use use_of_subject(const jinja_node *node, field_use use) {
    static const char *const askers[] = {"defined", "undefined", "default", "d"};
    static const char *const takers_of_numbers[] = {"abs", "round"};
    if (node->kind == JINJA_NODE_ATTRIBUTE || node->kind == JINJA_NODE_ITEM) {
        if (use >= AS_MAYBE) return AS_MAYBE_OBJECT;
        return node->kind == JINJA_NODE_ATTRIBUTE || is_string_constant(node->items) ? AS_OBJECT
                                                                                     : AS_TEXT;
    }
    if (node->kind == JINJA_NODE_SLICE) return AS_TEXT;
    if (node->kind != JINJA_NODE_BUILTIN) return AS_VALUE;
    if (!node->builtin) return AS_TEXT;
    const char *name = node->builtin->name;
    for (size_t i = 0; i < TKM_COUNT(askers); i++)
        if (strcmp(name, askers[i]) == 0) return AS_MAYBE;
    for (size_t i = 0; i < TKM_COUNT(takers_of_numbers); i++)
        if (strcmp(name, takers_of_numbers[i]) == 0) return AS_VALUE;
    bool is_test = node->builtin == tkm_jinja_find_builtin(tkm_jinja_tests, tkm_bytes_of(name));
    return is_test && !(node->items && is_string_constant(node->items)) ? AS_VALUE : AS_TEXT;
}

static field_use use_of_items(const jinja_node *node) {
    if (node->kind == JINJA_NODE_JOINED) return AS_TEXT;
    for (const jinja_node *at = node->items; at && node->kind == JINJA_NODE_COMPARISON;
         at = at->next)
        if (is_string_constant(at)) return AS_TEXT;
    return AS_VALUE;
}

/* `field("Quality Score")` reads a field whose name is no identifier. */
static void name_quoted_field(jinja_run *run, jinja_node *call) {
    const jinja_node *argument = call->items;
    if (!jinja_is_word(call->subject->value, "field") || !argument || argument->next ||
        argument->kind != JINJA_NODE_CONSTANT || argument->value.kind != JINJA_STRING)
        jinja_fail(run, "its only function is field(\"NAME\"); filters follow a value, as in "
                        "text|length");
    *call = (jinja_node){JINJA_NODE_NAME, call->joined_by, .value = argument->value,
                         .next = call->next};
}

/* "meta.language" for the node of `meta.language`; no `data` for any other kind of node. */
static tkm_bytes dotted_name(jinja_run *run, const jinja_node *node) {
    enum { MOST_DOTS = 8 };
    size_t dots = 0, size = 0;
    const jinja_node *at = node;
    for (; at->kind == JINJA_NODE_ATTRIBUTE && dots < MOST_DOTS; at = at->subject, dots++)
        size += 1 + jinja_bytes(at->value).size;
    if (dots == 0 || at->kind != JINJA_NODE_NAME) return (tkm_bytes){0};
    size += jinja_bytes(at->value).size;
    char *name = tkm_jinja_alloc(run, size, 1), *to = name + size;
    for (at = node;; at = at->subject) {
        tkm_bytes part = jinja_bytes(at->value);
        memcpy(to -= part.size, part.data, part.size);
        if (at->kind == JINJA_NODE_NAME) return (tkm_bytes){name, size};
        *--to = '.';
    }
}

/* A flattened table has a column "meta.language". As with --field, that name is tried first. */
static void prefer_flat_field(jinja_condition *self, jinja_node *node, tkm_bytes name) {
    static const jinja_builtin presence = {"field", is_present};
    jinja_run *run = &self->run;
    jinja_node *flat = new_node(run, (jinja_node){JINJA_NODE_NAME, .value = jinja_string(name),
                                                  .symbol = field_number(self, name)});
    jinja_node *nested = new_node(run, *node);
    nested->next = NULL;
    jinja_node *has_flat =
        new_node(run, (jinja_node){JINJA_NODE_BUILTIN, .builtin = &presence, .subject = flat});
    *node = (jinja_node){JINJA_NODE_CHOICE,     node->joined_by,     .subject = flat,
                         .condition = has_flat, .otherwise = nested, .next = node->next};
}

/* NOLINTNEXTLINE(misc-no-recursion): jinja_enter() limits the depth. */
static void check_reads(jinja_condition *self, jinja_node *node, field_use use) {
    if (!node) return;
    jinja_run *run = &self->run;
    jinja_enter(run);
    node->line = 0;
    if (node->kind == JINJA_NODE_NAME && jinja_is_word(node->value, "null"))
        *node = (jinja_node){JINJA_NODE_CONSTANT, node->joined_by, .value = jinja_none(),
                             .next = node->next};
    tkm_bytes flat_name = dotted_name(run, node);
    if (node->kind == JINJA_NODE_CALL && node->subject->kind == JINJA_NODE_NAME)
        name_quoted_field(run, node);
    if (node->kind == JINJA_NODE_CALL && node->subject->kind == JINJA_NODE_ATTRIBUTE) {
        node->subject->line = 0;
        check_reads(self, node->subject->subject, AS_TEXT);
    } else {
        check_reads(self, node->subject, use_of_subject(node, use));
    }
    field_use item_use = use_of_items(node);
    for (jinja_node *item = node->items; item; item = item->next) check_reads(self, item, item_use);
    check_reads(self, node->condition, AS_VALUE);
    check_reads(self, node->otherwise, AS_VALUE);

    bool reads_member = node->kind == JINJA_NODE_ATTRIBUTE || node->kind == JINJA_NODE_ITEM;
    /* Where it is not called, `meta.items` is a field and not the method of that name. */
    if (reads_member) node->builtin = NULL;
    if (node->kind == JINJA_NODE_NAME) node->symbol = field_number(self, jinja_bytes(node->value));
    if (flat_name.data) prefer_flat_field(self, node, flat_name);
    if (reads_member || node->kind == JINJA_NODE_NAME) add_check(run, node, use);
    jinja_leave(run);
}

static void parse(jinja_run *run, void *context) {
    jinja_condition *self = context;
    tkm_jinja_parse(run, tkm_bytes_of(self->source), &self->template);
    const jinja_node *body = self->template.body;
    if (!body || body->kind != JINJA_NODE_PRINT || body->next ||
        body->subject->kind == JINJA_NODE_TUPLE)
        jinja_fail(run, "it must be one expression; join conditions with `and` or `or`");
    self->expression = body->subject;
    check_reads(self, self->expression, AS_VALUE);
    if (self->fields.size == 0) jinja_fail(run, "it reads no field; are there quotes too many?");
    jinja_check(run, TKM_PUSH(&self->fields, run->error, NULL));
}

tkm_status tkm_condition_parse(const char *expression, jinja_condition **out, tkm_error *error) {
    jinja_condition *self = *out = calloc(1, sizeof *self);
    if (!self || !(self->source = tkm_format("{{ %s }}", expression)))
        return tkm_fail_memory(error);
    TKM_TRY(tkm_isa_select(&self->isa, error));
    self->run.name = "the expression";
    tkm_jinja_reset(&self->run, strlen(self->source));
    return tkm_jinja_guard(&self->run, parse, self, error);
}

void tkm_condition_free(jinja_condition *condition) {
    if (!condition) return;
    tkm_jinja_template_free(&condition->template);
    tkm_jinja_run_free(&condition->run);
    tkm_arena_free(&condition->names);
    free(condition->fields.data);
    free(condition->source);
    free(condition);
}

const char *const *tkm_condition_fields(const jinja_condition *condition) {
    return condition->fields.data;
}

tkm_status tkm_tester_new(const jinja_condition *condition, jinja_tester **out, tkm_error *error) {
    *out = calloc(1, sizeof **out);
    if (!*out) return tkm_fail_memory(error);
    (*out)->condition = condition;
    return TKM_OK;
}

void tkm_tester_free(jinja_tester *tester) {
    if (tester) tkm_jinja_run_free(&tester->run);
    free(tester);
}

/* NULL if the condition does not read that field. */
static jinja_value *variable_of(jinja_tester *self, tkm_bytes name) {
    const char *const *fields = self->condition->fields.data;
    for (size_t i = 0; fields[i]; i++)
        if (tkm_bytes_is(name, fields[i])) return &self->run.globals[i];
    return NULL;
}

static void bind_members(jinja_tester *self, tkm_bytes object) {
    jinja_run *run = &self->run;
    tkm_json json = tkm_json_start(object, self->condition->isa, run->error);
    json.allows_nan = true;
    if (tkm_json_peek(&json) != TKM_JSON_OBJECT) return;
    jinja_check(run, tkm_json_enter(&json, TKM_JSON_OBJECT));
    for (;;) {
        tkm_bytes name, value;
        bool found;
        jinja_check(run, tkm_json_next_member(&json, &run->scratch, &name, &found));
        if (!found) return;
        jinja_value *variable = variable_of(self, name);
        jinja_check(run, tkm_json_skip(&json, &value));
        if (variable) *variable = tkm_jinja_read_json(run, value, self->condition->isa);
    }
}

static void test(jinja_run *run, void *context) {
    jinja_tester *self = context;
    size_t count = self->condition->fields.size;
    run->globals = tkm_jinja_alloc(run, count, sizeof *run->globals);
    memset(run->globals, 0, count * sizeof *run->globals);
    jinja_value *text = variable_of(self, tkm_bytes_of("text"));
    if (self->record->fields.data)
        bind_members(self, self->record->fields);
    else if (text)
        *text = jinja_string(self->record->text);
    self->holds = jinja_is_true(tkm_jinja_evaluate(run, NULL, self->condition->expression));
}

/* A comparison nearly always fails for a null or a word where a number was expected. */
static void show_suspects(const jinja_tester *self, tkm_error *error) {
    enum { LONGEST_SHOWN = 40 };
    const char *const *fields = self->condition->fields.data;
    bool is_csv = self->record->field_types == TKM_FIELDS_OF_CSV;
    for (size_t i = 0; fields[i]; i++) {
        jinja_value value = self->run.globals[i];
        if (value.kind == JINJA_NONE || (is_csv && value.kind == JINJA_STRING && value.size == 0))
            tkm_error_append(error, "; \"%s\" has no value", fields[i]);
        else if (value.kind == JINJA_STRING && value.size <= LONGEST_SHOWN)
            tkm_error_append(error, "; \"%s\" is \"%.*s\"", fields[i],
                             TKM_SHOW(jinja_bytes(value)));
    }
}

tkm_status tkm_tester_run(jinja_tester *tester, const tkm_record *record, bool *holds,
                          tkm_error *error) {
    tester->record = record;
    tkm_jinja_reset(&tester->run, record->fields.size + record->text.size);
    tkm_status status = tkm_jinja_guard(&tester->run, test, tester, error);
    if (status == TKM_ERR_FORMAT) show_suspects(tester, error);
    *holds = tester->holds;
    return status;
}
