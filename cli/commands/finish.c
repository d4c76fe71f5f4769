#include "flags/task.h"
#include "pack_summary.h"

static const cli_flag flags[] = {
    {"overwrite", 0, CLI_BOOL, NULL, "replace a different dataset that has appeared at OUT"},
    {0},
};

static const cli_flag_group group = {"Output", flags};

static const cli_example examples[] = {
    {"Publish the dataset once every encoding task is done", "tokenmill finish packed"},
    {0},
};

static int run(const cli_args *args) {
    const char *output = cli_operands(args).data[0];
    tkm_plan *plan = NULL;
    const tkm_pack_result *result = NULL;
    const tkm_tokenizer *tokenizer = NULL;
    tkm_error error;
    tkm_status status = cli_open_plan(args, cli_given(args, "overwrite"), &plan, &error);
    if (status == TKM_OK) status = tkm_plan_finish(plan, &result, &error);
    if (status == TKM_OK && result->already_complete) {
        cli_note("%s is complete, so nothing was written", output);
    } else if (status == TKM_OK) {
        status = tkm_plan_tokenizer(plan, &tokenizer, &error);
        if (status == TKM_OK) cli_pack_summary(output, result, tokenizer, 0);
    }
    tkm_plan_free(plan);
    return cli_report(status, &error);
}

const cli_command cli_command_finish = {
    .name = "finish",
    .usage = "OUT",
    .summary = "assemble what is left of a plan, and publish the dataset",
    .description = "It names the encoding tasks that are missing, and does every other task that "
                   "is. OUT appears complete or not at all.",
    .min_operands = 1,
    .max_operands = 1,
    .groups = CLI_GROUPS(&group, &cli_task_flags),
    .examples = examples,
    .run = run,
};
