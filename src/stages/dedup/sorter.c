#include "stages/dedup/sorter.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/folder.h"
#include "base/publish.h"

enum { MOST_MERGED = 128, BATCH = 4096, MOST_INSERTED = 32 };

/* Aligned so that no two threads write to one cache line. */
typedef struct sorter_lane {
    _Alignas(128) TKM_ARRAY(tkm_key_pair) pairs;
    TKM_ARRAY(tkm_key_pair) sorted;
    TKM_ARRAY(uint32_t) ends;
} sorter_lane;

struct tkm_pair_sorter {
    tkm_effort *effort;
    const char *path;
    char *scratch;
    sorter_lane *lanes;
    pthread_mutex_t lock; /* For `runs` and `count`. */
    TKM_ARRAY(tkm_sorted_run) runs;
    uint64_t count;
    tkm_file file; /* The one that is being written. */
};

tkm_status tkm_pair_sorter_new(tkm_effort *effort, const char *path, tkm_pair_sorter **out,
                               tkm_error *error) {
    tkm_pair_sorter *self = *out = malloc(sizeof *self);
    if (!self) return tkm_fail_memory(error);
    size_t size = effort->threads * sizeof(sorter_lane);
    *self =
        (tkm_pair_sorter){effort, path, tkm_format("%s.runs", path),
                          aligned_alloc(_Alignof(sorter_lane), size), PTHREAD_MUTEX_INITIALIZER};
    if (self->lanes) memset(self->lanes, 0, size);
    if (!self->scratch || !self->lanes) return tkm_fail_memory(error);
    return tkm_file_open(&self->file, path, TKM_FILE_CREATE, error);
}

static void free_lane(sorter_lane *lane) {
    free(lane->pairs.data);
    free(lane->sorted.data);
    free(lane->ends.data);
    memset(lane, 0, sizeof *lane);
}

void tkm_pair_sorter_free(tkm_pair_sorter *self) {
    if (!self) return;
    for (size_t i = 0; self->lanes && i < self->effort->threads; i++) free_lane(&self->lanes[i]);
    tkm_file_close(&self->file);
    free(self->lanes);
    free(self->runs.data);
    free(self->scratch);
    free(self);
}

static int compare_pairs(const void *one, const void *other) {
    const tkm_key_pair *left = one, *right = other;
    return tkm_pair_is_before(*right, *left) - tkm_pair_is_before(*left, *right);
}

static void sort_bucket(tkm_key_pair *pairs, size_t count) {
    if (count > MOST_INSERTED) {
        qsort(pairs, count, sizeof *pairs, compare_pairs);
        return;
    }
    for (size_t i = 1; i < count; i++) {
        tkm_key_pair pair = pairs[i];
        size_t at = i;
        for (; at > 0 && tkm_pair_is_before(pair, pairs[at - 1]); at--) pairs[at] = pairs[at - 1];
        pairs[at] = pair;
    }
}

/* Keys are spread evenly over their range, so one pass leaves buckets of a few pairs. */
static tkm_status sort_lane(sorter_lane *lane, tkm_error *error) {
    const tkm_key_pair *pairs = lane->pairs.data;
    size_t count = lane->pairs.size;
    uint64_t low = UINT64_MAX, high = 0;
    for (size_t i = 0; i < count; i++) {
        low = TKM_MIN(low, pairs[i].key);
        high = TKM_MAX(high, pairs[i].key);
    }
    unsigned shift = 0;
    while ((high - low) >> shift > count / 2 + 1) shift++;
    size_t buckets = (size_t)((high - low) >> shift) + 1;
    TKM_TRY(TKM_RESERVE(&lane->sorted, count, error));
    TKM_TRY(TKM_RESERVE(&lane->ends, buckets + 1, error));
    uint32_t *ends = memset(lane->ends.data, 0, (buckets + 1) * sizeof *ends);
    for (size_t i = 0; i < count; i++) ends[((pairs[i].key - low) >> shift) + 1]++;
    for (size_t i = 0; i < buckets; i++) ends[i + 1] += ends[i];
    for (size_t i = 0; i < count; i++)
        lane->sorted.data[ends[(pairs[i].key - low) >> shift]++] = pairs[i];
    for (size_t i = 0, start = 0; i < buckets; start = ends[i++])
        sort_bucket(lane->sorted.data + start, ends[i] - start);
    return TKM_OK;
}

