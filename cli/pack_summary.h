/* The few lines on stderr that end a pack. */
#ifndef TKM_CLI_PACK_SUMMARY_H
#define TKM_CLI_PACK_SUMMARY_H

#include "tokenmill/pack.h"

/* `seconds` is 0 where other processes did the work. */
void cli_pack_summary(const char *output, const tkm_pack_result *result,
                      const tkm_tokenizer *tokenizer, double seconds);

#endif
