/* The filters that pick from, order or reduce a sequence. */
#include "chat/jinja/builtins.h"

static jinja_value length(jinja_run *run, jinja_value self, const jinja_args *args) {
    (void)args;
    if (self.kind == JINJA_LOOP) return tkm_jinja_loop_attribute(run, self, jinja_word("length"));
    return jinja_integer((int64_t)tkm_jinja_length(run, self));
}

static jinja_value or_default(jinja_run *run, jinja_value self, const jinja_args *args) {
    (void)run;
    bool is_missing =
        self.kind == JINJA_UNDEFINED || (jinja_is_true(args->values[1]) && !jinja_is_true(self));
    return is_missing ? jinja_or(args->values[0], jinja_word("")) : self;
}

static jinja_value list(jinja_run *run, jinja_value self, const jinja_args *args) {
    (void)args;
    return tkm_jinja_iterate(run, self);
}

static jinja_value generator_of(jinja_run *run, jinja_value items) {
    size_t base = run->stack.size;
    for (size_t i = 0; i < items.size; i++) tkm_jinja_push(run, items.items[i]);
    return tkm_jinja_collect_generator(run, base);
}

static jinja_value first(jinja_run *run, jinja_value self, const jinja_args *args) {
    jinja_value items = list(run, self, args);
    if (items.size == 0) return jinja_undefined(jinja_word("first"));
    if (self.kind == JINJA_GENERATOR)
        *self.rest = jinja_sequence(JINJA_LIST, items.items + 1, items.size - 1);
    return items.items[0];
}

static jinja_value last(jinja_run *run, jinja_value self, const jinja_args *args) {
    if (self.kind == JINJA_GENERATOR) tkm_jinja_refuse(run, "cannot take the last of", self);
    jinja_value items = list(run, self, args);
    if (items.size == 0) return jinja_undefined(jinja_word("last"));
    return self.kind == JINJA_STRING ? jinja_like(items.items[items.size - 1], self)
                                     : items.items[items.size - 1];
}

static jinja_value reverse(jinja_run *run, jinja_value self, const jinja_args *args) {
    jinja_value forward = self.kind == JINJA_STRING ? self : list(run, self, args);
    jinja_value backward =
        tkm_jinja_slice(run, forward, jinja_none(), jinja_none(), jinja_integer(-1));
    return self.kind == JINJA_STRING || self.kind == JINJA_GENERATOR ? backward
                                                                     : generator_of(run, backward);
}

static jinja_value pairs_of(jinja_run *run, jinja_value dict) {
    if (dict.kind != JINJA_DICT) tkm_jinja_refuse(run, "expected a dict, not", dict);
    return tkm_jinja_view(run, dict, JINJA_ITEMS);
}

static jinja_value items_of(jinja_run *run, jinja_value self, const jinja_args *args) {
    (void)args;
    return generator_of(run, self.kind == JINJA_UNDEFINED ? (jinja_value){0} : pairs_of(run, self));
}

/* Takes the text before `separator` from `*rest`, which becomes absent after the last part. */
static jinja_value take_part(jinja_run *run, jinja_value *rest, const char *separator) {
    jinja_value whole = *rest;
    size_t end = whole.kind == JINJA_STRING
                     ? tkm_jinja_find(run, jinja_bytes(whole), tkm_bytes_of(separator), 0)
                     : SIZE_MAX;
    *rest =
        end == SIZE_MAX ? (jinja_value){0} : tkm_jinja_substring(run, whole, end + 1, whole.size);
    return end == SIZE_MAX ? whole : tkm_jinja_substring(run, whole, 0, end);
}

static jinja_value index_or_name(jinja_value part) {
    if (part.kind != JINJA_STRING || part.size == 0 || part.size > 18) return part;
    int64_t index = 0;
    for (size_t i = 0; i < part.size; i++) {
        if (part.text[i] < '0' || part.text[i] > '9') return part;
        index = index * 10 + (part.text[i] - '0');
    }
    return jinja_integer(index);
}

/* Follows a path such as "function.name", if one is given. */
static jinja_value follow(jinja_run *run, jinja_value value, jinja_value path,
                          jinja_value fallback) {
    while (jinja_is_given(path)) {
        jinja_value key = index_or_name(take_part(run, &path, "."));
        value = tkm_jinja_item(run, value, key, tkm_jinja_find_method(key));
        if (value.kind == JINJA_UNDEFINED && jinja_is_given(fallback)) value = fallback;
    }
    return value;
}

static jinja_value key_of(jinja_run *run, jinja_value item, jinja_value path,
                          jinja_value is_case_sensitive) {
    jinja_value key = follow(run, item, path, jinja_none());
    return key.kind == JINJA_STRING && !jinja_is_true(is_case_sensitive)
               ? tkm_jinja_change_case(run, key, JINJA_LOWER)
               : key;
}

