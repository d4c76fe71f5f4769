/* A set of values: filling it and reading it. */
#include <assert.h>
#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

#include "base/spelling.h"
#include "option/option.h"

tkm_status tkm_option_values_create(tkm_option_table table, uint32_t command,
                                    tkm_option_values **out, tkm_error *error) {
    *out = malloc(sizeof **out);
    if (!*out) return tkm_fail_memory(error);
    **out = (tkm_option_values){table, command};
    return TKM_OK;
}

void tkm_option_values_free(tkm_option_values *values) {
    if (!values) return;
    free(values->given.data);
    tkm_arena_free(&values->strings);
    free(values);
}

bool tkm_option_spells(const char *typed, const char *name) {
    for (; *typed; typed++, name++)
        if ((*typed == '-' ? '_' : tolower((unsigned char)*typed)) != *name) return false;
    return !*name;
}

const tkm_option *tkm_option_find(tkm_option_table table, const char *name, bool *is_negated) {
    bool has_no = strncasecmp(name, "no_", 3) == 0 || strncasecmp(name, "no-", 3) == 0;
    const tkm_option *option = NULL;
    for (size_t i = 0; (option = table(i)); i++) {
        *is_negated = has_no && option->kind == TKM_OPTION_SWITCH &&
                      tkm_option_spells(name + 3, option->name);
        if (*is_negated || tkm_option_spells(name, option->name)) break;
    }
    return option;
}

static const tkm_option *row_of(const tkm_option_values *values, const char *name) {
    const tkm_option *option = tkm_option_find(values->table, name, &(bool){false});
    assert(option && strcmp(option->name, name) == 0);
    return option;
}

/* An item of the option in this set alone; NULL past the last. */
static const tkm_option_value *own_item(const tkm_option_values *values, const tkm_option *option,
                                        size_t index) {
    for (size_t i = 0; i < values->given.size; i++)
        if (values->given.data[i].option == option && index-- == 0) return &values->given.data[i];
    return NULL;
}

bool tkm_option_given_here(const tkm_option_values *values, const tkm_option *option) {
    return own_item(values, option, 0) != NULL;
}

static const tkm_option_values *find_holder(const tkm_option_values *values,
                                            const tkm_option *option) {
    while (values && !own_item(values, option, 0)) values = values->parent;
    return values;
}

void tkm_option_unset(tkm_option_values *values, const char *name) {
    const tkm_option *option = row_of(values, name);
    size_t kept = 0;
    for (size_t i = 0; i < values->given.size; i++)
        if (values->given.data[i].option != option)
            values->given.data[kept++] = values->given.data[i];
    values->given.size = kept;
}

static tkm_status keep(tkm_option_values *values, tkm_option_value value, tkm_error *error) {
    if (value.text && !(value.text = tkm_arena_copy(&values->strings, tkm_bytes_of(value.text))))
        return tkm_fail_memory(error);
    const tkm_option_value *first = own_item(values, value.option, 0);
    if (!(value.option->traits & TKM_OPTION_LIST) || !value.text || (first && !first->text))
        tkm_option_unset(values, value.option->name);
    return TKM_PUSH(&values->given, error, value);
}

/* `text` is "a,b", or empty for no choice at all. */
static tkm_status add_choices(tkm_option_values *values, const tkm_option *option, const char *text,
                              tkm_error *error) {
    char *rest = tkm_arena_copy(&values->strings, tkm_bytes_of(text));
    if (!rest) return tkm_fail_memory(error);
    const char *word = strtok_r(rest, ", ", &rest);
    if (!word) return keep(values, (tkm_option_value){option}, error);
    for (tkm_option_value value; word; word = strtok_r(NULL, ", ", &rest)) {
        TKM_TRY(tkm_option_parse(option, word, &value, error));
        TKM_TRY(keep(values, value, error));
    }
    return TKM_OK;
}

tkm_status tkm_option_set(tkm_option_values *values, const char *name, const char *text,
                          tkm_error *error) {
    bool is_negated = false;
    const tkm_option *option = tkm_option_find(values->table, name, &is_negated);
    if (!option || !(option->commands & values->command))
        return tkm_fail(error, TKM_ERR_ARGUMENT, "this job has no option \"%.100s\"", name);
    bool is_list = option->traits & TKM_OPTION_LIST;
    if (!text && !is_list)
        return tkm_fail(error, TKM_ERR_ARGUMENT, "%s needs a value",
                        tkm_spell_option(option->name).text);
    if (text && is_list && option->choices) return add_choices(values, option, text, error);
    tkm_option_value value = {option};
    if (text) TKM_TRY(tkm_option_parse(option, text, &value, error));
    if (is_negated)
        value = (tkm_option_value){option, value.count ? "false" : "true", !value.count};
    return keep(values, value, error);
}

tkm_status tkm_option_fill(tkm_option_values *values, const tkm_option_values *other,
                           tkm_error *error) {
    const tkm_option *option = NULL;
    for (size_t i = 0; other && (option = values->table(i)); i++) {
        if (!(option->commands & values->command) || own_item(values, option, 0)) continue;
        for (size_t k = 0; k < other->given.size; k++)
            if (other->given.data[k].option == option)
                TKM_TRY(keep(values, other->given.data[k], error));
    }
    return TKM_OK;
}

tkm_option_value tkm_option_get(const tkm_option_values *values, const char *name) {
    const tkm_option *option = row_of(values, name);
    const tkm_option_values *holder = find_holder(values, option);
    if (holder) return *own_item(holder, option, 0);
    tkm_option_value value = {option};
    if (option->fallback) (void)tkm_option_parse(option, option->fallback, &value, NULL);
    return value;
}

bool tkm_option_given(const tkm_option_values *values, const char *name) {
    return find_holder(values, row_of(values, name)) != NULL;
}

bool tkm_option_is_on(const tkm_option_values *values, const char *name) {
    tkm_option_value value = tkm_option_get(values, name);
    return value.option->kind >= TKM_OPTION_TEXT ? value.text != NULL
                                                 : value.count > 0 || value.number > 0;
}

bool tkm_option_switch(const tkm_option_values *values, const char *name) {
    return tkm_option_get(values, name).count != 0;
}

uint64_t tkm_option_count(const tkm_option_values *values, const char *name) {
    return tkm_option_get(values, name).count;
}

double tkm_option_number(const tkm_option_values *values, const char *name) {
    return tkm_option_get(values, name).number;
}

const char *tkm_option_text(const tkm_option_values *values, const char *name) {
    return tkm_option_get(values, name).text;
}

int tkm_option_choice(const tkm_option_values *values, const char *name) {
    tkm_option_value value = tkm_option_get(values, name);
    return value.text ? (int)value.count : -1;
}

const char *tkm_option_item(const tkm_option_values *values, const char *name, size_t index) {
    const tkm_option *option = row_of(values, name);
    const tkm_option_values *holder = find_holder(values, option);
    if (!holder) return index == 0 ? option->fallback : NULL;
    const tkm_option_value *item = own_item(holder, option, index);
    return item ? item->text : NULL;
}
