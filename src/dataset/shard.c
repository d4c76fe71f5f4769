#include "dataset/shard.h"

#include <inttypes.h>
#include <stdlib.h>

#include "dataset/labels.h"
#include "dataset/manifest.h"
#include "dataset/sequences.h"
#include "dataset/trace/spans.h"

static const char *const scratch_names[TKM_SCRATCH_KINDS] = {"rows", "trained", "sequences",
                                                             "spans", "ids"};

/* The bytes of a scratch file for so much of a shard; 0 where the layout has no use for it. */
static uint64_t scratch_size(const tkm_dataset_layout *layout, size_t kind, uint64_t rows,
                             uint64_t tokens, uint64_t sequences, uint64_t spans) {
    if (kind == TKM_SCRATCH_SPANS) return layout->trace ? sizeof(tkm_stored_span) * spans : 0;
    if (kind == TKM_SCRATCH_ROW_ENDS) return layout->row_length ? 0 : sizeof(uint64_t) * rows;
    if (kind == TKM_SCRATCH_TRAINED) return tkm_layout_stores_trained(layout) ? tokens : 0;
    if (kind == TKM_SCRATCH_IDS)
        return layout->pairs ? tokens * tkm_id_type_size(layout->id_type) : 0;
    return layout->seq_lengths ? sizeof(tkm_sequence) * sequences : 0;
}

char *tkm_shard_name(const tkm_writer *writer, size_t split, uint64_t number, const char *suffix) {
    const tkm_writer_split *names = &writer->splits[split];
    bool in_folder = tkm_format_of(&writer->layout)->has_split_folders;
    if (names->shard_prefix)
        return tkm_format("%s%s%s%06" PRIu64 "%s", in_folder ? names->name : "",
                          in_folder ? "/" : "", names->shard_prefix, names->first_shard + number,
                          suffix);
    if (writer->layout.shard_tokens == 0) return tkm_format("%s%s", names->name, suffix);
    return tkm_format("%s%s-%05" PRIu64 "%s", names->name, in_folder ? "/data" : "", number,
                      suffix);
}

char *tkm_shard_trace_name(const tkm_writer *writer, size_t split, uint64_t number) {
    return tkm_format(TKM_TRACE_FOLDER "/%s-%05" PRIu64 ".spans", writer->splits[split].name,
                      number);
}

static tkm_status open_trace(const tkm_writer *writer, tkm_open_shard *shard, tkm_error *error) {
    char *name = tkm_shard_trace_name(writer, shard->split, shard->number);
    if (!name) return tkm_fail_memory(error);
    tkm_status status = tkm_output_open(writer->folder, name, &shard->files.trace, error);
    free(name);
    return status;
}

static tkm_status open_output(const tkm_writer *writer, const tkm_open_shard *shard,
                              const char *suffix, tkm_output **out, tkm_error *error) {
    char *name = tkm_shard_name(writer, shard->split, shard->number, suffix);
    if (!name) return tkm_fail_memory(error);
    tkm_status status = tkm_output_open(writer->folder, name, out, error);
    free(name);
    return status;
}

static char *scratch_path(const tkm_writer *writer, size_t split, uint64_t number,
                          const char *kind) {
    return tkm_format("%s/shard-%zu-%" PRIu64 ".%s", writer->scratch, split, number, kind);
}

static tkm_status open_scratch(const tkm_writer *writer, size_t split, uint64_t number,
                               const char *kind, tkm_file_mode mode, tkm_file *file,
                               tkm_error *error) {
    TKM_TRY(tkm_folder_create(writer->scratch, error));
    char *path = scratch_path(writer, split, number, kind);
    if (!path) return tkm_fail_memory(error);
    tkm_status status = tkm_file_open(file, path, mode, error);
    free(path);
    return status;
}

