/* The fields of a record besides its text. They travel as one JSON object, whatever the input. */
#ifndef TKM_RECORD_FIELDS_H
#define TKM_RECORD_FIELDS_H

#include <strings.h>

#include <stdatomic.h>

#include "base/error.h"

/* The columns that `wants_all` does not get, of the first table that has any. Start from {0}. */
typedef struct tkm_left_out_columns {
    atomic_bool is_taken;
    tkm_error names; /* In quotes, with commas. */
} tkm_left_out_columns;

/* The top-level fields or columns that stages read. {0} asks for none. */
typedef struct tkm_field_request {
    const char *const *names; /* NULL follows the last. */
    bool wants_all;           /* Of a table, that is every column that JSON can hold. */
    /* The columns that may hold a part of a conversation, in any letter case. */
    const char *const *conversation;
    tkm_left_out_columns *left_out; /* May be NULL. */
    /* A record whose text is missing or null is passed on with an empty one, and `why_no_text`. The
     * stage that asks for this must be the first, and keep none of them. */
    bool takes_textless;
} tkm_field_request;

static inline bool tkm_field_request_is_any(tkm_field_request request) {
    return request.wants_all || (request.names && *request.names);
}

static inline bool tkm_field_request_names(tkm_field_request request, tkm_bytes name) {
    for (const char *const *at = request.names; at && *at; at++)
        if (tkm_bytes_is(name, *at)) return true;
    return false;
}

static inline bool tkm_is_conversation_column(const char *const *columns, tkm_bytes name) {
    for (; columns && *columns; columns++)
        if (strlen(*columns) == name.size && strncasecmp(*columns, name.data, name.size) == 0)
            return true;
    return false;
}

/* How much the input's format says about the types of values. */
typedef enum tkm_field_types {
    TKM_FIELDS_OF_JSON,
    TKM_FIELDS_OF_TABLE, /* Every row has every column, so a null is how a value is left out. */
    TKM_FIELDS_OF_CSV    /* Every value is a string, also a number or an empty cell. */
} tkm_field_types;

#endif
