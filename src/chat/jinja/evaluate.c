/* The values of expressions. */
#include "chat/jinja/interpreter.h"

static jinja_value look_up(jinja_run *run, const jinja_scope *scope, const jinja_node *name) {
    for (; scope; scope = scope->outer) {
        for (const jinja_variable *at = scope->variables; at; at = at->next) {
            if (at->symbol == name->symbol && at->value.kind != JINJA_ABSENT) return at->value;
            run->steps++;
        }
    }
    return jinja_or(run->globals[name->symbol], jinja_undefined(name->value));
}

/* Pushes the items before the first keyword, and returns that. */
static const jinja_node *push_items(jinja_run *run, jinja_scope *scope, const jinja_node *item) {
    for (; item && item->kind != JINJA_NODE_KEYWORD; item = item->next)
        tkm_jinja_push(run, tkm_jinja_evaluate(run, scope, item));
    return item;
}

static jinja_args evaluate_arguments(jinja_run *run, jinja_scope *scope, const jinja_node *items) {
    if (!items) return (jinja_args){0};
    size_t base = run->stack.size;
    const jinja_node *keyword = push_items(run, scope, items);
    jinja_value values = tkm_jinja_collect(run, JINJA_TUPLE, base);
    jinja_value unpacked = {0};
    for (; keyword; keyword = keyword->next) {
        jinja_value value = tkm_jinja_evaluate(run, scope, keyword->subject);
        if (keyword->value.kind == JINJA_ABSENT) {
            if (value.kind != JINJA_DICT) tkm_jinja_refuse(run, "** needs a dict, not", value);
            unpacked = value;
            continue;
        }
        tkm_jinja_push(run, keyword->value);
        tkm_jinja_push(run, value);
    }
    for (size_t i = 0; i < unpacked.size; i++) {
        tkm_jinja_push(run, tkm_jinja_need_string(run, unpacked.items[2 * i]));
        tkm_jinja_push(run, unpacked.items[2 * i + 1]);
    }
    size_t count = (run->stack.size - base) / 2;
    jinja_value named = tkm_jinja_collect_dict(run, base);
    if (unpacked.size > 0 && named.size < count) jinja_fail(run, "an argument is repeated");
    return (jinja_args){values.items, values.size, named};
}

/* The first `count` parameters were given by position, so their names are free for `kwargs`. */
static bool takes_keyword(jinja_run *run, const jinja_node *macro, size_t count, jinja_value name) {
    size_t place = 0;
    for (const jinja_node *parameter = macro->items; parameter; parameter = parameter->next)
        if (place++ >= count && tkm_jinja_equal(run, parameter->value, name)) return true;
    return macro->implied >> JINJA_SYMBOL_CALLER & 1 && jinja_is_word(name, "caller");
}

static void bind_further_arguments(jinja_run *run, jinja_scope *scope, const jinja_node *macro,
                                   const jinja_args *args, size_t parameters) {
    size_t base = run->stack.size;
    for (size_t i = parameters; i < args->count; i++) tkm_jinja_push(run, args->values[i]);
    if (macro->implied >> JINJA_SYMBOL_VARARGS & 1)
        tkm_jinja_set_variable(run, scope, JINJA_SYMBOL_VARARGS,
                               tkm_jinja_collect(run, JINJA_TUPLE, base));
    for (size_t i = 0; i < args->named.size; i++) {
        const jinja_value *entry = &args->named.items[2 * i];
        if (takes_keyword(run, macro, args->count, entry[0])) continue;
        tkm_jinja_push(run, entry[0]);
        tkm_jinja_push(run, entry[1]);
    }
    bool has_kwargs = macro->implied >> JINJA_SYMBOL_KWARGS & 1;
    bool has_spare_values =
        args->count > parameters && !(macro->implied >> JINJA_SYMBOL_VARARGS & 1);
    if (has_spare_values || (run->stack.size > base && !has_kwargs))
        jinja_fail(run, "the macro of line %u was given an argument that it does not take",
                   macro->line);
    if (has_kwargs)
        tkm_jinja_set_variable(run, scope, JINJA_SYMBOL_KWARGS, tkm_jinja_collect_dict(run, base));
    if (macro->implied >> JINJA_SYMBOL_CALLER & 1) {
        jinja_value name = jinja_word("caller");
        tkm_jinja_set_variable(run, scope, JINJA_SYMBOL_CALLER,
                               jinja_or(jinja_named(run, args, name), jinja_undefined(name)));
    }
}

static jinja_value argument_for(jinja_run *run, const jinja_args *args, size_t place,
                                const jinja_node *parameter) {
    return place < args->count ? args->values[place] : jinja_named(run, args, parameter->value);
}

