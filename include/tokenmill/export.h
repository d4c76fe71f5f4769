/** Writing a model, pipeline or tokenizer as a folder or a DDUF archive. */
#ifndef TOKENMILL_EXPORT_H
#define TOKENMILL_EXPORT_H

#include "tokenmill/store.h"
#include "tokenmill/tokenizer.h"

enum {
    TKM_EXPORT_OVERWRITE = 1 /**< Replaces an archive, or a folder that holds a model's files. */
};

/** Hears of the bytes written, on the calling thread. Returning false cancels the export. */
typedef bool (*tkm_export_progress_fn)(void *context, uint64_t done, uint64_t total);

typedef struct tkm_export_options {
    size_t struct_size;
    size_t flags; /**< TKM_EXPORT_* bits. */
    /** Written in place of the source's own tokenizer files: one with renamed tokens, say. */
    const tkm_tokenizer *tokenizer;
    const char *const *exclude; /**< Globs for files and folders to leave out; `*` spans folders. */
    size_t exclude_count;
    tkm_export_progress_fn progress;
    tkm_warning_fn warn; /**< Hears of each file that has to be left out. */
    void *context;       /**< For both callbacks. */
} tkm_export_options;
#define TKM_EXPORT_OPTIONS_INIT                                                                    \
    { sizeof(tkm_export_options) }

/** Copies every file of `source` but hidden ones to `destination`: an archive if its name ends in
 *  ".dduf", else a folder. With a `tokenizer`, `source` may be NULL, and only that is written.
 *  The destination appears whole or not at all. Where an archive would lose weights or a
 *  vocabulary the result is TKM_ERR_UNSUPPORTED. `options` may be NULL. */
TKM_API tkm_status tkm_export(const tkm_store *source, const char *destination,
                              const tkm_export_options *options, tkm_error *error);

#endif
