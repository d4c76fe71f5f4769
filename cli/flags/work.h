/* The progress bar and the memory of every command that encodes a corpus. */
#ifndef TKM_CLI_FLAGS_WORK_H
#define TKM_CLI_FLAGS_WORK_H

#include "cli.h"
#include "tokenmill/pack.h"

/* A tkm_pack_progress_fn that draws the bar, and stops the work at Ctrl-C. */
bool cli_on_work_progress(void *context, const tkm_pack_progress *progress);

/* Makes large blocks go back to the system when they are freed. */
void cli_keep_memory_flat(void);

#endif
