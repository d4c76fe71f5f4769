#include <math.h>

#include "generation/passage.h"
#include "generation/session.h"

static void print_json(const cli_session *session) {
    for (size_t i = 0; i < session->prompts.count; i++) {
        putchar('{');
        cli_print_passage(tkm_generation_row(session->result, i)->prompt,
                          tkm_llama_backend(session->model)->vocab_size);
        puts("}");
    }
}

static void print_line(const char *label, size_t count, double sum) {
    printf("%-6s %10zu %16.4f ", label, count, sum);
    if (count > 0)
        printf("%12.4f\n", exp(-sum / (double)count));
    else
        printf("%12s\n", "-");
}

static void print_table(const cli_session *session) {
    printf("%-6s %10s %16s %12s\n", "text", "scored", "log-probability", "perplexity");
    size_t count = 0;
    double sum = 0;
    for (size_t i = 0; i < session->prompts.count; i++) {
        const tkm_passage *passage = tkm_generation_row(session->result, i)->prompt;
        print_line(cli_format_count(i + 1).text, passage->scored_count, passage->logprob_sum);
        count += passage->scored_count;
        sum += passage->logprob_sum;
    }
    if (session->prompts.count > 1) print_line("all", count, sum);
}

static int run(const cli_args *args) {
    /* A text's tokens already run together, and rows in one batch would slow attention down. */
    tkm_generate_options options = {sizeof options, .flags = TKM_GENERATE_PROMPT_LOGPROBS,
                                    .batch_size = 1};
    cli_session session = {0};
    tkm_error error;
    tkm_status status = cli_session_open(&session, args, false, &error);
    if (status == TKM_OK) status = cli_session_load(&session, &error);
    if (status == TKM_OK) status = cli_session_run(&session, args, &options, &error);
    if (status == TKM_OK)
        (cli_first_given(args, &cli_score_flags) ? print_json : print_table)(&session);
    cli_session_close(&session);
    return cli_report(status, &error);
}

static const cli_example examples[] = {
    {"Which sentence the model finds likelier",
     "tokenmill score -m distilbert/distilgpt2 'The cats are here.' 'The cats is here.'"},
    {"The perplexity of a file's texts", "tokenmill score -m model.gguf --input texts.jsonl"},
    {0}};

const cli_command cli_command_score = {
    .name = "score",
    .usage = "-m SOURCE TEXT...",
    .summary = "print the log-probability and perplexity of texts",
    .description = "Scores each token of a text but the first, given those before it. A TEXT of - "
                   "is standard input. A text must fit the model's context. This needs the "
                   "llama.cpp plug-in, which `make llama` builds.",
    .max_operands = CLI_UNLIMITED,
    .groups = CLI_GROUPS(&cli_model_flags, CLI_SESSION_GROUPS),
    .examples = examples,
    .run = run};
