/* What `generate` and `score` share: a model, its tokenizer and the prompts. */
#ifndef TKM_CLI_GENERATION_SESSION_H
#define TKM_CLI_GENERATION_SESSION_H

#include "flags/chat.h"
#include "flags/tokenizer.h"
#include "generation/prompts.h"
#include "tokenmill/llama.h"

/* -m, -t and --threads; --json, --top-logprobs and --distributions. */
extern const cli_flag_group cli_model_flags, cli_score_flags;

/* For CLI_GROUPS(), after a command's own. */
#define CLI_SESSION_GROUPS                                                                         \
    &cli_score_flags, &cli_prompt_flags, &cli_chat_flags, &cli_tokenizer_rule_flags,               \
        &cli_source_flags

typedef struct cli_session {
    tkm_llama_options engine;
    tkm_store *store;
    tkm_tokenizer *tokenizer;
    cli_prompts prompts;
    tkm_llama *model;
    tkm_generation *result;
} cli_session;

/* Does all but load the weights, so that mistakes show early. Start from {0}, and close it on
 * failure too. */
tkm_status cli_session_open(cli_session *session, const cli_args *args, bool awaits_answer,
                            tkm_error *error);
tkm_status cli_session_load(cli_session *session, tkm_error *error);
void cli_session_close(cli_session *session);

/* Adds what cli_score_flags ask for to `options`, and fills `result`. */
tkm_status cli_session_run(cli_session *session, const cli_args *args,
                           tkm_generate_options *options, tkm_error *error);

#endif
