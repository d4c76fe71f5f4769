#include "dataset/writer.h"

#include <stdlib.h>

#include "base/thread.h"
#include "dataset/labels.h"
#include "dataset/shard.h"
#include "dataset/trace/spans.h"

/* Syncs wait for the disk rather than a CPU, and those that wait together share one commit. */
enum { SYNC_THREADS = 8 };

/* Each has up to eight files. */
enum { MOST_IDLE_SHARDS = 8 };

static tkm_status check_split(const tkm_writer_split *splits, size_t index, tkm_error *error) {
    TKM_TRY(tkm_split_name_check(splits[index].name, error));
    const char *prefix = splits[index].shard_prefix;
    if (!prefix) return TKM_OK;
    bool is_plain = prefix[0] != '.' && strlen(prefix) <= 200;
    for (const char *c = prefix; *c; c++) is_plain &= *c > ' ' && *c <= '~' && *c != '/';
    if (!is_plain)
        return tkm_fail(error, TKM_ERR_ARGUMENT,
                        "\"%.120s\" cannot begin a shard's name; use ASCII with no space or slash",
                        prefix);
    return TKM_OK;
}

static tkm_status copy_arguments(tkm_writer *writer, const char *folder, const char *scratch,
                                 const tkm_writer_split *splits, tkm_error *error) {
    tkm_arena *arena = &writer->arena;
    writer->folder = tkm_arena_copy(arena, tkm_bytes_of(folder));
    writer->scratch = tkm_arena_copy(arena, tkm_bytes_of(scratch));
    writer->splits = tkm_arena_alloc(arena, writer->split_count, sizeof *splits);
    if (!writer->folder || !writer->scratch || !writer->splits) return tkm_fail_memory(error);
    for (size_t i = 0; i < writer->split_count; i++) {
        TKM_TRY(check_split(splits, i, error));
        tkm_writer_split *copy = &writer->splits[i];
        const char *prefix = splits[i].shard_prefix;
        *copy = splits[i];
        copy->name = tkm_arena_copy(arena, tkm_bytes_of(copy->name));
        if (prefix) copy->shard_prefix = tkm_arena_copy(arena, tkm_bytes_of(prefix));
        if (!copy->name || (prefix && !copy->shard_prefix)) return tkm_fail_memory(error);
    }
    return TKM_OK;
}

tkm_status tkm_writer_open(const char *folder, const char *scratch,
                           const tkm_dataset_layout *layout, const tkm_writer_split *splits,
                           size_t split_count, tkm_writer **out, tkm_error *error) {
    tkm_writer *writer = *out = malloc(sizeof *writer);
    if (!writer) return tkm_fail_memory(error);
    *writer = (tkm_writer){.layout = *layout, .split_count = split_count};
    writer->found_files = tkm_path_kind_of(folder) != TKM_PATH_ABSENT;
    pthread_mutex_init(&writer->lock, NULL);
    tkm_status status = copy_arguments(writer, folder, scratch, splits, error);
    for (size_t i = 0; i < split_count && status == TKM_OK; i++)
        status = tkm_shard_check_start(writer, i, error);
    if (status == TKM_OK) return TKM_OK;
    tkm_writer_free(writer);
    *out = NULL;
    return status;
}

void tkm_writer_free(tkm_writer *writer) {
    if (!writer) return;
    while (writer->open_shards) tkm_shard_release(writer, writer->open_shards);
    for (size_t i = 0; i < writer->added_files.size; i++)
        tkm_output_free(writer->added_files.data[i]);
    free((void *)writer->added_files.data);
    tkm_write_queue_free(writer->queue);
    pthread_mutex_destroy(&writer->lock);
    tkm_label_pieces_free(writer->used_labels);
    tkm_input_names_free(&writer->input_names);
    tkm_arena_free(&writer->arena);
    free(writer);
}

tkm_status tkm_writer_name_input(tkm_writer *writer, const char *source, const char *file,
                                 tkm_error *error) {
    return tkm_input_names_add(&writer->input_names, source, file, error);
}

/* A file that is written at its end, for pairs, or read again, for its SHA-256, is better left in
 * the page cache. */
tkm_status tkm_writer_use_buffers(tkm_writer *writer, size_t count, tkm_error *error) {
    if (count == 0 || writer->layout.pairs || writer->layout.sha256) return TKM_OK;
    return tkm_write_queue_new(count, &writer->queue, error);
}

