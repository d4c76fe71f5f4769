/** A back end for generate.h that runs a model with llama.cpp. It needs the optional plug-in that
 *  `make llama` builds; the library loads it at run time. */
#ifndef TOKENMILL_LLAMA_H
#define TOKENMILL_LLAMA_H

#include "tokenmill/generate.h"
#include "tokenmill/store.h"

/** A loaded model, for one thread at a time. */
typedef struct tkm_llama tkm_llama;

typedef struct tkm_llama_options {
    size_t struct_size;
    size_t threads; /**< 0 means one for each CPU. */
    /** The plug-in's path. NULL means $TOKENMILL_LLAMA_PLUGIN, or without that
     *  libtokenmill-llama.so beside this library or command, or in ../lib from there. */
    const char *plugin;
} tkm_llama_options;
#define TKM_LLAMA_OPTIONS_INIT                                                                     \
    { sizeof(tkm_llama_options) }

/** Whether the plug-in loads: ask before fetching a model. If not, it is TKM_ERR_NOT_FOUND, and the
 *  message says how to get it. `options` may be NULL. */
TKM_API tkm_status tkm_llama_check(const tkm_llama_options *options, tkm_error *error);

/** Loads a GGUF file of any causal model that llama.cpp knows, or a transformers checkpoint of
 *  GPT-2, Llama, Mistral, Qwen2 or Qwen3, which is copied into memory as GGUF. Keeps no argument.
 *  It takes over llama.cpp's log for the whole process. */
TKM_API tkm_status tkm_llama_open(const tkm_store *store, const tkm_llama_options *options,
                                  tkm_llama **out, tkm_error *error);
TKM_API void tkm_llama_free(tkm_llama *model);

/** Lasts as long as the model. It takes prompts of tokens, and no embeddings. */
TKM_API const tkm_backend *tkm_llama_backend(tkm_llama *model);

/** The ids that end a text or a turn according to a GGUF file; none for a checkpoint, whose
 *  generation settings name them. */
TKM_API const uint32_t *tkm_llama_eos_ids(const tkm_llama *model, size_t *count);

#endif
