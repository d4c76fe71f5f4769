/* {% for %}, and its variable `loop`. */
#include "chat/jinja/interpreter.h"

typedef struct jinja_loop {
    const jinja_node *node;
    jinja_scope *outer, *condition_scope;
    jinja_value candidates; /* What the loop's condition has not yet seen. */
    jinja_value kept;
    size_t index;
    int64_t depth;
    jinja_value last_changed;
} jinja_loop;

/* The condition is tried no sooner than needed, since the body may change what it reads. */
static bool has_item(jinja_run *run, jinja_loop *loop, size_t index) {
    while (loop->kept.size <= index && loop->candidates.size > 0) {
        jinja_value item = *loop->candidates.items++;
        loop->candidates.size--;
        tkm_jinja_assign(run, loop->condition_scope, loop->node->items, item);
        if (jinja_is_true(tkm_jinja_evaluate(run, loop->condition_scope, loop->node->condition)))
            loop->kept.items[loop->kept.size++] = item;
    }
    return index < loop->kept.size;
}

jinja_flow tkm_jinja_run_loop(jinja_run *run, jinja_scope *scope, const jinja_node *node,
                              jinja_value sequence, int64_t depth) {
    jinja_loop *loop = tkm_jinja_alloc(run, 1, sizeof *loop);
    *loop = (jinja_loop){node, scope, .kept = tkm_jinja_iterate(run, sequence), .depth = depth};
    if (node->condition) {
        loop->condition_scope = tkm_jinja_new_scope(run, scope);
        loop->candidates = loop->kept;
        loop->kept = jinja_sequence(JINJA_LIST,
                                    tkm_jinja_alloc(run, loop->kept.size, sizeof(jinja_value)), 0);
    }
    jinja_scope *inner = tkm_jinja_new_scope(run, scope);
    bool has_completed =
        false; /* As in Jinja, only a pass that reaches its end rules out `else`. */
    for (size_t i = 0; has_item(run, loop, i); i++) {
        loop->index = i;
        run->line = node->line;
        for (jinja_variable *at = inner->variables; at; at = at->next, run->steps++)
            at->value = (jinja_value){0};
        tkm_jinja_assign(run, inner, node->items, loop->kept.items[i]);
        tkm_jinja_set_variable(run, inner, JINJA_SYMBOL_LOOP,
                               (jinja_value){.kind = JINJA_LOOP, .loop = loop});
        jinja_flow flow = tkm_jinja_execute(run, inner, node->body);
        if (flow == JINJA_BREAK) break;
        has_completed |= flow == JINJA_GO_ON;
    }
    return has_completed || !node->otherwise
               ? JINJA_GO_ON
               : tkm_jinja_execute(run, tkm_jinja_new_scope(run, scope), node->otherwise);
}

jinja_value tkm_jinja_call_loop(jinja_run *run, jinja_value loop, const jinja_args *args) {
    if (!loop.loop->node->is_recursive || args->count != 1)
        jinja_fail(run, "only a recursive loop can be called, with one argument");
    jinja_output_start opened = tkm_jinja_open(run);
    tkm_jinja_run_loop(run, loop.loop->outer, loop.loop->node, args->values[0],
                       loop.loop->depth + 1);
    return tkm_jinja_close(run, opened);
}

static jinja_value cycle(jinja_run *run, jinja_value self, const jinja_args *args) {
    if (args->count == 0) jinja_fail(run, "'cycle' needs values");
    return args->values[self.loop->index % args->count];
}

static jinja_value changed(jinja_run *run, jinja_value self, const jinja_args *args) {
    jinja_value before = self.loop->last_changed;
    self.loop->last_changed = tkm_jinja_copy_items(run, JINJA_TUPLE, args->values, args->count);
    return jinja_boolean(!tkm_jinja_equal(run, before, self.loop->last_changed));
}

static int64_t length_of(jinja_run *run, jinja_loop *loop) {
    has_item(run, loop, SIZE_MAX);
    return loop->kept.size;
}

jinja_value tkm_jinja_loop_attribute(jinja_run *run, jinja_value loop, jinja_value name) {
    static const jinja_builtin methods[] = {
        {"cycle", cycle, {"*"}}, {"changed", changed, {"*"}}, {0}};
    jinja_loop *state = loop.loop;
    size_t at = state->index;
    int64_t index = (int64_t)at;
    if (jinja_is_word(name, "index0")) return jinja_integer(index);
    if (jinja_is_word(name, "first")) return jinja_boolean(at == 0);
    if (jinja_is_word(name, "last")) return jinja_boolean(!has_item(run, state, at + 1));
    if (jinja_is_word(name, "index")) return jinja_integer(index + 1);
    if (jinja_is_word(name, "length")) return jinja_integer(length_of(run, state));
    if (jinja_is_word(name, "revindex")) return jinja_integer(length_of(run, state) - index);
    if (jinja_is_word(name, "revindex0")) return jinja_integer(length_of(run, state) - index - 1);
    if (jinja_is_word(name, "previtem") && at > 0) return state->kept.items[at - 1];
    if (jinja_is_word(name, "nextitem") && has_item(run, state, at + 1))
        return state->kept.items[at + 1];
    if (jinja_is_word(name, "depth")) return jinja_integer(state->depth);
    if (jinja_is_word(name, "depth0")) return jinja_integer(state->depth - 1);
    const jinja_builtin *method = tkm_jinja_find_builtin(methods, jinja_bytes(name));
    return method ? tkm_jinja_new_function(run, method, loop) : (jinja_value){0};
}
