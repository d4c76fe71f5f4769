#include "preprocess/manifest.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "base/file.h"
#include "base/json_out.h"
#include "base/publish.h"
#include "base/thread.h"
#include "dataset/manifest.h"
#include "store/json_tree.h"

/* The fields that follow from the contract alone; NULL when memory runs out. */
static json_t *contract_fields(json_t *contract) {
    static const char *const copied[] = {
        "dataset",      "dataset_id",         "source_revision", "source_materialization_revision",
        "tokenizer_id", "tokenizer_revision", "sequence_length", "split_expression"};
    char *text = json_dumps(contract, JSON_COMPACT | JSON_SORT_KEYS);
    tkm_hex digest;
    json_t *fields = NULL;
    if (text && tkm_sha256_bytes(tkm_bytes_of(text), &digest, NULL) == TKM_OK)
        fields = json_pack("{sO ss sO}", "processing_contract", contract,
                           "processing_contract_sha256", digest.text, "document_counts",
                           json_object_get(contract, "expected_document_counts"));
    free(text);
    for (size_t i = 0; i < TKM_COUNT(copied); i++) {
        if (json_object_set(fields, copied[i], json_object_get(contract, copied[i])) == 0) continue;
        json_decref(fields);
        return NULL;
    }
    return fields;
}

static bool has_contract(const tkm_project *project, const json_t *manifest) {
    json_t *fields = contract_fields(project->contract), *value = NULL;
    const char *key = NULL;
    bool is_same = fields != NULL;
    json_object_foreach(fields, key, value) {
        const json_t *found = json_object_get(manifest, key);
        is_same &= json_equal(value, found ? found : json_null());
    }
    json_decref(fields);
    return is_same && json_equal(json_object_get(json_object_get(manifest, "vocabulary"), "size"),
                                 json_object_get(project->contract, "vocab_size"));
}

