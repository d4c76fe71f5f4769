/* Values as text, and JSON as values. Punctuation takes the origin of its list or dict. */
#ifndef TKM_CHAT_JINJA_PRINT_H
#define TKM_CHAT_JINJA_PRINT_H

#include "chat/jinja/text.h"

/* As str() and repr(). */
void tkm_jinja_print(jinja_run *run, jinja_value value);
void tkm_jinja_print_repr(jinja_run *run, jinja_value value);
jinja_value tkm_jinja_to_string(jinja_run *run, jinja_value value);

/* A float with so many digits after the point. */
jinja_value tkm_jinja_fixed(jinja_run *run, double value, int digits);

/* The arguments of json.dumps(). */
typedef struct jinja_json_style {
    jinja_value indent; /* A string, or absent for one line. */
    jinja_value comma, colon;
    bool ascii_only, sorts_keys;
} jinja_json_style;

void tkm_jinja_print_json(jinja_run *run, jinja_value value, const jinja_json_style *style);

/* As json.loads(). Strings may point into `text`, which is UTF-8. */
jinja_value tkm_jinja_read_json(jinja_run *run, tkm_bytes text, tkm_isa isa);

#endif
