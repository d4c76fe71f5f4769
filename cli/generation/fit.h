/* Refusing a tokenizer, given with -t, that plainly is not the model's. */
#ifndef TKM_CLI_GENERATION_FIT_H
#define TKM_CLI_GENERATION_FIT_H

#include "generation/session.h"

/* Compares it with the model's own tokenizer and configuration, where there are any. */
tkm_status cli_check_tokenizer_against_files(const cli_session *session, const cli_args *args,
                                             tkm_error *error);

/* Checks that the loaded model has a place for its tokens. */
tkm_status cli_check_tokenizer_against_model(const cli_session *session, const cli_args *args,
                                             tkm_error *error);

#endif
