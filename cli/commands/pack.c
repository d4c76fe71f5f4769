#include "flags/pack.h"

#include "pack_summary.h"

static const cli_example examples[] = {
    {"Rows of 1,024 GPT-2 ids, as a Hugging Face dataset",
     "tokenmill pack corpus.jsonl -t gpt2 --length 1024 -o packed"},
    {"Shuffled documents for Megatron, with 10,000 held out",
     "tokenmill pack data/ -t ./llama3 --format megatron --shuffle --validation 10k -o packed"},
    {"Conversations for fine-tuning, fitted whole into rows of 4,096",
     "tokenmill pack chats.jsonl -t ./qwen3 --chat --length 4096 -o packed"},
    {"Shards for llm.c from Parquet files",
     "tokenmill pack 'fineweb/*.parquet' -t gpt2 --format llmc --document-tokens bos -o shards"},
    {"The pack that a YAML file describes", "tokenmill pack --recipe blend.yaml -o packed"},
    {0},
};

static int run(const cli_args *args) {
    double started = cli_seconds();
    const char *output = cli_string(args, "output");
    cli_pack_job pack = {0};
    const tkm_pack_result *result = NULL;
    tkm_error error;
    tkm_status status =
        cli_pack_job_open(args, cli_strings(args, "validation-input"), &pack, &error);
    cli_catch_signals();
    if (status == TKM_OK) status = tkm_pack_run(pack.job, output, &result, &error);
    if (status == TKM_OK) cli_pack_summary(output, result, pack.tokenizer, cli_seconds() - started);
    cli_pack_job_close(&pack);
    return cli_report(status, &error);
}

const cli_command cli_command_pack = {
    .name = "pack",
    .usage = "INPUT... -t TOKENIZER -o OUT",
    .summary = "turn text files into a dataset that a trainer reads",
    .description = "An INPUT is a file, a folder or a glob, here or at s3://, gs:// or az://; an "
                   "https:// address; hf://datasets/OWNER/NAME/GLOB; or - for "
                   "standard input. OUT appears complete or not at all. Run the same command again "
                   "to continue after an interruption; if OUT is up to date, nothing is written.",
    .max_operands = CLI_UNLIMITED,
    .groups = CLI_GROUPS(CLI_PACK_GROUPS),
    .examples = examples,
    .run = run,
    .job = TKM_FOR_PACK,
};
