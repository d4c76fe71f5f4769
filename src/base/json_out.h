/* Building JSON with Jansson, with its failures as statuses. */
#ifndef TKM_BASE_JSON_OUT_H
#define TKM_BASE_JSON_OUT_H

#include <jansson.h>

#include "base/buffer.h"

/* Both take `value` over, also on failure. NULL for it or its container is a failed allocation. */
tkm_status tkm_json_put(json_t *object, const char *key, json_t *value, tkm_error *error);
tkm_status tkm_json_push(json_t *array, json_t *value, tkm_error *error);

/* Appends `value` on one line if `status`, that of building it, is TKM_OK. Always releases it. */
tkm_status tkm_json_emit(tkm_status status, json_t *value, tkm_buffer *out, tkm_error *error);

#endif
