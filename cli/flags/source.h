/* The flags that say where a model's files are. */
#ifndef TKM_CLI_FLAGS_SOURCE_H
#define TKM_CLI_FLAGS_SOURCE_H

#include "cli.h"
#include "tokenmill/store.h"

/* --subfolder, --revision and --cache-dir. */
extern const cli_flag_group cli_source_flags;

/* Those flags, with warnings going to stderr and fetching through the `hf` client. */
tkm_store_options cli_source_options(const cli_args *args);

#endif
