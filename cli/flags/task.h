/* What the commands that work on a plan share. */
#ifndef TKM_CLI_FLAGS_TASK_H
#define TKM_CLI_FLAGS_TASK_H

#include "cli.h"
#include "tokenmill/plan.h"

/* --threads. */
extern const cli_flag_group cli_task_flags;

/* Opens the plan of the operand. From here on, a signal cancels the work. */
tkm_status cli_open_plan(const cli_args *args, bool overwrite, tkm_plan **out, tkm_error *error);

#endif
