#include "chat/jinja/operators.h"

#include <math.h>

#include "chat/jinja/builtins.h"

static bool raise_to(int64_t base, int64_t exponent, int64_t *result) {
    *result = 1;
    for (; exponent > 0; exponent >>= 1) {
        if (exponent & 1 && __builtin_mul_overflow(*result, base, result)) return true;
        if (exponent > 1 && __builtin_mul_overflow(base, base, &base)) return true;
    }
    return false;
}

static jinja_value calculate_integers(jinja_run *run, jinja_operator operation, int64_t a,
                                      int64_t b) {
    int64_t result = 0;
    bool overflows = false;
    if (operation == JINJA_ADD) {
        overflows = __builtin_add_overflow(a, b, &result);
    } else if (operation == JINJA_SUBTRACT) {
        overflows = __builtin_sub_overflow(a, b, &result);
    } else if (operation == JINJA_MULTIPLY) {
        overflows = __builtin_mul_overflow(a, b, &result);
    } else if (operation == JINJA_POWER) {
        overflows = raise_to(a, b, &result);
    } else if (b == 0) {
        jinja_fail(run, "division by zero");
    } else if (b == -1) {
        overflows = operation == JINJA_FLOOR_DIVIDE && __builtin_sub_overflow(0, a, &result);
    } else {
        bool rounds_down = a % b != 0 && (a < 0) != (b < 0);
        result = operation == JINJA_MODULO ? a % b + (rounds_down ? b : 0) : a / b - rounds_down;
    }
    if (overflows) jinja_unsupported(run, "an integer past 64 bits");
    return jinja_integer(result);
}

static double calculate_reals(jinja_run *run, jinja_operator operation, double a, double b) {
    if (operation == JINJA_ADD) return a + b;
    if (operation == JINJA_SUBTRACT) return a - b;
    if (operation == JINJA_MULTIPLY) return a * b;
    if (operation == JINJA_POWER) {
        double power = pow(a, b);
        if (isfinite(power) || !isfinite(a) || !isfinite(b)) return power;
        if (isnan(power)) jinja_unsupported(run, "a complex number");
        jinja_fail(run, "the power is out of range");
    }
    if (b == 0) jinja_fail(run, "division by zero");
    if (operation == JINJA_DIVIDE) return a / b;
    double rest = fmod(a, b);
    bool rounds_down = rest != 0 && (rest < 0) != (b < 0);
    if (operation == JINJA_MODULO) return rest == 0 ? copysign(0, b) : rest + (rounds_down ? b : 0);
    double quotient = round((a - rest) / b - rounds_down);
    return quotient == 0 ? copysign(0, a / b) : quotient;
}

static bool is_repeatable(jinja_value value) {
    return value.kind >= JINJA_STRING && value.kind <= JINJA_TUPLE;
}

static jinja_value concatenate(jinja_run *run, jinja_value a, jinja_value b) {
    if (a.kind != JINJA_STRING) {
        jinja_value *items = tkm_jinja_alloc(run, (size_t)a.size + b.size, sizeof *items);
        memcpy(items, a.items, a.size * sizeof *items);
        memcpy(items + a.size, b.items, b.size * sizeof *items);
        return jinja_sequence(a.kind, items, (size_t)a.size + b.size);
    }
    if (a.is_markup || b.is_markup) a = tkm_jinja_escape(run, a), b = tkm_jinja_escape(run, b);
    jinja_output_start opened = tkm_jinja_open(run);
    tkm_jinja_write(run, a);
    tkm_jinja_write(run, b);
    return jinja_like(tkm_jinja_close(run, opened), a);
}

static jinja_value repeat(jinja_run *run, jinja_value value, int64_t count) {
    if (value.kind == JINJA_STRING) {
        jinja_output_start opened = tkm_jinja_open(run);
        tkm_jinja_write_repeated(run, value, count);
        return jinja_like(tkm_jinja_close(run, opened), value);
    }
    size_t base = run->stack.size;
    for (; count > 0 && value.size > 0; count--)
        for (size_t i = 0; i < value.size; i++) tkm_jinja_push(run, value.items[i]);
    return tkm_jinja_collect(run, value.kind, base);
}

