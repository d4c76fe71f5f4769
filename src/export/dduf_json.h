/* The JSON files that are made or amended for a DDUF. */
#ifndef TKM_EXPORT_DDUF_JSON_H
#define TKM_EXPORT_DDUF_JSON_H

#include "base/json_out.h"
#include "export/plan.h"

/* The files of one folder, or of the top, sorted, with names relative to it. */
typedef struct tkm_component {
    const char *folder; /* Empty for the top. */
    TKM_ARRAY(tkm_named_bytes) files;
} tkm_component;

static inline const tkm_named_bytes *tkm_component_file(const tkm_component *part,
                                                        const char *name) {
    return tkm_find_by_name(part->files.data, part->files.size, sizeof(tkm_named_bytes), name);
}

/* Plans the component's tokenizer_config.json, with its chat template files folded in. */
tkm_status tkm_dduf_add_tokenizer_config(tkm_export_plan *plan, const tkm_component *part,
                                         tkm_error *error);

/* Puts the component's library and class, as told by the files `configs`, into `classes`. */
tkm_status tkm_dduf_classify(tkm_export_plan *plan, const tkm_component *part,
                             const char *const *configs, json_t *classes, tkm_error *error);

/* Plans model_index.json: the one at the top, if any, with those of `classes` that it lacks. */
tkm_status tkm_dduf_add_index(tkm_export_plan *plan, const tkm_component *top, json_t *classes,
                              tkm_error *error);

#endif