static jinja_value call_macro(jinja_run *run, const jinja_macro *macro, const jinja_args *args) {
    jinja_scope *scope = tkm_jinja_new_scope(run, macro->scope);
    size_t count = 0;
    for (const jinja_node *name = macro->node->items; name; name = name->next)
        tkm_jinja_set_variable(
            run, scope, name->symbol,
            jinja_or(argument_for(run, args, count++, name), jinja_undefined(name->value)));
    bind_further_arguments(run, scope, macro->node, args, count);
    /* A default may use any argument, so all are in place first. */
    size_t place = 0;
    for (const jinja_node *name = macro->node->items; name; name = name->next, place++)
        if (name->subject && argument_for(run, args, place, name).kind == JINJA_ABSENT)
            tkm_jinja_set_variable(run, scope, name->symbol,
                                   tkm_jinja_evaluate(run, scope, name->subject));
    return tkm_jinja_capture(run, scope, macro->node->body);
}

static jinja_value evaluate_call(jinja_run *run, jinja_scope *scope, const jinja_node *node) {
    jinja_value subject = tkm_jinja_evaluate(run, scope, node->subject);
    jinja_args args = evaluate_arguments(run, scope, node->items);
    if (node->kind == JINJA_NODE_BUILTIN) {
        if (node->builtin) return tkm_jinja_call_builtin(run, node->builtin, subject, &args);
        jinja_fail(run, "there is no filter or test '%.*s'", TKM_SHOW(jinja_bytes(node->value)));
    }
    if (subject.kind == JINJA_MACRO) return call_macro(run, subject.macro, &args);
    if (subject.kind == JINJA_LOOP) return tkm_jinja_call_loop(run, subject, &args);
    if (subject.kind != JINJA_FUNCTION) tkm_jinja_refuse(run, "cannot call", subject);
    return tkm_jinja_call_builtin(run, subject.function->builtin, subject.function->self, &args);
}

static jinja_value evaluate_subscript(jinja_run *run, jinja_scope *scope, const jinja_node *node) {
    jinja_value subject = tkm_jinja_evaluate(run, scope, node->subject);
    jinja_value key = tkm_jinja_evaluate(run, scope, node->items);
    if (node->kind == JINJA_NODE_ITEM)
        return tkm_jinja_item(
            run, subject, key,
            node->items->kind == JINJA_NODE_CONSTANT ? node->builtin : tkm_jinja_find_method(key));
    jinja_value stop = tkm_jinja_evaluate(run, scope, node->items->next);
    return tkm_jinja_slice(run, subject, key, stop,
                           tkm_jinja_evaluate(run, scope, node->items->next->next));
}

static jinja_value evaluate_logic(jinja_run *run, jinja_scope *scope, const jinja_node *node) {
    for (const jinja_node *item = node->items;; item = item->next) {
        jinja_value value = tkm_jinja_evaluate(run, scope, item);
        if (!item->next || jinja_is_true(value) == (node->kind == JINJA_NODE_OR)) return value;
    }
}

static jinja_value evaluate_comparison(jinja_run *run, jinja_scope *scope, const jinja_node *node) {
    jinja_value left = tkm_jinja_evaluate(run, scope, node->items);
    for (const jinja_node *item = node->items->next; item; item = item->next) {
        jinja_value right = tkm_jinja_evaluate(run, scope, item);
        if (!tkm_jinja_compare(run, item->joined_by, left, right)) return jinja_boolean(false);
        left = right;
    }
    return jinja_boolean(true);
}

static bool is_plain_string(jinja_value value) {
    return value.kind == JINJA_STRING && !value.is_markup;
}

/* Most arithmetic adds strings, and those are joined in one go. With `prints`, they go straight to
 * the output, and the result is undefined. */
static jinja_value evaluate_arithmetic(jinja_run *run, jinja_scope *scope, const jinja_node *node,
                                       bool prints) {
    jinja_value total = tkm_jinja_evaluate(run, scope, node->items);
    const jinja_node *item = node->items->next;
    if (is_plain_string(total) && item->joined_by == JINJA_ADD) {
        size_t base = run->stack.size;
        jinja_value operand = {0};
        for (tkm_jinja_push(run, total); item && item->joined_by == JINJA_ADD; item = item->next) {
            operand = tkm_jinja_evaluate(run, scope, item);
            if (!is_plain_string(operand)) break;
            tkm_jinja_push(run, operand);
        }
        if (prints && !item) {
            for (size_t i = base; i < run->stack.size; i++)
                tkm_jinja_write(run, run->stack.data[i]);
            run->stack.size = base;
            return jinja_undefined(jinja_none());
        }
        total = tkm_jinja_join(run, tkm_jinja_collect(run, JINJA_LIST, base), jinja_word(""));
        if (item && item->joined_by == JINJA_ADD) {
            total = tkm_jinja_calculate(run, JINJA_ADD, total, operand);
            item = item->next;
        }
    }
    for (; item; item = item->next)
        total =
            tkm_jinja_calculate(run, item->joined_by, total, tkm_jinja_evaluate(run, scope, item));
    return total;
}

