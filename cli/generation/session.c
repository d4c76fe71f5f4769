#include "generation/session.h"

#include <string.h>

#include "generation/fit.h"

static const cli_flag model_flags[] = {
    {"model", 'm', CLI_STRING, "SOURCE",
     "a GGUF file; or a hub name, folder or .dduf with GPT-2, Llama, Mistral, Qwen2 or Qwen3",
     .required = true},
    {"tokenizer", 't', CLI_STRING, "TOKENIZER", "another tokenizer than the model's own"},
    {"threads", 'j', CLI_COUNT, "N", "how many threads work (default: one for each CPU)", .min = 1},
    {0}};
const cli_flag_group cli_model_flags = {"Model", model_flags};

static const cli_flag score_flags[] = {
    {"json", 0, CLI_BOOL, NULL,
     "print a line of JSON for each text, with its tokens, offsets and log-probabilities"},
    {"top-logprobs", 0, CLI_COUNT, "N",
     "also list the N likeliest tokens at each position; implies --json"},
    {"distributions", 0, CLI_BOOL, NULL,
     "also list every token's log-probability at each position; implies --json"},
    {0}};
const cli_flag_group cli_score_flags = {"Output", score_flags};

static tkm_status load_tokenizer(cli_session *session, const cli_args *args, tkm_error *error) {
    const char *source = cli_string(args, "tokenizer");
    if (!source)
        return cli_load_tokenizer_from_store(args, session->store, &session->tokenizer, error);
    if (strcmp(source, "bytes") == 0)
        return cli_load_tokenizer_from(args, source, &session->tokenizer, error);
    /* The subfolder and the revision are the model's. */
    tkm_store_options opening = cli_source_options(args);
    opening.subfolder = opening.revision = NULL;
    opening.needs = TKM_NEED_TOKENIZER;
    tkm_store *store = NULL;
    tkm_status status = tkm_store_open(source, &opening, &store, error);
    if (status == TKM_OK)
        status = cli_load_tokenizer_from_store(args, store, &session->tokenizer, error);
    tkm_store_free(store);
    return status;
}

tkm_status cli_session_open(cli_session *session, const cli_args *args, bool awaits_answer,
                            tkm_error *error) {
    session->engine = (tkm_llama_options){sizeof session->engine, cli_count(args, "threads", 0)};
    tkm_store_options opening = cli_source_options(args);
    opening.needs = TKM_NEED_CONFIG | TKM_NEED_WEIGHTS |
                    (cli_given(args, "tokenizer") ? 0 : TKM_NEED_TOKENIZER);
    tkm_status status = cli_prompts_check(args, error);
    if (status == TKM_OK) status = tkm_llama_check(&session->engine, error);
    if (status == TKM_OK)
        status = tkm_store_open(cli_string(args, "model"), &opening, &session->store, error);
    if (status == TKM_OK) status = load_tokenizer(session, args, error);
    if (status == TKM_OK && cli_given(args, "tokenizer"))
        status = cli_check_tokenizer_against_files(session, args, error);
    if (status != TKM_OK) return status;
    return cli_prompts_read(&session->prompts, args, session->tokenizer, awaits_answer, error);
}

tkm_status cli_session_load(cli_session *session, tkm_error *error) {
    return tkm_llama_open(session->store, &session->engine, &session->model, error);
}

void cli_session_close(cli_session *session) {
    tkm_generation_free(session->result);
    tkm_llama_free(session->model);
    cli_prompts_free(&session->prompts);
    tkm_tokenizer_free(session->tokenizer);
    tkm_store_free(session->store);
}

tkm_status cli_session_run(cli_session *session, const cli_args *args,
                           tkm_generate_options *options, tkm_error *error) {
    if (cli_given(args, "tokenizer")) {
        tkm_status status = cli_check_tokenizer_against_model(session, args, error);
        if (status != TKM_OK) return status;
    }
    if (cli_first_given(args, &cli_score_flags)) options->flags |= TKM_GENERATE_PROMPT_LOGPROBS;
    if (cli_given(args, "distributions")) options->flags |= TKM_GENERATE_DISTRIBUTIONS;
    options->top_logprobs = cli_count(args, "top-logprobs", 0);
    return tkm_generate(tkm_llama_backend(session->model), session->tokenizer,
                        session->prompts.list, session->prompts.count, options, &session->result,
                        error);
}
