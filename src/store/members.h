/* A JSON object one level deep, with its values left as written. Models' files come from Python,
 * whose NaN, Infinity and huge integers must pass through unchanged. */
#ifndef TKM_STORE_MEMBERS_H
#define TKM_STORE_MEMBERS_H

#include "base/arena.h"
#include "base/json_out.h"
#include "base/json_scan.h"
#include "store/store.h"

/* The names are in the arena, in the order of the text; the values point into the text. */
typedef struct tkm_members {
    tkm_bytes text; /* The whole object, without a byte order mark. */
    tkm_named_bytes *data;
    size_t size;
} tkm_members;

/* A message names the line, and the caller adds the file. */
tkm_status tkm_members_parse(tkm_bytes text, tkm_arena *arena, tkm_members *out, tkm_error *error);

/* Parses a file of the store. A message names the file. */
tkm_status tkm_members_read(const tkm_store *store, const char *name, tkm_arena *arena,
                            tkm_members *out, tkm_error *error);

/* The value of the last member called `name`, as Python would take it; empty if there is none. */
tkm_bytes tkm_members_get(const tkm_members *members, const char *name);

/* A scanner over one value. */
tkm_status tkm_value_scan(tkm_bytes value, tkm_json *json, tkm_error *error);

/* Unescapes a value into the arena. `*out` is NULL if it is no string. */
tkm_status tkm_value_string(tkm_bytes value, tkm_arena *arena, const char **out, tkm_error *error);

/* The first item of an array, or any other value as it is. */
tkm_bytes tkm_value_first(tkm_bytes value);

/* Puts a value into `object` if it is a string or a count, and passes over any other. */
tkm_status tkm_value_put(json_t *object, const char *key, tkm_bytes value, tkm_error *error);

#endif
