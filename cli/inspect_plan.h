/* `inspect` of an output whose plan is not finished. */
#ifndef TKM_CLI_INSPECT_PLAN_H
#define TKM_CLI_INSPECT_PLAN_H

#include <stdbool.h>

/* `path` is OUT or OUT.staging. Returns false where it has no plan, or is a dataset as well. */
bool cli_inspect_plan(const char *path, bool as_json, int *exit_status);

#endif
