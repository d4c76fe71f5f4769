#include "tokenmill/plan.h"

#include <stdlib.h>

#include "flags/pack.h"

static const cli_flag flags[] = {
    {"tasks", 0, CLI_COUNT, "N", "how many tasks share the work", .min = 1, .max = 10000,
     .required = true},
    {"slurm", 0, CLI_BOOL, NULL,
     "write scripts for sbatch into OUT.slurm, and print the path of the one that submits them"},
    {0},
};

static const cli_flag_group group = {"Plan", flags};

static const cli_example examples[] = {
    {"Divide a pack into 64 tasks",
     "tokenmill plan data/ -t gpt2 --length 1024 -o packed --tasks 64"},
    {"The same for Slurm, with 16 CPUs for each task",
     "tokenmill plan data/ -t gpt2 --length 1024 -o packed --tasks 64 --threads 16 --slurm"},
    {0},
};

static tkm_status write_scripts(const tkm_plan *plan, tkm_error *error) {
    char *submit = NULL;
    tkm_status status = tkm_plan_write_slurm(plan, cli_program(), &submit, error);
    if (status != TKM_OK) return status;
    cli_note("Submit it by running this script with sh, followed by any options for sbatch:");
    puts(submit);
    tkm_free(submit);
    return TKM_OK;
}

static void print_steps(const tkm_plan *plan) {
    const char *phase = NULL;
    cli_note("Run these in turn; all but `encode` and `finish` are optional:");
    for (size_t i = 0, tasks = 0; (phase = tkm_plan_phase(plan, i, &tasks)); i++) {
        if (tasks == 1)
            cli_note("  tokenmill work OUT --phase %s --task 0", phase);
        else
            cli_note("  tokenmill work OUT --phase %s --task I, for I from 0 to %zu", phase,
                     tasks - 1);
    }
    cli_note("  tokenmill finish OUT");
}

static tkm_status report(const cli_args *args, const char *output, tkm_error *error) {
    tkm_plan *plan = NULL;
    tkm_status status = tkm_plan_open(output, NULL, &plan, error);
    if (status != TKM_OK) return status;
    size_t tasks = 0;
    if (tkm_plan_phase(plan, 0, &tasks))
        cli_note("Planned %s in %zu task%s", output, tasks, tasks == 1 ? "" : "s");
    else
        cli_note("%s is up to date, so nothing was planned", output);
    if (cli_given(args, "slurm"))
        status = write_scripts(plan, error);
    else if (tasks > 0)
        print_steps(plan);
    tkm_plan_free(plan);
    return status;
}

static int run(const cli_args *args) {
    const char *output = cli_string(args, "output");
    cli_pack_job pack = {0};
    tkm_plan_options options = {sizeof options, cli_count(args, "tasks", 0)};
    tkm_error error;
    tkm_status status =
        cli_pack_job_open(args, cli_strings(args, "validation-input"), &pack, &error);
    if (status == TKM_OK) status = tkm_pack_plan(pack.job, output, &options, &error);
    cli_pack_job_close(&pack);
    if (status == TKM_OK) status = report(args, output, &error);
    return cli_report(status, &error);
}

const cli_command cli_command_plan = {
    .name = "plan",
    .usage = "INPUT... -t TOKENIZER -o OUT --tasks N",
    .summary = "divide a pack into tasks for many machines",
    .description =
        "It takes the arguments of `pack`. Machines that reach the inputs and OUT by the "
        "same paths or addresses then run `work`, and one runs `finish`. The dataset is the one "
        "that "
        "`pack` would write, byte for byte. `tokenmill inspect OUT` shows the progress.",
    .max_operands = CLI_UNLIMITED,
    .groups = CLI_GROUPS(&group, CLI_PACK_GROUPS),
    .examples = examples,
    .run = run,
    .job = TKM_FOR_PACK,
};
