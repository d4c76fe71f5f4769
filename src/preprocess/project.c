#include "preprocess/project.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/folder.h"
#include "base/json_out.h"
#include "store/json_tree.h"

enum { TAIL_DOCUMENTS = 100000 };

#define TRAIN_SLICE "train[:-100000]"
#define FETCH_AGAIN "download the data again (scripts/fetch_data.py)"

/* Takes `text` over. NULL when memory runs out, as for the next function. */
static const char *keep(tkm_project *self, char *text) {
    const char *kept = text ? tkm_arena_copy(&self->arena, tkm_bytes_of(text)) : NULL;
    free(text);
    return kept;
}

static const char *in_root(tkm_project *self, const char *path) {
    return *path == '/' ? path : keep(self, tkm_path_join(self->root, path));
}

tkm_status tkm_project_read_json(const char *path, json_t **out, tkm_error *error) {
    *out = NULL;
    tkm_bytes file = {0};
    TKM_TRY(tkm_file_map(path, &file, error));
    size_t mark = tkm_bytes_starts_with(file, tkm_bytes_of("\xEF\xBB\xBF")) ? 3 : 0;
    tkm_status status = tkm_json_parse(tkm_bytes_slice(file, mark, file.size), out, error);
    tkm_file_unmap(&file);
    if (status != TKM_OK) tkm_error_prefix(error, "%s", path);
    return status;
}

static tkm_status need(const tkm_node *map, const char *key, const tkm_node **out,
                       tkm_error *error) {
    *out = tkm_node_child(map, key);
    if (*out) return TKM_OK;
    return tkm_node_fail(map, error, "%.100s lacks the key \"%.100s\"",
                         map->key ? map->key : "the file", key);
}

static tkm_status need_text(const tkm_node *map, const char *key, const char **out,
                            tkm_error *error) {
    const tkm_node *node = NULL;
    TKM_TRY(need(map, key, &node, error));
    return tkm_node_text(node, out, error);
}

static tkm_status need_count(const tkm_node *map, const char *key, uint64_t least, uint64_t *out,
                             tkm_error *error) {
    const tkm_node *node = NULL;
    TKM_TRY(need(map, key, &node, error));
    TKM_TRY(tkm_node_count(node, out, error));
    if (*out >= least && *out <= INT64_MAX) return TKM_OK;
    return tkm_node_fail(node, error, "%s must be from %" PRIu64 " to 2^63", key, least);
}

static tkm_status read_counts(tkm_project *self, const tkm_node *root, const tkm_node *dataset,
                              const tkm_node *splits, tkm_error *error) {
    if (!self->dataset->holds_out_tail) {
        const tkm_node *archive = NULL;
        TKM_TRY(need(root, "lm1b_archive", &archive, error));
        TKM_TRY(need_count(archive, "train_documents", 1, &self->train_documents, error));
        return need_count(archive, "test_documents", 1, &self->validation_documents, error);
    }
    TKM_TRY(need_count(dataset, "documents", TAIL_DOCUMENTS + 1, &self->train_documents, error));
    self->train_documents -= TAIL_DOCUMENTS;
    self->validation_documents = TAIL_DOCUMENTS;
    const char *slice = NULL;
    TKM_TRY(need_text(splits, "train", &slice, error));
    if (strcmp(slice, TRAIN_SLICE) == 0) return TKM_OK;
    return tkm_node_fail(splits, error,
                         "the training split must be " TRAIN_SLICE ", not %.100s; for other "
                         "splits, write a recipe",
                         slice);
}

static tkm_status make_contract(tkm_project *self, const tkm_node *splits, tkm_error *error) {
    self->contract = json_pack(
        "{si ss ss ss ss? ss ss sI s{} s{sI sI} si s{ss si}}", "schema_version", 1, "dataset",
        self->dataset->name, "dataset_id", self->repository, "source_revision", self->revision,
        "source_materialization_revision", self->parquet_revision, "tokenizer_id", self->tokenizer,
        "tokenizer_revision", self->tokenizer_revision, "sequence_length", (json_int_t)self->length,
        "split_expression", "expected_document_counts", "train", (json_int_t)self->train_documents,
        "validation", (json_int_t)self->validation_documents, "vocab_size",
        (int)self->dataset->vocabulary, "packing", "algorithm", "document_eos_continuous_bos_eos",
        "version", 1);
    if (!self->contract) return tkm_fail_memory(error);
    if (splits->kind != TKM_NODE_MAP)
        return tkm_node_fail(splits, error, "splits takes the keys train and validation");
    TKM_EACH_CHILD (entry, splits) {
        const char *text = NULL;
        TKM_TRY(tkm_node_text(entry, &text, error));
        TKM_TRY(tkm_json_put(json_object_get(self->contract, "split_expression"), entry->key,
                             json_string(text), error));
    }
    return TKM_OK;
}

