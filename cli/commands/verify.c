#include "cli.h"
#include "tokenmill/dataset.h"

static bool show_progress(void *context, uint64_t done, uint64_t total) {
    (void)context;
    cli_progress_show((cli_progress){"checking", done, total});
    return true;
}

static int run(const cli_args *args) {
    tkm_verify_options options = TKM_VERIFY_OPTIONS_INIT;
    options.threads = cli_count(args, "threads", 0);
    options.progress = show_progress;
    cli_list folders = cli_operands(args);
    int exit_status = CLI_EXIT_OK;
    for (size_t i = 0; i < folders.size; i++) {
        tkm_error error;
        tkm_status status = tkm_dataset_verify(folders.data[i], &options, &error);
        cli_progress_clear();
        if (status == TKM_OK)
            cli_print_line("%s: OK", folders.data[i]);
        else
            exit_status = cli_report(status, &error);
    }
    return exit_status;
}

static const cli_flag flags[] = {
    {"threads", 0, CLI_COUNT, "N", "threads to use (default: every CPU)", .min = 1}, {0}};
static const cli_flag_group group = {"Options", flags};

static const cli_example examples[] = {
    {"Check a dataset after copying it to another machine", "tokenmill verify owt"}, {0}};

const cli_command cli_command_verify = {
    .name = "verify",
    .usage = "OUT...",
    .summary = "check a packed dataset against its manifest",
    .description =
        "Reads every file, and checks each digest, count and id against tokenmill.json, "
        "and that against its own digest. A changed byte, a missing file or an extra one "
        "gives exit status 1. The cache-*.arrow files that `datasets` adds are ignored.",
    .min_operands = 1,
    .max_operands = CLI_UNLIMITED,
    .groups = CLI_GROUPS(&group),
    .examples = examples,
    .run = run,
};
