#include "flags/task.h"

#include "flags/work.h"

static const cli_flag flags[] = {
    {"threads", 'j', CLI_COUNT, "N",
     "how many threads work (default: as planned, else one per CPU)", .min = 1},
    {0},
};

const cli_flag_group cli_task_flags = {"This machine", flags};

tkm_status cli_open_plan(const cli_args *args, bool overwrite, tkm_plan **out, tkm_error *error) {
    tkm_work_options options = {sizeof options, cli_count(args, "threads", 0), overwrite,
                                cli_on_work_progress, cli_on_warning};
    cli_catch_signals();
    cli_keep_memory_flat();
    return tkm_plan_open(cli_operands(args).data[0], &options, out, error);
}
