#include "tokenmill/preprocess.h"

#include "flags/work.h"

static const char *const dataset_names[] = {"all", "lm1b", "owt", NULL};

static const cli_flag flags[] = {
    {"root", 0, CLI_STRING, "DIR", "the project's folder (default: the current one)"},
    {"config", 0, CLI_STRING, "FILE", "what is pinned (default: DIR/artifacts/data.yaml)"},
    {"dataset", 0, CLI_CHOICE, NULL, "which to process (default all)", dataset_names},
    {"batch-documents", 0, CLI_COUNT, "N",
     "accepted for scripts that pass it; it changes neither the rows nor the speed", .min = 1},
    {"threads", 'j', CLI_COUNT, "N", "how many threads work (default: one for each CPU)", .min = 1},
    {0},
};

static const cli_flag_group group = {"Options", flags};

static const cli_example examples[] = {
    {"Both datasets of the project in this folder", "tokenmill preprocess"},
    {"Only LM1B", "tokenmill preprocess --root ~/project --dataset lm1b"},
    {0},
};

static void print_line(void *context, const char *line) {
    (void)context;
    cli_progress_clear();
    cli_print_line("%s", line);
    fflush(stdout);
}

static int run(const cli_args *args) {
    tkm_preprocess_options options = {
        .struct_size = sizeof options,
        .root = cli_string(args, "root"),
        .config = cli_string(args, "config"),
        .dataset = dataset_names[cli_choice(args, "dataset", 0)],
        .threads = cli_count(args, "threads", 0),
        .report = print_line,
        .progress = cli_on_work_progress,
        .warn = cli_on_warning,
    };
    tkm_error error;
    cli_catch_signals();
    return cli_report(tkm_preprocess(&options, &error), &error);
}

const cli_command cli_command_preprocess = {
    .name = "preprocess",
    .usage = "[--root DIR]",
    .summary = "pack the LM1B and OpenWebText that a project has pinned and downloaded",
    .description = "Checks DIR/data/manifests/downloads.json against the configuration, packs the "
                   "downloads into DIR/data/processed, and writes DIR/data/manifests/NAME.json. A "
                   "dataset that is complete is skipped. One that is outdated stays until the new "
                   "one is complete.",
    .groups = CLI_GROUPS(&group),
    .examples = examples,
    .run = run,
};
