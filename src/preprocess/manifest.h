/* data/manifests/NAME.json, by which the project's own programs know a finished dataset. */
#ifndef TKM_PREPROCESS_MANIFEST_H
#define TKM_PREPROCESS_MANIFEST_H

#include "preprocess/project.h"
#include "tokenmill/preprocess.h"

/* `*manifest`, for json_decref(), is NULL unless there is one with the project's contract and the
 * output has just its files. A draft that is right, from a run that died, becomes the manifest. */
tkm_status tkm_project_find_complete(const tkm_project *project,
                                     const tkm_preprocess_options *options, json_t **manifest,
                                     tkm_error *error);

/* Whether the manifest, of whatever contract, lists every file in the output. */
bool tkm_project_lists_output(const void *project);

/* Replaces the manifest with that of the output, whose own manifest is `packed`. */
tkm_status tkm_project_publish(const tkm_project *project, const char *packed, json_t **manifest,
                               tkm_error *error);

#endif
