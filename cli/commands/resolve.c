#include "cli.h"
#include "flags/source.h"

static const cli_flag flags[] = {
    {"require", 0, CLI_STRINGS, "FILE",
     "a file, folder or glob that the snapshot must hold, or a choice such as "
     "'tokenizer.json|vocab.json+merges.txt'"},
    {"repo-type", 0, CLI_CHOICE, NULL, "the kind of repository (default model)",
     CLI_CHOICES("model", "dataset")},
    {0},
};

static const cli_flag_group group = {"Options", flags};

static const cli_example examples[] = {
    {"Find a model in a shared cache, without the network",
     "tokenmill resolve Qwen/Qwen3-0.6B --require tokenizer.json --cache-dir /data/huggingface"},
    {0},
};

static int run(const cli_args *args) {
    tkm_store_options options = cli_source_options(args);
    options.required = cli_strings(args, "require").data;
    options.required_count = cli_strings(args, "require").size;
    options.repository_type = cli_choice(args, "repo-type", 0) ? "dataset" : "model";
    char *path;
    tkm_error error;
    tkm_status status = tkm_hub_resolve(cli_operands(args).data[0], &options, &path, &error);
    if (status == TKM_OK) puts(path);
    tkm_free(path);
    return cli_report(status, &error);
}

const cli_command cli_command_resolve = {
    .name = "resolve",
    .usage = "NAME [--require FILE]...",
    .summary = "print the folder of a hub repository's cached snapshot",
    .description = "Tries the refs main and master, then the other refs, then any snapshot, and "
                   "takes the first that holds every required file. With --revision, only that "
                   "one is tried. On a miss the hf client fetches the required files (if none is "
                   "named, the tokenizer and configuration), unless --cache-dir or HF_HUB_OFFLINE "
                   "is set.",
    .min_operands = 1,
    .max_operands = 1,
    .groups = CLI_GROUPS(&group, &cli_source_flags),
    .examples = examples,
    .run = run,
};
