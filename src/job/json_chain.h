/* Building JSON as a chain of calls. Each takes its values over, and gives NULL if one is NULL, as
 * json_pack() does with "o". So a failed allocation is seen once, at the end. */
#ifndef TKM_JOB_JSON_CHAIN_H
#define TKM_JOB_JSON_CHAIN_H

#include <jansson.h>

#include "base/common.h"

static inline json_t *appended(json_t *array, json_t *item) {
    if (json_array_append_new(array, item) == 0) return array;
    json_decref(array);
    return NULL;
}

static inline json_t *with(json_t *object, const char *key, json_t *value) {
    if (json_object_set_new(object, key, value) == 0) return object;
    json_decref(object);
    return NULL;
}

static inline json_t *count_json(uint64_t count) {
    return json_integer((json_int_t)count);
}

static inline json_t *id_json(uint32_t id) {
    return id == TKM_NO_ID ? json_null() : json_integer(id);
}

#endif
