/* Filters, tests, methods and global functions: tables of one kind of entry. */
#ifndef TKM_CHAT_JINJA_BUILTINS_H
#define TKM_CHAT_JINJA_BUILTINS_H

#include "chat/jinja/operators.h"
#include "chat/jinja/print.h"

#define JINJA_MAX_PARAMETERS 4

typedef struct jinja_args {
    const jinja_value *values;
    size_t count;
    jinja_value named; /* A dict, or absent. */
    int variant;       /* The built-in's. */
} jinja_args;

typedef struct jinja_builtin {
    const char *name; /* NULL ends a table. */
    /* `self` is what is filtered, tested or called on. NULL if we know the name and no more. */
    jinja_value (*call)(jinja_run *run, jinja_value self, const jinja_args *args);
    /* `args->values` has an entry for each, which may be absent. After "*", `args` is as written.
     */
    const char *parameters[JINJA_MAX_PARAMETERS];
    size_t required;
    int variant;    /* Tells apart the entries that share a function. */
    uint32_t kinds; /* For a method, a bit for each kind of value that has it. */
} jinja_builtin;

typedef struct jinja_function {
    const jinja_builtin *builtin;
    jinja_value self;
} jinja_function;

extern const jinja_builtin tkm_jinja_text_filters[], tkm_jinja_sequence_filters[],
    tkm_jinja_number_filters[], tkm_jinja_tests[], tkm_jinja_methods[], tkm_jinja_globals[];

/* NULL if there is none of that name. */
const jinja_builtin *tkm_jinja_find_builtin(const jinja_builtin *table, tkm_bytes name);
const jinja_builtin *tkm_jinja_find_filter(tkm_bytes name);
const jinja_builtin *tkm_jinja_find_method(jinja_value name);

jinja_value tkm_jinja_call_builtin(jinja_run *run, const jinja_builtin *builtin, jinja_value self,
                                   const jinja_args *args);

jinja_value tkm_jinja_new_function(jinja_run *run, const jinja_builtin *builtin, jinja_value self);

/* Absent unless `self` has `method`, which may be NULL. */
jinja_value tkm_jinja_bind_method(jinja_run *run, jinja_value self, const jinja_builtin *method);

/* Absent if loops have no such attribute. */
jinja_value tkm_jinja_loop_attribute(jinja_run *run, jinja_value loop, jinja_value name);

/* Prints the items of a list with `separator` between them. */
jinja_value tkm_jinja_join(jinja_run *run, jinja_value items, jinja_value separator);

/* `format % values` and `format.format(...)`. */
jinja_value tkm_jinja_format_percent(jinja_run *run, jinja_value format, jinja_value values);
jinja_value tkm_jinja_format_braces(jinja_run *run, jinja_value format, const jinja_args *args);

static inline jinja_value jinja_named(jinja_run *run, const jinja_args *args, jinja_value name) {
    return args->named.size ? jinja_get(run, args->named, name) : (jinja_value){0};
}

#endif
