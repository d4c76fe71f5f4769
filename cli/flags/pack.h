/* The flags that describe a dataset to be packed. */
#ifndef TKM_CLI_FLAGS_PACK_H
#define TKM_CLI_FLAGS_PACK_H

#include "flags/chat.h"
#include "flags/input.h"
#include "flags/recipe.h"
#include "flags/tokenizer.h"
#include "flags/work.h"

extern const cli_flag_group cli_output_flags, cli_row_flags, cli_split_flags,
    cli_conversation_flags, cli_memory_flags;

/* Every group that the functions below read, for CLI_GROUPS(). */
#define CLI_PACK_GROUPS                                                                            \
    &cli_output_flags, &cli_recipe_flags, &cli_row_flags, &cli_split_flags,                        \
        &cli_conversation_flags, &cli_chat_flags, &cli_input_flags, &cli_work_flags,               \
        &cli_memory_flags, CLI_TOKENIZER_GROUPS

/* A job and what it borrows. Start from {0}. */
typedef struct cli_pack_job {
    tkm_corpus *corpus, *validation_corpus;
    tkm_tokenizer *named_tokenizer; /* That of -t. */
    tkm_recipe *recipe;
    const tkm_tokenizer *tokenizer;
    tkm_pack *job;
} cli_pack_job;

/* Makes the job that packs the operands or the recipe. Close it after a failure too. */
tkm_status cli_pack_job_open(const cli_args *args, cli_pack_job *self, tkm_error *error);
void cli_pack_job_close(cli_pack_job *self);

#endif
