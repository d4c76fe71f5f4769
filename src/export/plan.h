/* The files that an export will write. Everything is decided before a byte is written. */
#ifndef TKM_EXPORT_PLAN_H
#define TKM_EXPORT_PLAN_H

#include "base/arena.h"
#include "store/store.h"
#include "tokenmill/export.h"

typedef struct tkm_export_plan {
    const char *label; /* The source, in messages. */
    TKM_ARRAY(tkm_named_bytes) files;
    tkm_export_options options;
    tkm_arena arena; /* Names, and the content of files that are made here. */
    uint64_t written, total;
} tkm_export_plan;

/* Copies the name, which is "FOLDER/NAME" or, with an empty `folder`, "NAME". Borrows `content`. */
tkm_status tkm_export_add(tkm_export_plan *plan, const char *folder, const char *name,
                          tkm_bytes content, tkm_error *error);

/* Whether the last part of a name is a file in which a tokenizer keeps its vocabulary. */
bool tkm_is_vocabulary_file(const char *name);

/* Whether a name relative to a tokenizer's folder is one of its chat templates. */
bool tkm_is_chat_template_file(const char *name);

/* Whether `name` matches one of the globs in a list that ends in NULL. */
bool tkm_matches_any(const char *name, const char *const *globs);

/* Keeps the files that a DDUF can hold, and adds what the format wants. */
tkm_status tkm_export_fit_dduf(tkm_export_plan *plan, tkm_error *error);

/* Both create `path` and sync it. */
tkm_status tkm_export_write_folder(tkm_export_plan *plan, const char *path, tkm_error *error);
tkm_status tkm_export_write_zip(tkm_export_plan *plan, const char *path, tkm_error *error);

#endif
