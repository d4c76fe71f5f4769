/* Settling a job's options: checking them against each other, and filling in the defaults. */
#ifndef TKM_JOB_SETTINGS_H
#define TKM_JOB_SETTINGS_H

#include "job/encoding.h"
#include "option/option.h"
#include "record/tally.h"

/* The index of `*given` among the choices of the option `name`. NULL becomes the row's fallback, or
 * else its first choice. */
size_t tkm_choose(const char *name, const char **given);

/* 0 gives the CPUs that this process may use. */
tkm_status tkm_threads_settle(size_t given, size_t *threads, tkm_error *error);

/* Warns of the records that were skipped, the special tokens that were spelled out, and the
 * conversations that teach nothing. */
void tkm_encoding_warn(const tkm_encoding_settings *settings, const tkm_tally *tally,
                       const char *first_skip, tkm_warning_fn warn, void *context);

#endif
