/* A strict pull parser over JSON bytes. It reads nothing outside its input and builds no tree.
 * It does not check UTF-8: the caller validates the input, and escapes always give valid UTF-8.
 *
 *     TKM_TRY(tkm_json_enter(json, TKM_JSON_OBJECT));
 *     for (;;) {
 *         TKM_TRY(tkm_json_next_member(json, &scratch, &key, &found));
 *         if (!found) break;
 *         ... read or skip exactly one value ...
 *     }
 *
 * After a failure the message names the cause, and tkm_json_offset() gives the place. */
#ifndef TKM_BASE_JSON_SCAN_H
#define TKM_BASE_JSON_SCAN_H

#include "base/buffer.h"
#include "base/cpu.h"

#define TKM_JSON_MAX_DEPTH 512

/* How far past its last byte tkm_json_string_into() may write. */
#define TKM_JSON_SLACK ((size_t)64)

typedef enum tkm_json_kind {
    TKM_JSON_NONE, /* The input has ended, or no value starts here. */
    TKM_JSON_OBJECT,
    TKM_JSON_ARRAY,
    TKM_JSON_STRING,
    TKM_JSON_NUMBER,
    TKM_JSON_BOOLEAN,
    TKM_JSON_NULL
} tkm_json_kind;

/* It owns nothing, so a copy is a bookmark. */
typedef struct tkm_json {
    const char *begin, *at, *end;
    const struct tkm_json_kernels *kernels;
    tkm_error *error;
    unsigned depth;
    bool just_entered;
    bool allows_nan; /* Set it to take NaN, Infinity and -Infinity, which Python writes. */
} tkm_json;

/* `isa` comes from tkm_isa_select(). Every later failure is written to `error`. */
tkm_json tkm_json_start(tkm_bytes input, tkm_isa isa, tkm_error *error);

/* The kind of the next value, judged by its first byte. */
tkm_json_kind tkm_json_peek(tkm_json *json);

/* "an object", "a string", "null" and so on, for messages. */
const char *tkm_json_kind_name(tkm_json_kind kind);

/* Steps into an object or an array. */
tkm_status tkm_json_enter(tkm_json *json, tkm_json_kind kind);

/* Both step to the next value, or out of the container, and then `*found` is false. `key` is made
 * as by tkm_json_string(). */
tkm_status tkm_json_next_member(tkm_json *json, tkm_buffer *scratch, tkm_bytes *key, bool *found);
tkm_status tkm_json_next_item(tkm_json *json, bool *found);

/* `out` points into the input, or, if the string has escapes, into `scratch`, which is emptied
 * first. Half a surrogate pair is an error. */
tkm_status tkm_json_string(tkm_json *json, tkm_buffer *scratch, tkm_bytes *out);

/* Unescapes in one pass. `out` needs room for the string as written plus TKM_JSON_SLACK. It may
 * lie in the input's own memory, at least TKM_JSON_SLACK bytes before the string. */
tkm_status tkm_json_string_into(tkm_json *json, char *out, size_t *size);

/* The number as written. */
tkm_status tkm_json_number(tkm_json *json, tkm_bytes *text);

/* A number of digits alone. */
tkm_status tkm_json_unsigned(tkm_json *json, uint64_t *value);

tkm_status tkm_json_boolean(tkm_json *json, bool *value);

/* Checks and passes any value. `raw`, unless NULL, receives it as written. */
tkm_status tkm_json_skip(tkm_json *json, tkm_bytes *raw);

/* Fails unless only white space is left. */
tkm_status tkm_json_finish(tkm_json *json);

static inline size_t tkm_json_offset(const tkm_json *json) {
    return (size_t)(json->at - json->begin);
}

/* The line of tkm_json_offset(), from 1. It counts from the start, so keep it for messages. */
size_t tkm_json_line(const tkm_json *json);

#endif
