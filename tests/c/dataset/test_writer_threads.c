#include <unistd.h>

#include "base/thread.h"
#include "dataset/sample_split.h"

static const struct {
    const char *name;
    tkm_dataset_layout layout;
    size_t rows, longest, run_tokens;
} cases[] = {
    {"hf, batches by tokens", {TKM_FORMAT_HF, .attention_mask = true}, 900, 5000, 200000},
    {"hf, batches by rows", {TKM_FORMAT_HF, TKM_ID_INT32, .shard_tokens = 30000}, 30000, 3, 900},
    {"hf, one length",
     {TKM_FORMAT_HF, .row_length = 1000, .shard_tokens = 1500000},
     2000,
     0,
     90000},
    {"hf, many blocks", {TKM_FORMAT_HF, TKM_ID_INT64}, 3000, 4000, 150000},
    {"hf, no rows", {TKM_FORMAT_HF}, 0, 0, 1},
    {"megatron", {TKM_FORMAT_MEGATRON, TKM_ID_INT32}, 20000, 9, 50000},
    {"megatron, shards", {TKM_FORMAT_MEGATRON, .shard_tokens = 100, .sha256 = true}, 30, 20, 7},
    {"megatron, one length", {TKM_FORMAT_MEGATRON, .row_length = 5}, 100, 0, 30},
    {"npy, several blocks", {TKM_FORMAT_NPY, TKM_ID_INT64, .row_length = 128}, 9000, 0, 100000},
    {"npy, rows longer than shards", {TKM_FORMAT_NPY, .shard_tokens = 10}, 5, 90, 9},
    {"npy, only empty rows", {TKM_FORMAT_NPY}, 20, 0, 2},
    {"raw, full shards", {TKM_FORMAT_RAW, .shard_tokens = 6}, 25, 3, 2},
    {"raw, rows longer than shards", {TKM_FORMAT_RAW, .shard_tokens = 20}, 3, 90, 70},
    {"llmc", {TKM_FORMAT_LLMC, TKM_ID_UINT32, .shard_tokens = 500}, 100, 30, 40},
    {"llmc, last shard full", {TKM_FORMAT_LLMC, .row_length = 8, .shard_tokens = 85}, 30, 0, 40},
};

static void check_rows(const char *name, const workplace *place, const sample_split *split) {
    tkm_error error;
    tkm_dataset *dataset;
    assert_ok(tkm_dataset_open(place->folder, "train", &dataset, &error), error);
    const tkm_dataset_info *info = tkm_dataset_describe(dataset);
    bool may_cut = info->format == TKM_FORMAT_RAW || info->format == TKM_FORMAT_LLMC;
    tkm_ids ids = {0};
    size_t token = 0, whole_rows = 0;
    for (uint64_t row = 0; row < info->rows; row++) {
        ids.size = 0;
        assert_ok(tkm_dataset_row_ids(dataset, row, SIZE_MAX, &ids, &error), error);
        for (size_t i = 0; i < ids.size; i++)
            require(ids.data[i] == id_at(token++), "%s: id %zu differs", name, token);
        if (token == split->ends[whole_rows])
            whole_rows++;
        else
            require(may_cut && token % split->layout.shard_tokens == 0, "%s: a row was cut", name);
    }
    assert_int_equal(whole_rows, split->rows);
    assert_int_equal(info->tokens, split->tokens);
    tkm_ids_free(&ids);
    tkm_dataset_free(dataset);
}

/* Takes `found` over, and removes the workplace. */
static void check_same(const char *name, const workplace *place, tkm_buffer expected,
                       tkm_buffer found) {
    tkm_error error;
    require(strcmp(expected.data, found.data) == 0, "%s: the manifests differ", name);
    assert_ok(tkm_dataset_verify(place->folder, NULL, &error), error);
    tkm_buffer_free(&found);
    remove_workplace(place);
}

typedef struct shared_writing {
    tkm_writer *writer;
    const run_plan *plan;
} shared_writing;

static tkm_status write_backwards(void *context, size_t worker, size_t task, tkm_error *error) {
    (void)worker;
    const shared_writing *job = context;
    const placed_run *run = &job->plan->runs.data[job->plan->runs.size - 1 - task];
    if (task == 3) TKM_TRY(tkm_writer_sync(job->writer, error));
    return tkm_writer_write(job->writer, 0, &run->at, &run->run, error);
}

static void write_in_parallel(size_t i, const sample_split *split, tkm_buffer expected) {
    tkm_error error;
    workplace place = make_workplace();
    tkm_writer *writer = open_writer(&place, split, (tkm_write_cursor){0}, false);
    assert_ok(tkm_writer_use_buffers(writer, 2, &error), error);
    run_plan plan = plan_runs(writer, split, cases[i].run_tokens, 2);
    shared_writing job = {writer, &plan};
    assert_ok(tkm_parallel_for(4, plan.runs.size, write_backwards, &job, &error), error);
    check_same(cases[i].name, &place, expected, finish_writer(writer, plan.end, VOCAB_SIZE));
    free_plan(&plan);
}