/* It stays open until it is synced, to learn of any error. */
tkm_status tkm_writer_add_file(tkm_writer *writer, const char *name, tkm_output **out,
                               tkm_error *error) {
    TKM_TRY(TKM_RESERVE(&writer->added_files, 1, error));
    TKM_TRY(tkm_output_open(writer->folder, name, out, error));
    writer->added_files.data[writer->added_files.size++] = *out;
    return TKM_OK;
}

void tkm_writer_advance(const tkm_writer *writer, tkm_write_cursor *cursor,
                        const tkm_placed_rows *run) {
    tkm_run_walk walk = {&writer->layout, run, *cursor};
    for (tkm_stretch stretch; tkm_run_walk_next(&walk, &stretch);) continue;
    *cursor = walk.cursor;
}

/* Returns whether this was the last of the shard. */
static bool count_written(tkm_writer *writer, tkm_open_shard *shard, const tkm_stretch *stretch) {
    uint64_t rows = stretch->rows + stretch->cuts_row;
    pthread_mutex_lock(&writer->lock);
    shard->written += stretch->tokens + rows;
    if (stretch->ends_shard) {
        shard->files.tokens = stretch->at.tokens - stretch->at.shard_first_token + stretch->tokens;
        shard->files.rows = stretch->at.rows - stretch->at.shard_first_row + rows;
        shard->files.sequences =
            stretch->at.sequences - stretch->at.shard_first_sequence + stretch->sequences;
        shard->files.spans = stretch->at.shard_spans + stretch->spans;
        shard->files.first_open = tkm_first_open_batch(&writer->layout, &stretch->at);
        shard->has_end = true;
    }
    bool is_complete = shard->has_end && shard->written == shard->files.tokens + shard->files.rows;
    pthread_mutex_unlock(&writer->lock);
    return is_complete;
}

static tkm_status close_shard(tkm_writer *writer, tkm_open_shard *shard, tkm_error *error) {
    tkm_shard *files = &shard->files;
    tkm_shard_record record;
    TKM_TRY(tkm_shard_complete(files, 1, &record, error));
    TKM_TRY(tkm_file_sync(tkm_output_file(files->data), error));
    if (files->index) TKM_TRY(tkm_file_sync(tkm_output_file(files->index), error));
    if (files->lengths) TKM_TRY(tkm_file_sync(tkm_output_file(files->lengths), error));
    if (files->trace) TKM_TRY(tkm_file_sync(tkm_output_file(files->trace), error));
    /* A checkpoint may fall inside this shard, and then it will be closed again. */
    for (size_t kind = 0; kind < TKM_SCRATCH_KINDS; kind++)
        if (files->scratch[kind].path) TKM_TRY(tkm_file_sync(&files->scratch[kind], error));
    TKM_TRY(tkm_shard_record_save(writer, shard->split, shard->number, &record, error));
    tkm_shard_release(writer, shard);
    return TKM_OK;
}

static tkm_status keep_labels(tkm_writer *writer, tkm_open_shard *shard, const tkm_placed_rows *run,
                              const tkm_stretch *stretch, tkm_error *error) {
    if (stretch->tokens == 0) return TKM_OK;
    pthread_mutex_lock(&writer->lock);
    tkm_label_piece *used = tkm_label_pieces_pop(&writer->used_labels);
    pthread_mutex_unlock(&writer->lock);
    tkm_label_piece *piece = tkm_label_piece_fill(used, &writer->layout, run, stretch);
    if (!piece) return tkm_fail_memory(error);
    pthread_mutex_lock(&writer->lock);
    tkm_label_pieces_add(&shard->files.labels, piece);
    pthread_mutex_unlock(&writer->lock);
    return TKM_OK;
}

tkm_status tkm_writer_write(tkm_writer *writer, size_t split, const tkm_write_cursor *at,
                            const tkm_placed_rows *run, tkm_error *error) {
    tkm_run_walk walk = {&writer->layout, run, *at};
    for (tkm_stretch stretch; tkm_run_walk_next(&walk, &stretch);) {
        if (!tkm_shard_is_own(&writer->splits[split], stretch.at.shard)) continue;
        tkm_open_shard *shard;
        TKM_TRY(tkm_shard_get(writer, split, stretch.at.shard, &shard, error));
        TKM_TRY(tkm_shard_write(shard, run, &stretch, error));
        if (writer->layout.labels) TKM_TRY(keep_labels(writer, shard, run, &stretch, error));
        TKM_TRY(tkm_shard_count_in_batch(writer, shard, &stretch, error));
        if (count_written(writer, shard, &stretch)) TKM_TRY(close_shard(writer, shard, error));
    }
    return TKM_OK;
}