static tkm_status read_config(tkm_project *self, const char *path, tkm_error *error) {
    const tkm_node *root = NULL, *dataset = NULL, *models = NULL, *splits = NULL;
    TKM_TRY(tkm_tree_load(path, &self->arena, &root, error));
    TKM_TRY(need(root, "datasets", &dataset, error));
    TKM_TRY(need(dataset, self->dataset->name, &dataset, error));
    TKM_TRY(need(root, "models", &models, error));
    TKM_TRY(need(dataset, "splits", &splits, error));
    TKM_TRY(need_text(dataset, "repo_id", &self->repository, error));
    TKM_TRY(need_text(dataset, "revision", &self->revision, error));
    if (!self->dataset->holds_out_tail || tkm_node_child(dataset, "parquet_revision"))
        TKM_TRY(need_text(dataset, "parquet_revision", &self->parquet_revision, error));
    TKM_TRY(need_text(dataset, "tokenizer", &self->tokenizer, error));
    TKM_TRY(need_text(models, self->tokenizer, &self->tokenizer_revision, error));
    TKM_TRY(need_count(dataset, "sequence_length", 3, &self->length, error));
    TKM_TRY(read_counts(self, root, dataset, splits, error));
    return make_contract(self, splits, error);
}

/* An entry of downloads.json, with its name for messages. */
typedef struct record {
    const char *group, *name;
    const json_t *fields;
} record;

static record find_record(const tkm_project *self, const char *group, const char *name) {
    return (record){group, name, json_object_get(json_object_get(self->downloads, group), name)};
}

static tkm_status fail_field(const tkm_project *self, record from, const char *key,
                             const char *demand, const char *wanted, tkm_error *error) {
    char *found = json_dumps(json_object_get(from.fields, key), JSON_ENCODE_ANY);
    tkm_error_format(error, "%s: %s.%.100s.%s is %.200s, but must %s%.200s; " FETCH_AGAIN,
                     self->downloads_path, from.group, from.name, key, found ? found : "missing",
                     demand, wanted);
    free(found);
    return TKM_ERR_MISMATCH;
}

/* Takes `wanted` over. An absent field is null. */
static tkm_status expect(const tkm_project *self, record from, const char *key, json_t *wanted,
                         tkm_error *error) {
    const json_t *found = json_object_get(from.fields, key);
    char *text = json_dumps(wanted, JSON_ENCODE_ANY);
    tkm_status status = text ? TKM_OK : tkm_fail_memory(error);
    if (text && !json_equal(found ? found : json_null(), wanted))
        status = fail_field(self, from, key, "be the pinned ", text, error);
    free(text);
    json_decref(wanted);
    return status;
}

static tkm_status expect_snapshot(const tkm_project *self, record from, const char *key,
                                  const char *revision, tkm_error *error) {
    bool is_revision = false;
    const char *part = json_string_value(json_object_get(from.fields, key));
    for (; part && *part; part += strspn(part, "/")) {
        tkm_bytes name = {part, strcspn(part, "/")};
        if (is_revision && tkm_bytes_is(name, revision)) return TKM_OK;
        is_revision = tkm_bytes_is(name, "snapshots");
        part += name.size;
    }
    return fail_field(self, from, key, "hold snapshots/", revision, error);
}

static bool lists_files(const json_t *paths) {
    for (size_t i = 0; i < json_array_size(paths); i++)
        if (!json_is_string(json_array_get(paths, i))) return false;
    return json_array_size(paths) > 0;
}

static tkm_status check_dataset_record(const tkm_project *self, tkm_error *error) {
    record data = find_record(self, "datasets", self->dataset->name);
    bool has_test = !self->dataset->holds_out_tail;
    json_int_t train = (json_int_t)self->train_documents;
    json_int_t held_out = (json_int_t)self->validation_documents;
    TKM_TRY(expect(self, data, "repo_id", json_string(self->repository), error));
    TKM_TRY(expect(self, data, "source_revision", json_string(self->revision), error));
    TKM_TRY(expect(self, data, "materialization_revision", json_pack("s?", self->parquet_revision),
                   error));
    TKM_TRY(expect(self, data, "split_rows",
                   has_test ? json_pack("{sI sI}", "train", train, "test", held_out)
                            : json_pack("{sI}", "train", train + held_out),
                   error));
    const json_t *files = json_object_get(data.fields, "cache_files");
    if (json_object_size(files) != 1U + has_test || !lists_files(json_object_get(files, "train")) ||
        (has_test && !lists_files(json_object_get(files, "test"))))
        return fail_field(self, data, "cache_files", "list the files of ",
                          has_test ? "train and test" : "train", error);
    if (!has_test) return TKM_OK;
    TKM_TRY(expect_snapshot(self, data, "dataset_snapshot", self->parquet_revision, error));
    return expect_snapshot(self, data, "source_metadata_snapshot", self->revision, error);
}

