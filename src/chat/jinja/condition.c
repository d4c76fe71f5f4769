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
    AS_MAYBE,       /* It may be missing. */
    AS_MAYBE_OBJECT /* It may be missing, and one of its members is asked for. */
} field_use;

static bool is_word_in_any_case(tkm_bytes text, const char *word) {
    return text.size == strlen(word) && strncasecmp(text.data, word, text.size) == 0;
}

static jinja_value cell_value(jinja_tester *tester, jinja_value cell) {
    tkm_bytes text = jinja_bytes(cell);
    if (text.size == 0) return jinja_none();
    if (is_word_in_any_case(text, "true")) return jinja_boolean(true);
    if (is_word_in_any_case(text, "false")) return jinja_boolean(false);
    tkm_json json = tkm_json_start(text, TKM_ISA_SCALAR, NULL);
    bool is_number = tkm_json_peek(&json) == TKM_JSON_NUMBER &&
                     tkm_json_skip(&json, NULL) == TKM_OK && tkm_json_finish(&json) == TKM_OK;
    return is_number ? tkm_jinja_read_json(&tester->run, text, TKM_ISA_SCALAR) : cell;
}

/* A filter that is put behind every read of a field. */
static jinja_value check_field(jinja_run *run, jinja_value value, const jinja_args *args) {
    jinja_tester *tester = (jinja_tester *)run;
    tkm_field_types types = tester->record->field_types;
    field_use use = (field_use)args->variant;
    if (types == TKM_FIELDS_OF_CSV && value.kind == JINJA_STRING && use != AS_TEXT)
        value = cell_value(tester, value);
    if (use == AS_MAYBE_OBJECT && value.kind <= JINJA_NONE)
        return jinja_sequence(JINJA_DICT, NULL, 0);
    if (use == AS_MAYBE && value.kind == JINJA_NONE && types != TKM_FIELDS_OF_JSON)
        return jinja_undefined(jinja_none());
    if (use != AS_MAYBE && value.kind == JINJA_UNDEFINED)
        tkm_jinja_fail_as(run, TKM_ERR_NOT_FOUND, "the record has no field \"%.*s\"",
                          TKM_SHOW(jinja_bytes(value)));
    return value;
}

static void add_check(jinja_run *run, jinja_node *node, field_use use) {
    static const jinja_builtin checks[] = {{"field", check_field, .variant = AS_VALUE},
                                           {"field", check_field, .variant = AS_TEXT},
                                           {"field", check_field, .variant = AS_MAYBE},
                                           {"field", check_field, .variant = AS_MAYBE_OBJECT}};
    jinja_node *read = tkm_jinja_alloc(run, 1, sizeof *read);
    *read = *node;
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
    if (node->kind == JINJA_NODE_ATTRIBUTE || node->kind == JINJA_NODE_ITEM)
        return use >= AS_MAYBE ? AS_MAYBE_OBJECT : AS_TEXT;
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

/* NOLINTNEXTLINE(misc-no-recursion): jinja_enter() limits the depth. */
static void check_reads(jinja_condition *self, jinja_node *node, field_use use) {
    if (!node) return;
    jinja_run *run = &self->run;
    jinja_enter(run);
    node->line = 0;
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

tkm_status tkm_tester_run(jinja_tester *tester, const tkm_record *record, bool *holds,
                          tkm_error *error) {
    tester->record = record;
    tkm_jinja_reset(&tester->run, record->fields.size + record->text.size);
    tkm_status status = tkm_jinja_guard(&tester->run, test, tester, error);
    *holds = tester->holds;
    return status;
}