jinja_value tkm_jinja_calculate(jinja_run *run, jinja_operator operation, jinja_value a,
                                jinja_value b) {
    static const char *const signs[] = {"+", "-", "*", "/", "//", "%", "**"};
    if (jinja_is_whole(a) && jinja_is_whole(b) && operation != JINJA_DIVIDE &&
        (operation != JINJA_POWER || b.integer >= 0))
        return calculate_integers(run, operation, a.integer, b.integer);
    if (jinja_is_number(a) && jinja_is_number(b))
        return jinja_real(calculate_reals(run, operation, jinja_as_real(a), jinja_as_real(b)));
    if (operation == JINJA_ADD && a.kind == b.kind && is_repeatable(a))
        return concatenate(run, a, b);
    if (operation == JINJA_MULTIPLY && is_repeatable(a) && jinja_is_whole(b))
        return repeat(run, a, b.integer);
    if (operation == JINJA_MULTIPLY && is_repeatable(b) && jinja_is_whole(a))
        return repeat(run, b, a.integer);
    if (operation == JINJA_MODULO && a.kind == JINJA_STRING)
        return tkm_jinja_format_percent(run, a, b);
    if (operation == JINJA_SUBTRACT && (a.kind == JINJA_KEYS || a.kind == JINJA_ITEMS ||
                                        b.kind == JINJA_KEYS || b.kind == JINJA_ITEMS))
        jinja_unsupported(run, "a set");
    if (a.kind == JINJA_UNDEFINED || a.kind == JINJA_HUGE)
        tkm_jinja_refuse(run, "cannot calculate with", a);
    if (b.kind == JINJA_UNDEFINED || b.kind == JINJA_HUGE)
        tkm_jinja_refuse(run, "cannot calculate with", b);
    jinja_fail(run, "cannot calculate %s %s %s", tkm_jinja_kind_name(a), signs[operation],
               tkm_jinja_kind_name(b));
}

static bool contains(jinja_run *run, jinja_value container, jinja_value item) {
    if (container.kind == JINJA_DICT) return tkm_jinja_find_entry(run, container, item);
    /* Looking in an empty dict fails, as Python does, for a key that cannot be hashed. */
    if (container.kind == JINJA_KEYS)
        tkm_jinja_find_entry(run, (jinja_value){.kind = JINJA_DICT, .items = &item}, item);
    if (container.kind == JINJA_STRING)
        return tkm_jinja_find(run, jinja_bytes(container),
                              jinja_bytes(tkm_jinja_need_string(run, item)), 0) != SIZE_MAX;
    jinja_value items = tkm_jinja_iterate(run, container);
    for (size_t i = 0; i < items.size; i++) {
        if (!tkm_jinja_equal(run, items.items[i], item)) continue;
        if (container.kind == JINJA_GENERATOR)
            *container.rest = jinja_sequence(JINJA_LIST, items.items + i + 1, items.size - i - 1);
        return true;
    }
    return false;
}

bool tkm_jinja_compare(jinja_run *run, jinja_operator operation, jinja_value a, jinja_value b) {
    if (operation <= JINJA_UNEQUAL) return tkm_jinja_equal(run, a, b) == (operation == JINJA_EQUAL);
    if (operation >= JINJA_IN) return contains(run, b, a) == (operation == JINJA_IN);
    int order = tkm_jinja_order(run, a, b);
    if (order == 0) return operation == JINJA_AT_MOST || operation == JINJA_AT_LEAST;
    return order == (operation <= JINJA_AT_MOST ? -1 : 1);
}

static jinja_value own_attribute(jinja_run *run, jinja_value value, jinja_value name,
                                 const jinja_builtin *method) {
    if (value.kind == JINJA_LOOP) return tkm_jinja_loop_attribute(run, value, name);
    if (value.kind != JINJA_NAMESPACE) return tkm_jinja_bind_method(run, value, method);
    /* The sandbox hides what looks private. */
    if (name.size > 0 && name.text[0] == '_') return (jinja_value){0};
    for (const jinja_binding *at = *value.attributes; at; at = at->next)
        if (tkm_jinja_equal(run, at->name, name)) return at->value;
    return (jinja_value){0};
}

static jinja_value own_item(jinja_run *run, jinja_value value, jinja_value key) {
    if (value.kind == JINJA_DICT)
        return key.kind == JINJA_LIST || key.kind == JINJA_DICT ? (jinja_value){0}
                                                                : jinja_get(run, value, key);
    if (value.kind < JINJA_STRING || value.kind > JINJA_RANGE || !jinja_is_whole(key))
        return (jinja_value){0};
    int64_t length = (int64_t)tkm_jinja_length(run, value);
    int64_t index = key.integer < 0 ? key.integer + length : key.integer;
    if (index < 0 || index >= length) return (jinja_value){0};
    if (value.kind != JINJA_STRING) return value.items[index];
    size_t at =
        length == value.size ? (size_t)index : tkm_jinja_offset_of(run, value, (size_t)index);
    return tkm_jinja_substring(run, value, at, at + tkm_utf8_size(value.text[at]));
}