static tkm_status read_downloads(tkm_project *self, tkm_error *error) {
    tkm_status status = tkm_project_read_json(self->downloads_path, &self->downloads, error);
    if (status == TKM_ERR_NOT_FOUND)
        tkm_error_append(error, "; run scripts/fetch_data.py before preprocessing");
    TKM_TRY(status);
    if (json_integer_value(json_object_get(self->downloads, "schema_version")) != 1)
        return tkm_fail(error, TKM_ERR_MISMATCH, "%s: schema_version must be 1; " FETCH_AGAIN,
                        self->downloads_path);
    TKM_TRY(check_dataset_record(self, error));
    record model = find_record(self, "models", self->tokenizer);
    TKM_TRY(expect(self, model, "repo_id", json_string(self->tokenizer), error));
    TKM_TRY(expect(self, model, "revision", json_string(self->tokenizer_revision), error));
    return expect_snapshot(self, model, "snapshot_path", self->tokenizer_revision, error);
}

tkm_status tkm_project_open(tkm_project *project, const char *config, tkm_error *error) {
    const char *root = project->root, *name = project->dataset->name;
    project->output =
        keep(project, tkm_format("%s/data/processed/%s", root, project->dataset->folder));
    project->manifest = keep(project, tkm_format("%s/data/manifests/%s.json", root, name));
    project->manifest_draft =
        keep(project, tkm_format("%s/data/manifests/.%s.json.staging", root, name));
    project->downloads_path = in_root(project, "data/manifests/downloads.json");
    if (!config) config = in_root(project, "artifacts/data.yaml");
    if (!project->output || !project->manifest || !project->manifest_draft ||
        !project->downloads_path || !config)
        return tkm_fail_memory(error);
    TKM_TRY(read_config(project, config, error));
    return read_downloads(project, error);
}

void tkm_project_close(tkm_project *project) {
    json_decref(project->contract);
    json_decref(project->downloads);
    tkm_arena_free(&project->arena);
}

static tkm_status find_download(tkm_project *self, const json_t *name, tkm_path_kind kind,
                                const char *what, const char **path, tkm_error *error) {
    *path = in_root(self, json_string_value(name));
    if (!*path) return tkm_fail_memory(error);
    if (tkm_path_kind_of(*path) == kind) return TKM_OK;
    return tkm_fail(error, TKM_ERR_NOT_FOUND, "%s: this %s is missing; " FETCH_AGAIN, *path, what);
}

/* LM1B's cache files are not read, but their absence shows an incomplete download. */
static tkm_status give_cache_files(tkm_project *self, const json_t *names, tkm_recipe *recipe,
                                   tkm_error *error) {
    for (size_t i = 0; i < json_array_size(names); i++) {
        tkm_input input = {0};
        TKM_TRY(find_download(self, json_array_get(names, i), TKM_PATH_FILE, "cache file",
                              &input.name, error));
        if (self->dataset->holds_out_tail)
            TKM_TRY(tkm_recipe_give_input(recipe, "train", &input, error));
    }
    return TKM_OK;
}

static tkm_status give_parquet(tkm_project *self, const char *snapshot, const char *folder,
                               const char *split, uint64_t documents, tkm_recipe *recipe,
                               tkm_error *error) {
    tkm_input input = {keep(self, tkm_format("%s/plain_text/%s/*.parquet", snapshot, folder))};
    if (!input.name) return tkm_fail_memory(error);
    tkm_recipe_find_split(recipe, split)->given.expected_documents = documents;
    return tkm_recipe_give_input(recipe, split, &input, error);
}

tkm_status tkm_project_adapt(tkm_project *project, tkm_recipe *recipe, tkm_error *error) {
    const json_t *data = find_record(project, "datasets", project->dataset->name).fields;
    const json_t *model = find_record(project, "models", project->tokenizer).fields;
    const json_t *files = json_object_get(data, "cache_files");
    TKM_TRY(give_cache_files(project, json_object_get(files, "train"), recipe, error));
    TKM_TRY(give_cache_files(project, json_object_get(files, "test"), recipe, error));
    TKM_TRY(find_download(project, json_object_get(model, "snapshot_path"), TKM_PATH_FOLDER,
                          "tokenizer snapshot", &project->tokenizer_folder, error));
    if (project->dataset->holds_out_tail) {
        TKM_TRY(tkm_option_set(recipe->values, "input_format", "arrow", error));
        tkm_recipe_find_source(recipe, "train")->given.expected_documents =
            project->train_documents + project->validation_documents;
        return TKM_OK;
    }
    const char *snapshot = NULL;
    TKM_TRY(find_download(project, json_object_get(data, "dataset_snapshot"), TKM_PATH_FOLDER,
                          "dataset snapshot", &snapshot, error));
    TKM_TRY(
        give_parquet(project, snapshot, "train", "train", project->train_documents, recipe, error));
    return give_parquet(project, snapshot, "test", "validation", project->validation_documents,
                        recipe, error);
}
