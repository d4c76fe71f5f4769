#include "replay/difference.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "store/torch_view.h"

static tkm_phrase phrase_of_element(const tkm_tensor *tensor, uint64_t index) {
    tkm_phrase out = {"0x"};
    const char *at = tkm_view_element(tensor, index);
    size_t size = tkm_view_element_size(tensor);
    double number;
    if (tensor->type == TKM_TENSOR_I64)
        snprintf(out.text, sizeof out.text, "%" PRId64, (int64_t)tkm_load64(at));
    else if (tensor->type == TKM_TENSOR_U64)
        snprintf(out.text, sizeof out.text, "%" PRIu64, tkm_load64(at));
    else if (tkm_view_number(tensor, index, &number))
        snprintf(out.text, sizeof out.text, "%.*g", size == sizeof(double) ? 17 : 10, number);
    else
        for (size_t i = 0; i < size; i++)
            snprintf(out.text + 2 + 2 * i, 3, "%02x", (unsigned char)at[size - 1 - i]);
    return out;
}

static bool elements_are_equal(const tkm_tensor *a, const tkm_tensor *b, uint64_t index) {
    size_t size = tkm_view_element_size(a);
    if (memcmp(tkm_view_element(a, index), tkm_view_element(b, index), size) == 0) return true;
    /* Only zeros and NaNs have several spellings. Large integers may round to the same double. */
    double x;
    double y;
    return tkm_view_number(a, index, &x) && tkm_view_number(b, index, &y) &&
           ((x == 0 && y == 0) || (isnan(x) && isnan(y)));
}

static bool tensors_differ(const tkm_tensor *a, const tkm_tensor *b, tkm_difference *found) {
    if (!a->strides && !b->strides && memcmp(a->data, b->data, a->size) == 0) return false;
    uint64_t count = tkm_tensor_elements(a);
    uint64_t index = 0;
    while (index < count && elements_are_equal(a, b, index)) index++;
    if (index == count) return false;
    found->first = phrase_of_element(a, index);
    found->second = phrase_of_element(b, index);
    for (size_t axis = a->rank; axis-- > 0; index /= a->shape[axis])
        found->path[found->depth + axis] = (tkm_step_down){NULL, index % a->shape[axis]};
    found->depth += a->rank;
    return true;
}

static bool differ_below(tkm_step_down step, const tkm_value *a, const tkm_value *b,
                         tkm_difference *found) {
    found->path[found->depth++] = step;
    if (tkm_find_difference(a, b, found)) return true;
    found->depth--;
    return false;
}

static bool dicts_differ(const tkm_value *a, const tkm_value *b, tkm_difference *found) {
    for (size_t i = 0; i < tkm_value_count(a); i++) {
        tkm_step_down step = {tkm_value_key(a, i)};
        if (differ_below(step, tkm_value_item(a, i), tkm_value_lookup(b, step.key), found))
            return true;
    }
    for (size_t i = 0; i < tkm_value_count(b); i++) {
        tkm_step_down step = {tkm_value_key(b, i)};
        if (!tkm_value_lookup(a, step.key))
            return differ_below(step, NULL, tkm_value_item(b, i), found);
    }
    return false;
}

static bool sequences_differ(const tkm_value *a, const tkm_value *b, tkm_difference *found) {
    for (size_t i = 0; i < TKM_MAX(tkm_value_count(a), tkm_value_count(b)); i++)
        if (differ_below((tkm_step_down){NULL, i}, tkm_value_item(a, i), tkm_value_item(b, i),
                         found))
            return true;
    return false;
}

static bool have_same_form(const tkm_tensor *a, const tkm_tensor *b) {
    return a->type == b->type && a->rank == b->rank &&
           memcmp(a->shape, b->shape, a->rank * sizeof *a->shape) == 0;
}

bool tkm_find_difference(const tkm_value *first, const tkm_value *second, tkm_difference *found) {
    if (first && second && first->kind == second->kind) {
        if (first->kind == TKM_VALUE_DICT) return dicts_differ(first, second, found);
        if (tkm_value_is_sequence(first)) return sequences_differ(first, second, found);
        const tkm_tensor *a = tkm_value_tensor(first);
        const tkm_tensor *b = tkm_value_tensor(second);
        if (a && have_same_form(a, b)) return tensors_differ(a, b, found);
        if (!a && tkm_value_order(first, second) == 0) return false;
    }
    found->first = first ? tkm_phrase_of_value(first) : (tkm_phrase){"nothing"};
    found->second = second ? tkm_phrase_of_value(second) : (tkm_phrase){"nothing"};
    return true;
}
