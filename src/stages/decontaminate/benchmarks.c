#include "stages/decontaminate/benchmarks.h"

#include <stdlib.h>

#include "base/json_scan.h"
#include "base/storage/objects.h"
#include "corpus/inventory.h"
#include "corpus/modes.h"
#include "unicode/utf8.h"

enum { FILE_SHIFT = 40 };

typedef struct benchmark_reading {
    tkm_benchmarks *benchmarks;
    tkm_isa isa;
    tkm_corpus *corpus;
    tkm_pass *pass;
    tkm_chunk_reader *reader;
    tkm_folded words;
    tkm_buffer string;
    uint64_t label;
    tkm_error *error;
} benchmark_reading;

tkm_record_origin tkm_benchmark_origin(uint64_t label) {
    return (tkm_record_origin){label >> FILE_SHIFT, label & ((UINT64_C(1) << FILE_SHIFT) - 1)};
}

static tkm_status add_passage(benchmark_reading *self, tkm_bytes text) {
    TKM_TRY(tkm_fold_words(&self->words, self->isa, text, self->error));
    return tkm_quotes_add(&self->benchmarks->index, &self->words, self->label, self->error);
}

/* NOLINTNEXTLINE(misc-no-recursion): the scanner limits the depth. */
static tkm_status add_strings(benchmark_reading *self, tkm_json *json) {
    tkm_json_kind kind = tkm_json_peek(json);
    tkm_bytes text;
    if (kind == TKM_JSON_STRING) {
        TKM_TRY(tkm_json_string(json, &self->string, &text));
        return add_passage(self, text);
    }
    if (kind != TKM_JSON_OBJECT && kind != TKM_JSON_ARRAY) return tkm_json_skip(json, NULL);
    TKM_TRY(tkm_json_enter(json, kind));
    for (bool found = true;;) {
        TKM_TRY(kind == TKM_JSON_OBJECT ? tkm_json_next_member(json, &self->string, &text, &found)
                                        : tkm_json_next_item(json, &found));
        if (!found) return TKM_OK;
        TKM_TRY(add_strings(self, json));
    }
}

static tkm_status add_record(benchmark_reading *self, const tkm_document *document) {
    if (!document->fields.data) return add_passage(self, document->text);
    tkm_json json = tkm_json_start(document->fields, self->isa, self->error);
    json.allows_nan = true;
    TKM_TRY(add_strings(self, &json));
    return tkm_json_finish(&json);
}

static tkm_status add_records(benchmark_reading *self) {
    size_t first_file = self->benchmarks->names.size;
    for (uint64_t lines = 0;;) {
        const tkm_chunk *chunk = NULL;
        TKM_TRY(tkm_chunk_read(self->reader, &chunk, self->error));
        if (!chunk) return TKM_OK;
        for (size_t i = 0; i < chunk->count; i++) {
            const tkm_document *at = &chunk->documents[i];
            self->label = (first_file + at->position.file) << FILE_SHIFT |
                          (at->place.number + (at->place.uncounted ? lines : 0));
            tkm_status status = add_record(self, at);
            if (status != TKM_OK) tkm_place_prefix(at->place, self->corpus, self->error);
            TKM_TRY(status);
        }
        lines =
            chunk->end.offset == 0 ? 0 : chunk->end_line + (chunk->counts_from_start ? lines : 0);
    }
}

static tkm_status list_files(benchmark_reading *self) {
    tkm_benchmarks *benchmarks = self->benchmarks;
    for (size_t i = 0; i < tkm_corpus_file_count(self->corpus); i++) {
        tkm_digest digest;
        uint64_t size;
        TKM_TRY(tkm_pass_digest(self->pass, i, &digest, &size, self->error));
        TKM_TRY(TKM_PUSH(&benchmarks->digests, self->error, digest));
        /* The contract is JSON, and a file's name need not be UTF-8. */
        self->string.size = 0;
        TKM_TRY(tkm_utf8_repair(self->isa, tkm_bytes_of(tkm_corpus_file_at(self->corpus, i)->name),
                                &self->string, self->error));
        TKM_TRY(tkm_strings_take(&benchmarks->names, strndup(self->string.data, self->string.size),
                                 self->error));
    }
    return TKM_OK;
}

static tkm_status read_benchmark(benchmark_reading *self, const char *path) {
    tkm_error *error = self->error;
    TKM_TRY(tkm_isa_select(&self->isa, error));
    /* As a glob, a folder gives all its files, whichever splits they belong to. */
    tkm_path_kind kind;
    TKM_TRY(tkm_path_examine(path, &kind, error));
    char *input = kind == TKM_PATH_FOLDER ? tkm_path_join(path, "**") : strdup(path);
    tkm_status status = input ? tkm_corpus_open(&(tkm_input){input}, 1, NULL, &self->corpus, error)
                              : tkm_fail_memory(error);
    free(input);
    TKM_TRY(status);
    TKM_TRY(tkm_corpus_check_folders(self->corpus, error));
    tkm_corpus_take_any_records(self->corpus);
    tkm_pass_settings settings = {
        .threads = 1, .wants_digests = true, .gives_records = true, .fields.wants_all = true};
    TKM_TRY(tkm_pass_new(self->corpus, &settings, &self->pass, error));
    TKM_TRY(tkm_chunk_reader_new(self->pass, &self->reader, error));
    size_t before = self->benchmarks->index.quotes.size;
    TKM_TRY(add_records(self));
    if (self->benchmarks->index.quotes.size > before) return list_files(self);
    return tkm_fail(error, TKM_ERR_FORMAT,
                    "%s: has no usable passage: none of its strings has %d words, apart from "
                    "mere numbers and letters; give the file with the benchmark's questions",
                    path, TKM_LEAST_PASSAGE_WORDS);
}

tkm_status tkm_benchmarks_add(tkm_benchmarks *benchmarks, const char *path, tkm_error *error) {
    benchmark_reading self = {benchmarks, .error = error};
    tkm_status status = read_benchmark(&self, path);
    /* The readers' advice is meant for the corpus. */
    if (status != TKM_OK && error && strstr(error->message, " --"))
        tkm_error_append(error, "; a benchmark takes no such option, so save it as UTF-8, with the "
                                "suffix of its format");
    tkm_chunk_reader_free(self.reader);
    tkm_pass_free(self.pass);
    tkm_corpus_free(self.corpus);
    tkm_folded_free(&self.words);
    tkm_buffer_free(&self.string);
    return status;
}

void tkm_benchmarks_free(tkm_benchmarks *benchmarks) {
    tkm_quotes_free(&benchmarks->index);
    tkm_strings_free(&benchmarks->names);
    free(benchmarks->digests.data);
}
