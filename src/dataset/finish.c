/* The end of writing: the last shards, the files that describe the dataset, and its manifest. */
#include <stdlib.h>

#include "base/json_out.h"
#include "dataset/manifest.h"
#include "dataset/sequences.h"
#include "dataset/shard.h"
#include "dataset/trace/spans.h"

enum { MOST_OPEN_ADDED_FILES = 32 };

typedef struct listed_file {
    char *name;
    tkm_file_facts facts;
} listed_file;

typedef struct finishing {
    tkm_writer *writer;
    size_t threads;
    tkm_split_summary *splits;
    uint64_t trained_tokens; /* Of the current split. */
    TKM_ARRAY(listed_file) files;
} finishing;

/* The object under `key`, which is made if absent; NULL when memory runs out. */
static json_t *member(json_t *object, const char *key) {
    if (!json_object_get(object, key)) json_object_set_new(object, key, json_object());
    return json_object_get(object, key);
}

/* Takes `name` over. */
static tkm_status list_file(finishing *job, char *name, const tkm_file_facts *facts,
                            tkm_error *error) {
    if (name && TKM_PUSH(&job->files, error, (listed_file){name, *facts}) == TKM_OK) return TKM_OK;
    free(name);
    return tkm_fail_memory(error);
}

static tkm_status list_added_files(finishing *job, tkm_error *error) {
    const tkm_writer *writer = job->writer;
    for (size_t i = 0; i < writer->added_files.size; i++) {
        tkm_output *output = writer->added_files.data[i];
        tkm_file_facts facts;
        TKM_TRY(tkm_output_facts(output, writer->layout.sha256, 1, &facts, error));
        TKM_TRY(list_file(job, strdup(tkm_output_name(output)), &facts, error));
    }
    return TKM_OK;
}

static tkm_status add_paths_to_sync(const tkm_writer *writer, tkm_strings *paths,
                                    tkm_error *error) {
    for (size_t i = 0; i < writer->added_files.size; i++)
        TKM_TRY(tkm_strings_take(paths, strdup(tkm_output_file(writer->added_files.data[i])->path),
                                 error));
    return TKM_OK;
}

static tkm_status close_added_files(finishing *job, tkm_error *error) {
    tkm_writer *writer = job->writer;
    TKM_TRY(list_added_files(job, error));
    tkm_strings paths = {0};
    tkm_status status = add_paths_to_sync(writer, &paths, error);
    if (status == TKM_OK) status = tkm_sync_paths(&paths, error);
    tkm_strings_free(&paths);
    while (writer->added_files.size > 0)
        tkm_output_free(writer->added_files.data[--writer->added_files.size]);
    return status;
}

static tkm_status write_file(tkm_writer *writer, const char *name, tkm_bytes content,
                             tkm_error *error) {
    tkm_output *output;
    TKM_TRY(tkm_writer_add_file(writer, name, &output, error));
    TKM_TRY(tkm_output_write(output, 0, content.data, content.size, error));
    return tkm_output_end(output, content.size, error);
}

static tkm_status add_file(void *context, const char *name, tkm_bytes content, tkm_error *error) {
    finishing *job = context;
    if (job->writer->added_files.size >= MOST_OPEN_ADDED_FILES)
        TKM_TRY(close_added_files(job, error));
    return write_file(job->writer, name, content, error);
}

static tkm_status list_shard(finishing *job, size_t split, uint64_t number,
                             const tkm_shard_record *record, json_t *shards, tkm_error *error) {
    const tkm_writer *writer = job->writer;
    const tkm_format_ops *format = tkm_format_of(&writer->layout);
    char *data = tkm_shard_name(writer, split, number, format->data_suffix), *index = NULL;
    TKM_TRY(list_file(job, data, &record->data, error));
    TKM_TRY(tkm_strings_take(&job->splits[split].data_files, strdup(data), error));
    if (tkm_format_has_index(&writer->layout)) {
        index = tkm_shard_name(writer, split, number, format->index_suffix);
        TKM_TRY(list_file(job, index, &record->index, error));
    }
    json_t *shard = json_pack("{ss sI sI}", "path", data, "rows", (json_int_t)record->rows,
                              "tokens", (json_int_t)record->tokens);
    TKM_TRY(tkm_json_push(shards, shard, error));
    if (index) TKM_TRY(tkm_json_put(shard, "index", json_string(index), error));
    job->trained_tokens += record->trained_tokens;
    if (writer->layout.trace) {
        char *trace = tkm_shard_trace_name(writer, split, number);
        TKM_TRY(list_file(job, trace, &record->trace, error));
        TKM_TRY(tkm_json_put(shard, "trace", json_string(trace), error));
    }
    if (!tkm_format_has_lengths_file(&writer->layout)) return TKM_OK;
    char *lengths = tkm_shard_name(writer, split, number, TKM_LENGTHS_SUFFIX);
    TKM_TRY(list_file(job, lengths, &record->lengths, error));
    return tkm_json_put(shard, "seq_lengths", json_string(lengths), error);
}

