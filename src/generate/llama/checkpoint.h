/* Presenting a transformers checkpoint to llama.cpp. */
#ifndef TKM_GENERATE_LLAMA_CHECKPOINT_H
#define TKM_GENERATE_LLAMA_CHECKPOINT_H

#include "base/file.h"
#include "tokenmill/model.h"

/* Writes the model in `store`, whose tensors are `weights`, as GGUF without a vocabulary. */
tkm_status tkm_checkpoint_to_gguf(const tkm_store *store, const tkm_weights *weights,
                                  const tkm_file *file, tkm_error *error);

#endif
