/* The values that a torch.save file holds, and naming a place among them. */
#ifndef TKM_STORE_TORCH_VALUE_H
#define TKM_STORE_TORCH_VALUE_H

#include "base/buffer.h"
#include "tokenmill/torch_file.h"

enum { TKM_VALUE_MAX_DEPTH = 64, TKM_TORCH_MAX_RANK = 16 };

/* Kinds that exist only while a pickle is read. A checked tree holds none of them. */
enum { TKM_VALUE_GLOBAL = 64, TKM_VALUE_STORAGE, TKM_VALUE_IGNORED, TKM_VALUE_REFUSED };

typedef struct tkm_container {
    tkm_value *items; /* Of a dict, each key is followed by its value. */
    size_t size, capacity;
    const tkm_value **sorted_keys; /* NULL until tkm_torch_check() has seen the dict. */
    bool wraps_data;               /* A BatchEncoding or BatchFeature. */
} tkm_container;

/* The bytes that tensors are views of. */
typedef struct tkm_storage {
    tkm_bytes key;
    tkm_tensor_type type;
    uint64_t count;  /* Of elements, as the pickle declares it. */
    tkm_bytes bytes; /* `data` is NULL where the file lacks them. */
} tkm_storage;

typedef struct tkm_torch_tensor {
    tkm_tensor view;
    const tkm_storage *storage;
    uint64_t offset; /* In elements. */
} tkm_torch_tensor;

/* Small and copied by value: a recording has dozens of these for each of its tensors. */
struct tkm_value {
    int kind;
    uint32_t size; /* Of `text` or `items`. */
    union {
        int64_t integer;
        double real;
        const char *text;
        const tkm_value *items; /* Of a tuple. */
        tkm_container *container;
        tkm_torch_tensor *tensor;
        const tkm_storage *storage;
        const struct tkm_pickle_global *global;
    };
};

static inline tkm_value tkm_value_of_string(const char *text) {
    return (tkm_value){TKM_VALUE_STRING, (uint32_t)strlen(text), .text = text};
}

static inline bool tkm_value_is_sequence(const tkm_value *value) {
    return value->kind == TKM_VALUE_LIST || value->kind == TKM_VALUE_TUPLE;
}

/* Whether `value` is this string. */
bool tkm_value_is(const tkm_value *value, const char *text);

/* Whether `value` is a string of valid UTF-8 without NUL. */
bool tkm_value_is_text(const tkm_value *value);

/* A total order on keys: scalars, and tuples of them. All NaNs are equal. */
int tkm_value_order(const tkm_value *a, const tkm_value *b);

/* Compares two `const tkm_value *` in that order, for qsort() and bsearch(). */
int tkm_value_order_indirect(const void *a, const void *b);

/* tkm_value_find() for a key of any kind. */
const tkm_value *tkm_value_lookup(const tkm_value *dict, const tkm_value *key);

/* A few words of valid UTF-8 for a message. */
typedef struct tkm_phrase {
    char text[200];
} tkm_phrase;

tkm_phrase tkm_phrase_of_value(const tkm_value *value); /* 'labels', 7, a list of 3, I64 [2, 8] */
tkm_phrase tkm_phrase_of_numbers(const uint64_t *numbers, size_t count); /* [2, 8] */

/* A way down from the root, innermost step first. */
typedef struct tkm_value_path {
    const struct tkm_value_path *outer; /* NULL in the root. */
    const tkm_value *key;               /* NULL in a list or tuple. */
    size_t index;
} tkm_value_path;

/* Puts the place before the message, as in "entry 3, rank 1, key 'labels': ". Accepts NULL. */
void tkm_value_path_blame(const tkm_value_path *place, tkm_error *error);

#define tkm_fail_at(place, error, status, ...)                                                     \
    (tkm_error_format(error, __VA_ARGS__), tkm_value_path_blame(place, error), (tkm_status)(status))

#endif
