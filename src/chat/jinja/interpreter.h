/* What the interpreters of expressions, statements and loops share. */
#ifndef TKM_CHAT_JINJA_INTERPRETER_H
#define TKM_CHAT_JINJA_INTERPRETER_H

#include "chat/jinja/syntax.h"

typedef struct jinja_variable {
    struct jinja_variable *next;
    uint32_t symbol;
    jinja_value value; /* While it is absent, the outer scopes show through. */
} jinja_variable;

/* NULL stands for the top level, whose variables are the run's `globals`. */
typedef struct jinja_scope {
    struct jinja_scope *outer;
    jinja_variable *variables;
} jinja_scope;

typedef struct jinja_macro {
    const jinja_node *node;
    jinja_scope *scope;
} jinja_macro;

typedef enum jinja_flow { JINJA_GO_ON, JINJA_BREAK, JINJA_CONTINUE } jinja_flow;

jinja_scope *tkm_jinja_new_scope(jinja_run *run, jinja_scope *outer);
void tkm_jinja_set_variable(jinja_run *run, jinja_scope *scope, uint32_t symbol, jinja_value value);
void tkm_jinja_assign(jinja_run *run, jinja_scope *scope, const jinja_node *target,
                      jinja_value value);

jinja_value tkm_jinja_evaluate(jinja_run *run, jinja_scope *scope, const jinja_node *node);
jinja_flow tkm_jinja_execute(jinja_run *run, jinja_scope *scope, const jinja_node *body);
jinja_value tkm_jinja_capture(jinja_run *run, jinja_scope *scope, const jinja_node *body);

/* As printing the value, but without building a string only to copy it. */
void tkm_jinja_print_expression(jinja_run *run, jinja_scope *scope, const jinja_node *node);

jinja_flow tkm_jinja_run_loop(jinja_run *run, jinja_scope *scope, const jinja_node *node,
                              jinja_value sequence, int64_t depth);
jinja_value tkm_jinja_call_loop(jinja_run *run, jinja_value loop, const jinja_args *args);

#endif
