/* What follows `is`. */
#include "chat/jinja/builtins.h"

#define KIND(name) (1 << JINJA_##name)
#define KINDS(first, last) (2 * KIND(last) - KIND(first))

static jinja_value has_kind(jinja_run *run, jinja_value self, const jinja_args *args) {
    (void)run;
    return jinja_boolean(args->variant >> self.kind & 1);
}

static jinja_value is_boolean(jinja_run *run, jinja_value self, const jinja_args *args) {
    (void)run;
    return jinja_boolean(self.kind == JINJA_BOOLEAN && self.integer == args->variant);
}

static jinja_value is_escaped(jinja_run *run, jinja_value self, const jinja_args *args) {
    (void)run, (void)args;
    return jinja_boolean(self.is_markup);
}

static jinja_value compares(jinja_run *run, jinja_value self, const jinja_args *args) {
    return jinja_boolean(tkm_jinja_compare(run, args->variant, self, args->values[0]));
}

static jinja_value has_remainder(jinja_run *run, jinja_value self, const jinja_args *args) {
    jinja_value rest =
        tkm_jinja_calculate(run, JINJA_MODULO, self, jinja_or(args->values[0], jinja_integer(2)));
    return jinja_boolean(tkm_jinja_equal(run, rest, jinja_integer(args->variant)));
}

static jinja_value is_same(jinja_run *run, jinja_value self, const jinja_args *args) {
    jinja_value other = args->values[0];
    if (self.kind != other.kind) return jinja_boolean(false);
    if (self.kind == JINJA_DICT || self.kind == JINJA_LIST)
        return jinja_boolean(self.items == other.items && self.size == other.size);
    return jinja_boolean(self.kind != JINJA_UNDEFINED && tkm_jinja_equal(run, self, other));
}

static jinja_value has_case(jinja_run *run, jinja_value self, const jinja_args *args) {
    const jinja_builtin *method =
        tkm_jinja_find_method(jinja_word(args->variant ? "isupper" : "islower"));
    return tkm_jinja_call_builtin(run, method, tkm_jinja_to_string(run, self), &(jinja_args){0});
}

static jinja_value names_builtin(jinja_run *run, jinja_value self, const jinja_args *args) {
    (void)run;
    if (self.kind != JINJA_STRING) return jinja_boolean(false);
    return jinja_boolean(args->variant ? tkm_jinja_find_builtin(tkm_jinja_tests, jinja_bytes(self))
                                       : tkm_jinja_find_filter(jinja_bytes(self)));
}

#define COMPARISON(name, operation)                                                                \
    { name, compares, {"other"}, 1, operation }

const jinja_builtin tkm_jinja_tests[] = {
    {"defined", has_kind, .variant = ~KIND(UNDEFINED)},
    {"undefined", has_kind, .variant = KIND(UNDEFINED)},
    {"none", has_kind, .variant = KIND(NONE)},
    {"string", has_kind, .variant = KIND(STRING)},
    {"mapping", has_kind, .variant = KIND(DICT)},
    {"boolean", has_kind, .variant = KIND(BOOLEAN)},
    {"integer", has_kind, .variant = KIND(INTEGER) | KIND(HUGE)},
    {"float", has_kind, .variant = KIND(REAL)},
    {"number", has_kind, .variant = KINDS(BOOLEAN, HUGE)},
    {"iterable", has_kind, .variant = KIND(UNDEFINED) | KINDS(STRING, GENERATOR) | KIND(LOOP)},
    {"sequence", has_kind, .variant = KIND(UNDEFINED) | KINDS(STRING, RANGE) | KIND(DICT)},
    {"callable", has_kind, .variant = KIND(UNDEFINED) | KINDS(LOOP, FUNCTION)},
    {"true", is_boolean, .variant = true},
    {"false", is_boolean, .variant = false},
    {"escaped", is_escaped},
    {"odd", has_remainder, .variant = 1},
    {"even", has_remainder},
    {"divisibleby", has_remainder, {"num"}, 1},
    {"sameas", is_same, {"other"}, 1},
    {"lower", has_case},
    {"upper", has_case, .variant = true},
    {"filter", names_builtin},
    {"test", names_builtin, .variant = true},
    {"in", compares, {"seq"}, 1, JINJA_IN},
    COMPARISON("==", JINJA_EQUAL),
    COMPARISON("eq", JINJA_EQUAL),
    COMPARISON("equalto", JINJA_EQUAL),
    COMPARISON("!=", JINJA_UNEQUAL),
    COMPARISON("ne", JINJA_UNEQUAL),
    COMPARISON("<", JINJA_LESS),
    COMPARISON("lt", JINJA_LESS),
    COMPARISON("lessthan", JINJA_LESS),
    COMPARISON("<=", JINJA_AT_MOST),
    COMPARISON("le", JINJA_AT_MOST),
    COMPARISON(">", JINJA_GREATER),
    COMPARISON("gt", JINJA_GREATER),
    COMPARISON("greaterthan", JINJA_GREATER),
    COMPARISON(">=", JINJA_AT_LEAST),
    COMPARISON("ge", JINJA_AT_LEAST),
    {0}};
