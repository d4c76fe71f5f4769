/* Writes a file, reads it as a corpus, and gives all that came out as one string. */
#ifndef TKM_TESTS_CORPUS_READING_H
#define TKM_TESTS_CORPUS_READING_H

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "base/folder.h"
#include "base/thread.h"
#include "corpus/corpus.h"
#include "testing.h"

enum { MAX_CHUNKS = 1 << 14 };

typedef struct outcome {
    tkm_status status;
    tkm_error error;      /* The failure, or else the first skip. */
    tkm_buffer documents; /* Each in brackets. */
    tkm_buffer positions;
    uint64_t skipped;
    tkm_digest digest; /* Of the first file. */
    size_t chunks;
    tkm_corpus_position middle; /* The end of the middle chunk. */
    size_t size_at_middle;      /* That of `documents` there. */
} outcome;

typedef struct chunk_copy {
    tkm_buffer documents, positions;
    uint64_t skipped;
    tkm_corpus_position end;
    bool is_there;
} chunk_copy;

typedef struct collector {
    tkm_pass *pass;
    chunk_copy *chunks;
} collector;

static inline int enter_scratch_folder(void **state) {
    const char *parent = getenv("TMPDIR");
    char *folder = *state = tkm_path_join(parent ? parent : "/tmp", "tokenmill-corpus-XXXXXX");
    return !folder || !mkdtemp(folder) || chdir(folder) != 0;
}

static inline int remove_scratch_folder(void **state) {
    int failed = tkm_path_remove(*state, NULL) != TKM_OK;
    free(*state);
    return failed;
}

static inline void write_file(const char *path, tkm_bytes content) {
    FILE *file = fopen(path, "wb");
    require(file && fwrite(content.data, 1, content.size, file) == content.size, "%s", path);
    require(fclose(file) == 0, "%s", path);
}

static inline void append(tkm_buffer *out, tkm_bytes bytes) {
    require(tkm_buffer_append(out, bytes.data, bytes.size, NULL) == TKM_OK, "out of memory");
}

static inline void append_string(tkm_buffer *out, const char *string) {
    append(out, tkm_bytes_of(string));
}

static inline tkm_status copy_chunk(const tkm_chunk *chunk, chunk_copy *copy) {
    *copy = (chunk_copy){.skipped = chunk->skipped, .end = chunk->end, .is_there = true};
    for (size_t i = 0; i < chunk->count; i++) {
        const tkm_document *document = &chunk->documents[i];
        append_string(&copy->documents, document->is_continued ? "" : "[");
        append(&copy->documents, document->text);
        append_string(&copy->documents, document->continues ? "" : "]");
        if (!document->is_continued)
            TKM_TRY(tkm_buffer_printf(&copy->positions, NULL, "%" PRIu64 ":%" PRIu64 " ",
                                      document->position.file, document->position.offset));
    }
    return TKM_OK;
}

static inline tkm_status collect(void *context, size_t worker, size_t task, tkm_error *error) {
    (void)worker, (void)task;
    collector *job = context;
    tkm_chunk_reader *reader;
    TKM_TRY(tkm_chunk_reader_new(job->pass, &reader, error));
    const tkm_chunk *chunk;
    tkm_status status;
    while ((status = tkm_chunk_read(reader, &chunk, error)) == TKM_OK && chunk) {
        if (chunk->index >= MAX_CHUNKS) abort();
        if (copy_chunk(chunk, &job->chunks[chunk->index]) != TKM_OK) abort();
    }
    tkm_chunk_reader_free(reader);
    return status;
}

static inline void join_chunks(chunk_copy *chunks, outcome *result) {
    while (chunks[result->chunks].is_there) result->chunks++;
    for (size_t i = 0; i < result->chunks + 64; i++) {
        append(&result->documents, tkm_buffer_bytes(&chunks[i].documents));
        append(&result->positions, tkm_buffer_bytes(&chunks[i].positions));
        result->skipped += chunks[i].skipped;
        if (i > result->chunks / 2) continue;
        result->middle = chunks[i].end;
        result->size_at_middle = result->documents.size;
    }
    for (size_t i = 0; i < MAX_CHUNKS; i++) {
        if (!chunks[i].is_there) continue;
        tkm_buffer_free(&chunks[i].documents);
        tkm_buffer_free(&chunks[i].positions);
    }
}

/* Like a tokenizer, it cuts only before a space. */
static inline size_t cut_before_space(const void *context, tkm_bytes window, size_t from) {
    (void)context;
    const char *space = memchr(window.data + from, ' ', window.size - from);
    return space ? (size_t)(space - window.data) : window.size;
}

static inline outcome read_inputs(const tkm_input *inputs, size_t count, tkm_input_options options,
                                  tkm_pass_settings settings) {
    outcome result = {0};
    options.struct_size = sizeof options;
    settings.threads = TKM_MAX(settings.threads, 1);
    settings.wants_digests = true;
    settings.find_cut = cut_before_space;
    tkm_corpus *corpus;
    result.status = tkm_corpus_open(inputs, count, &options, &corpus, &result.error);
    if (result.status != TKM_OK) return result;
    collector job = {.chunks = calloc(MAX_CHUNKS + 65, sizeof(chunk_copy))};
    require(job.chunks, "out of memory");
    assert_ok(tkm_pass_new(corpus, &settings, &job.pass, &result.error), result.error);
    result.status =
        tkm_parallel_for(settings.threads, settings.threads, collect, &job, &result.error);
    join_chunks(job.chunks, &result);
    if (result.status == TKM_OK) {
        uint64_t size;
        assert_ok(tkm_pass_digest(job.pass, 0, &result.digest, &size, &result.error), result.error);
        const char *skip = tkm_pass_first_skip(job.pass);
        tkm_error_format(&result.error, "%s", skip ? skip : "");
    }
    free(job.chunks);
    tkm_pass_free(job.pass);
    tkm_corpus_free(corpus);
    return result;
}

static inline outcome read_path(const char *path, tkm_input_options options,
                                tkm_pass_settings settings) {
    return read_inputs(&(tkm_input){path}, 1, options, settings);
}

static inline void outcome_free(outcome *result) {
    tkm_buffer_free(&result->documents);
    tkm_buffer_free(&result->positions);
}

static inline void assert_documents(const outcome *result, tkm_bytes expected, const char *label) {
    require(result->status == TKM_OK, "%s: %s", label, result->error.message);
    tkm_bytes got = tkm_buffer_bytes(&result->documents);
    require(tkm_bytes_equal(got, expected), "%s: got %.*s, not %.*s", label, TKM_SHOW(got),
            TKM_SHOW(expected));
}

static inline void assert_message(const outcome *result, const char *words) {
    require(strstr(result->error.message, words), "\"%s\" lacks \"%s\"", result->error.message,
            words);
}

#endif
