#include "chat/jinja/builtins.h"

const jinja_builtin *tkm_jinja_find_builtin(const jinja_builtin *table, tkm_bytes name) {
    for (; table->name && name.size > 0; table++)
        if (table->name[0] == name.data[0] && tkm_bytes_is(name, table->name)) return table;
    return NULL;
}

const jinja_builtin *tkm_jinja_find_filter(tkm_bytes name) {
    const jinja_builtin *found = tkm_jinja_find_builtin(tkm_jinja_text_filters, name);
    if (!found) found = tkm_jinja_find_builtin(tkm_jinja_sequence_filters, name);
    return found ? found : tkm_jinja_find_builtin(tkm_jinja_number_filters, name);
}

const jinja_builtin *tkm_jinja_find_method(jinja_value name) {
    return name.kind == JINJA_STRING ? tkm_jinja_find_builtin(tkm_jinja_methods, jinja_bytes(name))
                                     : NULL;
}

jinja_value tkm_jinja_call_builtin(jinja_run *run, const jinja_builtin *builtin, jinja_value self,
                                   const jinja_args *args) {
    if (!builtin->call) jinja_unsupported(run, "'%s'", builtin->name);
    const char *const *parameters = builtin->parameters;
    if (parameters[0] && parameters[0][0] == '*')
        return builtin->call(
            run, self, &(jinja_args){args->values, args->count, args->named, builtin->variant});

    jinja_value bound[JINJA_MAX_PARAMETERS] = {{0}};
    size_t used = 0;
    for (size_t i = 0; i < JINJA_MAX_PARAMETERS && parameters[i]; i++) {
        if (i < args->count)
            bound[i] = args->values[i];
        else if (args->named.size > 0)
            bound[i] = jinja_get(run, args->named, jinja_word(parameters[i]));
        used += bound[i].kind != JINJA_ABSENT;
        if (i < builtin->required && bound[i].kind == JINJA_ABSENT)
            jinja_fail(run, "'%s' needs the argument '%s'", builtin->name, parameters[i]);
    }
    if (used < args->count + args->named.size)
        jinja_fail(run, "'%s' was given an argument that it does not take", builtin->name);
    return builtin->call(run, self,
                         &(jinja_args){bound, JINJA_MAX_PARAMETERS, .variant = builtin->variant});
}

jinja_value tkm_jinja_new_function(jinja_run *run, const jinja_builtin *builtin, jinja_value self) {
    jinja_function *function = tkm_jinja_alloc(run, 1, sizeof *function);
    *function = (jinja_function){builtin, self};
    return (jinja_value){.kind = JINJA_FUNCTION, .function = function};
}

jinja_value tkm_jinja_join(jinja_run *run, jinja_value items, jinja_value separator) {
    jinja_output_start opened = tkm_jinja_open(run);
    for (size_t i = 0; i < items.size; i++) {
        if (i > 0) tkm_jinja_print(run, separator);
        tkm_jinja_print(run, items.items[i]);
    }
    return tkm_jinja_close(run, opened);
}