static tkm_status open_files(const tkm_writer *writer, tkm_open_shard *shard, tkm_error *error) {
    const tkm_format_ops *format = tkm_format_of(&writer->layout);
    TKM_TRY(open_output(writer, shard, format->data_suffix, &shard->files.data, error));
    if (writer->queue) tkm_output_use_queue(shard->files.data, writer->queue);
    if (tkm_format_has_index(&writer->layout))
        TKM_TRY(open_output(writer, shard, format->index_suffix, &shard->files.index, error));
    if (tkm_format_has_lengths_file(&writer->layout))
        TKM_TRY(open_output(writer, shard, TKM_LENGTHS_SUFFIX, &shard->files.lengths, error));
    if (writer->layout.trace) TKM_TRY(open_trace(writer, shard, error));
    for (size_t kind = 0; kind < TKM_SCRATCH_KINDS; kind++)
        if (scratch_size(&writer->layout, kind, 1, 1, 1, 1) > 0)
            TKM_TRY(open_scratch(writer, shard->split, shard->number, scratch_names[kind],
                                 TKM_FILE_UPDATE, &shard->files.scratch[kind], error));
    return TKM_OK;
}

static void free_shard(tkm_open_shard *shard) {
    tkm_output_free(shard->files.data);
    tkm_output_free(shard->files.index);
    tkm_output_free(shard->files.lengths);
    tkm_output_free(shard->files.trace);
    for (size_t kind = 0; kind < TKM_SCRATCH_KINDS; kind++)
        tkm_file_close(&shard->files.scratch[kind]);
    free(shard->batches.data);
    tkm_label_pieces_free(shard->files.labels);
    free(shard);
}

static tkm_status add_shard(tkm_writer *writer, size_t split, uint64_t number, tkm_open_shard **out,
                            tkm_error *error) {
    tkm_open_shard *shard = malloc(sizeof *shard);
    if (!shard) return tkm_fail_memory(error);
    *shard = (tkm_open_shard){{&writer->layout}, split, number, .next = writer->open_shards};
    const tkm_write_cursor *start = &writer->splits[split].start;
    if (number == start->shard)
        shard->written =
            start->tokens - start->shard_first_token + start->rows - start->shard_first_row;
    tkm_status status = open_files(writer, shard, error);
    if (status == TKM_OK)
        *out = writer->open_shards = shard;
    else
        free_shard(shard);
    return status;
}

tkm_status tkm_shard_get(tkm_writer *writer, size_t split, uint64_t number, tkm_open_shard **out,
                         tkm_error *error) {
    pthread_mutex_lock(&writer->lock);
    tkm_open_shard *shard = writer->open_shards;
    while (shard && (shard->split != split || shard->number != number)) shard = shard->next;
    *out = shard;
    tkm_status status = shard ? TKM_OK : add_shard(writer, split, number, out, error);
    pthread_mutex_unlock(&writer->lock);
    return status;
}

void tkm_shard_release(tkm_writer *writer, tkm_open_shard *shard) {
    pthread_mutex_lock(&writer->lock);
    tkm_open_shard **link = &writer->open_shards;
    while (*link != shard) link = &(*link)->next;
    *link = shard->next;
    pthread_mutex_unlock(&writer->lock);
    free_shard(shard);
}

static tkm_status write_row_ends(const tkm_shard *shard, const tkm_placed_rows *run,
                                 const tkm_stretch *stretch, tkm_error *error) {
    uint64_t ends[TKM_BATCH_ROWS];
    uint64_t first_row = stretch->at.rows - stretch->at.shard_first_row;
    uint64_t first_token = stretch->at.tokens - stretch->at.shard_first_token;
    size_t rows = stretch->rows + stretch->cuts_row;
    for (size_t done = 0; done < rows;) {
        size_t count = TKM_MIN(rows - done, TKM_COUNT(ends));
        for (size_t i = 0, row = done; i < count; i++, row++)
            ends[i] = first_token + (row < stretch->rows ? run->row_ends[stretch->first_row + row] -
                                                               stretch->first_token
                                                         : stretch->tokens);
        TKM_TRY(tkm_file_write_at(&shard->scratch[TKM_SCRATCH_ROW_ENDS],
                                  (first_row + done) * sizeof *ends, ends, count * sizeof *ends,
                                  error));
        done += count;
    }
    return TKM_OK;
}

