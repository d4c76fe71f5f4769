#include "pack/removal_log.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "columnar/records.h"
#include "job/stages.h"
#include "store/json_tree.h"
#include "unicode/utf8.h"

enum { ENTRIES_AT_ONCE = 256, SAMPLES = 3 };

static tkm_status open_file(tkm_file *file, const char *folder, size_t source, tkm_file_mode mode,
                            tkm_error *error) {
    char *path = tkm_format("%s/removed-%zu", folder, source);
    tkm_status status = path ? tkm_file_open(file, path, mode, error) : tkm_fail_memory(error);
    free(path);
    return status;
}

tkm_status tkm_removal_log_open(tkm_removal_log *log, const char *folder, size_t source,
                                uint64_t count, tkm_error *error) {
    log->count = count;
    return open_file(&log->file, folder, source, TKM_FILE_UPDATE, error);
}

tkm_status tkm_removal_log_append(tkm_removal_log *log, const tkm_removals *removals,
                                  tkm_error *error) {
    if (!log->file.path || removals->size == 0) return TKM_OK;
    uint64_t offset = log->count * sizeof(tkm_removal);
    log->count += removals->size;
    return tkm_file_write_at(&log->file, offset, removals->data,
                             removals->size * sizeof(tkm_removal), error);
}

/* A source's name may be any text, so only a plain one becomes the file's. */
void tkm_source_file_name(const tkm_pack *job, size_t source, const char *prefix,
                          const char *suffix, char name[TKM_REMOVED_NAME_SIZE]) {
    const char *given = job->sources.data[source].name;
    if (tkm_split_name_check(given, NULL) == TKM_OK)
        (void)snprintf(name, TKM_REMOVED_NAME_SIZE, "%s%s.jsonl%s", prefix, given, suffix);
    else
        (void)snprintf(name, TKM_REMOVED_NAME_SIZE, "%ssource-%zu.jsonl%s", prefix, source, suffix);
}

/* `number` counts the files of all sources. */
static const char *input_name(const void *pack, uint64_t number) {
    const tkm_pack *job = pack;
    for (size_t i = 0; i < job->sources.size; i++) {
        const tkm_corpus *corpus = job->sources.data[i].corpus;
        if (number < tkm_corpus_file_count(corpus)) return tkm_corpus_file_at(corpus, number)->name;
        number -= tkm_corpus_file_count(corpus);
    }
    return NULL;
}

/* Files that are numbered from 0. `name` gives NULL past the last. */
typedef struct numbered_files {
    const char *(*name)(const void *owner, uint64_t number);
    const void *owner;
    tkm_sorted_names *sorted; /* Filled when it is first needed. */
} numbered_files;

