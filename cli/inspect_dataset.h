/* The part of `inspect` that describes a packed dataset. */
#ifndef TKM_CLI_INSPECT_DATASET_H
#define TKM_CLI_INSPECT_DATASET_H

#include "cli.h"

/* The command declares it beside CLI_TOKENIZER_GROUPS. */
extern const cli_flag_group cli_inspect_dataset_flags;

/* Returns the exit status. */
int cli_inspect_dataset(const cli_args *args, const char *path, bool as_json);

#endif
