/* A caller's own storage, here objects in memory, under readers and packs of many threads. */
#include <pthread.h>
#include <stdio.h>

#include "base/folder.h"
#include "base/split_mix.h"
#include "base/storage/moving.h"
#include "base/thread.h"
#include "testing.h"
#include "tokenmill/dataset.h"
#include "tokenmill/pack.h"
#include "tokenmill/tokenizer_load.h"

enum { MOST_OBJECTS = 256, THREADS = 4 };

typedef struct stored {
    char *address;
    tkm_buffer content;
    char version[24];
} stored;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static stored objects[MOST_OBJECTS];
static unsigned versions;
static char folder[] = "/tmp/tokenmill-storage-XXXXXX";

/* With the lock held. NULL finds a free place. */
static stored *find(const char *address) {
    for (stored *at = objects; at < objects + MOST_OBJECTS; at++)
        if (address && at->address ? strcmp(at->address, address) == 0 : address == at->address)
            return at;
    return NULL;
}

static void forget(stored *object) {
    if (!object) return;
    free(object->address);
    tkm_buffer_free(&object->content);
    *object = (stored){0};
}

static tkm_status keep(const char *address, tkm_bytes content, tkm_error *error) {
    forget(find(address));
    stored *place = find(NULL);
    require(place, "too many objects");
    place->address = strdup(address);
    snprintf(place->version, sizeof place->version, "%u", ++versions);
    return tkm_buffer_append(&place->content, content.data, content.size, error);
}

static tkm_status unlock(tkm_status status) {
    pthread_mutex_unlock(&lock);
    return status;
}

/* No test here asks for one level of a folder that has folders. */
static tkm_status list(void *unused, const char *address, tkm_list_depth depth, tkm_object_fn visit,
                       void *context, tkm_error *error) {
    (void)unused, (void)depth;
    size_t size = strlen(address) - tkm_path_has_suffix(address, "/");
    tkm_status status = TKM_OK;
    pthread_mutex_lock(&lock);
    for (const stored *at = objects; at < objects + MOST_OBJECTS && status == TKM_OK; at++)
        if (at->address && strncmp(at->address, address, size) == 0 && at->address[size] == '/')
            status =
                visit(context, &(tkm_object){at->address + size + 1, at->version, at->content.size},
                      error);
    return unlock(status);
}

static tkm_status stat_object(void *unused, const char *address, tkm_object_fn visit, void *context,
                              tkm_error *error) {
    (void)unused;
    pthread_mutex_lock(&lock);
    const stored *found = find(address);
    if (!found) return unlock(TKM_ERR_NOT_FOUND);
    return unlock(visit(context, &(tkm_object){"", found->version, found->content.size}, error));
}

static tkm_status read_range(void *unused, const char *address, const tkm_object *object,
                             uint64_t offset, void *data, size_t size, tkm_error *error) {
    (void)unused;
    pthread_mutex_lock(&lock);
    const stored *found = find(address);
    if (!found || strcmp(found->version, object->version) != 0)
        return unlock(tkm_fail(error, TKM_ERR_IO, "it has changed"));
    require(size > 0 && size <= 4 * TKM_MIB && offset + size <= found->content.size, "bad range");
    memcpy(data, found->content.data + offset, size);
    return unlock(TKM_OK);
}

static tkm_status put(void *unused, const char *address, const char *file, const char *replaces,
                      tkm_error *error) {
    (void)unused;
    tkm_bytes content;
    TKM_TRY(tkm_file_map(file, &content, error));
    pthread_mutex_lock(&lock);
    const stored *old = find(address);
    bool may_write = !replaces || strcmp(replaces, old ? old->version : "") == 0;
    tkm_status status = unlock(may_write ? keep(address, content, error) : TKM_ERR_EXISTS);
    tkm_file_unmap(&content);
    return status;
}

static tkm_status copy(void *unused, const char *from, const char *to, uint64_t size,
                       tkm_error *error) {
    (void)unused;
    pthread_mutex_lock(&lock);
    const stored *found = find(from);
    require(found && found->content.size == size, "%s is not there", from);
    return unlock(keep(to, tkm_buffer_bytes(&found->content), error));
}

