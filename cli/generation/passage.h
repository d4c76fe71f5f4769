/* A prompt or an output as JSON. */
#ifndef TKM_CLI_GENERATION_PASSAGE_H
#define TKM_CLI_GENERATION_PASSAGE_H

#include "cli.h"
#include "tokenmill/generate.h"

/* Prints the members of an object, without its braces. The passage has log-probabilities. */
void cli_print_passage(const tkm_passage *passage, size_t vocab_size);

#endif
