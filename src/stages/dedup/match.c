/* From signatures to keys, and from equal keys to candidates. */
#include <stdlib.h>

#include "base/file.h"
#include "stages/dedup/search.h"
#include "stages/dedup/sorter.h"

enum { BATCH = 4096, READ_BYTES = 256 * 1024 };

/* A document is compared with the first that has its key, and with those just before it. A fixed
 * number keeps the time linear, however many pages are alike. */
enum { RECENT = 2 };

typedef struct key_job {
    const tkm_copy_search *search;
    tkm_pair_sorter *sorter;
    size_t segment, block;
} key_job;

/* The lowest bit of a key tells a band from a digest. */
static tkm_status add_keys(const key_job *job, size_t worker, const char *signature, uint64_t id,
                           tkm_error *error) {
    uint64_t key = tkm_load64(signature + offsetof(tkm_signature, digest)) & ~UINT64_C(1);
    TKM_TRY(tkm_pair_sorter_add(job->sorter, worker, (tkm_key_pair){key, id}, error));
    for (size_t band = 0; job->search->threshold > 0 && band < TKM_BANDS; band++) {
        key = tkm_load64(signature + offsetof(tkm_signature, bands) + band * sizeof key) | 1;
        TKM_TRY(tkm_pair_sorter_add(job->sorter, worker, (tkm_key_pair){key, id}, error));
    }
    return TKM_OK;
}

static tkm_status add_block(void *context, size_t worker, size_t block, tkm_error *error) {
    const key_job *job = context;
    const tkm_signed_segment *segment = &job->search->segments[job->segment];
    size_t size = tkm_signature_size(job->search->threshold);
    uint64_t first = block * job->block, count = TKM_MIN(job->block, segment->count - first);
    uint64_t id = (uint64_t)job->segment << TKM_SEGMENT_SHIFT | first;
    char *bytes = malloc(count * size);
    if (!bytes) return tkm_fail_memory(error);
    tkm_status status = tkm_read_once(segment->path, first * size, bytes, count * size, error);
    for (size_t i = 0; i < count && status == TKM_OK; i++)
        status = add_keys(job, worker, bytes + i * size, id + i, error);
    free(bytes);
    TKM_TRY(status);
    return tkm_effort_add(job->search->effort, worker, count * size, error);
}

tkm_status tkm_search_sort_keys(const tkm_copy_search *search, const char *path, tkm_error *error) {
    key_job job = {search, .block = READ_BYTES / tkm_signature_size(search->threshold)};
    tkm_status status = tkm_pair_sorter_new(search->effort, path, &job.sorter, error);
    for (; job.segment < search->segment_count && status == TKM_OK; job.segment++) {
        size_t blocks = (search->segments[job.segment].count + job.block - 1) / job.block;
        status = tkm_parallel_for(search->effort->threads, blocks, add_block, &job, error);
    }
    if (status == TKM_OK) status = tkm_pair_sorter_finish(job.sorter, error);
    tkm_pair_sorter_free(job.sorter);
    return status;
}

static tkm_status count_pairs(const tkm_file *file, uint64_t *count, tkm_error *error) {
    uint64_t size;
    tkm_key_pair last = {0};
    TKM_TRY(tkm_file_size(file, &size, error));
    *count = size / sizeof last - 1;
    if (size >= sizeof last)
        TKM_TRY(tkm_file_read_at(file, size - sizeof last, &last, sizeof last, error));
    tkm_key_pair seal = tkm_seal_of(*count);
    if (last.key == seal.key && last.value == seal.value) return TKM_OK;
    return tkm_fail(error, TKM_ERR_MISMATCH,
                    "%s: is cut short; remove the unfinished work that it is part of", file->path);
}

tkm_status tkm_runs_of_files(char *const *paths, size_t count, tkm_sorted_run **out,
                             uint64_t *pairs, tkm_error *error) {
    *pairs = 0;
    if (!(*out = calloc(count, sizeof **out))) return tkm_fail_memory(error);
    for (size_t i = 0; i < count; i++) {
        tkm_file file = {0};
        tkm_sorted_run *run = &(*out)[i];
        run->path = paths[i];
        TKM_TRY(tkm_file_open(&file, paths[i], TKM_FILE_READ, error));
        tkm_status status = count_pairs(&file, &run->to, error);
        tkm_file_close(&file);
        TKM_TRY(status);
        *pairs += run->to;
    }
    return TKM_OK;
}

typedef struct match_job {
    tkm_effort *effort;
    tkm_sorted_run *runs;
    size_t tasks, task, parts;
    tkm_pair_sorter *sorter;
} match_job;

/* The documents so far that share the key in hand. */
typedef struct key_group {
    uint64_t key, size;
    uint64_t first, recent[RECENT];
} key_group;

static tkm_status join_group(const match_job *job, size_t worker, key_group *group,
                             tkm_key_pair pair, tkm_error *error) {
    if (group->size == 0 || group->key != pair.key) {
        *group = (key_group){pair.key, 1, pair.value};
        return TKM_OK;
    }
    uint64_t flag = pair.key & 1 ? TKM_FROM_BAND : 0, others = group->size++ - 1;
    TKM_TRY(tkm_pair_sorter_add(job->sorter, worker,
                                (tkm_key_pair){pair.value, group->first | flag}, error));
    for (size_t i = 0; i < TKM_MIN(others, (uint64_t)RECENT); i++)
        TKM_TRY(tkm_pair_sorter_add(job->sorter, worker,
                                    (tkm_key_pair){pair.value, group->recent[i] | flag}, error));
    group->recent[others % RECENT] = pair.value;
    return TKM_OK;
}

static tkm_status match_part(void *context, size_t worker, size_t part, tkm_error *error) {
    const match_job *job = context;
    uint64_t low = tkm_part_start(UINT64_MAX, job->task, job->tasks);
    uint64_t width = tkm_part_start(UINT64_MAX, job->task + 1, job->tasks) - low;
    tkm_merger merger;
    tkm_status status = tkm_merger_open(&merger, job->runs, job->tasks,
                                        low + tkm_part_start(width, part, job->parts),
                                        low + tkm_part_start(width, part + 1, job->parts), error);
    tkm_key_pair batch[BATCH];
    key_group group = {0};
    for (size_t count = BATCH; count == BATCH && status == TKM_OK;) {
        status = tkm_merger_read(&merger, batch, BATCH, &count, error);
        for (size_t i = 0; i < count && status == TKM_OK; i++)
            status = join_group(job, worker, &group, batch[i], error);
        if (status == TKM_OK)
            status = tkm_effort_add(job->effort, worker, count * sizeof *batch, error);
    }
    tkm_merger_close(&merger);
    return status;
}

tkm_status tkm_search_match(tkm_effort *effort, char *const *key_paths, size_t tasks, size_t task,
                            const char *path, tkm_error *error) {
    match_job job = {effort, NULL, tasks, task};
    uint64_t pairs;
    tkm_status status = tkm_runs_of_files(key_paths, tasks, &job.runs, &pairs, error);
    job.parts = tkm_effort_parts(effort, pairs / tasks);
    if (status == TKM_OK) status = tkm_pair_sorter_new(effort, path, &job.sorter, error);
    if (status == TKM_OK)
        status = tkm_parallel_for(effort->threads, job.parts, match_part, &job, error);
    if (status == TKM_OK) status = tkm_pair_sorter_finish(job.sorter, error);
    tkm_pair_sorter_free(job.sorter);
    free(job.runs);
    return status;
}
