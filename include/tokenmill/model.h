/** A model's configuration and weights, read from a store without copying. */
#ifndef TOKENMILL_MODEL_H
#define TOKENMILL_MODEL_H

#include "tokenmill/store.h"
#include "tokenmill/tensor.h"

/** The tensors of one checkpoint. It is immutable, so any number of threads may share it. */
typedef struct tkm_weights tkm_weights;

typedef struct tkm_weights_options {
    size_t struct_size;
    const char *variant; /**< "fp16" selects model.fp16.safetensors. NULL: the plain files. */
    size_t adapter;      /**< Not 0: the PEFT adapter's weights in place of the model's. */
} tkm_weights_options;
#define TKM_WEIGHTS_OPTIONS_INIT                                                                   \
    { sizeof(tkm_weights_options) }

/** Opens safetensors, else pytorch_model.bin (either single or sharded), else GGUF, and reads only
 *  headers. A store without weights is TKM_ERR_NOT_FOUND; one with only TensorFlow or Flax weights
 *  is TKM_ERR_UNSUPPORTED. The store may be freed first. `options` may be NULL. */
TKM_API tkm_status tkm_weights_open(const tkm_store *store, const tkm_weights_options *options,
                                    tkm_weights **out, tkm_error *error);
TKM_API void tkm_weights_free(tkm_weights *weights);

/** "safetensors", "pytorch" or "gguf". */
TKM_API const char *tkm_weights_format(const tkm_weights *weights);

/** The tensors, sorted by name, last as long as `weights`. NULL past the last, or if absent. */
TKM_API size_t tkm_weights_count(const tkm_weights *weights);
TKM_API const tkm_tensor *tkm_weights_at(const tkm_weights *weights, size_t index);
TKM_API const tkm_tensor *tkm_weights_find(const tkm_weights *weights, const char *name);

/** Appends the `__metadata__` of the safetensors headers as one JSON object, which may be empty. */
TKM_API tkm_status tkm_weights_metadata(const tkm_weights *weights, tkm_buffer *json,
                                        tkm_error *error);

typedef enum tkm_config_kind {
    TKM_CONFIG_MODEL, /**< config.json; of a GGUF file, its metadata less the long arrays. */
    /** generation_config.json; else a GGUF file's settings under its names; else config.json. */
    TKM_CONFIG_GENERATION,
    TKM_CONFIG_ADAPTER /**< adapter_config.json. */
} tkm_config_kind;

/** Appends a configuration as the text of a JSON object, in which numbers may be Python's NaN and
 *  Infinity. One that the store lacks is TKM_ERR_NOT_FOUND. */
TKM_API tkm_status tkm_model_config(const tkm_store *store, tkm_config_kind kind, tkm_buffer *json,
                                    tkm_error *error);

/** Appends a JSON object with the architecture, weights and adapter of the model in `store`. It is
 *  empty if there is no model. `variant` may be NULL. Reads only headers. */
TKM_API tkm_status tkm_model_describe(const tkm_store *store, const char *variant, tkm_buffer *json,
                                      tkm_error *error);

#endif