static tkm_status remove_object(void *unused, const char *address, tkm_error *error) {
    (void)unused, (void)error;
    pthread_mutex_lock(&lock);
    forget(find(address));
    return unlock(TKM_OK);
}

static int set_up(void **state) {
    (void)state;
    require(mkdtemp(folder), "cannot create %s", folder);
    setenv("TOKENMILL_CACHE", folder, 1);
    setenv("TOKENMILL_CACHE_SIZE", "1MiB", 1);
    tkm_storage_callbacks callbacks = {sizeof callbacks, NULL, list, stat_object,
                                       read_range,       put,  copy, remove_object};
    return tkm_set_storage(&callbacks, NULL);
}

static int tear_down(void **state) {
    (void)state;
    for (size_t i = 0; i < MOST_OBJECTS; i++) forget(&objects[i]);
    return tkm_path_remove(folder, NULL);
}

static void secrets_are_cut_and_nothing_else(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"https://h/a.jsonl?X-Amz-Signature=1&b=2: bad", "https://h/a.jsonl: bad"},
        {"'https://token@h:80/a?x', and http://h/b?y", "'https://h:80/a', and http://h/b"},
        {"s3://key:sec/ret@bucket/a is", "s3://bucket/a is"},
        {"az://c/a?sv=1&sig=2", "az://c/a"},
        {"https:/h/a?sig=1", "https:/h/a"},
        {"s3://b/year=2024/part-?.jsonl", "s3://b/year=2024/part-?.jsonl"},
        {"abfs://container@account/a@b", "abfs://container@account/a@b"},
        {"https://h:8080/@me/a", "https://h:8080/@me/a"},
        {"write :// in a?b=c", "write :// in a?b=c"},
    };
    for (size_t i = 0; i < TKM_COUNT(cases); i++) {
        char message[100];
        snprintf(message, sizeof message, "%s", cases[i][0]);
        tkm_hide_secrets(message);
        assert_string_equal(message, cases[i][1]);
    }
}

enum { LARGE_WORDS = 3 << 19, READS = 120 };

/* Even tasks read in turn, and odd ones at random. Each word holds its own number. */
static tkm_status read_somewhere(void *file, size_t worker, size_t task, tkm_error *error) {
    (void)worker;
    uint64_t count = 1 + tkm_split_mix(task) % 30000;
    uint64_t first = task % 2 ? tkm_split_mix(task + READS) % (LARGE_WORDS - count)
                              : task * ((LARGE_WORDS - 30000) / READS);
    uint64_t *words = malloc(count * sizeof *words);
    require(words, "out of memory");
    tkm_status status = tkm_file_read_at(file, first * 8, words, count * 8, error);
    for (size_t i = 0; i < count && status == TKM_OK; i++)
        if (words[i] != first + i) status = tkm_fail(error, TKM_ERR_MISMATCH, "a wrong word");
    free(words);
    return status;
}

static void any_reads_give_the_object_s_bytes(void **state) {
    (void)state;
    static const tkm_byte_range hints[] = {
        {9000000, UINT64_MAX}, {100, 200}, {150, 3000}, {5000, 4500000}, {7, 7}};
    static uint64_t words[LARGE_WORDS];
    for (size_t i = 0; i < LARGE_WORDS; i++) words[i] = i;
    tkm_error error;
    assert_ok(keep("mem://b/large", (tkm_bytes){(char *)words, sizeof words}, &error), error);
    for (size_t count = 0; count <= TKM_COUNT(hints); count += TKM_COUNT(hints)) {
        tkm_file file;
        assert_ok(tkm_file_open(&file, "mem://b/large", TKM_FILE_READ, &error), error);
        assert_ok(tkm_file_expect(&file, hints, count, &error), error);
        assert_ok(tkm_parallel_for(THREADS, READS, read_somewhere, &file, &error), error);
        assert_fails(tkm_file_read_at(&file, sizeof words - 1, words, 2, &error), error,
                     TKM_ERR_FORMAT, "cut short");
        tkm_file_close(&file);
    }
    tkm_file file;
    assert_ok(tkm_file_open(&file, "mem://b/large", TKM_FILE_READ, &error), error);
    assert_ok(keep("mem://b/large", tkm_bytes_of("other"), &error), error);
    assert_fails(tkm_parallel_for(THREADS, READS, read_somewhere, &file, &error), error, TKM_ERR_IO,
                 "mem://b/large: cannot read: it has changed");
    tkm_file_close(&file);
}