static const char *text_of(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

/* It asks as for a dataset of ours, so that the same caches of `datasets` are passed over. */
static bool lists_all(const tkm_project *project, const json_t *manifest) {
    json_t *ours = json_pack("{ss s{sn sn} sO}", "format", "hf", "splits", "train", "validation",
                             "files", json_object_get(manifest, "files"));
    bool is_all = ours && tkm_manifest_check_strays(project->output, ours, NULL) == TKM_OK;
    json_decref(ours);
    return is_all;
}

typedef struct inventory {
    const char *folder;
    const json_t *files;
    const tkm_preprocess_options *options;
} inventory;

static tkm_status check_file(void *context, size_t worker, size_t index, tkm_error *error) {
    const inventory *self = context;
    const tkm_preprocess_options *options = self->options;
    if (worker == 0 && options->progress &&
        !options->progress(options->context, &(tkm_pack_progress){"checking", ""}))
        return tkm_fail(error, TKM_ERR_CANCELLED, "cancelled");
    const json_t *file = json_array_get(self->files, index);
    uint64_t size = (uint64_t)json_integer_value(json_object_get(file, "size_bytes"));
    char *path = tkm_path_join(self->folder, text_of(file, "path"));
    tkm_hex digest;
    tkm_status status =
        path ? tkm_check_file_size(path, size, size, error) : tkm_fail_memory(error);
    if (status == TKM_OK) status = tkm_sha256_file(path, &digest, error);
    free(path);
    TKM_TRY(status);
    return strcmp(digest.text, text_of(file, "sha256")) == 0 ? TKM_OK : TKM_ERR_MISMATCH;
}

/* `*out` stays NULL unless the manifest at `path` describes the output, and that is up to date. */
static tkm_status read_if_complete(const tkm_project *project, const char *path,
                                   const tkm_preprocess_options *options, json_t **out,
                                   tkm_error *error) {
    json_t *manifest = NULL;
    if (tkm_project_read_json(path, &manifest, NULL) != TKM_OK) return TKM_OK;
    inventory listed = {project->output, json_object_get(manifest, "files"), options};
    size_t count = json_array_size(listed.files);
    tkm_status status = TKM_ERR_MISMATCH;
    if (count > 0 && has_contract(project, manifest) && lists_all(project, manifest))
        status = tkm_parallel_for(options->threads > 0 ? options->threads : tkm_cpu_count(), count,
                                  check_file, &listed, error);
    if (status == TKM_OK) *out = json_incref(manifest);
    json_decref(manifest);
    return status == TKM_ERR_MISMATCH ? TKM_OK : status;
}

static tkm_status promote_draft(const tkm_project *project, tkm_error *error) {
    return tkm_publish((tkm_publication){project->manifest_draft, project->manifest}, error);
}

tkm_status tkm_project_find_complete(const tkm_project *project,
                                     const tkm_preprocess_options *options, json_t **manifest,
                                     tkm_error *error) {
    *manifest = NULL;
    if (tkm_path_kind_of(project->manifest) == TKM_PATH_FOLDER)
        return tkm_fail(error, TKM_ERR_EXISTS,
                        "%s: is a folder where the manifest belongs; move it", project->manifest);
    TKM_TRY(read_if_complete(project, project->manifest, options, manifest, error));
    if (*manifest) return TKM_OK;
    TKM_TRY(read_if_complete(project, project->manifest_draft, options, manifest, error));
    return *manifest ? promote_draft(project, error) : TKM_OK;
}

bool tkm_project_lists_output(const void *project) {
    const tkm_project *self = project;
    const char *paths[] = {self->manifest, self->manifest_draft};
    bool is_listed = false;
    for (size_t i = 0; i < TKM_COUNT(paths) && !is_listed; i++) {
        json_t *manifest = NULL;
        is_listed =
            tkm_project_read_json(paths[i], &manifest, NULL) == TKM_OK && lists_all(self, manifest);
        json_decref(manifest);
    }
    return is_listed;
}

static tkm_status add_file(json_t *files, const char *path, json_int_t size, const char *digest,
                           tkm_error *error) {
    json_t *file = json_pack("{ss sI ss}", "path", path, "size_bytes", size, "sha256", digest);
    size_t at = json_array_size(files);
    while (at > 0 && strcmp(text_of(json_array_get(files, at - 1), "path"), path) > 0) at--;
    return json_array_insert_new(files, at, file) == 0 ? TKM_OK : tkm_fail_memory(error);
}

/* `packed` lists every file but itself, whose content is `text`. */
static tkm_status add_files(json_t *files, const json_t *packed, tkm_bytes text, tkm_error *error) {
    const json_t *listed = json_object_get(packed, "files");
    for (size_t i = 0; i < json_array_size(listed); i++) {
        const json_t *file = json_array_get(listed, i);
        TKM_TRY(add_file(files, text_of(file, "path"),
                         json_integer_value(json_object_get(file, "size")), text_of(file, "sha256"),
                         error));
    }
    tkm_hex digest;
    TKM_TRY(tkm_sha256_bytes(text, &digest, error));
    return add_file(files, TKM_MANIFEST_NAME, (json_int_t)text.size, digest.text, error);
}

static json_t *now_json(void) {
    struct timespec now;
    struct tm parts;
    char text[32] = "";
    clock_gettime(CLOCK_REALTIME, &now);
    if (gmtime_r(&now.tv_sec, &parts)) strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%S", &parts);
    return json_sprintf("%s.%06ldZ", text, now.tv_nsec / 1000);
}

static tkm_status describe(const tkm_project *project, const json_t *packed, tkm_bytes text,
                           json_t **out, tkm_error *error) {
    const json_t *splits = json_object_get(packed, "splits");
    const json_t *ids = json_object_get(packed, "vocabulary");
    *out = json_pack(
        "{si s{sO sO} s{si sO sO} ss+ s[] so sb}", "schema_version", 1, "packed_sequence_counts",
        "train", json_object_get(json_object_get(splits, "train"), "rows"), "validation",
        json_object_get(json_object_get(splits, "validation"), "rows"), "vocabulary", "size",
        (int)project->dataset->vocabulary, "min_token_id", json_object_get(ids, "min_token_id"),
        "max_token_id", json_object_get(ids, "max_token_id"), "processed_path", "data/processed/",
        project->dataset->folder, "files", "created_at", now_json(), "verified", false);
    if (json_object_update_new(*out, contract_fields(project->contract)) != 0)
        return tkm_fail_memory(error);
    return add_files(json_object_get(*out, "files"), packed, text, error);
}

tkm_status tkm_project_publish(const tkm_project *project, const char *packed, json_t **manifest,
                               tkm_error *error) {
    json_t *parsed;
    TKM_TRY(tkm_json_parse(tkm_bytes_of(packed), &parsed, error));
    tkm_buffer text = {0};
    tkm_status status = describe(project, parsed, tkm_bytes_of(packed), manifest, error);
    if (status == TKM_OK)
        status = tkm_json_print(*manifest, JSON_INDENT(2) | JSON_SORT_KEYS, &text, error);
    if (status == TKM_OK)
        status = tkm_file_save(project->manifest_draft, tkm_buffer_bytes(&text), error);
    tkm_buffer_free(&text);
    json_decref(parsed);
    return status == TKM_OK ? promote_draft(project, error) : status;
}