static jinja_value keys_of(jinja_run *run, jinja_value items, jinja_value path,
                           jinja_value is_case_sensitive) {
    size_t base = run->stack.size;
    for (size_t i = 0; i < items.size; i++)
        tkm_jinja_push(run, key_of(run, items.items[i], path, is_case_sensitive));
    return tkm_jinja_collect(run, JINJA_LIST, base);
}

static jinja_value join(jinja_run *run, jinja_value self, const jinja_args *args) {
    jinja_value items =
        keys_of(run, tkm_jinja_iterate(run, self), args->values[1], jinja_boolean(true));
    return tkm_jinja_join(run, items, jinja_or(args->values[0], jinja_word("")));
}

static jinja_value sort(jinja_run *run, jinja_value self, const jinja_args *args) {
    jinja_value items = tkm_jinja_iterate(run, self);
    jinja_value *keys = tkm_jinja_alloc(run, items.size, sizeof *keys);
    for (size_t i = 0; i < items.size; i++) {
        size_t base = run->stack.size;
        jinja_value paths = args->values[2];
        do
            tkm_jinja_push(
                run, key_of(run, items.items[i], take_part(run, &paths, ","), args->values[1]));
        while (paths.kind != JINJA_ABSENT);
        keys[i] = tkm_jinja_collect(run, JINJA_LIST, base);
    }
    return tkm_jinja_sort(run, items, jinja_sequence(JINJA_LIST, keys, items.size),
                          jinja_is_true(args->values[0]));
}

static jinja_value sort_dict(jinja_run *run, jinja_value self, const jinja_args *args) {
    jinja_value by = jinja_or(args->values[1], jinja_word("key"));
    bool by_value = jinja_is_word(by, "value");
    if (!by_value && !jinja_is_word(by, "key"))
        jinja_fail(run, "'dictsort' sorts by key or by value");
    jinja_value pairs = pairs_of(run, self);
    return tkm_jinja_sort(run, pairs, keys_of(run, pairs, jinja_integer(by_value), args->values[0]),
                          jinja_is_true(args->values[2]));
}

static jinja_value unique(jinja_run *run, jinja_value self, const jinja_args *args) {
    jinja_value items = tkm_jinja_iterate(run, self);
    jinja_value keys = keys_of(run, items, args->values[1], args->values[0]);
    /* The last entry of a key wins, so going backward leaves each key's first place. */
    size_t base = run->stack.size;
    for (size_t i = items.size; i-- > 0;) {
        tkm_jinja_push(run, keys.items[i]);
        tkm_jinja_push(run, jinja_integer((int64_t)i));
    }
    jinja_value first_places = tkm_jinja_collect_dict(run, base);
    for (size_t i = 0; i < items.size; i++) {
        jinja_value place = jinja_get(run, first_places, keys.items[i]);
        if (place.kind == JINJA_ABSENT || place.integer == (int64_t)i)
            tkm_jinja_push(run, items.items[i]);
    }
    return tkm_jinja_collect_generator(run, base);
}

static jinja_value extreme(jinja_run *run, jinja_value self, const jinja_args *args) {
    jinja_value items = tkm_jinja_iterate(run, self);
    jinja_value keys = keys_of(run, items, args->values[1], args->values[0]);
    size_t best = 0;
    for (size_t i = 1; i < items.size; i++)
        if (tkm_jinja_compare(run, args->variant, keys.items[i], keys.items[best])) best = i;
    return items.size ? items.items[best] : jinja_undefined(jinja_none());
}

static jinja_value sum(jinja_run *run, jinja_value self, const jinja_args *args) {
    jinja_value items =
        keys_of(run, tkm_jinja_iterate(run, self), args->values[0], jinja_boolean(true));
    jinja_value total = jinja_or(args->values[1], jinja_integer(0));
    if (total.kind == JINJA_STRING) jinja_fail(run, "'sum' cannot add strings; use 'join'");
    for (size_t i = 0; i < items.size; i++)
        total = tkm_jinja_calculate(run, JINJA_ADD, total, items.items[i]);
    return total;
}

static jinja_value batch(jinja_run *run, jinja_value self, const jinja_args *args) {
    jinja_value items = tkm_jinja_iterate(run, self);
    int64_t size = tkm_jinja_need_integer(run, args->values[0]);
    if (size < 1) jinja_unsupported(run, "a batch of less than 1");
    size_t base = run->stack.size;
    for (size_t at = 0; at < items.size;) {
        size_t row = run->stack.size;
        for (int64_t i = 0; i < size && (at < items.size || jinja_is_given(args->values[1])); i++)
            tkm_jinja_push(run, at < items.size ? items.items[at++] : args->values[1]);
        tkm_jinja_push(run, tkm_jinja_collect(run, JINJA_LIST, row));
    }
    return tkm_jinja_collect_generator(run, base);
}