static tkm_dataset *pack_and_open(const char *output) {
    tkm_error error;
    tkm_tokenizer *tokenizer = NULL;
    tkm_corpus *corpus = NULL;
    tkm_pack *job = NULL;
    tkm_dataset *dataset = NULL;
    tkm_pack_options options = {sizeof options,     .length = 100,       .shard_tokens = 40000,
                                .threads = THREADS, .chunk_bytes = 2000, .checkpoint_bytes = 10000};
    assert_ok(tkm_tokenizer_load("bytes", NULL, &tokenizer, &error), error);
    assert_ok(tkm_corpus_open(&(tkm_input){"mem://b/in"}, 1, NULL, &corpus, &error), error);
    assert_ok(tkm_pack_new(tokenizer, &options, &job, &error), error);
    assert_ok(tkm_pack_add_inputs(job, &(tkm_pack_inputs){sizeof(tkm_pack_inputs), corpus}, &error),
              error);
    assert_ok(tkm_pack_run(job, output, NULL, &error), error);
    assert_ok(tkm_dataset_verify(output, NULL, &error), error);
    assert_ok(tkm_dataset_open(output, NULL, &dataset, &error), error);
    tkm_pack_free(job);
    tkm_corpus_free(corpus);
    tkm_tokenizer_free(tokenizer);
    return dataset;
}

static tkm_status compare_row(void *context, size_t worker, size_t row, tkm_error *error) {
    (void)worker;
    tkm_dataset *const *datasets = (tkm_dataset *const *)context;
    const void *values[2];
    size_t count;
    for (size_t i = 0; i < 2; i++)
        TKM_TRY(tkm_dataset_row(datasets[i], row, 0, &values[i], &count, error));
    if (memcmp(values[0], values[1], 2 * count) == 0) return TKM_OK;
    return tkm_fail(error, TKM_ERR_MISMATCH, "row %zu differs", row);
}

static void a_pack_goes_from_store_to_store(void **state) {
    (void)state;
    tkm_error error;
    for (int file = 0; file < 20; file++) {
        tkm_buffer lines = {0};
        for (int line = 0; line < 3 * file * file; line++)
            assert_ok(tkm_buffer_printf(&lines, &error, "{\"text\": \"line %d of the file %d\"}\n",
                                        line, file),
                      error);
        char address[40];
        snprintf(address, sizeof address, "mem://b/in/%02d.jsonl", file);
        assert_ok(keep(address, tkm_buffer_bytes(&lines), &error), error);
        tkm_buffer_free(&lines);
    }
    char local[80];
    snprintf(local, sizeof local, "%s/local", folder);
    tkm_dataset *datasets[] = {pack_and_open(local), pack_and_open("mem://b/out")};
    const tkm_dataset_info *info = tkm_dataset_describe(datasets[0]);
    assert_true(info->shard_count > 3);
    assert_string_equal(info->manifest, tkm_dataset_describe(datasets[1])->manifest);
    assert_ok(tkm_parallel_for(THREADS, info->rows, compare_row, (void *)datasets, &error), error);
    for (size_t i = 0; i < TKM_COUNT(datasets); i++) tkm_dataset_free(datasets[i]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(secrets_are_cut_and_nothing_else),
        cmocka_unit_test(any_reads_give_the_object_s_bytes),
        cmocka_unit_test(a_pack_goes_from_store_to_store),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
