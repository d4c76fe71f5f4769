#include "tokenmill/count.h"

#include <jansson.h>

#include "comparison.h"
#include "flags/pack.h"
#include "stage_summary.h"

static const cli_flag flags[] = {
    {"json", 0, CLI_BOOL, NULL, "print one JSON object, or a list for several tokenizers"}, {0}};

static const cli_flag_group group = {"Output", flags};

static const cli_example examples[] = {
    {"See how long the documents are", "tokenmill count corpus.jsonl -t gpt2"},
    {"Count a folder's tokens for a script", "tokenmill count data/ -t ./llama3 --json"},
    {"Choose a --length for conversations", "tokenmill count chats.jsonl -t ./qwen3 --chat"},
    {"Compare tokenizers", "tokenmill count english.jsonl thai.jsonl -t ./llama3 -t ./qwen3"},
    {"Count each source of a recipe", "tokenmill count --recipe blend.yaml"},
    {0},
};

static uint64_t number(const json_t *counts, const char *key) {
    return (uint64_t)json_integer_value(json_object_get(counts, key));
}

static cli_text shown(const json_t *counts, const char *key) {
    return cli_format_count(number(counts, key));
}

static double bytes_per_token(const json_t *counts) {
    return json_number_value(json_object_get(counts, "bytes_per_token"));
}

static void print_histogram(const json_t *counts, bool is_chat) {
    static const char bar[] = "##############################";
    printf("\ntokens in a document: %s to %s, %.1f on average\n", shown(counts, "shortest").text,
           shown(counts, "longest").text,
           (double)number(counts, "tokens") / (double)number(counts, "documents"));
    const json_t *bins = json_object_get(counts, "histogram"), *bin = NULL;
    uint64_t fullest = 1, so_far = 0;
    size_t i = 0;
    json_array_foreach(bins, i, bin) {
        if (number(bin, "documents") > fullest) fullest = number(bin, "documents");
    }
    json_array_foreach(bins, i, bin) {
        int width = (int)(number(bin, "documents") * (sizeof bar - 1) / fullest);
        so_far += number(bin, "documents");
        printf("%11s to %-11s %13s", shown(bin, "min").text, shown(bin, "max").text,
               shown(bin, "documents").text);
        /* Rounded down, so that 100% means all. */
        uint64_t tenths = 1000 * so_far / number(counts, "documents");
        if (is_chat) printf(" %5.1f%% fit", (double)tenths / 10);
        printf("%s%.*s\n", width > 0 ? " " : "", width, bar);
    }
}

static void print_sources(json_t *sources) {
    const char *name = NULL;
    json_t *counts = NULL;
    printf("\n%-20s %13s %17s %10s %15s\n", "source", "documents", "tokens", "text",
           "bytes per token");
    json_object_foreach(sources, name, counts) {
        cli_print_line("%-20s %13s %17s %10s %15.3f", name, shown(counts, "documents").text,
                       shown(counts, "tokens").text, cli_format_size(number(counts, "bytes")).text,
                       bytes_per_token(counts));
    }
}

static void print_table(const tkm_buffer *json, bool is_pairs) {
    json_t *counts = cli_parse_json(json->data, json->size);
    json_t *sources = json_object_get(counts, "sources");
    printf("documents        %s\n", shown(counts, "documents").text);
    printf("tokens           %s\n", shown(counts, "tokens").text);
    bool is_chat = is_pairs || json_object_get(counts, "trained_tokens");
    if (json_object_get(counts, "trained_tokens") && number(counts, "tokens") > 0)
        printf("trained tokens   %s (%.1f%%)\n", shown(counts, "trained_tokens").text,
               100 * (double)number(counts, "trained_tokens") / (double)number(counts, "tokens"));
    if (number(counts, "untrained_documents") > 0)
        printf("with none        %s\n", shown(counts, "untrained_documents").text);
    printf("text             %s\n", cli_format_size(number(counts, "bytes")).text);
    printf("bytes per token  %.3f\n", bytes_per_token(counts));
    if (number(counts, "unknown_tokens") > 0)
        printf("unknown tokens   %s (%.2f%%)\n", shown(counts, "unknown_tokens").text,
               100 * (double)number(counts, "unknown_tokens") / (double)number(counts, "tokens"));
    cli_stage_summary(counts, "", cli_print_line);
    if (json_object_size(sources) > 1) print_sources(sources);
    if (number(counts, "documents") > 0) print_histogram(counts, is_chat);
    json_decref(counts);
}

static tkm_status count(const cli_args *args, tkm_pack *job, tkm_error *error) {
    tkm_buffer json = {0};
    cli_catch_signals(); /* So that the scratch files of --dedup are removed. */
    tkm_status status = tkm_pack_count(job, &json, error);
    cli_progress_clear();
    if (status == TKM_OK && cli_given(args, "json"))
        printf("%.*s\n", (int)json.size, json.data);
    else if (status == TKM_OK)
        print_table(&json, cli_given(args, "preference"));
    tkm_buffer_free(&json);
    return status;
}

static int run(const cli_args *args) {
    cli_pack_job counting = {0};
    tkm_error error;
    tkm_status status = cli_pack_job_open(args, (cli_list){0}, &counting, &error);
    if (status == TKM_OK && cli_strings(args, "tokenizer").size > 1)
        status = cli_compare_tokenizers(args, &counting, &error);
    else if (status == TKM_OK)
        status = count(args, counting.job, &error);
    cli_pack_job_close(&counting);
    return cli_report(status, &error);
}

const cli_command cli_command_count = {
    .name = "count",
    .usage = "INPUT... -t TOKENIZER",
    .summary = "count the documents and tokens of a corpus",
    .description =
        "Reads the same inputs as pack, and writes no files. Tokens are those of the "
        "texts alone: pack adds EOS, and for some tokenizers BOS, to each document. "
        "With a recipe, each source is "
        "counted whole, after its stages; splits and blends are left aside. "
        "With -t given more than once, it compares the tokenizers on each input or source.",
    .max_operands = CLI_UNLIMITED,
    .groups = CLI_GROUPS(&group, CLI_JOB_GROUPS),
    .examples = examples,
    .run = run,
    .job = TKM_FOR_COUNT,
    .repeated_flag = "tokenizer",
};
