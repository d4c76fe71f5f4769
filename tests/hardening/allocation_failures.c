/* Fails each allocation in turn, those inside libc, Jansson, PCRE2 and the codecs included. A run
 * must then report that memory ran out, or give the right result all the same; it must leave no
 * open file and no half-made output, and LeakSanitizer checks that it leaves no memory.
 *
 * The inputs are the fuzz targets' seeds. With the argument "all", every one is tried. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "base/folder.h"
#include "subjects.h"
#include "tokenmill/dataset.h"
#include "tokenmill/decode.h"
#include "tokenmill/encode.h"
#include "tokenmill/model.h"
#include "tokenmill/pack.h"
#include "tokenmill/replay.h"
#include "tokenmill/tokenizer_load.h"

#define EXPORTED __attribute__((visibility("default")))
#define NEXT(name)                                                                                 \
    static __typeof__(&(name)) next;                                                               \
    if (!next) next = (__typeof__(&(name)))dlsym(RTLD_NEXT, #name)
/* The sanitizers' own start calls these before their memory exists. */
#define UNCHECKED __attribute__((no_sanitize("address", "undefined")))

static atomic_long countdown; /* The allocation that brings it to 0 fails. */
static _Thread_local bool is_exempt;

UNCHECKED static bool fails(void) {
    if (is_exempt) return false;
    if (atomic_load(&countdown) <= 0 || atomic_fetch_sub(&countdown, 1) != 1) return false;
    errno = ENOMEM;
    return true;
}

EXPORTED UNCHECKED void *malloc(size_t size) {
    NEXT(malloc);
    return fails() ? NULL : next(size);
}

EXPORTED UNCHECKED void *calloc(size_t nmemb, size_t size) {
    NEXT(calloc);
    return fails() ? NULL : next(nmemb, size);
}

EXPORTED UNCHECKED void *realloc(void *ptr, size_t size) {
    NEXT(realloc);
    return fails() ? NULL : next(ptr, size);
}

EXPORTED UNCHECKED void *aligned_alloc(size_t alignment, size_t size) {
    NEXT(aligned_alloc);
    return fails() ? NULL : next(alignment, size);
}

EXPORTED UNCHECKED char *strdup(const char *s) {
    NEXT(strdup);
    return fails() ? NULL : next(s);
}

EXPORTED UNCHECKED char *strndup(const char *string, size_t n) {
    NEXT(strndup);
    return fails() ? NULL : next(string, n);
}

EXPORTED UNCHECKED void *mmap64(void *addr, size_t len, int prot, int flags, int fd,
                                off64_t offset) {
    NEXT(mmap64);
    return fails() ? MAP_FAILED : next(addr, len, prot, flags, fd, offset);
}

/* ASan calls it as a thread starts, and aborts if it fails. */
EXPORTED UNCHECKED int pthread_getattr_np(pthread_t th, pthread_attr_t *attr) {
    NEXT(pthread_getattr_np);
    is_exempt = true;
    int result = next(th, attr);
    is_exempt = false;
    return result;
}

/* Thousands of packs need not wait for the disk. */
EXPORTED int fsync(int fd) {
    (void)fd;
    return 0;
}

typedef struct scenario scenario;

/* Appends all that the work gave to `result`, whose room is reserved. */
typedef tkm_status work_fn(const scenario *self, const char *path, tkm_buffer *result);

struct scenario {
    work_fn *work;
    const char *target, *seed;
    const char *file; /* What the seed is saved as; NULL for a bundle. */
    tkm_pack_options options;
    uint64_t held_out;
};

static char output[1200];

static tkm_status use_tokenizer(const tkm_tokenizer *tokenizer, tkm_buffer *result) {
    char digest[TKM_TOKENIZER_DIGEST_SIZE];
    tkm_ids ids = {0};
    TKM_TRY(tkm_tokenizer_digest(tokenizer, digest, &fuzz_error));
    TKM_TRY(tkm_buffer_append(result, digest, sizeof digest, &fuzz_error));
    TKM_TRY(tkm_tokenizer_describe(tokenizer, result, &fuzz_error));
    tkm_status status =
        tkm_tokenizer_encode(tokenizer, tkm_bytes_of(fuzz_sample_text), 0, &ids, &fuzz_error);
    if (status == TKM_OK)
        status = tkm_buffer_append(result, ids.data, ids.size * sizeof *ids.data, &fuzz_error);
    if (status == TKM_OK)
        status = tkm_tokenizer_decode(tokenizer, ids.data, ids.size, 0, result, &fuzz_error);
    tkm_ids_free(&ids);
    return status;
}

