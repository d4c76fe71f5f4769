#include <stdio.h>
#include <stdlib.h>

#include "dataset/formats/hf.h"
#include "dataset/manifest.h"

/* Each of these returns NULL when memory runs out. */

static json_t *unless_failed(json_t *value, bool failed) {
    if (!failed) return value;
    json_decref(value);
    return NULL;
}

/* "Sequence", since `datasets` before 4.0 does not know "List", and later ones read both. */
static json_t *dataset_info(const tkm_dataset_layout *layout) {
    tkm_dataset_columns columns = tkm_dataset_columns_of(layout);
    json_int_t length = layout->row_length ? (json_int_t)layout->row_length : -1;
    json_t *features = json_object();
    bool failed = false;
    for (size_t i = 0; i < columns.count; i++) {
        json_t *feature =
            json_pack("{s{ss ss} sI ss}", "feature", "dtype", tkm_id_type_name(columns.types[i]),
                      "_type", "Value", "length", length, "_type", "Sequence");
        failed |= json_object_set_new(features, columns.names[i], feature) != 0;
    }
    json_t *info = json_pack("{ss ss sO ss ss}", "citation", "", "description", "", "features",
                             features, "homepage", "", "license", "");
    json_decref(features);
    return unless_failed(info, failed);
}

/* `datasets` names its cached results after the fingerprint, so this must follow the content. */
static json_t *split_state(const tkm_split_summary *split, const char *contract_digest) {
    char seed[160];
    snprintf(seed, sizeof seed, "%s/%s", contract_digest, split->name);
    tkm_hex fingerprint = tkm_digest_hex(tkm_digest_bytes(tkm_bytes_of(seed)));
    fingerprint.text[16] = '\0';
    json_t *state = json_pack("{s[] ss sn s{} sn sb ss}", "_data_files", "_fingerprint",
                              fingerprint.text, "_format_columns", "_format_kwargs", "_format_type",
                              "_output_all_columns", false, "_split", split->name);
    bool failed = false;
    for (size_t i = 0; i < split->data_files.size; i++) {
        json_t *file = json_pack("{ss}", "filename", tkm_path_name(split->data_files.data[i]));
        failed |= json_array_append_new(json_object_get(state, "_data_files"), file) != 0;
    }
    return unless_failed(state, failed);
}

static json_t *split_names(const tkm_dataset_summary *dataset) {
    json_t *dictionary = json_pack("{s[]}", "splits");
    bool failed = false;
    for (size_t i = 0; i < dataset->split_count; i++)
        failed |= json_array_append_new(json_object_get(dictionary, "splits"),
                                        json_string(dataset->splits[i].name)) != 0;
    return unless_failed(dictionary, failed);
}

/* Takes `content` over. */
static tkm_status add_json(const tkm_dataset_summary *dataset, const char *folder, const char *name,
                           json_t *content, tkm_error *error) {
    tkm_buffer text = {0};
    char *path = tkm_path_join(folder, name);
    tkm_status status =
        path ? tkm_json_print(content, JSON_INDENT(2), &text, error) : tkm_fail_memory(error);
    if (status == TKM_OK)
        status = dataset->add_file(dataset->context, path, tkm_buffer_bytes(&text), error);
    free(path);
    tkm_buffer_free(&text);
    json_decref(content);
    return status;
}

tkm_status tkm_hf_describe(const tkm_dataset_summary *dataset, tkm_error *error) {
    for (size_t i = 0; i < dataset->split_count; i++) {
        const tkm_split_summary *split = &dataset->splits[i];
        TKM_TRY(add_json(dataset, split->name, "dataset_info.json", dataset_info(dataset->layout),
                         error));
        TKM_TRY(add_json(dataset, split->name, "state.json",
                         split_state(split, dataset->contract_digest), error));
    }
    return add_json(dataset, "", "dataset_dict.json", split_names(dataset), error);
}
