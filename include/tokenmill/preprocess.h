/** LM1B and OpenWebText in a project that pins its data: artifacts/data.yaml and
 *  data/manifests/downloads.json in, data/processed/ and a manifest out. See docs/recipes.md. */
#ifndef TOKENMILL_PREPROCESS_H
#define TOKENMILL_PREPROCESS_H

#include "tokenmill/pack.h"

/** NULL and 0 mean the default. Callbacks are called on the thread that called the library. */
typedef struct tkm_preprocess_options {
    size_t struct_size;
    const char *root;    /**< The current folder. */
    const char *config;  /**< ROOT/artifacts/data.yaml. */
    const char *dataset; /**< "all", "lm1b" or "owt". */
    size_t threads;      /**< The CPUs that this process may use. */
    /** Receives each line that begins with PREPROCESS, SKIP or WROTE, without its end. */
    void (*report)(void *context, const char *line);
    tkm_pack_progress_fn progress;
    tkm_warning_fn warn;
    void *context; /**< For all three callbacks. */
} tkm_preprocess_options;
#define TKM_PREPROCESS_OPTIONS_INIT                                                                \
    { sizeof(tkm_preprocess_options) }

/** Brings each dataset and its manifest up to date. `options` may be NULL.
 *
 *  TKM_ERR_MISMATCH: the downloads are not what the configuration pins. TKM_ERR_EXISTS: an output
 *  folder holds a file that no manifest lists. */
TKM_API tkm_status tkm_preprocess(const tkm_preprocess_options *options, tkm_error *error);

#endif