static jinja_value evaluate_sign(jinja_run *run, jinja_scope *scope, const jinja_node *node) {
    jinja_value number = tkm_jinja_evaluate(run, scope, node->subject);
    if (!jinja_is_number(number)) tkm_jinja_refuse(run, "a sign cannot precede", number);
    return tkm_jinja_calculate(run, JINJA_MULTIPLY, number,
                               jinja_integer(node->kind == JINJA_NODE_MINUS ? -1 : 1));
}

static jinja_value evaluate_collection(jinja_run *run, jinja_scope *scope, const jinja_node *node) {
    size_t base = run->stack.size;
    push_items(run, scope, node->items);
    if (node->kind == JINJA_NODE_DICT) return tkm_jinja_collect_dict(run, base);
    jinja_value items =
        tkm_jinja_collect(run, node->kind == JINJA_NODE_TUPLE ? JINJA_TUPLE : JINJA_LIST, base);
    return node->kind == JINJA_NODE_JOINED ? tkm_jinja_join(run, items, jinja_word("")) : items;
}

static jinja_value evaluate_choice(jinja_run *run, jinja_scope *scope, const jinja_node *node) {
    const jinja_node *chosen = jinja_is_true(tkm_jinja_evaluate(run, scope, node->condition))
                                   ? node->subject
                                   : node->otherwise;
    return chosen ? tkm_jinja_evaluate(run, scope, chosen) : jinja_undefined(jinja_none());
}

static jinja_value new_macro(jinja_run *run, jinja_scope *scope, const jinja_node *node) {
    jinja_macro *macro = tkm_jinja_alloc(run, 1, sizeof *macro);
    *macro = (jinja_macro){node, scope};
    return (jinja_value){.kind = JINJA_MACRO, .macro = macro};
}

static jinja_value evaluate_compound(jinja_run *run, jinja_scope *scope, const jinja_node *node) {
    switch (node->kind) {
    case JINJA_NODE_ATTRIBUTE:
        return tkm_jinja_attribute(run, tkm_jinja_evaluate(run, scope, node->subject), node->value,
                                   node->builtin);
    case JINJA_NODE_ITEM:
    case JINJA_NODE_SLICE: return evaluate_subscript(run, scope, node);
    case JINJA_NODE_CALL:
    case JINJA_NODE_BUILTIN: return evaluate_call(run, scope, node);
    case JINJA_NODE_NOT:
        return jinja_boolean(!jinja_is_true(tkm_jinja_evaluate(run, scope, node->subject)));
    case JINJA_NODE_MINUS:
    case JINJA_NODE_PLUS: return evaluate_sign(run, scope, node);
    case JINJA_NODE_OR:
    case JINJA_NODE_AND: return evaluate_logic(run, scope, node);
    case JINJA_NODE_COMPARISON: return evaluate_comparison(run, scope, node);
    case JINJA_NODE_ARITHMETIC: return evaluate_arithmetic(run, scope, node, false);
    case JINJA_NODE_CHOICE: return evaluate_choice(run, scope, node);
    case JINJA_NODE_CAPTURE:
        return tkm_jinja_capture(run, tkm_jinja_new_scope(run, scope), node->body);
    case JINJA_NODE_MACRO: return new_macro(run, scope, node);
    default: return evaluate_collection(run, scope, node);
    }
}

jinja_value tkm_jinja_evaluate(jinja_run *run, jinja_scope *scope, const jinja_node *node) {
    run->steps++;
    if (node->kind == JINJA_NODE_CONSTANT) return node->value;
    if (node->kind == JINJA_NODE_NAME) return look_up(run, scope, node);
    unsigned outer_line = run->line;
    run->line = node->line;
    jinja_enter(run);
    jinja_value value = evaluate_compound(run, scope, node);
    jinja_leave(run);
    run->line = outer_line;
    return value;
}

void tkm_jinja_print_expression(jinja_run *run, jinja_scope *scope, const jinja_node *node) {
    tkm_jinja_print(run, node->kind == JINJA_NODE_ARITHMETIC
                             ? evaluate_arithmetic(run, scope, node, true)
                             : tkm_jinja_evaluate(run, scope, node));
}
