/* The flags that say how inputs are read. */
#ifndef TKM_CLI_FLAGS_INPUT_H
#define TKM_CLI_FLAGS_INPUT_H

#include "cli.h"
#include "tokenmill/corpus.h"

extern const cli_flag_group cli_input_flags;

/* The options that those flags give. Free them after a failure too. */
tkm_status cli_input_options(const cli_args *args, const tkm_store_options *hub,
                             tkm_input_options *out, tkm_error *error);
void cli_input_options_free(tkm_input_options *options);

/* Opens `paths` as those flags say. `hub`, which may be NULL, serves hf:// inputs. */
tkm_status cli_open_corpus(const cli_args *args, cli_list paths, const tkm_store_options *hub,
                           tkm_corpus **out, tkm_error *error);

#endif