static tkm_status close_last_shard(finishing *job, size_t split, const tkm_write_cursor *end,
                                   tkm_shard_record *record, tkm_error *error) {
    tkm_open_shard *shard;
    TKM_TRY(tkm_shard_get(job->writer, split, end->shard, &shard, error));
    shard->files.tokens = end->tokens - end->shard_first_token;
    shard->files.rows = end->rows - end->shard_first_row;
    shard->files.sequences = end->sequences - end->shard_first_sequence;
    shard->files.spans = end->shard_spans;
    shard->files.first_open = tkm_first_open_batch(&job->writer->layout, end);
    if (shard->written != shard->files.tokens + shard->files.rows)
        return tkm_fail(error, TKM_ERR_ARGUMENT, "%s: a part of it was never written",
                        tkm_output_name(shard->files.data));
    TKM_TRY(tkm_shard_complete(&shard->files, job->threads, record, error));
    return tkm_writer_limit_open_shards(job->writer, false, error);
}

static tkm_status finish_split(finishing *job, size_t split, const tkm_write_cursor *end,
                               json_t *manifest, tkm_error *error) {
    const char *name = job->splits[split].name = job->writer->splits[split].name;
    json_t *counts = member(member(manifest, "splits"), name);
    TKM_TRY(tkm_json_put(counts, "tokens", json_integer((json_int_t)end->tokens), error));
    TKM_TRY(tkm_json_put(counts, "rows", json_integer((json_int_t)end->rows), error));
    if (job->writer->layout.seq_lengths)
        TKM_TRY(tkm_json_put(counts, "sequences", json_integer((json_int_t)end->sequences), error));
    TKM_TRY(tkm_json_put(counts, "shards", json_array(), error));
    job->trained_tokens = 0;
    json_t *shards = json_object_get(counts, "shards");
    tkm_shard_record record;
    for (uint64_t number = 0; number < end->shard; number++) {
        TKM_TRY(tkm_shard_record_load(job->writer, split, number, &record, error));
        TKM_TRY(list_shard(job, split, number, &record, shards, error));
    }
    if (end->shard == 0 || end->rows > end->shard_first_row) {
        TKM_TRY(close_last_shard(job, split, end, &record, error));
        TKM_TRY(list_shard(job, split, end->shard, &record, shards, error));
    }
    if (!job->writer->layout.labels) return TKM_OK;
    return tkm_json_put(counts, "trained_tokens", json_integer((json_int_t)job->trained_tokens),
                        error);
}

static tkm_status put_layout(json_t *manifest, const tkm_dataset_layout *layout, tkm_error *error) {
    TKM_TRY(tkm_json_put(manifest, "format", json_string(tkm_dataset_format_name(layout->format)),
                         error));
    TKM_TRY(tkm_json_put(manifest, "dtype", json_string(tkm_id_type_name(layout->id_type)), error));
    json_int_t length = (json_int_t)layout->row_length;
    TKM_TRY(
        tkm_json_put(manifest, "row_length", length ? json_integer(length) : json_null(), error));
    TKM_TRY(tkm_json_put(member(manifest, "vocabulary"), "size", json_integer(layout->vocab_size),
                         error));
    TKM_TRY(tkm_json_put(manifest, "columns", json_array(), error));
    tkm_dataset_columns columns = tkm_dataset_columns_of(layout);
    for (size_t i = 0; i < columns.count; i++)
        TKM_TRY(tkm_json_push(json_object_get(manifest, "columns"), json_string(columns.names[i]),
                              error));
    return TKM_OK;
}

static tkm_status add_input_names(finishing *job, json_t *manifest, tkm_error *error) {
    static const char name[] = TKM_TRACE_FOLDER "/inputs.names";
    tkm_buffer content = {0};
    tkm_status status = tkm_input_names_print(&job->writer->input_names, &content, error);
    tkm_input_names_free(&job->writer->input_names);
    if (status == TKM_OK) status = add_file(job, name, tkm_buffer_bytes(&content), error);
    tkm_buffer_free(&content);
    TKM_TRY(status);
    return tkm_json_put(manifest, "trace", json_pack("{ss}", "inputs", name), error);
}

