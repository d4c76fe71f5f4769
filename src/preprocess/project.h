/* One dataset of a project: what its configuration pins, and where its downloads are. */
#ifndef TKM_PREPROCESS_PROJECT_H
#define TKM_PREPROCESS_PROJECT_H

#include <jansson.h>

#include "recipe/recipe.h"

typedef struct tkm_project_dataset {
    const char *name, *recipe, *folder;
    uint32_t vocabulary;
    bool holds_out_tail; /* Else it is downloaded with a test split. */
} tkm_project_dataset;

typedef struct tkm_project {
    const tkm_project_dataset *dataset;
    const char *root;
    tkm_arena arena;
    const char *output, *manifest, *manifest_draft, *downloads_path;

    const char *repository, *revision, *parquet_revision, *tokenizer, *tokenizer_revision;
    uint64_t length, train_documents, validation_documents;
    json_t *contract, *downloads;
    const char *tokenizer_folder; /* Set by tkm_project_adapt(). */
} tkm_project;

/* Reads the configuration and the record of downloads, and checks one against the other. `project`
 * starts with only its first two fields. Close it after a failure too. `config` may be NULL. */
tkm_status tkm_project_open(tkm_project *project, const char *config, tkm_error *error);
void tkm_project_close(tkm_project *project);

/* Points the dataset's built-in recipe at the downloaded files, and at the counts that are pinned.
 */
tkm_status tkm_project_adapt(tkm_project *project, tkm_recipe *recipe, tkm_error *error);

/* For json_decref(). */
tkm_status tkm_project_read_json(const char *path, json_t **out, tkm_error *error);

#endif
