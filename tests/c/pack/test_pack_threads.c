/* Every stage of a job on several threads, stopped and resumed, gives one thread's bytes. */
#include <pthread.h>
#include <stdio.h>

#include "base/folder.h"
#include "testing.h"
#include "tokenmill/count.h"
#include "tokenmill/dataset.h"
#include "tokenmill/tokenizer_load.h"

enum { DOCUMENTS = 1500, HUGE_DOCUMENT = 700, HUGE_WORDS = 4000 };

typedef struct fixture {
    char folder[64];
    tkm_tokenizer *tokenizer;
    tkm_corpus *corpus;
    tkm_corpus *copy; /* A job refuses one file in two splits, so a second source needs its own. */
    uint64_t text_bytes;
} fixture;

static tkm_corpus *write_corpus(fixture *self, const char *name) {
    char path[128];
    snprintf(path, sizeof path, "%s/%s", self->folder, name);
    self->text_bytes = 0;
    FILE *file = fopen(path, "w");
    require(file, "cannot create %s", path);
    for (int i = 0; i < DOCUMENTS; i++) {
        fputs("{\"text\": \"", file);
        for (int word = i == HUGE_DOCUMENT ? HUGE_WORDS : i % 13; word > 0; word--)
            self->text_bytes += (uint64_t)fprintf(file, "w%d , ", i + word);
        fputs("\"}\n", file);
    }
    fclose(file);
    tkm_error error;
    tkm_corpus *corpus = NULL;
    assert_ok(tkm_corpus_open(&(tkm_input){.name = path}, 1, NULL, &corpus, &error), error);
    return corpus;
}

static int set_up(void **state) {
    static fixture self = {"/tmp/tokenmill-pack-XXXXXX"};
    require(mkdtemp(self.folder), "cannot create %s", self.folder);
    self.corpus = write_corpus(&self, "in.jsonl");
    self.copy = write_corpus(&self, "copy.jsonl");
    tkm_error error;
    assert_ok(tkm_tokenizer_load("bytes", NULL, &self.tokenizer, &error), error);
    *state = &self;
    return 0;
}

static int tear_down(void **state) {
    fixture *self = *state;
    tkm_corpus_free(self->corpus);
    tkm_corpus_free(self->copy);
    tkm_tokenizer_free(self->tokenizer);
    return tkm_path_remove(self->folder, NULL);
}

/* Lets a run get somewhere, and then stops it. */
typedef struct impatience {
    pthread_t caller;
    int calls_left;
    bool was_called_elsewhere;
} impatience;

static bool on_progress(void *context, const tkm_pack_progress *progress) {
    impatience *self = context;
    self->was_called_elsewhere |= !pthread_equal(self->caller, pthread_self());
    return progress->done == 0 || self->calls_left-- > 0;
}

static void add_splits(const fixture *self, tkm_pack *job) {
    static const tkm_pack_part parts[] = {
        {sizeof(tkm_pack_part), "direct", "once"},
        {sizeof(tkm_pack_part), "tail", "shared", "-600:"},
        {sizeof(tkm_pack_part), "blend", "shared", ":30%", 2},
        {sizeof(tkm_pack_part), "blend", "shared", "30%:60%", 1},
    };
    static const char *const sources[] = {"once", "shared"}, *const splits[] = {"direct", "tail",
                                                                                "blend"};
    tkm_error error;
    tkm_text_rule rule = {sizeof rule, .regex = "(\\w) ,", .replacement = "\\1,"};
    assert_ok(tkm_pack_add_rule(job, &rule, &error), error);
    for (size_t i = 0; i < TKM_COUNT(sources); i++) {
        tkm_pack_source source = {sizeof source, sources[i], i ? self->corpus : self->copy,
                                  DOCUMENTS};
        assert_ok(tkm_pack_add_source(job, &source, &error), error);
    }
    for (size_t i = 0; i < TKM_COUNT(splits); i++) {
        tkm_pack_split split = {sizeof split, splits[i]};
        assert_ok(tkm_pack_add_split(job, &split, &error), error);
    }
    for (size_t i = 0; i < TKM_COUNT(parts); i++)
        assert_ok(tkm_pack_add_part(job, &parts[i], &error), error);
}

/* The manifest, which holds every file's digest; NULL if the run was stopped. */
static char *pack(const fixture *self, const tkm_pack_options *options, const char *output) {
    tkm_error error;
    tkm_pack *job = NULL;
    assert_ok(tkm_pack_new(self->tokenizer, options, &job, &error), error);
    add_splits(self, job);
    const tkm_pack_result *result = NULL;
    tkm_status status = tkm_pack_run(job, output, &result, &error);
    require(status == TKM_OK || status == TKM_ERR_CANCELLED, "%s", error.message);
    assert_int_equal(tkm_is_dataset(output), status == TKM_OK);
    char *manifest = result ? strdup(result->manifest) : NULL;
    tkm_pack_free(job);
    return manifest;
}

static void threads_and_interruptions_change_no_byte(void **state) {
    static const tkm_pack_options cases[] = {
        {sizeof(tkm_pack_options), .shard_tokens = 20000},
        {sizeof(tkm_pack_options), "framed", 100, "npy", .shuffle = 1},
    };
    const fixture *self = *state;
    char output[128];
    snprintf(output, sizeof output, "%s/out", self->folder);
    tkm_error error;
    for (size_t i = 0; i < TKM_COUNT(cases); i++) {
        tkm_pack_options options = cases[i];
        options.threads = 1;
        char *expected = pack(self, &options, output);
        require(expected, "it stopped by itself");
        assert_ok(tkm_path_remove(output, &error), error);

        impatience watcher = {pthread_self()};
        options.threads = 5;
        options.chunk_bytes = 1000;
        options.checkpoint_bytes = 8000;
        options.progress = on_progress;
        options.context = &watcher;
        char *found = NULL;
        for (int attempt = 0; !found; attempt++) {
            watcher.calls_left = attempt;
            found = pack(self, &options, output);
        }
        assert_string_equal(found, expected);
        assert_false(watcher.was_called_elsewhere);
        assert_ok(tkm_dataset_verify(output, NULL, &error), error);
        assert_ok(tkm_path_remove(output, &error), error);
        free(expected);
        free(found);
    }
}

static bool refuse(void *context, const tkm_pack_progress *progress) {
    (void)context, (void)progress;
    return false;
}

static void counting_adds_up_and_can_be_stopped(void **state) {
    const fixture *self = *state;
    tkm_error error;
    tkm_count_result *counts = NULL;
    tkm_count_options options = {sizeof options, .threads = 5, .chunk_bytes = 300};
    assert_ok(tkm_count(self->corpus, self->tokenizer, &options, &counts, &error), error);
    assert_int_equal(counts->documents, DOCUMENTS);
    assert_int_equal(counts->tokens, self->text_bytes);
    tkm_free(counts);

    options = (tkm_count_options){sizeof options, .threads = 1, .progress = refuse};
    assert_fails(tkm_count(self->corpus, self->tokenizer, &options, &counts, &error), error,
                 TKM_ERR_CANCELLED, "interrupted");
    assert_null(counts);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_and_interruptions_change_no_byte),
        cmocka_unit_test(counting_adds_up_and_can_be_stopped),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
