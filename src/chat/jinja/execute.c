/* The effects of statements. */
#include "chat/jinja/interpreter.h"
#include "chat/jinja/template.h"

jinja_scope *tkm_jinja_new_scope(jinja_run *run, jinja_scope *outer) {
    jinja_scope *scope = tkm_jinja_alloc(run, 1, sizeof *scope);
    *scope = (jinja_scope){outer};
    return scope;
}

void tkm_jinja_set_variable(jinja_run *run, jinja_scope *scope, uint32_t symbol,
                            jinja_value value) {
    if (!scope) {
        run->globals[symbol] = value;
        return;
    }
    jinja_variable **place = &scope->variables;
    for (; *place && (*place)->symbol != symbol; place = &(*place)->next) jinja_spend(run, 1);
    if (!*place) {
        *place = tkm_jinja_alloc(run, 1, sizeof **place);
        **place = (jinja_variable){.symbol = symbol};
    }
    (*place)->value = value;
}

void tkm_jinja_assign(jinja_run *run, jinja_scope *scope, const jinja_node *target,
                      jinja_value value) {
    if (target->kind == JINJA_NODE_NAME) {
        tkm_jinja_set_variable(run, scope, target->symbol, value);
    } else if (target->kind == JINJA_NODE_ATTRIBUTE) {
        jinja_value namespace = tkm_jinja_evaluate(run, scope, target->subject);
        if (namespace.kind != JINJA_NAMESPACE)
            tkm_jinja_refuse(run, "only a namespace's attribute can be set, not that of",
                             namespace);
        tkm_jinja_bind(run, namespace.attributes, target->value, value);
    } else {
        jinja_value values = tkm_jinja_iterate(run, value);
        const jinja_node *item = target->items;
        size_t used = 0;
        for (; item && used < values.size; item = item->next)
            tkm_jinja_assign(run, scope, item, values.items[used++]);
        if (item || used < values.size)
            jinja_fail(run, "there are too %s values to unpack", item ? "few" : "many");
    }
}

jinja_value tkm_jinja_capture(jinja_run *run, jinja_scope *scope, const jinja_node *body) {
    jinja_output_start opened = tkm_jinja_open(run);
    tkm_jinja_execute(run, scope, body);
    return tkm_jinja_close(run, opened);
}

static const jinja_node *chosen_branch(jinja_run *run, jinja_scope *scope, const jinja_node *node) {
    while (!jinja_is_true(tkm_jinja_evaluate(run, scope, node->condition))) {
        node = node->otherwise;
        if (!node || node->kind != JINJA_NODE_IF || node->next) return node;
    }
    return node->body;
}

static jinja_flow execute_with(jinja_run *run, jinja_scope *scope, const jinja_node *node) {
    jinja_scope *inner = tkm_jinja_new_scope(run, scope);
    for (const jinja_node *set = node->items; set; set = set->next)
        tkm_jinja_assign(run, inner, set->items, tkm_jinja_evaluate(run, scope, set->subject));
    return tkm_jinja_execute(run, inner, node->body);
}

static void execute_generation(jinja_run *run, jinja_scope *scope, const jinja_node *node) {
    size_t begin = run->text.size;
    tkm_jinja_execute(run, tkm_jinja_new_scope(run, scope), node->body);
    if (run->open_strings > 0) {
        run->hidden_generation_line = node->line;
        return;
    }
    tkm_jinja_charge(run, sizeof(jinja_block));
    jinja_check(run, TKM_PUSH(&run->generated, run->error, (jinja_block){begin, run->text.size}));
}

jinja_flow tkm_jinja_execute(jinja_run *run, jinja_scope *scope, const jinja_node *body) {
    jinja_flow flow = JINJA_GO_ON;
    jinja_enter(run);
    for (const jinja_node *node = body; node && flow == JINJA_GO_ON; node = node->next) {
        run->line = node->line;
        jinja_spend(run, 1);
        switch (node->kind) {
        case JINJA_NODE_PRINT: tkm_jinja_print_expression(run, scope, node->subject); break;
        case JINJA_NODE_SET:
            tkm_jinja_assign(run, scope, node->items,
                             tkm_jinja_evaluate(run, scope, node->subject));
            break;
        case JINJA_NODE_IF:
            flow = tkm_jinja_execute(run, scope, chosen_branch(run, scope, node));
            break;
        case JINJA_NODE_FOR:
            flow = tkm_jinja_run_loop(run, scope, node,
                                      tkm_jinja_evaluate(run, scope, node->subject), 1);
            break;
        case JINJA_NODE_WITH: flow = execute_with(run, scope, node); break;
        case JINJA_NODE_GENERATION: execute_generation(run, scope, node); break;
        default: flow = node->kind == JINJA_NODE_BREAK ? JINJA_BREAK : JINJA_CONTINUE;
        }
    }
    jinja_leave(run);
    return flow;
}

void tkm_jinja_prepare(jinja_run *run, const jinja_template *template) {
    run->globals =
        tkm_jinja_copy_items(run, JINJA_LIST, template->globals, template->name_count).items;
}

void tkm_jinja_render(jinja_run *run, const jinja_template *template) {
    tkm_jinja_execute(run, NULL, template->body);
    run->line = 0;
}