static tkm_status load_tokenizer(const scenario *self, const char *path, tkm_buffer *result) {
    (void)self;
    tkm_tokenizer *tokenizer;
    TKM_TRY(tkm_tokenizer_load(path, NULL, &tokenizer, &fuzz_error));
    tkm_status status = use_tokenizer(tokenizer, result);
    tkm_tokenizer_free(tokenizer);
    return status;
}

static tkm_status load_model(const scenario *self, const char *path, tkm_buffer *result) {
    (void)self;
    tkm_store *store;
    TKM_TRY(tkm_store_open(path, NULL, &store, &fuzz_error));
    tkm_status status = tkm_model_describe(store, NULL, result, &fuzz_error);
    tkm_store_free(store);
    return status;
}

static tkm_status load_recording(const scenario *self, const char *path, tkm_buffer *result) {
    (void)self;
    tkm_replay *replay;
    tkm_sample *sample = NULL;
    TKM_TRY(tkm_replay_open(path, NULL, &replay, &fuzz_error));
    tkm_status status = tkm_replay_describe(replay, result, &fuzz_error);
    if (status == TKM_OK) status = tkm_replay_sample(replay, 0, &sample, &fuzz_error);
    tkm_sample_free(sample);
    tkm_replay_free(replay);
    return status;
}

static tkm_status load_dataset(const scenario *self, const char *path, tkm_buffer *result) {
    (void)self;
    tkm_dataset *dataset;
    TKM_TRY(tkm_dataset_open(path, NULL, &dataset, &fuzz_error));
    const char *manifest = tkm_dataset_describe(dataset)->manifest;
    tkm_status status = tkm_buffer_append(result, manifest, strlen(manifest), &fuzz_error);
    tkm_dataset_free(dataset);
    TKM_TRY(status);
    return tkm_dataset_verify(path, &(tkm_verify_options){sizeof(tkm_verify_options), 1},
                              &fuzz_error);
}

static tkm_status pack(const scenario *self, const char *path, tkm_buffer *result) {
    static tkm_tokenizer *tokenizer;
    if (!tokenizer) FUZZ_MUST(tkm_tokenizer_load("bytes", NULL, &tokenizer, &fuzz_error));
    tkm_pack_options options = self->options;
    options.struct_size = sizeof options;
    options.threads = 1;
    options.on_error = "skip";
    tkm_corpus *corpus;
    tkm_pack *job = NULL;
    const tkm_pack_result *done = NULL;
    TKM_TRY(tkm_corpus_open(&(tkm_input){path}, 1, NULL, &corpus, &fuzz_error));
    tkm_pack_inputs inputs = {sizeof inputs, corpus, .validation_documents = self->held_out};
    tkm_status status = tkm_pack_new(tokenizer, &options, &job, &fuzz_error);
    if (status == TKM_OK) status = tkm_pack_add_inputs(job, &inputs, &fuzz_error);
    if (status == TKM_OK) status = tkm_pack_run(job, output, &done, &fuzz_error);
    if (status == TKM_OK)
        status = tkm_buffer_append(result, done->manifest, strlen(done->manifest), &fuzz_error);
    tkm_pack_free(job);
    tkm_corpus_free(corpus);
    return status;
}

static const scenario quick[] = {
    {load_tokenizer, "tokenizer", "gpt2"},
    {load_tokenizer, "tokenizer", "t5"},
    {load_tokenizer, "gguf", "llama", "model.gguf"},
    {load_model, "safetensors", "sharded"},
    {load_recording, "pickle", "ranks", "batches.pt"},
    {load_dataset, "dataset", "hf"},
    {pack, "text", "a.jsonl", .options = {.length = 8}},
    {pack, "text", "a.csv.zst", .options = {.format = "megatron", .shuffle = 1}, .held_out = 2},
};

/* Each with all seeds of its target. */
static const scenario thorough[] = {
    {load_tokenizer, "tokenizer"},
    {load_tokenizer, "sentencepiece", .file = "own.model"},
    {load_model, "gguf", .file = "model.gguf"},
    {load_model, "safetensors"},
    {load_model, "zip", .file = "model.dduf"},
    {load_recording, "pickle", .file = "batches.pt"},
    {load_dataset, "dataset"},
    {pack, "text", .options = {.format = "llmc", .shard_tokens = 64}},
    {pack, "parquet", .file = "data.parquet", {.format = "npy"}},
    {pack, "arrow", .file = "data.arrow", {.format = "raw", .checksum = "sha256"}},
};