static tkm_status list_open_files(const tkm_writer *writer, bool with_scratch, tkm_strings *paths,
                                  tkm_error *error) {
    for (const tkm_open_shard *shard = writer->open_shards; shard; shard = shard->next) {
        const tkm_shard *files = &shard->files;
        const tkm_output *outputs[] = {files->data, files->index, files->lengths, files->trace};
        for (size_t i = 0; i < TKM_COUNT(outputs); i++)
            if (outputs[i])
                TKM_TRY(tkm_strings_take(paths, strdup(tkm_output_file(outputs[i])->path), error));
        for (size_t kind = 0; with_scratch && kind < TKM_SCRATCH_KINDS; kind++)
            if (files->scratch[kind].path)
                TKM_TRY(tkm_strings_take(paths, strdup(files->scratch[kind].path), error));
    }
    return TKM_OK;
}

static tkm_status sync_path(void *context, size_t worker, size_t task, tkm_error *error) {
    (void)worker;
    const char *path = ((const tkm_strings *)context)->data[task];
    /* A folder that nothing has needed yet is absent. */
    return tkm_path_kind_of(path) == TKM_PATH_ABSENT ? TKM_OK : tkm_folder_sync(path, error);
}

tkm_status tkm_sync_paths(tkm_strings *paths, tkm_error *error) {
    return tkm_parallel_for(SYNC_THREADS, paths->size, sync_path, paths, error);
}

tkm_status tkm_writer_sync_with(tkm_writer *writer, bool with_scratch, tkm_strings *paths,
                                tkm_error *error) {
    if (writer->queue) TKM_TRY(tkm_write_queue_flush(writer->queue, NULL, error));
    /* By path, since a shard may be closed meanwhile. */
    pthread_mutex_lock(&writer->lock);
    tkm_status status = list_open_files(writer, with_scratch, paths, error);
    pthread_mutex_unlock(&writer->lock);
    TKM_TRY(status);
    TKM_TRY(tkm_strings_take(paths, strdup(writer->folder), error));
    if (with_scratch) TKM_TRY(tkm_strings_take(paths, strdup(writer->scratch), error));
    if (writer->layout.trace)
        TKM_TRY(tkm_strings_take(paths, tkm_path_join(writer->folder, TKM_TRACE_FOLDER), error));
    if (tkm_format_of(&writer->layout)->has_split_folders)
        for (size_t i = 0; i < writer->split_count; i++)
            TKM_TRY(tkm_strings_take(paths, tkm_path_join(writer->folder, writer->splits[i].name),
                                     error));
    return tkm_sync_paths(paths, error);
}

tkm_status tkm_writer_sync(tkm_writer *writer, tkm_error *error) {
    tkm_strings paths = {0};
    tkm_status status = tkm_writer_sync_with(writer, true, &paths, error);
    tkm_strings_free(&paths);
    return status;
}

tkm_status tkm_writer_limit_open_shards(tkm_writer *writer, bool with_scratch, tkm_error *error) {
    size_t count = 0;
    for (const tkm_open_shard *shard = writer->open_shards; shard; shard = shard->next) count++;
    if (count <= MOST_IDLE_SHARDS) return TKM_OK;
    if (writer->queue) TKM_TRY(tkm_write_queue_flush(writer->queue, NULL, error));
    tkm_strings paths = {0};
    tkm_status status = list_open_files(writer, with_scratch, &paths, error);
    if (status == TKM_OK) status = tkm_sync_paths(&paths, error);
    tkm_strings_free(&paths);
    while (writer->open_shards) tkm_shard_release(writer, writer->open_shards);
    return status;
}

tkm_status tkm_writer_end_split(tkm_writer *writer, size_t split, const tkm_write_cursor *end,
                                tkm_error *error) {
    writer->splits[split].start = *end; /* As if a resumed run were to open its shard. */
    return tkm_writer_limit_open_shards(writer, true, error);
}