/* The first run dies after writing past its checkpoint, and the second after finishing. */
static void write_with_resumes(size_t i, const sample_split *split, tkm_buffer expected) {
    workplace place = make_workplace();
    tkm_writer *writer = open_writer(&place, split, (tkm_write_cursor){0}, false);
    tkm_error error;
    assert_ok(tkm_writer_use_buffers(writer, 3, &error), error);
    run_plan plan = plan_runs(writer, split, cases[i].run_tokens, 3);
    size_t count = plan.runs.size, checkpoint = count / 2;
    tkm_write_cursor start = count ? plan.runs.data[checkpoint].at : plan.end;
    write_runs(writer, &plan, 0, checkpoint);
    assert_ok(tkm_writer_sync(writer, &error), error);
    write_runs(writer, &plan, count * 3 / 4, count);
    tkm_writer_free(writer);
    tkm_buffer found = {0};
    for (int attempt = 0; attempt < 2; attempt++) {
        tkm_buffer_free(&found);
        writer = open_writer(&place, split, start, false);
        assert_ok(tkm_writer_use_buffers(writer, 2, &error), error);
        write_runs(writer, &plan, checkpoint, count);
        found = finish_writer(writer, plan.end, VOCAB_SIZE);
    }
    check_same(cases[i].name, &place, expected, found);
    free_plan(&plan);
}

static void bytes_depend_on_neither_runs_nor_order_nor_resumes(void **state) {
    (void)state;
    for (size_t i = 0; i < TKM_COUNT(cases); i++) {
        sample_split split = make_split(cases[i].layout, cases[i].rows, cases[i].longest);
        workplace place = make_workplace();
        tkm_buffer expected = write_whole(&place, &split, VOCAB_SIZE);
        check_rows(cases[i].name, &place, &split);
        remove_workplace(&place);
        write_in_parallel(i, &split, expected);
        write_with_resumes(i, &split, expected);
        tkm_buffer_free(&expected);
        free_split(&split);
    }
}

static void separate_writers_can_each_take_a_shard(void **state) {
    (void)state;
    tkm_error error;
    tkm_dataset_layout layout = {TKM_FORMAT_HF, .row_length = 4, .shard_tokens = 40};
    sample_split split = make_split(layout, 30, 0);
    workplace alone = make_workplace(), place = make_workplace();
    tkm_buffer expected = write_whole(&alone, &split, VOCAB_SIZE);
    for (size_t shard = 3; shard-- > 0;) {
        tkm_write_cursor at = {0};
        tkm_writer *writer = open_writer(&place, &split, at, true);
        tkm_writer_advance(writer, &at, &(tkm_placed_rows){NULL, 40 * shard});
        tkm_writer_free(writer);
        writer = open_writer(&place, &split, at, true);
        assert_ok(tkm_writer_write(writer, 0, &at, &(tkm_placed_rows){split.ids + 80 * shard, 40},
                                   &error),
                  error);
        tkm_writer_free(writer);
    }
    tkm_write_cursor end = {0};
    tkm_writer *writer = open_writer(&place, &split, end, false);
    tkm_writer_advance(writer, &end, &(tkm_placed_rows){NULL, split.tokens});
    check_same("shared", &place, expected, finish_writer(writer, end, VOCAB_SIZE));
    remove_workplace(&alone);
    tkm_buffer_free(&expected);
    free_split(&split);
}

static void a_resume_refuses_files_that_were_cut_short(void **state) {
    (void)state;
    static const char *const names[] = {"out/train-00000.bin", "out/train-00000.idx",
                                        "out/train-00001.bin", "scratch/shard-0-0.closed",
                                        "scratch/shard-0-1.rows"};
    sample_split split =
        make_split((tkm_dataset_layout){TKM_FORMAT_MEGATRON, .shard_tokens = 600}, 100, 20);
    for (size_t i = 0; i < TKM_COUNT(names); i++) {
        workplace place = make_workplace();
        tkm_writer *writer = open_writer(&place, &split, (tkm_write_cursor){0}, false);
        run_plan plan = plan_runs(writer, &split, 100, 1);
        write_runs(writer, &plan, 0, plan.runs.size);
        tkm_writer_free(writer);
        char path[160];
        snprintf(path, sizeof path, "%s/%s", place.root, names[i]);
        assert_int_equal(truncate(path, 9), 0);
        tkm_error error;
        tkm_writer_split train = {"train", .start = plan.end};
        assert_fails(
            tkm_writer_open(place.folder, place.scratch, &split.layout, &train, 1, &writer, &error),
            error, TKM_ERR_MISMATCH, names[i]);
        free_plan(&plan);
        remove_workplace(&place);
    }
    free_split(&split);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bytes_depend_on_neither_runs_nor_order_nor_resumes),
        cmocka_unit_test(separate_writers_can_each_take_a_shard),
        cmocka_unit_test(a_resume_refuses_files_that_were_cut_short),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