static uint64_t id_offset(const tkm_dataset_layout *layout, const tkm_write_cursor *at) {
    const tkm_format_ops *format = tkm_format_of(layout);
    return format->header_size + at->batch_offset + format->batch_header_size +
           (at->tokens - at->batch_first_token) * tkm_id_type_size(layout->id_type);
}

static tkm_status write_ids(const tkm_shard *shard, const tkm_placed_rows *run,
                            const tkm_stretch *stretch, tkm_error *error) {
    const tkm_dataset_layout *layout = shard->layout;
    size_t id_size = tkm_id_type_size(layout->id_type), lead = run->lead.size;
    size_t from = stretch->first_token * id_size, end = from + stretch->tokens * id_size;
    uint64_t offset = layout->pairs ? (stretch->at.tokens - stretch->at.shard_first_token) * id_size
                                    : id_offset(layout, &stretch->at);
    while (from < end) {
        const char *ids =
            from < lead ? run->lead.data + from : (const char *)run->ids + (from - lead);
        size_t size = (from < lead ? TKM_MIN(end, lead) : end) - from;
        TKM_TRY(layout->pairs
                    ? tkm_file_write_at(&shard->scratch[TKM_SCRATCH_IDS], offset, ids, size, error)
                    : tkm_output_write(shard->data, offset, ids, size, error));
        from += size;
        offset += size;
    }
    return TKM_OK;
}

tkm_status tkm_shard_write(tkm_open_shard *shard, const tkm_placed_rows *run,
                           const tkm_stretch *stretch, tkm_error *error) {
    const tkm_dataset_layout *layout = shard->files.layout;
    uint64_t first = stretch->at.tokens - stretch->at.shard_first_token;
    TKM_TRY(write_ids(&shard->files, run, stretch, error));
    if (stretch->tokens > 0 && tkm_layout_stores_trained(layout))
        TKM_TRY(tkm_file_write_at(&shard->files.scratch[TKM_SCRATCH_TRAINED], first,
                                  run->trained + stretch->first_token, stretch->tokens, error));
    if (layout->seq_lengths) TKM_TRY(tkm_sequences_store(&shard->files, run, stretch, error));
    if (layout->trace) TKM_TRY(tkm_spans_store(&shard->files, run, stretch, error));
    return layout->row_length ? TKM_OK : write_row_ends(&shard->files, run, stretch, error);
}

tkm_status tkm_shard_row_ends(const tkm_shard *shard, uint64_t first, tkm_row_ends *out,
                              tkm_error *error) {
    out->count = TKM_MIN(shard->rows - first, TKM_COUNT(out->ends));
    uint64_t length = shard->layout->row_length;
    if (length == 0)
        return tkm_file_read_at(&shard->scratch[TKM_SCRATCH_ROW_ENDS], first * sizeof *out->ends,
                                out->ends, out->count * sizeof *out->ends, error);
    for (size_t i = 0; i < out->count; i++) out->ends[i] = (first + i + 1) * length;
    return TKM_OK;
}

tkm_status tkm_shard_check_row(const tkm_shard *shard, uint64_t tokens, tkm_error *error) {
    if (tokens <= TKM_MOST_ROW_TOKENS) return TKM_OK;
    return tkm_fail(error, TKM_ERR_LIMIT,
                    "%s: a row has %" PRIu64 " ids, and the %s format holds at most %" PRIu64
                    " in one; cut the document with --length or --text-unit, or use --format npy",
                    tkm_output_name(shard->data), tokens, tkm_format_of(shard->layout)->name,
                    TKM_MOST_ROW_TOKENS);
}

