/* A seeded split in memory, and writing it in runs of any size. */
#ifndef TKM_TESTS_DATASET_SAMPLE_SPLIT_H
#define TKM_TESTS_DATASET_SAMPLE_SPLIT_H

#include <stdio.h>

#include "testing.h"

#include "base/folder.h"
#include "dataset/writer.h"

enum { VOCAB_SIZE = 50000 };

static inline uint64_t random_below(uint64_t *seed, uint64_t bound) {
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (*seed >> 33) % bound;
}

static inline uint32_t id_at(uint64_t position) {
    return (uint32_t)(position * 7919 % VOCAB_SIZE);
}

typedef struct sample_split {
    tkm_dataset_layout layout;
    uint64_t *ends;
    size_t rows, tokens;
    char *ids;
} sample_split;

static inline sample_split make_split(tkm_dataset_layout layout, size_t rows, size_t longest) {
    tkm_error error;
    layout.vocab_size = VOCAB_SIZE;
    assert_ok(tkm_dataset_layout_settle(&layout, &error), error);
    sample_split split = {layout, calloc(rows + 1, sizeof(uint64_t)), rows};
    require(split.ends, "out of memory");
    uint64_t seed = rows;
    for (size_t i = 0; i < rows; i++) {
        split.tokens += layout.row_length ? layout.row_length : random_below(&seed, longest + 1);
        split.ends[i] = split.tokens;
    }
    size_t size = tkm_id_type_size(layout.id_type);
    split.ids = malloc(split.tokens * size + 8);
    require(split.ids, "out of memory");
    for (size_t i = 0; i < split.tokens; i++)
        memcpy(split.ids + i * size, &(uint64_t){id_at(i)}, 8);
    return split;
}

static inline void free_split(sample_split *split) {
    free(split->ends);
    free(split->ids);
}

typedef struct placed_run {
    tkm_write_cursor at;
    tkm_placed_rows run;
} placed_run;

typedef struct run_plan {
    TKM_ARRAY(placed_run) runs;
    uint64_t *ends;
    tkm_write_cursor end;
} run_plan;

/* Runs end anywhere: inside a row, or between a row's last id and its end. */
static inline run_plan plan_runs(const tkm_writer *writer, const sample_split *split, size_t most,
                                 uint64_t seed) {
    run_plan plan = {.ends = calloc(split->rows + 1, sizeof(uint64_t))};
    require(plan.ends, "out of memory");
    size_t size = tkm_id_type_size(split->layout.id_type), length = split->layout.row_length;
    for (size_t token = 0, row = 0; token < split->tokens || row < split->rows;) {
        size_t count = random_below(&seed, most + 1);
        if (length) count = (count / length + 1) * length;
        tkm_placed_rows run = {split->ids + token * size, TKM_MIN(count, split->tokens - token),
                               plan.ends + row};
        for (; row < split->rows && split->ends[row] <= token + run.count; row++, run.row_count++) {
            if (!length && split->ends[row] == token + run.count && random_below(&seed, 2)) break;
            plan.ends[row] = split->ends[row] - token;
        }
        require(TKM_PUSH(&plan.runs, NULL, (placed_run){plan.end, run}) == TKM_OK, "out of memory");
        tkm_writer_advance(writer, &plan.end, &run);
        token += run.count;
    }
    return plan;
}

static inline void free_plan(run_plan *plan) {
    free(plan->runs.data);
    free(plan->ends);
}

typedef struct workplace {
    char root[64], folder[80], scratch[80];
} workplace;

static inline workplace make_workplace(void) {
    workplace place = {"/tmp/tokenmill-test-XXXXXX"};
    require(mkdtemp(place.root), "cannot make a folder");
    snprintf(place.folder, sizeof place.folder, "%s/out", place.root);
    snprintf(place.scratch, sizeof place.scratch, "%s/scratch", place.root);
    return place;
}

static inline void remove_workplace(const workplace *place) {
    tkm_error error;
    assert_ok(tkm_path_remove(place->root, &error), error);
}

static inline tkm_writer *open_writer(const workplace *place, const sample_split *split,
                                      tkm_write_cursor start, bool is_shared) {
    tkm_error error;
    tkm_writer *writer;
    tkm_writer_split train = {"train", .start = start, .is_shared = is_shared};
    assert_ok(
        tkm_writer_open(place->folder, place->scratch, &split->layout, &train, 1, &writer, &error),
        error);
    return writer;
}

static inline void write_runs(tkm_writer *writer, const run_plan *plan, size_t first, size_t end) {
    tkm_error error;
    for (const placed_run *run = plan->runs.data + first; first < end; first++, run++)
        assert_ok(tkm_writer_write(writer, 0, &run->at, &run->run, &error), error);
}

/* Frees the writer. The manifest that it returns has the digest of every file. */
static inline tkm_buffer finish_writer(tkm_writer *writer, tkm_write_cursor end, int highest_id) {
    tkm_error error;
    tkm_buffer text = {0};
    json_t *manifest = json_pack("{s{} s{si si}}", "contract", "vocabulary", "min_token_id", 0,
                                 "max_token_id", highest_id);
    assert_ok(tkm_writer_finish(writer, &end, manifest, 2, &text, &error), error);
    json_decref(manifest);
    tkm_writer_free(writer);
    return text;
}

static inline tkm_buffer write_whole(const workplace *place, const sample_split *split,
                                     int highest_id) {
    tkm_writer *writer = open_writer(place, split, (tkm_write_cursor){0}, false);
    run_plan plan = plan_runs(writer, split, 1U << 30, 1);
    write_runs(writer, &plan, 0, plan.runs.size);
    tkm_buffer text = finish_writer(writer, plan.end, highest_id);
    free_plan(&plan);
    return text;
}

#endif
