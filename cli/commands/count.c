#include "tokenmill/count.h"

#include <inttypes.h>

#include "flags/input.h"
#include "flags/tokenizer.h"
#include "flags/work.h"

static const cli_flag flags[] = {{"json", 0, CLI_BOOL, NULL, "print one JSON object"}, {0}};

static const cli_flag_group group = {"Output", flags};

static const cli_example examples[] = {
    {"See how long the documents are", "tokenmill count corpus.jsonl -t gpt2"},
    {"Count a folder's tokens for a script", "tokenmill count data/ -t ./llama3 --json"},
    {0},
};

static uint64_t bin_lowest(size_t bin) {
    return bin == 0 ? 0 : UINT64_C(1) << (bin - 1);
}
static uint64_t bin_highest(size_t bin) {
    return bin == 0 ? 0 : 2 * bin_lowest(bin) - 1;
}

static bool is_in_range(const tkm_count_result *counts, size_t bin) {
    return counts->documents > 0 && bin_highest(bin) >= counts->shortest &&
           bin_lowest(bin) <= counts->longest;
}

static double ratio(uint64_t part, uint64_t whole) {
    return whole > 0 ? (double)part / (double)whole : 0;
}

static void print_json(const tkm_count_result *counts) {
    printf("{\"documents\": %" PRIu64 ", \"tokens\": %" PRIu64 ", \"bytes\": %" PRIu64
           ", \"bytes_per_token\": %.6f, \"skipped_documents\": %" PRIu64
           ", \"special_spellings\": %" PRIu64 ", \"shortest\": %" PRIu64 ", \"longest\": %" PRIu64
           ", \"histogram\": [",
           counts->documents, counts->tokens, counts->text_bytes,
           ratio(counts->text_bytes, counts->tokens), counts->skipped_documents,
           counts->special_spellings, counts->shortest, counts->longest);
    const char *separator = "";
    for (size_t bin = 0; bin < TKM_LENGTH_BINS; bin++) {
        if (!is_in_range(counts, bin)) continue;
        printf("%s{\"min\": %" PRIu64 ", \"max\": %" PRIu64 ", \"documents\": %" PRIu64 "}",
               separator, bin_lowest(bin), bin_highest(bin), counts->histogram[bin]);
        separator = ", ";
    }
    puts("]}");
}

static void print_table(const tkm_count_result *counts) {
    static const char bar[] = "##############################";
    printf("documents        %s\n", cli_format_count(counts->documents).text);
    printf("tokens           %s\n", cli_format_count(counts->tokens).text);
    printf("text             %s\n", cli_format_size(counts->text_bytes).text);
    printf("bytes per token  %.3f\n", ratio(counts->text_bytes, counts->tokens));
    if (counts->documents == 0) return;
    printf("\ntokens in a document: %s to %s, %.1f on average\n",
           cli_format_count(counts->shortest).text, cli_format_count(counts->longest).text,
           ratio(counts->tokens, counts->documents));
    uint64_t fullest = 0;
    for (size_t bin = 0; bin < TKM_LENGTH_BINS; bin++)
        if (counts->histogram[bin] > fullest) fullest = counts->histogram[bin];
    for (size_t bin = 0; bin < TKM_LENGTH_BINS; bin++) {
        if (!is_in_range(counts, bin)) continue;
        int width = (int)(ratio(counts->histogram[bin], fullest) * (double)(sizeof bar - 1));
        printf("%11s to %-11s %13s%s%.*s\n", cli_format_count(bin_lowest(bin)).text,
               cli_format_count(bin_highest(bin)).text,
               cli_format_count(counts->histogram[bin]).text, width > 0 ? " " : "", width, bar);
    }
}

static int run(const cli_args *args) {
    tkm_store_options hub = cli_source_options(args);
    tkm_count_options options = {
        .struct_size = sizeof options,
        .special_text = cli_string(args, "special-text"),
        .on_error = cli_string(args, "on-error"),
        .threads = cli_count(args, "threads", 0),
        .progress = cli_on_work_progress,
        .warn = cli_on_warning,
    };
    tkm_tokenizer *tokenizer = NULL;
    tkm_corpus *corpus = NULL;
    tkm_count_result *counts = NULL;
    tkm_error error;
    tkm_status status = cli_load_tokenizer(args, &tokenizer, &error);
    if (status == TKM_OK) status = cli_open_corpus(args, cli_operands(args), &hub, &corpus, &error);
    if (status == TKM_OK) status = tkm_count(corpus, tokenizer, &options, &counts, &error);
    cli_progress_clear();
    if (status == TKM_OK) (cli_given(args, "json") ? print_json : print_table)(counts);
    tkm_free(counts);
    tkm_corpus_free(corpus);
    tkm_tokenizer_free(tokenizer);
    return cli_report(status, &error);
}

const cli_command cli_command_count = {
    .name = "count",
    .usage = "INPUT... -t TOKENIZER",
    .summary = "count the documents and tokens of a corpus",
    .description = "Reads the same inputs as pack, and writes no files. Tokens are those of the "
                   "texts alone: pack adds one EOS to each document.",
    .min_operands = 1,
    .max_operands = CLI_UNLIMITED,
    .groups = CLI_GROUPS(&group, &cli_input_flags, &cli_work_flags, CLI_TOKENIZER_GROUPS),
    .examples = examples,
    .run = run,
};
