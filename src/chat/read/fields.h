/* Which field of a record holds each column. */
#ifndef TKM_CHAT_READ_FIELDS_H
#define TKM_CHAT_READ_FIELDS_H

#include "chat/read/record.h"

typedef struct chat_record_reading {
    jinja_run *run;
    const chat_request *request;
    jinja_value values[CHAT_COLUMN_COUNT];
    const char *names[CHAT_COLUMN_COUNT];  /* Of the fields that they came from. */
    const char *rivals[CHAT_COLUMN_COUNT]; /* A later field for the column, with other text. */
    size_t base;                           /* The messages are gathered on the run's stack. */
    chat_record out;
} chat_record_reading;

void tkm_chat_find_column(chat_record_reading *self, jinja_value record, chat_column column);

/* Whether the user named that field for any column. */
bool tkm_chat_names_field(const chat_request *request, const char *field);

/* The value of a column that goes into the row. It refuses two fields with different text. */
jinja_value tkm_chat_take_column(const chat_record_reading *self, chat_column column);

/* Tables often keep nested data as a string of JSON. Both give what such a string holds. */
jinja_value tkm_chat_unfolded(const chat_record_reading *self, jinja_value value, const char *name);
jinja_value tkm_chat_nested_column(const chat_record_reading *self, chat_column column,
                                   jinja_kind kind);

/* Whether both are strings, and `whole` has all that `text` says. */
bool tkm_chat_repeats(jinja_run *run, jinja_value whole, jinja_value text);

#endif
