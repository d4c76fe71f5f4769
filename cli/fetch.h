/* Downloading is left to the official `hf` client, which knows the user's token and proxy. */
#ifndef TKM_CLI_FETCH_H
#define TKM_CLI_FETCH_H

#include "tokenmill/store.h"

/* A tkm_fetch_fn. Without the client it prints the command to run, and fails. */
tkm_status cli_fetch(void *context, const tkm_fetch_request *request, tkm_error *error);

#endif
