/* A Jinja expression as a test of a record's fields.
 *
 * Jinja lets a name that is not there pass for false, which would drop records in silence. Here
 * such a name fails, unless the expression asks about it with `is defined` or `default`. */
#ifndef TKM_CHAT_JINJA_CONDITION_H
#define TKM_CHAT_JINJA_CONDITION_H

#include "record/records.h"

/* It is immutable, so threads may share it. */
typedef struct jinja_condition jinja_condition;

/* Free `*out` after a failure too. */
tkm_status tkm_condition_parse(const char *expression, jinja_condition **out, tkm_error *error);
void tkm_condition_free(jinja_condition *condition);

/* The top-level fields that it reads. NULL follows the last. */
const char *const *tkm_condition_fields(const jinja_condition *condition);

/* One thread's memory for testing records. */
typedef struct jinja_tester jinja_tester;

tkm_status tkm_tester_new(const jinja_condition *condition, jinja_tester **out, tkm_error *error);
void tkm_tester_free(jinja_tester *tester);

/* A record of bare text has the one field `text`. A missing field is TKM_ERR_NOT_FOUND. */
tkm_status tkm_tester_run(jinja_tester *tester, const tkm_record *record, bool *holds,
                          tkm_error *error);

#endif
