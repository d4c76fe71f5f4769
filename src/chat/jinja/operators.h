/* Python's operators, and Jinja's two ways to look inside a value. */
#ifndef TKM_CHAT_JINJA_OPERATORS_H
#define TKM_CHAT_JINJA_OPERATORS_H

#include "chat/jinja/run.h"

typedef enum jinja_operator {
    JINJA_ADD,
    JINJA_SUBTRACT,
    JINJA_MULTIPLY,
    JINJA_DIVIDE,
    JINJA_FLOOR_DIVIDE,
    JINJA_MODULO,
    JINJA_POWER,
    JINJA_EQUAL,
    JINJA_UNEQUAL,
    JINJA_LESS,
    JINJA_AT_MOST,
    JINJA_GREATER,
    JINJA_AT_LEAST,
    JINJA_IN,
    JINJA_NOT_IN
} jinja_operator;

/* The operators up to JINJA_POWER, and the others. */
jinja_value tkm_jinja_calculate(jinja_run *run, jinja_operator operation, jinja_value a,
                                jinja_value b);
bool tkm_jinja_compare(jinja_run *run, jinja_operator operation, jinja_value a, jinja_value b);

/* `value.name`, which prefers an attribute, and `value[key]`, which prefers an item. `method` is
 * what tkm_jinja_find_method() gives for the name. */
struct jinja_builtin;
jinja_value tkm_jinja_attribute(jinja_run *run, jinja_value value, jinja_value name,
                                const struct jinja_builtin *method);
jinja_value tkm_jinja_item(jinja_run *run, jinja_value value, jinja_value key,
                           const struct jinja_builtin *method);

/* Each bound may be absent or none. */
jinja_value tkm_jinja_slice(jinja_run *run, jinja_value value, jinja_value start, jinja_value stop,
                            jinja_value step);

/* A stable sort of `items` by `keys`, which are as many. */
jinja_value tkm_jinja_sort(jinja_run *run, jinja_value items, jinja_value keys, bool descending);

#endif
