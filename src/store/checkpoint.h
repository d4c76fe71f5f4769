/* Which files of a store are its weights, by the precedence of transformers. */
#ifndef TKM_STORE_CHECKPOINT_H
#define TKM_STORE_CHECKPOINT_H

#include "store/members.h"

typedef enum tkm_checkpoint_format {
    TKM_CHECKPOINT_NONE,
    TKM_CHECKPOINT_SAFETENSORS,
    TKM_CHECKPOINT_PYTORCH,
    TKM_CHECKPOINT_GGUF
} tkm_checkpoint_format;

typedef struct tkm_checkpoint {
    tkm_checkpoint_format format;
    tkm_strings files;   /* Sorted. An index may name shards that the store lacks. */
    const char *index;   /* NULL unless there is one. */
    tkm_members tensors; /* Those that the index promises. */
    tkm_arena arena;
} tkm_checkpoint;

/* Finding none is no failure. Release `*checkpoint` in every case. */
tkm_status tkm_checkpoint_find(tkm_checkpoint *checkpoint, const tkm_store *store,
                               const char *variant, bool adapter, tkm_error *error);

/* Fills the empty `*checkpoint` from an index, but for the format. */
tkm_status tkm_checkpoint_from_index(tkm_checkpoint *checkpoint, const tkm_store *store,
                                     const char *name, tkm_error *error);

void tkm_checkpoint_free(tkm_checkpoint *checkpoint);

/* Fails if the store lacks one of the files. */
tkm_status tkm_checkpoint_check_whole(const tkm_checkpoint *checkpoint, const tkm_store *store,
                                      tkm_error *error);

/* Fills the empty list with the variants of the model's weights, such as "fp16", sorted. */
tkm_status tkm_checkpoint_variants(const tkm_store *store, tkm_strings *variants, tkm_error *error);

/* The error for a store in which nothing was found, with what it holds instead. */
tkm_status tkm_checkpoint_explain_absence(const tkm_store *store, const char *variant, bool adapter,
                                          tkm_error *error);

/* Adds globs for the usual files of a model or adapter in `format`. */
tkm_status tkm_checkpoint_patterns(tkm_checkpoint_format format, const char *variant,
                                   tkm_strings *patterns, tkm_error *error);

/* "TensorFlow" or "Flax" for the name of their weights, else NULL. */
const char *tkm_foreign_weights(const char *name);

#endif