/* Applies the filter or test that argument `place` names, with the arguments after it. */
static jinja_value apply_named(jinja_run *run, jinja_value item, const jinja_args *args,
                               size_t place, bool is_test) {
    tkm_bytes name = jinja_bytes(tkm_jinja_need_string(run, args->values[place]));
    const jinja_builtin *builtin =
        is_test ? tkm_jinja_find_builtin(tkm_jinja_tests, name) : tkm_jinja_find_filter(name);
    if (!builtin)
        jinja_fail(run, "there is no %s '%.*s'", is_test ? "test" : "filter", TKM_SHOW(name));
    jinja_enter(run);
    jinja_value result = tkm_jinja_call_builtin(
        run, builtin, item,
        &(jinja_args){args->values + place + 1, args->count - place - 1, args->named});
    jinja_leave(run);
    return result;
}

static jinja_value map(jinja_run *run, jinja_value self, const jinja_args *args) {
    jinja_value items = jinja_is_true(self) ? tkm_jinja_iterate(run, self) : (jinja_value){0};
    jinja_value path = jinja_named(run, args, jinja_word("attribute"));
    jinja_value fallback = jinja_named(run, args, jinja_word("default"));
    if (items.size > 0 && args->count == 0 &&
        (path.kind == JINJA_ABSENT || args->named.size > 1U + (fallback.kind != JINJA_ABSENT)))
        jinja_fail(run, "'map' takes a filter's name, or 'attribute' and 'default'");
    size_t base = run->stack.size;
    for (size_t i = 0; i < items.size; i++)
        tkm_jinja_push(run, args->count ? apply_named(run, items.items[i], args, 0, false)
                                        : follow(run, items.items[i], path, fallback));
    return tkm_jinja_collect_generator(run, base);
}

enum { REJECTS = 1, BY_ATTRIBUTE = 2 };

static jinja_value select_items(jinja_run *run, jinja_value self, const jinja_args *args) {
    jinja_value items = jinja_is_true(self) ? tkm_jinja_iterate(run, self) : (jinja_value){0};
    size_t test = args->variant & BY_ATTRIBUTE ? 1 : 0;
    if (items.size > 0 && args->count < test) jinja_fail(run, "the attribute's name is missing");
    size_t base = run->stack.size;
    for (size_t i = 0; i < items.size; i++) {
        jinja_value verdict =
            test ? follow(run, items.items[i], args->values[0], jinja_none()) : items.items[i];
        if (args->count > test) verdict = apply_named(run, verdict, args, test, true);
        if (jinja_is_true(verdict) != (args->variant & REJECTS))
            tkm_jinja_push(run, items.items[i]);
    }
    return tkm_jinja_collect_generator(run, base);
}

static jinja_value attribute(jinja_run *run, jinja_value self, const jinja_args *args) {
    jinja_value name = tkm_jinja_need_string(run, args->values[0]);
    const jinja_builtin *method = tkm_jinja_find_method(name);
    if (self.kind != JINJA_DICT) return tkm_jinja_attribute(run, self, name, method);
    return jinja_or(tkm_jinja_bind_method(run, self, method), jinja_undefined(name));
}

const jinja_builtin tkm_jinja_sequence_filters[] = {
    {"length", length},
    {"count", length},
    {"default", or_default, {"default_value", "boolean"}},
    {"d", or_default, {"default_value", "boolean"}},
    {"list", list},
    {"first", first},
    {"last", last},
    {"reverse", reverse},
    {"items", items_of},
    {"join", join, {"d", "attribute"}},
    {"sort", sort, {"reverse", "case_sensitive", "attribute"}},
    {"dictsort", sort_dict, {"case_sensitive", "by", "reverse"}},
    {"unique", unique, {"case_sensitive", "attribute"}},
    {"min", extreme, {"case_sensitive", "attribute"}, 0, JINJA_LESS},
    {"max", extreme, {"case_sensitive", "attribute"}, 0, JINJA_GREATER},
    {"sum", sum, {"attribute", "start"}},
    {"batch", batch, {"linecount", "fill_with"}, 1},
    {"map", map, {"*"}},
    {"select", select_items, {"*"}},
    {"reject", select_items, {"*"}, 0, REJECTS},
    {"selectattr", select_items, {"*"}, 0, BY_ATTRIBUTE},
    {"rejectattr", select_items, {"*"}, 0, BY_ATTRIBUTE | REJECTS},
    {"attr", attribute, {"name"}, 1},
    {"groupby"},
    {"random"},
    {"slice"},
    {0}};
