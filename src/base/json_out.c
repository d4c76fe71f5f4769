#include "base/json_out.h"

tkm_status tkm_json_put(json_t *object, const char *key, json_t *value, tkm_error *error) {
    return json_object_set_new(object, key, value) == 0 ? TKM_OK : tkm_fail_memory(error);
}

tkm_status tkm_json_push(json_t *array, json_t *value, tkm_error *error) {
    return json_array_append_new(array, value) == 0 ? TKM_OK : tkm_fail_memory(error);
}

typedef struct json_sink {
    tkm_buffer *out;
    bool failed; /* Jansson goes on after a failure to write a key. */
} json_sink;

static int append_piece(const char *text, size_t size, void *context) {
    json_sink *sink = context;
    if (tkm_buffer_append(sink->out, text, size, NULL) != TKM_OK) sink->failed = true;
    return sink->failed ? -1 : 0;
}

tkm_status tkm_json_emit(tkm_status status, json_t *value, tkm_buffer *out, tkm_error *error) {
    json_sink sink = {out};
    if (status == TKM_OK &&
        (json_dump_callback(value, append_piece, &sink, JSON_COMPACT | JSON_ENCODE_ANY) != 0 ||
         sink.failed))
        status = tkm_fail_memory(error);
    json_decref(value);
    return status;
}