tkm_status tkm_shard_complete(tkm_shard *shard, size_t threads, tkm_shard_record *out,
                              tkm_error *error) {
    *out = (tkm_shard_record){shard->rows, shard->tokens};
    shard->threads = threads;
    bool sha256 = shard->layout->sha256;
    TKM_TRY(tkm_format_of(shard->layout)->close_shard(shard, error));
    if (shard->layout->labels) TKM_TRY(tkm_labels_count(shard, &out->trained_tokens, error));
    if (shard->lengths) {
        TKM_TRY(tkm_lengths_file_write(shard, error));
        TKM_TRY(tkm_output_facts(shard->lengths, sha256, threads, &out->lengths, error));
    }
    if (shard->trace) {
        TKM_TRY(tkm_spans_write(shard, error));
        TKM_TRY(tkm_output_facts(shard->trace, sha256, threads, &out->trace, error));
    }
    TKM_TRY(tkm_output_facts(shard->data, sha256, threads, &out->data, error));
    if (!shard->index) return TKM_OK;
    return tkm_output_facts(shard->index, sha256, threads, &out->index, error);
}

tkm_status tkm_shard_record_save(const tkm_writer *writer, size_t split, uint64_t number,
                                 const tkm_shard_record *record, tkm_error *error) {
    tkm_file file;
    /* Never emptied, since a task that runs twice at once writes the same bytes twice. */
    TKM_TRY(open_scratch(writer, split, number, "closed", TKM_FILE_UPDATE, &file, error));
    tkm_status status = tkm_file_write_at(&file, 0, record, sizeof *record, error);
    if (status == TKM_OK) status = tkm_file_sync(&file, error);
    tkm_file_close(&file);
    return status;
}

/* Takes `path` over. */
static tkm_status check_size(char *path, uint64_t least, uint64_t most, tkm_error *error) {
    tkm_status status =
        path ? tkm_check_file_size(path, least, most, error) : tkm_fail_memory(error);
    free(path);
    return status;
}

/* Takes `name` over. */
static char *path_in_dataset(const tkm_writer *writer, char *name) {
    char *path = name ? tkm_path_join(writer->folder, name) : NULL;
    free(name);
    return path;
}

static char *output_path(const tkm_writer *writer, size_t split, uint64_t number,
                         const char *suffix) {
    return path_in_dataset(writer, tkm_shard_name(writer, split, number, suffix));
}

static tkm_status read_record(const tkm_writer *writer, size_t split, uint64_t number,
                              tkm_shard_record *out, tkm_error *error) {
    tkm_file file;
    TKM_TRY(
        check_size(scratch_path(writer, split, number, "closed"), sizeof *out, sizeof *out, error));
    TKM_TRY(open_scratch(writer, split, number, "closed", TKM_FILE_READ, &file, error));
    tkm_status status = tkm_file_read_at(&file, 0, out, sizeof *out, error);
    tkm_file_close(&file);
    TKM_TRY(status);
    size_t last = sizeof out->data.sha256.text - 1;
    out->data.sha256.text[last] = out->index.sha256.text[last] = '\0';
    out->lengths.sha256.text[last] = out->trace.sha256.text[last] = '\0';
    return TKM_OK;
}

typedef struct file_visit {
    tkm_shard_file_fn visit;
    void *context;
} file_visit;

/* Takes `name` over. */
static tkm_status visit_file(file_visit to, char *name, const tkm_file_facts *facts,
                             tkm_error *error) {
    tkm_status status = name ? to.visit(to.context, name, facts, error) : tkm_fail_memory(error);
    free(name);
    return status;
}

