/* One walk over a pickle's result, after which every reader may trust it. */
#include <inttypes.h>
#include <stdlib.h>

#include "store/pickle.h"
#include "store/tensor.h"
#include "store/torch_view.h"

/* A pickle can refer to one value many times over, so a small file can stand for a vast tree, and
 * a stride of 0 does the same for a tensor. Both are bounded, generously, by what is stored. */
static const uint64_t spare_values = (uint64_t)1 << 24;
static const uint64_t values_per_byte = 4;
static const uint64_t spare_elements = (uint64_t)1 << 30;
static const uint64_t elements_per_byte = 1024;

typedef struct walk {
    const tkm_pickle *pickle;
    bool is_truncated;
    uint64_t budget;
    const tkm_container *open[TKM_VALUE_MAX_DEPTH]; /* NULL for a tuple. */
    tkm_error *error;
} walk;

/* The end of the tensor's last element in its storage. False if a number overflows. */
static bool measure(const tkm_torch_tensor *tensor, uint64_t *elements, uint64_t *end) {
    const tkm_tensor *view = &tensor->view;
    *end = tensor->offset + 1;
    for (size_t i = 0; i < view->rank; i++) {
        uint64_t reach;
        if (__builtin_mul_overflow(TKM_MAX(view->shape[i], 1) - 1, view->strides[i], &reach) ||
            __builtin_add_overflow(*end, reach, end))
            return false;
    }
    return tkm_shape_elements(view->shape, view->rank, elements) &&
           !__builtin_mul_overflow(*end, tkm_view_element_size(view), end);
}

static tkm_status bind_tensor(const walk *w, tkm_torch_tensor *tensor) {
    tkm_tensor *view = &tensor->view;
    if (view->data) return TKM_OK;
    tkm_bytes bytes = tensor->storage->bytes;
    if (!bytes.data)
        return tkm_fail(w->error, TKM_ERR_FORMAT,
                        "the tensor's data are missing; the file is %s, so copy or record it again",
                        w->is_truncated ? "truncated" : "damaged");
    uint64_t elements;
    uint64_t end;
    if (!measure(tensor, &elements, &end) || (elements > 0 && end > bytes.size))
        return tkm_fail(w->error, TKM_ERR_FORMAT,
                        "a tensor of shape %s and strides %s at offset %" PRIu64
                        " reaches outside its storage of %zu bytes; the file is damaged",
                        tkm_phrase_of_numbers(view->shape, view->rank).text,
                        tkm_phrase_of_numbers(view->strides, view->rank).text, tensor->offset,
                        bytes.size);
    if (elements > spare_elements && elements / elements_per_byte > bytes.size)
        return tkm_fail(w->error, TKM_ERR_LIMIT,
                        "a tensor of shape %s is expanded from only %zu bytes; save it unexpanded",
                        tkm_phrase_of_numbers(view->shape, view->rank).text, bytes.size);
    view->data = bytes.data + (elements ? tensor->offset * tkm_view_element_size(view) : 0);
    tkm_view_settle(view);
    return TKM_OK;
}

static bool can_be_key(const tkm_value *key) {
    for (size_t i = 0; key->kind == TKM_VALUE_TUPLE && i < key->size; i++)
        if (!can_be_key(&key->items[i])) return false;
    return key->kind != TKM_VALUE_LIST && key->kind != TKM_VALUE_DICT &&
           key->kind != TKM_VALUE_TENSOR;
}

static tkm_status index_dict(const walk *w, const tkm_value *dict, const tkm_value_path *place) {
    size_t count = tkm_value_count(dict);
    if (dict->container->sorted_keys || count == 0) return TKM_OK;
    const tkm_value **keys = tkm_arena_alloc(w->pickle->arena, count, sizeof *keys);
    if (!keys) return tkm_fail_memory(w->error);
    for (size_t i = 0; i < count; i++) {
        keys[i] = tkm_value_key(dict, i);
        if (!can_be_key(keys[i]))
            return tkm_fail_at(place, w->error, TKM_ERR_UNSUPPORTED,
                               "a key is %s; use strings or numbers as keys",
                               tkm_phrase_of_value(keys[i]).text);
    }
    qsort(keys, count, sizeof *keys, tkm_value_order_indirect);
    for (size_t i = 1; i < count; i++)
        if (tkm_value_order(keys[i - 1], keys[i]) == 0)
            return tkm_fail_at(place, w->error, TKM_ERR_FORMAT,
                               "the key %s appears twice; the file is damaged",
                               tkm_phrase_of_value(keys[i]).text);
    dict->container->sorted_keys = keys;
    return TKM_OK;
}

static tkm_status enter(walk *w, const tkm_value *value, size_t depth) {
    if (depth == TKM_VALUE_MAX_DEPTH)
        return tkm_fail(w->error, TKM_ERR_LIMIT, "values are nested more than %d levels deep",
                        TKM_VALUE_MAX_DEPTH);
    w->open[depth] = value->kind == TKM_VALUE_TUPLE ? NULL : value->container;
    for (size_t i = 0; w->open[depth] && i < depth; i++)
        if (w->open[i] == w->open[depth])
            return tkm_fail(w->error, TKM_ERR_FORMAT,
                            "a list or dict contains itself; remove the cycle before saving");
    return TKM_OK;
}

static tkm_status check_alone(walk *w, const tkm_value *value, size_t depth) {
    uint64_t cost = 1 + tkm_value_bytes(value).size / 64;
    if (cost > w->budget)
        return tkm_fail(w->error, TKM_ERR_LIMIT,
                        "the same values are repeated millions of times; save each once");
    w->budget -= cost;
    if (value->kind > TKM_VALUE_TENSOR) return tkm_pickle_reject(w->pickle, value, w->error);
    if (value->kind == TKM_VALUE_TENSOR) return bind_tensor(w, value->tensor);
    return tkm_value_count(value) > 0 ? enter(w, value, depth) : TKM_OK;
}

static tkm_status check(walk *w, const tkm_value *value, const tkm_value_path *place,
                        size_t depth) {
    tkm_status status = check_alone(w, value, depth);
    if (status != TKM_OK) {
        tkm_value_path_blame(place, w->error);
        return status;
    }
    for (size_t i = 0, count = tkm_value_count(value); i < count; i++) {
        tkm_value_path inner = {place, tkm_value_key(value, i), i};
        if (inner.key) TKM_TRY(check(w, inner.key, place, depth + 1));
        TKM_TRY(check(w, tkm_value_item(value, i), &inner, depth + 1));
    }
    return value->kind == TKM_VALUE_DICT ? index_dict(w, value, place) : TKM_OK;
}

tkm_status tkm_torch_check(const tkm_pickle *pickle, bool is_truncated, tkm_error *error) {
    walk w = {pickle, is_truncated, spare_values + values_per_byte * pickle->size, .error = error};
    TKM_TRY(check(&w, &pickle->root, NULL, 0));
    /* It may have been dropped, or have sat where nothing looks, such as among a tensor's hooks. */
    if (pickle->refusal_status == TKM_OK) return TKM_OK;
    return tkm_pickle_reject(pickle, &(tkm_value){TKM_VALUE_REFUSED}, error);
}
