#include "flags/task.h"

static const cli_flag flags[] = {
    {"task", 0, CLI_COUNT, "I", "which task, counted from 0", .required = true},
    {"phase", 0, CLI_STRING, "PHASE", "one of those that `plan` prints (default encode)"},
    {0},
};

static const cli_flag_group group = {"Task", flags};

static const cli_example examples[] = {
    {"Encode the fourth share of the inputs", "tokenmill work packed --task 3"},
    {"Write the fourth share of the shards", "tokenmill work packed --phase assemble --task 3"},
    {0},
};

static int run(const cli_args *args) {
    double started = cli_seconds();
    const char *output = cli_operands(args).data[0], *phase = cli_string(args, "phase");
    size_t task = cli_count(args, "task", 0);
    bool was_done = false;
    tkm_plan *plan = NULL;
    tkm_error error;
    tkm_status status = cli_open_plan(args, false, &plan, &error);
    if (status == TKM_OK) status = tkm_plan_work(plan, phase, task, &was_done, &error);
    if (status == TKM_OK && !tkm_plan_phase(plan, 0, NULL))
        cli_note("%s is complete, and has no plan to work on", output);
    else if (status == TKM_OK && was_done)
        cli_note("%s: nothing is left of %s task %zu", output, phase ? phase : "encode", task);
    else if (status == TKM_OK)
        cli_note("%s: did %s task %zu in %s", output, phase ? phase : "encode", task,
                 cli_format_duration(cli_seconds() - started).text);
    tkm_plan_free(plan);
    return cli_report(status, &error);
}

const cli_command cli_command_work = {
    .name = "work",
    .usage = "OUT --task I [--phase PHASE]",
    .summary = "do one task of a plan",
    .description = "Tasks may run in any order, again, or twice at once. The phases after encode "
                   "are optional and need every encoding task; they spread the work that `finish` "
                   "would do alone.",
    .min_operands = 1,
    .max_operands = 1,
    .groups = CLI_GROUPS(&group, &cli_task_flags),
    .examples = examples,
    .run = run,
};
