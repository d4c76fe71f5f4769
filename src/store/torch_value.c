#include "store/torch_value.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "unicode/utf8.h"

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

tkm_value_kind tkm_value_kind_of(const tkm_value *value) {
    return (tkm_value_kind)value->kind;
}

int64_t tkm_value_integer(const tkm_value *value) {
    return value->kind == TKM_VALUE_INTEGER || value->kind == TKM_VALUE_BOOL ? value->integer : 0;
}

double tkm_value_real(const tkm_value *value) {
    return value->kind == TKM_VALUE_REAL ? value->real : 0;
}

tkm_bytes tkm_value_bytes(const tkm_value *value) {
    bool has_bytes = value->kind == TKM_VALUE_STRING || value->kind == TKM_VALUE_BYTES;
    return has_bytes ? (tkm_bytes){value->text, value->size} : tkm_bytes_of("");
}

const tkm_tensor *tkm_value_tensor(const tkm_value *value) {
    return value->kind == TKM_VALUE_TENSOR ? &value->tensor->view : NULL;
}

size_t tkm_value_count(const tkm_value *value) {
    switch (value->kind) {
    case TKM_VALUE_TUPLE: return value->size;
    case TKM_VALUE_LIST: return value->container->size;
    case TKM_VALUE_DICT: return value->container->size / 2;
    default: return 0;
    }
}

const tkm_value *tkm_value_item(const tkm_value *value, size_t index) {
    if (index >= tkm_value_count(value)) return NULL;
    if (value->kind == TKM_VALUE_TUPLE) return &value->items[index];
    return &value->container->items[value->kind == TKM_VALUE_DICT ? 2 * index + 1 : index];
}

const tkm_value *tkm_value_key(const tkm_value *dict, size_t index) {
    if (dict->kind != TKM_VALUE_DICT || index >= tkm_value_count(dict)) return NULL;
    return &dict->container->items[2 * index];
}

bool tkm_value_is(const tkm_value *value, const char *text) {
    return value->kind == TKM_VALUE_STRING && tkm_bytes_is(tkm_value_bytes(value), text);
}

bool tkm_value_is_text(const tkm_value *value) {
    tkm_bytes text = tkm_value_bytes(value);
    return value->kind == TKM_VALUE_STRING && !memchr(text.data, '\0', text.size) &&
           tkm_utf8_valid_prefix(TKM_ISA_SCALAR, text) == text.size;
}

int tkm_value_order(const tkm_value *a, const tkm_value *b) {
    if (a->kind != b->kind) return ORDER(a->kind, b->kind);
    if (a->size != b->size) return ORDER(a->size, b->size);
    switch (a->kind) {
    case TKM_VALUE_STRING:
    case TKM_VALUE_BYTES: return memcmp(a->text, b->text, a->size);
    case TKM_VALUE_REAL:
        if (isnan(a->real) || isnan(b->real)) return ORDER(!isnan(a->real), !isnan(b->real));
        return ORDER(a->real, b->real);
    case TKM_VALUE_TUPLE:
        for (size_t i = 0; i < a->size; i++) {
            int order = tkm_value_order(&a->items[i], &b->items[i]);
            if (order != 0) return order;
        }
        return 0;
    default: return ORDER(tkm_value_integer(a), tkm_value_integer(b));
    }
}

int tkm_value_order_indirect(const void *a, const void *b) {
    return tkm_value_order(*(const tkm_value *const *)a, *(const tkm_value *const *)b);
}

const tkm_value *tkm_value_lookup(const tkm_value *dict, const tkm_value *key) {
    if (dict->kind != TKM_VALUE_DICT) return NULL;
    size_t count = tkm_value_count(dict);
    const tkm_value **sorted = dict->container->sorted_keys;
    if (sorted) {
        const tkm_value **found =
            bsearch(&key, sorted, count, sizeof *sorted, tkm_value_order_indirect);
        return found ? *found + 1 : NULL;
    }
    for (size_t i = 0; i < count; i++)
        if (tkm_value_order(tkm_value_key(dict, i), key) == 0) return tkm_value_item(dict, i);
    return NULL;
}

const tkm_value *tkm_value_find(const tkm_value *dict, const char *key) {
    tkm_value wanted = tkm_value_of_string(key);
    return tkm_value_lookup(dict, &wanted);
}

tkm_phrase tkm_phrase_of_numbers(const uint64_t *numbers, size_t count) {
    tkm_phrase out = {"["};
    size_t used = 1;
    for (size_t i = 0; i < count && used < sizeof out.text - 48; i++)
        used += (size_t)snprintf(out.text + used, sizeof out.text - used, "%s%" PRIu64,
                                 i ? ", " : "", numbers[i]);
    out.text[used] = ']';
    return out;
}

static tkm_phrase phrase_of_string(tkm_bytes text) {
    tkm_bytes start = tkm_bytes_slice(text, 0, TKM_MIN(text.size, (size_t)120));
    size_t shown = tkm_utf8_valid_prefix(TKM_ISA_SCALAR, start);
    tkm_phrase out;
    snprintf(out.text, sizeof out.text, "'%.*s%s'", (int)shown, text.data,
             shown < text.size ? "..." : "");
    return out;
}

tkm_phrase tkm_phrase_of_value(const tkm_value *value) {
    tkm_phrase out = {"None"};
    char *text = out.text;
    const size_t room = sizeof out.text;
    const tkm_tensor *tensor = tkm_value_tensor(value);
    switch (value->kind) {
    case TKM_VALUE_STRING: return phrase_of_string(tkm_value_bytes(value));
    case TKM_VALUE_BOOL: snprintf(text, room, "%s", value->integer ? "True" : "False"); break;
    case TKM_VALUE_INTEGER: snprintf(text, room, "%" PRId64, value->integer); break;
    case TKM_VALUE_REAL: snprintf(text, room, "%.17g", value->real); break;
    case TKM_VALUE_BYTES: snprintf(text, room, "%" PRIu32 " bytes", value->size); break;
    case TKM_VALUE_LIST: snprintf(text, room, "a list of %zu", tkm_value_count(value)); break;
    case TKM_VALUE_TUPLE: snprintf(text, room, "a tuple of %zu", tkm_value_count(value)); break;
    case TKM_VALUE_DICT: snprintf(text, room, "a dict of %zu", tkm_value_count(value)); break;
    default:
        if (tensor)
            snprintf(text, room, "%s %.180s", tkm_tensor_type_name(tensor->type),
                     tkm_phrase_of_numbers(tensor->shape, tensor->rank).text);
    }
    return out;
}

void tkm_value_path_blame(const tkm_value_path *place, tkm_error *error) {
    enum { SHOWN_STEPS = 5 };
    size_t depth = 0;
    for (const tkm_value_path *step = place; step; step = step->outer) depth++;
    for (; depth > SHOWN_STEPS; depth--) place = place->outer;

    tkm_error steps = {""};
    for (size_t level = 0; level < depth; level++) {
        const tkm_value_path *step = place;
        for (size_t up = level + 1; up < depth; up++) step = step->outer;
        if (level > 0) tkm_error_append(&steps, ", ");
        const char *noun = level == 0 ? "entry" : level == 1 && !step->outer->key ? "rank" : "item";
        if (step->key)
            tkm_error_append(&steps, "key %s", tkm_phrase_of_value(step->key).text);
        else
            tkm_error_append(&steps, "%s %zu", noun, step->index);
    }
    if (depth > 0) tkm_error_prefix(error, "%s", steps.message);
}
