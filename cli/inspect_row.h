/* `inspect --row N`: one row of a dataset as text. */
#ifndef TKM_CLI_INSPECT_ROW_H
#define TKM_CLI_INSPECT_ROW_H

#include "cli.h"
#include "tokenmill/dataset.h"
#include "tokenmill/tokenizer.h"

tkm_status cli_print_row(const tkm_dataset *dataset, uint64_t row, const tkm_tokenizer *tokenizer,
                         bool as_json, tkm_error *error);

#endif
