/* `count` with several tokenizers. */
#ifndef TKM_CLI_COMPARISON_H
#define TKM_CLI_COMPARISON_H

#include "flags/pack.h"

/* Counts the job with each -t, and prints the table or the JSON. The job holds the last of them. */
tkm_status cli_compare_tokenizers(const cli_args *args, const cli_pack_job *counting,
                                  tkm_error *error);

#endif
