/* The texts that `generate` and `score` take, from operands or from a JSONL file, as ids. */
#ifndef TKM_CLI_GENERATION_PROMPTS_H
#define TKM_CLI_GENERATION_PROMPTS_H

#include "cli.h"
#include "tokenmill/generate.h"

/* --input, --field, --ids, --no-special-tokens, --chat and --system. */
extern const cli_flag_group cli_prompt_flags;

typedef struct cli_prompts {
    tkm_prompt *list;
    tkm_span *spans; /* One for each prompt. */
    size_t count, capacity;
    tkm_ids ids;
    uint32_t bos;
} cli_prompts;

/* Finds wrong usage, before anything is loaded. */
tkm_status cli_prompts_check(const cli_args *args, tkm_error *error);

/* A conversation that `awaits_answer` ends with the header of the assistant's turn. Start from
 * {0}, and free it on failure too. */
tkm_status cli_prompts_read(cli_prompts *prompts, const cli_args *args,
                            const tkm_tokenizer *tokenizer, bool awaits_answer, tkm_error *error);
void cli_prompts_free(cli_prompts *prompts);

#endif
