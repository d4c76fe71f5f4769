/** Training a BPE tokenizer on the sources of a job; docs/train-tokenizer.md describes it. */
#ifndef TOKENMILL_TRAIN_H
#define TOKENMILL_TRAIN_H

#include "tokenmill/pack.h"

/** What the job's options cannot say. Every pointer may be NULL, and none is kept. */
typedef struct tkm_train_options {
    size_t struct_size;
    /** A byte-level BPE tokenizer that lends its stages, added tokens and settings. */
    const tkm_tokenizer *like;
    /** In place of `like`: a BPE tokenizer whose merges are continued. It is not changed. */
    const tkm_tokenizer *extend;
    /** Without either: how text is split, as in tkm_load_options. The default is GPT-4's. */
    const char *split_pattern;
    /** The folder to write, whole or not at all. It is checked before the work begins. */
    const char *output;
} tkm_train_options;
#define TKM_TRAIN_OPTIONS_INIT                                                                     \
    { sizeof(tkm_train_options) }

/** Trains on a job whose values were made with TKM_FOR_TRAIN and hold "vocab_size". The job needs
 *  no tokenizer and no splits. Appends a JSON object of counts to `summary`, unless that is NULL.
 *  The caller releases `*out` with tkm_tokenizer_free(); on failure it is NULL. */
TKM_API tkm_status tkm_train_tokenizer(tkm_pack *job, const tkm_train_options *options,
                                       tkm_tokenizer **out, tkm_buffer *summary, tkm_error *error);

/** Writes a byte-level BPE vocabulary as tiktoken's rank file, which holds no added tokens and no
 *  split pattern. A file at `path` is TKM_ERR_EXISTS, unless `overwrite` is set. */
TKM_API tkm_status tkm_tokenizer_save_ranks(const tkm_tokenizer *tokenizer, const char *path,
                                            bool overwrite, tkm_error *error);

#endif