static const char *save_seed(const scenario *self) {
    char *seed_path = tkm_format(FUZZ_FOLDER "/seeds/%s/%s", self->target, self->seed);
    tkm_bytes seed;
    fuzz_bundle bundle = {{{self->file}}, .count = 1};
    FUZZ_MUST(tkm_file_map(seed_path, &seed, &fuzz_error));
    bundle.files[0].content = seed;
    FUZZ_CHECK(self->file || fuzz_bundle_read(&bundle, seed));
    const char *folder = fuzz_save_files(bundle.files, bundle.count);
    snprintf(output, sizeof output, "%s/../out", folder);
    if (self->file || self->work == pack)
        folder = fuzz_save_file(bundle.files[0].name, bundle.files[0].content);
    tkm_file_unmap(&seed);
    free(seed_path);
    return folder;
}

/* What is at the output must be whole. What a failed run staged is kept to be resumed, and would
 * change the next run's allocations. */
static void check_and_clear_output(void) {
    if (tkm_path_kind_of(output) != TKM_PATH_ABSENT)
        FUZZ_MUST(tkm_dataset_verify(output, NULL, &fuzz_error));
    char staging[sizeof output + 16];
    snprintf(staging, sizeof staging, "%s.staging", output);
    FUZZ_MUST(tkm_path_remove(output, &fuzz_error));
    FUZZ_MUST(tkm_path_remove(staging, &fuzz_error));
}

static size_t count_open_files(void) {
    tkm_strings names = {0};
    FUZZ_MUST(tkm_folder_list("/dev/fd", &names, &fuzz_error));
    size_t count = names.size;
    tkm_strings_free(&names);
    return count;
}

/* Returns the number of wrong outcomes. */
static long fail_each(const scenario *self, bool may_be_refused) {
    const char *path = save_seed(self);
    tkm_buffer expected = {0}, result = {0};
    tkm_status status = self->work(self, path, &expected);
    if (!may_be_refused) FUZZ_MUST(status);
    check_and_clear_output();
    FUZZ_MUST(TKM_RESERVE(&result, 2 * expected.size, NULL));
    size_t open_files = count_open_files();
    long turn = 0, wrong = 0;
    for (bool has_failed = status == TKM_OK; has_failed; result.size = 0) {
        fuzz_error.message[0] = '\0';
        atomic_store(&countdown, ++turn);
        status = self->work(self, path, &result);
        has_failed = atomic_exchange(&countdown, 0) == 0;
        if (status == TKM_OK
                ? !tkm_bytes_equal(tkm_buffer_bytes(&result), tkm_buffer_bytes(&expected))
                : !has_failed || !strstr(fuzz_error.message, "memory")) {
            fprintf(stderr, "%s/%s, allocation %ld: %s\n", self->target, self->seed, turn,
                    status == TKM_OK ? "another result" : fuzz_error.message);
            wrong++;
        }
        check_and_clear_output();
    }
    fprintf(stderr, "%s/%s: %ld runs\n", self->target, self->seed, turn);
    FUZZ_CHECK(count_open_files() == open_files && (may_be_refused || turn > 20));
    tkm_buffer_free(&expected);
    tkm_buffer_free(&result);
    return wrong;
}

static long fail_each_with_all_seeds(scenario each) {
    char *folder = tkm_format(FUZZ_FOLDER "/seeds/%s", each.target);
    tkm_strings seeds = {0};
    FUZZ_MUST(tkm_folder_list(folder, &seeds, &fuzz_error));
    long wrong = 0;
    for (size_t i = 0; i < seeds.size; i++) {
        each.seed = seeds.data[i];
        wrong += fail_each(&each, true);
    }
    tkm_strings_free(&seeds);
    free(folder);
    return wrong;
}

int main(int argc, char **argv) {
    fuzz_allocation_fails = fails;
    long wrong = 0;
    if (argc == 2 && strcmp(argv[1], "all") == 0)
        for (size_t i = 0; i < TKM_COUNT(thorough); i++)
            wrong += fail_each_with_all_seeds(thorough[i]);
    else
        for (size_t i = 0; i < TKM_COUNT(quick); i++) wrong += fail_each(&quick[i], false);
    return wrong == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
