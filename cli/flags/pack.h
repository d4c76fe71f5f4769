/* The job that a command line describes. Most of its flags come from the library's table. */
#ifndef TKM_CLI_FLAGS_PACK_H
#define TKM_CLI_FLAGS_PACK_H

#include "flags/chat.h"
#include "flags/recipe.h"
#include "flags/tokenizer.h"
#include "flags/work.h"

/* -o, and --validation-input. */
extern const cli_flag_group cli_output_flags, cli_split_flags;

/* Every group that cli_pack_job_open() reads, for CLI_GROUPS(). */
#define CLI_JOB_GROUPS &cli_recipe_flags, &cli_library_flags, &cli_chat_flags, CLI_TOKENIZER_GROUPS
#define CLI_PACK_GROUPS &cli_output_flags, &cli_split_flags, CLI_JOB_GROUPS

/* A job and what it borrows. Start from {0}. */
typedef struct cli_pack_job {
    tkm_tokenizer *named_tokenizer; /* That of -t. */
    tkm_recipe *recipe;
    const tkm_tokenizer *tokenizer;
    tkm_pack *job;
} cli_pack_job;

/* Makes the job of the operands or the recipe. Close it after a failure too. */
tkm_status cli_pack_job_open(const cli_args *args, cli_list held_out, cli_pack_job *self,
                             tkm_error *error);

/* Its last step, once `recipe` is loaded. It reads cli_library_flags and cli_source_flags. */
tkm_status cli_pack_job_make(const cli_args *args, tkm_pack_options options, cli_pack_job *self,
                             tkm_error *error);

void cli_pack_job_close(cli_pack_job *self);

#endif
