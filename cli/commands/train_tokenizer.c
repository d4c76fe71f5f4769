#include "flags/pack.h"
#include "stage_summary.h"
#include "tokenmill/train.h"

static const cli_flag flags[] = {
    {"like", 0, CLI_STRING, "TOKENIZER",
     "take the stages, special tokens and chat template of this byte-level BPE tokenizer"},
    {"extend", 0, CLI_STRING, "TOKENIZER",
     "keep every token of this BPE tokenizer with its id, and continue its merges"},
    {"split-pattern", 0, CLI_STRING, "PATTERN",
     "how text is split into words: a regular expression as for tiktoken, or gpt2, llama3, o200k, "
     "qwen2, qwen3.5, tekken or kimi (default: llama3, which is GPT-4's)"},
    {0},
};

static const cli_flag_group group = {"Vocabulary", flags};

static const cli_example examples[] = {
    {"Train a tokenizer", "tokenmill train-tokenizer corpus/ --vocab-size 32768 -o my-tokenizer"},
    {"Keep a model's special tokens and chat template",
     "tokenmill train-tokenizer --recipe blend.yaml --like ./qwen3 --vocab-size 65536 -o small"},
    {"Add 8,000 tokens for a new language",
     "tokenmill train-tokenizer thai.jsonl --extend ./llama3 --vocab-size 136256 -o llama3-thai"},
    {0},
};

static uint64_t number(const json_t *counts, const char *key) {
    return (uint64_t)json_integer_value(json_object_get(counts, key));
}

static cli_text shown(const json_t *counts, const char *key) {
    return cli_format_count(number(counts, key));
}

static void print_summary(const char *output, const tkm_buffer *json, double seconds) {
    json_t *summary = cli_parse_json(json->data, json->size), *source;
    cli_note("Wrote %s in %s: %s tokens, %s of them learned", output,
             cli_format_duration(seconds).text, shown(summary, "vocab_size").text,
             shown(summary, "learned_tokens").text);
    const char *name;
    json_object_foreach(json_object_get(summary, "sources"), name, source) {
        char weight[48] = "";
        if (json_object_get(source, "weight"))
            snprintf(weight, sizeof weight, ", weight %g",
                     json_number_value(json_object_get(source, "weight")));
        cli_note("  source %s: %s document%s, %s of text%s", name, shown(source, "documents").text,
                 number(source, "documents") == 1 ? "" : "s",
                 cli_format_size(number(source, "bytes")).text, weight);
        cli_stage_summary(source, "    ", cli_note);
    }
    cli_note("  %s distinct words", shown(summary, "words").text);
    if (number(summary, "spilled_bytes") > 0)
        cli_note("  %s of counts went through a temporary file",
                 cli_format_size(number(summary, "spilled_bytes")).text);
    if (number(summary, "words_left_out") > 0)
        cli_note("  %s rarer words were left out, for lack of memory",
                 shown(summary, "words_left_out").text);
    json_decref(summary);
}

/* A rank file does not say how it splits text, so --split-pattern is then for loading it. */
static tkm_status load_named(const cli_args *args, const char *flag, tkm_tokenizer **out,
                             tkm_error *error) {
    if (!cli_given(args, flag)) return TKM_OK;
    tkm_store_options opening = cli_source_options(args);
    tkm_load_options options = {sizeof options, .store = &opening, .warn = cli_on_warning,
                                .split_pattern = cli_string(args, "split-pattern")};
    return tkm_tokenizer_load(cli_string(args, flag), &options, out, error);
}

static int run(const cli_args *args) {
    double started = cli_seconds();
    cli_pack_job training = {0};
    tkm_tokenizer *like = NULL, *extend = NULL, *trained = NULL;
    tkm_buffer summary = {0};
    tkm_error error;
    tkm_status status = cli_load_recipe(args, (cli_list){0}, &training.recipe, &error);
    if (status == TKM_OK) status = load_named(args, "like", &like, &error);
    if (status == TKM_OK) status = load_named(args, "extend", &extend, &error);
    if (status == TKM_OK)
        status = cli_pack_job_make(args, (tkm_pack_options){0}, &training, &error);
    cli_catch_signals();
    tkm_train_options options = {sizeof options, like, extend,
                                 like || extend ? NULL : cli_string(args, "split-pattern"),
                                 cli_string(args, "output")};
    if (status == TKM_OK)
        status = tkm_train_tokenizer(training.job, &options, &trained, &summary, &error);
    if (status == TKM_OK) print_summary(options.output, &summary, cli_seconds() - started);
    tkm_buffer_free(&summary);
    tkm_tokenizer_free(trained);
    tkm_tokenizer_free(like);
    tkm_tokenizer_free(extend);
    cli_pack_job_close(&training);
    return cli_report(status, &error);
}

const cli_command cli_command_train_tokenizer = {
    .name = "train-tokenizer",
    .usage = "INPUT... --vocab-size N -o OUT",
    .summary = "train a BPE tokenizer, or extend one",
    .description =
        "Reads the same inputs and recipes as pack, through their stages, and learns byte-level "
        "BPE. The merges are those of BpeTrainer in the tokenizers library, for any number of "
        "threads. OUT appears complete or not at all, and loads in AutoTokenizer. Past --memory, "
        "counts go to a file in $TMPDIR, and the rarest words are left out.",
    .max_operands = CLI_UNLIMITED,
    .groups = CLI_GROUPS(&cli_output_flags, &group, &cli_recipe_flags, &cli_library_flags,
                         &cli_source_flags),
    .examples = examples,
    .run = run,
    .job = TKM_FOR_TRAIN,
};
