/* The flags that choose a tokenizer. */
#ifndef TKM_CLI_FLAGS_TOKENIZER_H
#define TKM_CLI_FLAGS_TOKENIZER_H

#include "flags/source.h"
#include "tokenmill/tokenizer_load.h"

/* -t. It is not marked as required, since a recipe may name the tokenizer. */
extern const cli_flag_group cli_tokenizer_flags;

/* --as-written, --split-pattern, --rename-token and --rename-preset. */
extern const cli_flag_group cli_tokenizer_rule_flags;

/* Loads what -t names. Without -t it is wrong usage. */
tkm_status cli_load_tokenizer(const cli_args *args, tkm_tokenizer **out, tkm_error *error);

/* For a command that gets the source elsewhere, and need not list cli_tokenizer_flags. */
tkm_status cli_load_tokenizer_from(const cli_args *args, const char *source, tkm_tokenizer **out,
                                   tkm_error *error);
tkm_status cli_load_tokenizer_from_store(const cli_args *args, const tkm_store *store,
                                         tkm_tokenizer **out, tkm_error *error);

/* Whether any of cli_tokenizer_rule_flags was given. */
bool cli_tokenizer_rules_given(const cli_args *args);

/* All three groups, for CLI_GROUPS(). */
#define CLI_TOKENIZER_GROUPS &cli_tokenizer_flags, &cli_tokenizer_rule_flags, &cli_source_flags

#endif