jinja_value tkm_jinja_attribute(jinja_run *run, jinja_value value, jinja_value name,
                                const jinja_builtin *method) {
    if (value.kind == JINJA_UNDEFINED) tkm_jinja_refuse(run, "cannot look into", value);
    jinja_value found = method || value.kind != JINJA_DICT ? own_attribute(run, value, name, method)
                                                           : (jinja_value){0};
    if (found.kind == JINJA_ABSENT && value.kind == JINJA_DICT) found = jinja_get(run, value, name);
    return jinja_or(found, jinja_undefined(name));
}

jinja_value tkm_jinja_item(jinja_run *run, jinja_value value, jinja_value key,
                           const jinja_builtin *method) {
    if (value.kind == JINJA_UNDEFINED) tkm_jinja_refuse(run, "cannot look into", value);
    jinja_value found = own_item(run, value, key);
    if (found.kind == JINJA_ABSENT && key.kind == JINJA_STRING)
        found = own_attribute(run, value, key, method);
    return jinja_or(found, jinja_undefined(key));
}

static int64_t clamp_bound(jinja_run *run, jinja_value bound, int64_t length, bool backward,
                           int64_t fallback) {
    if (!jinja_is_given(bound)) return fallback;
    int64_t index = tkm_jinja_need_integer(run, bound);
    if (index < 0) index += length;
    return TKM_MAX(TKM_MIN(index, length - backward), -(int64_t)backward);
}

jinja_value tkm_jinja_slice(jinja_run *run, jinja_value value, jinja_value start, jinja_value stop,
                            jinja_value step) {
    if (value.kind < JINJA_STRING || value.kind > JINJA_RANGE)
        tkm_jinja_refuse(run, "cannot slice", value);
    int64_t stride = jinja_is_given(step) ? tkm_jinja_need_integer(run, step) : 1;
    if (stride == 0) jinja_fail(run, "a slice's step cannot be 0");
    stride = TKM_MIN(stride, INT32_MAX);
    int64_t length = (int64_t)tkm_jinja_length(run, value);
    bool backward = stride < 0;
    int64_t begin = clamp_bound(run, start, length, backward, backward ? length - 1 : 0);
    int64_t end = clamp_bound(run, stop, length, backward, backward ? -1 : length);
    if (stride == 1) {
        size_t count = (size_t)TKM_MAX(end - begin, 0);
        if (value.kind != JINJA_STRING)
            return jinja_sequence(value.kind, value.items + begin, count);
        jinja_value rest = tkm_jinja_substring(
            run, value, tkm_jinja_offset_of(run, value, (size_t)begin), value.size);
        return tkm_jinja_substring(run, rest, 0, tkm_jinja_offset_of(run, rest, count));
    }
    jinja_value items = tkm_jinja_iterate(run, value);
    size_t base = run->stack.size;
    for (int64_t i = begin; backward ? i > end : i < end; i += stride)
        tkm_jinja_push(run, items.items[i]);
    if (value.kind != JINJA_STRING) return tkm_jinja_collect(run, value.kind, base);
    return jinja_like(tkm_jinja_join(run, tkm_jinja_collect(run, JINJA_LIST, base), jinja_word("")),
                      value);
}

jinja_value tkm_jinja_sort(jinja_run *run, jinja_value items, jinja_value keys, bool descending) {
    size_t count = items.size;
    uint32_t *from = tkm_jinja_alloc(run, count, 2 * sizeof *from);
    uint32_t *to = from + count;
    for (uint32_t i = 0; i < count; i++) from[i] = i;
    for (size_t width = 1; width < count; width *= 2) {
        jinja_spend(run, count);
        for (size_t out = 0; out < count;) {
            size_t left = out, middle = TKM_MIN(out + width, count);
            size_t right = middle, end = TKM_MIN(middle + width, count);
            while (out < end) {
                bool takes_right =
                    left == middle || (right < end && tkm_jinja_order(run, keys.items[from[right]],
                                                                      keys.items[from[left]]) ==
                                                          (descending ? 1 : -1));
                to[out++] = from[takes_right ? right++ : left++];
            }
        }
        uint32_t *merged = to;
        to = from;
        from = merged;
    }
    jinja_value *sorted = tkm_jinja_alloc(run, count, sizeof *sorted);
    for (size_t i = 0; i < count; i++) sorted[i] = items.items[from[i]];
    return jinja_sequence(JINJA_LIST, sorted, count);
}