static tkm_status write_run(tkm_pair_sorter *self, sorter_lane *lane, tkm_error *error) {
    size_t count = lane->pairs.size;
    if (count == 0) return TKM_OK;
    TKM_TRY(sort_lane(lane, error));
    lane->pairs.size = 0;
    pthread_mutex_lock(&self->lock);
    tkm_sorted_run run = {self->scratch, self->count, self->count + count};
    self->count = run.to;
    tkm_status status = TKM_PUSH(&self->runs, error, run);
    pthread_mutex_unlock(&self->lock);
    TKM_TRY(status);
    return tkm_file_write_at(&self->file, run.from * sizeof(tkm_key_pair), lane->sorted.data,
                             count * sizeof(tkm_key_pair), error);
}

tkm_status tkm_pair_sorter_add(tkm_pair_sorter *self, size_t worker, tkm_key_pair pair,
                               tkm_error *error) {
    sorter_lane *lane = &self->lanes[worker];
    TKM_TRY(TKM_PUSH(&lane->pairs, error, pair));
    return lane->pairs.size < self->effort->run_pairs ? TKM_OK : write_run(self, lane, error);
}

static tkm_status finish_lane(void *context, size_t worker, size_t lane, tkm_error *error) {
    (void)worker;
    tkm_pair_sorter *self = context;
    tkm_status status = write_run(self, &self->lanes[lane], error);
    free_lane(&self->lanes[lane]);
    return status;
}

/* Neighbouring runs, which become one at the same place of the next file. */
typedef struct run_group {
    tkm_pair_sorter *sorter;
    const tkm_sorted_run *runs;
    size_t count, parts;
} run_group;

/* The first run serves as a sample of the keys. */
static tkm_status first_key_of_part(const run_group *group, size_t part, uint64_t *key,
                                    tkm_error *error) {
    const tkm_sorted_run *run = group->runs;
    *key = part == 0 ? 0 : UINT64_MAX;
    if (part == 0 || part == group->parts) return TKM_OK;
    uint64_t place = run->from + tkm_part_start(run->to - run->from, part, group->parts);
    TKM_TRY(tkm_read_once(run->path, place * sizeof(tkm_key_pair), key, sizeof *key, error));
    *key = TKM_MIN(*key, UINT64_MAX - 1);
    return TKM_OK;
}

static tkm_status merge_part(void *context, size_t worker, size_t part, tkm_error *error) {
    const run_group *group = context;
    uint64_t first, end;
    TKM_TRY(first_key_of_part(group, part, &first, error));
    TKM_TRY(first_key_of_part(group, part + 1, &end, error));
    tkm_merger merger;
    tkm_key_pair batch[BATCH];
    tkm_status status = tkm_merger_open(&merger, group->runs, group->count, first, end, error);
    uint64_t offset = (group->runs->from + merger.skipped) * sizeof *batch;
    for (size_t count = BATCH; count == BATCH && status == TKM_OK; offset += sizeof batch) {
        status = tkm_merger_read(&merger, batch, BATCH, &count, error);
        size_t size = count * sizeof *batch;
        if (status == TKM_OK)
            status = tkm_file_write_at(&group->sorter->file, offset, batch, size, error);
        if (status == TKM_OK) status = tkm_effort_add(group->sorter->effort, worker, size, error);
    }
    tkm_merger_close(&merger);
    return status;
}

static tkm_status merge_round(tkm_pair_sorter *self, tkm_error *error) {
    tkm_file_close(&self->file);
    TKM_TRY(tkm_path_rename(self->path, self->scratch, error));
    TKM_TRY(tkm_file_open(&self->file, self->path, TKM_FILE_CREATE, error));
    size_t merged = 0;
    for (size_t first = 0; first < self->runs.size; first += MOST_MERGED) {
        run_group group = {self, self->runs.data + first,
                           TKM_MIN(self->runs.size - first, (size_t)MOST_MERGED)};
        tkm_sorted_run all = {self->scratch, group.runs->from, group.runs[group.count - 1].to};
        group.parts = tkm_effort_parts(self->effort, all.to - all.from);
        TKM_TRY(tkm_parallel_for(self->effort->threads, group.parts, merge_part, &group, error));
        self->runs.data[merged++] = all;
    }
    self->runs.size = merged;
    return tkm_path_remove(self->scratch, error);
}

tkm_status tkm_pair_sorter_finish(tkm_pair_sorter *self, tkm_error *error) {
    size_t threads = self->effort->threads;
    TKM_TRY(tkm_parallel_for(threads, threads, finish_lane, self, error));
    while (self->runs.size > 1) TKM_TRY(merge_round(self, error));
    tkm_key_pair seal = tkm_seal_of(self->count);
    TKM_TRY(tkm_file_write_at(&self->file, self->count * sizeof seal, &seal, sizeof seal, error));
    return tkm_file_sync(&self->file, error);
}