static int compare_files(const void *a, const void *b) {
    return strcmp(((const listed_file *)a)->name, ((const listed_file *)b)->name);
}

static tkm_status put_files(finishing *job, json_t *manifest, tkm_error *error) {
    listed_file *files = job->files.data;
    if (!files) return tkm_fail(error, TKM_ERR_ARGUMENT, "a dataset needs a split");
    qsort(files, job->files.size, sizeof *files, compare_files);
    TKM_TRY(tkm_json_put(manifest, "files", json_array(), error));
    for (size_t i = 0; i < job->files.size; i++) {
        if (i > 0 && compare_files(&files[i - 1], &files[i]) == 0)
            return tkm_fail(error, TKM_ERR_ARGUMENT,
                            "%s: two shards have this name; give their splits different prefixes",
                            files[i].name);
        const tkm_file_facts *facts = &files[i].facts;
        json_t *file =
            json_pack("{ss sI ss}", "path", files[i].name, "size", (json_int_t)facts->size,
                      "digest", tkm_digest_hex(facts->digest).text);
        TKM_TRY(tkm_json_push(json_object_get(manifest, "files"), file, error));
        if (job->writer->layout.sha256)
            TKM_TRY(tkm_json_put(file, "sha256", json_string(facts->sha256.text), error));
    }
    return TKM_OK;
}

static tkm_status remove_leftovers(const char *folder, const json_t *manifest, tkm_error *error) {
    tkm_strings paths = {0};
    tkm_status status = tkm_manifest_find_unlisted(manifest, folder, &paths, error);
    for (size_t i = 0; i < paths.size && status == TKM_OK; i++)
        status = tkm_path_remove(paths.data[i], error);
    tkm_strings_free(&paths);
    return status;
}

static tkm_status sync_all(finishing *job, tkm_error *error) {
    tkm_strings paths = {0};
    tkm_status status = add_paths_to_sync(job->writer, &paths, error);
    if (status == TKM_OK) status = tkm_writer_sync_with(job->writer, false, &paths, error);
    tkm_strings_free(&paths);
    return status;
}

static tkm_status finish(finishing *job, const tkm_write_cursor *ends, json_t *manifest,
                         tkm_buffer *text, tkm_error *error) {
    const tkm_writer *writer = job->writer;
    const tkm_format_ops *format = tkm_format_of(&writer->layout);
    tkm_hex contract;
    TKM_TRY(tkm_contract_digest(json_object_get(manifest, "contract"), &contract, error));
    TKM_TRY(tkm_json_put(manifest, "contract_digest", json_string(contract.text), error));
    bool has_rows = !tkm_manifest_is_curated(manifest);
    if (has_rows) TKM_TRY(put_layout(manifest, &writer->layout, error));
    for (size_t i = 0; i < writer->split_count; i++)
        TKM_TRY(finish_split(job, i, &ends[i], manifest, error));
    tkm_dataset_summary summary = {&writer->layout, job->splits, writer->split_count,
                                   contract.text,   add_file,    job};
    if (has_rows && format->describe) TKM_TRY(format->describe(&summary, error));
    if (writer->layout.trace) TKM_TRY(add_input_names(job, manifest, error));
    TKM_TRY(list_added_files(job, error));
    TKM_TRY(put_files(job, manifest, error));
    if (writer->found_files) TKM_TRY(remove_leftovers(writer->folder, manifest, error));
    TKM_TRY(tkm_manifest_print(manifest, text, error));
    TKM_TRY(write_file(job->writer, TKM_MANIFEST_NAME, tkm_buffer_bytes(text), error));
    return sync_all(job, error);
}

tkm_status tkm_writer_finish(tkm_writer *writer, const tkm_write_cursor *ends, json_t *manifest,
                             size_t threads, tkm_buffer *text, tkm_error *error) {
    finishing job = {writer, threads, calloc(writer->split_count + 1, sizeof *job.splits)};
    if (!job.splits) return tkm_fail_memory(error);
    tkm_status status = finish(&job, ends, manifest, text, error);
    for (size_t i = 0; i < writer->split_count; i++) tkm_strings_free(&job.splits[i].data_files);
    for (size_t i = 0; i < job.files.size; i++) free(job.files.data[i].name);
    free(job.splits);
    free(job.files.data);
    return status;
}