static int by_name(const void *left, const void *right) {
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static tkm_status is_name_shared(numbered_files files, const char *name, bool *out,
                                 tkm_error *error) {
    tkm_sorted_names *sorted = files.sorted;
    if (sorted->size == 0) {
        for (const char *next; (next = files.name(files.owner, sorted->size));)
            TKM_TRY(TKM_PUSH(sorted, error, next));
        qsort((void *)sorted->data, sorted->size, sizeof name, by_name);
    }
    const char **found = (const char **)bsearch((const void *)&name, (const void *)sorted->data,
                                                sorted->size, sizeof name, by_name);
    *out = (found > sorted->data && strcmp(found[-1], name) == 0) ||
           (found + 1 < sorted->data + sorted->size && strcmp(found[1], name) == 0);
    return TKM_OK;
}

typedef struct line_printer {
    tkm_buffer lines, name;
    tkm_error *error;
} line_printer;

/* A file's name need not be UTF-8, and is repaired as in the manifest. */
static tkm_status print_origin(line_printer *self, numbered_files files, tkm_record_origin origin) {
    const char *file = files.name(files.owner, origin.file);
    bool is_shared;
    TKM_TRY(is_name_shared(files, file, &is_shared, self->error));
    self->name.size = 0;
    TKM_TRY(tkm_utf8_repair(TKM_ISA_SCALAR, tkm_bytes_of(file), &self->name, self->error));
    tkm_record_writer writer = {&self->lines, .record_start = self->lines.size, self->error};
    TKM_TRY(tkm_record_put(&writer, tkm_bytes_of("{\"file\": ")));
    TKM_TRY(tkm_record_put_string(&writer, tkm_buffer_bytes(&self->name)));
    if (is_shared)
        TKM_TRY(tkm_buffer_printf(&self->lines, self->error, ", \"input\": %" PRIu64, origin.file));
    return tkm_buffer_printf(&self->lines, self->error, ", \"record\": %" PRIu64, origin.record);
}

static tkm_status print_line(tkm_removed_file *self, line_printer *printer,
                             const tkm_removal *entry, const char *log) {
    const tkm_pack_source *source = &self->job->sources.data[self->source];
    tkm_outcome outcome = tkm_outcome_at(entry->outcome);
    const tkm_stage_ops *stage = tkm_stages[outcome.stage];
    numbered_files inputs = {input_name, self->job, &self->inputs}, likes = inputs;
    if (stage->name_like)
        likes = (numbered_files){stage->name_like,
                                 tkm_source_stages(self->job, self->source)->stages[outcome.stage],
                                 &self->benchmarks};
    if (!outcome.removes || entry->origin.file >= tkm_corpus_file_count(source->corpus) ||
        (entry->like.record != 0 && !likes.name(likes.owner, entry->like.file)))
        return tkm_fail(printer->error, TKM_ERR_MISMATCH,
                        "%s: is damaged; remove the unfinished work that it is part of", log);
    tkm_record_origin origin = entry->origin;
    for (size_t i = 0; i < self->source; i++)
        origin.file += tkm_corpus_file_count(self->job->sources.data[i].corpus);
    TKM_TRY(print_origin(printer, inputs, origin));
    TKM_TRY(tkm_buffer_printf(&printer->lines, printer->error, ", \"reason\": \"%s\"%s",
                              outcome.name, entry->like.record ? ", \"like\": " : "}\n"));
    if (entry->like.record == 0) return TKM_OK;
    TKM_TRY(print_origin(printer, likes, entry->like));
    return tkm_buffer_append(&printer->lines, "}}\n", 3, printer->error);
}

/* A sample is the entry's line without its reason, and with the start of its text. */
static tkm_status add_sample(const tkm_removed_file *self, const tkm_removal *entry, tkm_bytes line,
                             tkm_error *error) {
    const char *reason = tkm_outcome_at(entry->outcome).name;
    if (!json_object_get(self->samples, reason))
        TKM_TRY(tkm_json_put(self->samples, reason, json_array(), error));
    json_t *samples = json_object_get(self->samples, reason), *sample = NULL;
    if (json_array_size(samples) == SAMPLES) return TKM_OK;
    TKM_TRY(tkm_json_parse(line, &sample, error));
    TKM_TRY(tkm_json_push(samples, sample, error));
    json_object_del(sample, "reason");
    size_t size = strnlen(entry->excerpt, sizeof entry->excerpt);
    return size > 0 ? tkm_json_put(sample, "text", json_stringn(entry->excerpt, size), error)
                    : TKM_OK;
}

static tkm_status print_log(tkm_removed_file *self, const tkm_file *log, uint64_t count,
                            uint64_t lines_before, line_printer *printer) {
    tkm_removal entries[ENTRIES_AT_ONCE];
    for (uint64_t done = 0; done < count; done += ENTRIES_AT_ONCE) {
        size_t size = TKM_MIN(count - done, ENTRIES_AT_ONCE);
        TKM_TRY(tkm_file_read_at(log, done * sizeof *entries, entries, size * sizeof *entries,
                                 printer->error));
        printer->lines.size = 0;
        for (tkm_removal *entry = entries; entry < entries + size; entry++) {
            entry->origin.record = tkm_record_number_resolve(entry->origin.record, lines_before);
            size_t start = printer->lines.size;
            TKM_TRY(print_line(self, printer, entry, log->path));
            tkm_bytes line = {printer->lines.data + start, printer->lines.size - start};
            TKM_TRY(add_sample(self, entry, line, printer->error));
        }
        TKM_TRY(tkm_output_write(self->output, self->size, printer->lines.data, printer->lines.size,
                                 printer->error));
        self->size += printer->lines.size;
    }
    return TKM_OK;
}

tkm_status tkm_removed_file_add(tkm_removed_file *self, const char *folder, uint64_t count,
                                uint64_t lines_before, tkm_error *error) {
    if (count == 0) return TKM_OK;
    tkm_file log = {0};
    TKM_TRY(open_file(&log, folder, self->source, TKM_FILE_READ, error));
    line_printer printer = {.error = error};
    tkm_status status = print_log(self, &log, count, lines_before, &printer);
    tkm_buffer_free(&printer.lines);
    tkm_buffer_free(&printer.name);
    tkm_file_close(&log);
    return status;
}

void tkm_removed_file_free(tkm_removed_file *self) {
    free((void *)self->inputs.data);
    free((void *)self->benchmarks.data);
}
