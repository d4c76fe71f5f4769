/* The names that messages give to options: flags, Python's keywords, or a recipe's keys. */
#ifndef TKM_JOB_NAMING_H
#define TKM_JOB_NAMING_H

#include "job/job.h"

/* Until tkm_name_options_as_usual(), this thread's messages name the keys of a recipe, except for
 * the options in `callers`, which came as flags or keywords. `callers` may be NULL. */
void tkm_name_options_as_keys(const tkm_option_values *callers);

/* The same, if the job was made from a recipe. */
void tkm_name_options_of(const tkm_pack *job);

void tkm_name_options_as_usual(void);

#endif
