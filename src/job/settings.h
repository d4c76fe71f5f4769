/* Options that packing and counting share. */
#ifndef TKM_JOB_SETTINGS_H
#define TKM_JOB_SETTINGS_H

#include "job/encoding.h"
#include "option/option.h"
#include "record/tally.h"

/* Points `*given` at one of `choices`: the first, if it was NULL. */
tkm_status tkm_choose(const char *flag, const char **given, const char *const *choices,
                      size_t *index, tkm_error *error);

/* As the caller gave them: NULL and 0 mean the default. */
typedef struct tkm_encoding_options {
    const char *special_text, *on_error;
    size_t threads, chunk_bytes;
} tkm_encoding_options;

/* 0 gives the CPUs that this process may use. */
tkm_status tkm_threads_settle(size_t given, size_t *threads, tkm_error *error);

/* The result puts no ids around documents, and has no rules. */
tkm_status tkm_encoding_settle(const tkm_tokenizer *tokenizer, tkm_encoding_options options,
                               tkm_encoding_settings *out, tkm_error *error);

/* Warns of the records that were skipped, the special tokens that were spelled out, and the
 * conversations that teach nothing. */
void tkm_encoding_warn(const tkm_encoding_settings *settings, const tkm_tally *tally,
                       const char *first_skip, tkm_warning_fn warn, void *context);

#endif