static tkm_status visit_files(const tkm_writer *writer, size_t split, uint64_t number,
                              const tkm_shard_record *record, file_visit to, tkm_error *error) {
    const tkm_format_ops *format = tkm_format_of(&writer->layout);
    TKM_TRY(visit_file(to, tkm_shard_name(writer, split, number, format->data_suffix),
                       &record->data, error));
    if (tkm_format_has_lengths_file(&writer->layout))
        TKM_TRY(visit_file(to, tkm_shard_name(writer, split, number, TKM_LENGTHS_SUFFIX),
                           &record->lengths, error));
    if (writer->layout.trace)
        TKM_TRY(visit_file(to, tkm_shard_trace_name(writer, split, number), &record->trace, error));
    if (!tkm_format_has_index(&writer->layout)) return TKM_OK;
    return visit_file(to, tkm_shard_name(writer, split, number, format->index_suffix),
                      &record->index, error);
}

static tkm_status check_file(void *folder, const char *name, const tkm_file_facts *facts,
                             tkm_error *error) {
    return check_size(tkm_path_join(folder, name), facts->size, facts->size, error);
}

tkm_status tkm_shard_record_load(const tkm_writer *writer, size_t split, uint64_t number,
                                 tkm_shard_record *out, tkm_error *error) {
    TKM_TRY(read_record(writer, split, number, out, error));
    if (writer->splits[split].may_lack_shards) return TKM_OK;
    return visit_files(writer, split, number, out, (file_visit){check_file, writer->folder}, error);
}

tkm_status tkm_writer_visit_shard(const tkm_writer *writer, size_t split, uint64_t number,
                                  tkm_shard_file_fn visit, void *context, tkm_error *error) {
    tkm_shard_record record;
    TKM_TRY(read_record(writer, split, number, &record, error));
    return visit_files(writer, split, number, &record, (file_visit){visit, context}, error);
}

/* Takes `path` over. */
static tkm_status remove_path(char *path, tkm_error *error) {
    tkm_status status = path ? tkm_path_remove(path, error) : tkm_fail_memory(error);
    free(path);
    return status;
}

static tkm_status remove_file(void *folder, const char *name, const tkm_file_facts *facts,
                              tkm_error *error) {
    (void)facts;
    return remove_path(tkm_path_join(folder, name), error);
}

tkm_status tkm_writer_drop_shard(const tkm_writer *writer, size_t split, uint64_t number,
                                 tkm_error *error) {
    for (size_t kind = 0; kind < TKM_SCRATCH_KINDS; kind++)
        TKM_TRY(remove_path(scratch_path(writer, split, number, scratch_names[kind]), error));
    return tkm_writer_visit_shard(writer, split, number, remove_file, writer->folder, error);
}

tkm_status tkm_shard_check_start(const tkm_writer *writer, size_t split, tkm_error *error) {
    const tkm_dataset_layout *layout = &writer->layout;
    const tkm_write_cursor *at = &writer->splits[split].start;
    if (!tkm_shard_is_own(&writer->splits[split], at->shard)) return TKM_OK;
    tkm_shard_record record;
    for (uint64_t number = 0; number < at->shard && !writer->splits[split].is_shared; number++)
        TKM_TRY(tkm_shard_record_load(writer, split, number, &record, error));

    uint64_t tokens = at->tokens - at->shard_first_token, rows = at->rows - at->shard_first_row;
    /* At a batch's start, what lies just before is the last batch's tail, which comes later. */
    uint64_t size = at->tokens > at->batch_first_token ? id_offset(layout, at)
                                                       : tokens * tkm_id_type_size(layout->id_type);
    const char *suffix = tkm_format_of(layout)->data_suffix;
    if (tokens > 0 && !layout->pairs)
        TKM_TRY(check_size(output_path(writer, split, at->shard, suffix), size, UINT64_MAX, error));
    for (size_t kind = 0; kind < TKM_SCRATCH_KINDS; kind++) {
        size = scratch_size(layout, kind, rows, tokens, at->sequences - at->shard_first_sequence,
                            at->shard_spans);
        if (size > 0)
            TKM_TRY(check_size(scratch_path(writer, split, at->shard, scratch_names[kind]), size,
                               UINT64_MAX, error));
    }
    return TKM_OK;
}
