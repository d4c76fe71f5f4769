/* How `generate` chooses tokens and stops: the model's defaults, changed by flags. */
#ifndef TKM_CLI_GENERATION_SETTINGS_H
#define TKM_CLI_GENERATION_SETTINGS_H

#include "generation/session.h"

extern const cli_flag_group cli_sampling_flags, cli_stopping_flags;

typedef struct cli_settings {
    tkm_generation_config *config; /* It points to the fields below. */
    uint64_t seed;
    uint32_t *eos_ids, *suppressed;
    tkm_bytes *end_strings;
} cli_settings;

/* Start from {0}, and free it on failure too. */
tkm_status cli_settings_read(cli_settings *settings, const cli_args *args,
                             const cli_session *session, tkm_error *error);
void cli_settings_free(cli_settings *settings);

#endif
