#include <inttypes.h>

#include "generation/passage.h"
#include "generation/settings.h"

typedef struct watcher {
    bool streams; /* The one prompt's text is printed as it comes. */
    size_t printed;
    uint64_t tokens;
    tkm_status status;
    tkm_error error;
} watcher;

static bool on_step(void *context, const tkm_step *step) {
    watcher *self = context;
    self->tokens += step->count;
    if (self->streams) {
        self->printed += step->texts[0].size;
        self->status = cli_write(step->texts[0].data, step->texts[0].size, &self->error);
        if (self->status == TKM_OK) self->status = cli_flush(&self->error);
    }
    return self->status == TKM_OK && !cli_cancelled();
}

static void print_json(const tkm_generated *row, size_t vocab_size) {
    putchar('{');
    cli_print_passage(row->output, vocab_size);
    printf(", \"finish_reason\": \"%s\", \"seed\": %" PRIu64 ", \"prompt\": {",
           tkm_finish_name(row->finish), row->seed);
    cli_print_passage(row->prompt, vocab_size);
    puts("}}");
}

static void print_rows(const cli_session *session, bool as_json, size_t printed) {
    size_t count = session->prompts.count;
    size_t cut_short = 0;
    for (size_t i = 0; i < count; i++) {
        const tkm_generated *row = tkm_generation_row(session->result, i);
        tkm_bytes text = row->output->text;
        cut_short += row->finish == TKM_FINISH_CONTEXT;
        if (as_json) {
            print_json(row, tkm_llama_backend(session->model)->vocab_size);
            continue;
        }
        if (count > 1) printf("%s==> %zu <==\n", i > 0 ? "\n" : "", i + 1);
        fwrite(text.data + printed, 1, text.size - printed, stdout);
        putchar('\n');
    }
    if (cut_short > 0)
        cli_warn("%zu of %zu outputs end where the model's context of %zu tokens is full",
                 cut_short, count, tkm_llama_backend(session->model)->context_length);
}

static tkm_status generate(cli_session *session, const cli_args *args,
                           tkm_generate_options *options, tkm_error *error) {
    bool as_json = cli_first_given(args, &cli_score_flags) != NULL;
    watcher watching = {.streams = !as_json && session->prompts.count == 1};
    if (!options->eos_ids)
        options->eos_ids = tkm_llama_eos_ids(session->model, &options->eos_count);
    options->batch_size = cli_count(args, "batch-size", 8);
    options->on_step = on_step;
    options->context = &watching;
    cli_catch_signals();
    tkm_status status = cli_session_run(session, args, options, error);
    if (status != TKM_OK) return status;
    if (watching.status != TKM_OK)
        return cli_error(error, watching.status, "%s", watching.error.message);
    print_rows(session, as_json, watching.printed);
    status = cli_flush(error);
    if (status != TKM_OK || !cli_cancelled()) return status;
    return cli_error(error, TKM_ERR_CANCELLED, "stopped after %" PRIu64 " tokens", watching.tokens);
}

static int run(const cli_args *args) {
    cli_session session = {0};
    cli_settings settings = {0};
    tkm_error error;
    tkm_status status = cli_session_open(&session, args, true, &error);
    if (status == TKM_OK) status = cli_settings_read(&settings, args, &session, &error);
    if (status == TKM_OK) status = cli_session_load(&session, &error);
    if (status == TKM_OK) status = generate(&session, args, settings.config->options, &error);
    cli_settings_free(&settings);
    cli_session_close(&session);
    return cli_report(status, &error);
}

static const cli_flag flags[] = {
    {"batch-size", 0, CLI_COUNT, "N", "how many prompts run together (default 8)", .min = 1}, {0}};

static const cli_flag_group group = {"Several prompts", flags};

static const cli_example examples[] = {
    {"Continue a text", "tokenmill generate -m distilbert/distilgpt2 'The old mill stood'"},
    {"Ask an instruct model",
     "tokenmill generate -m HuggingFaceTB/SmolLM2-135M-Instruct --chat 'What is flour made of?'"},
    {"Sample for each line of a file, with log-probabilities",
     "tokenmill generate -m model.gguf --input prompts.jsonl --top-p 0.9 --seed 1 --json"},
    {0}};

const cli_command cli_command_generate = {
    .name = "generate",
    .usage = "-m SOURCE PROMPT...",
    .summary = "continue texts with a language model",
    .description = "Prints what the model adds to each prompt; for a single prompt, as it comes. A "
                   "PROMPT of - is standard input. The model's generation_config.json comes before "
                   "the defaults below. This needs the llama.cpp plug-in, which `make llama` "
                   "builds.",
    .max_operands = CLI_UNLIMITED,
    .groups = CLI_GROUPS(&cli_model_flags, &cli_sampling_flags, &cli_stopping_flags, &group,
                         CLI_SESSION_GROUPS),
    .examples = examples,
    .run = run};
