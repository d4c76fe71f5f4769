#include "stages/dedup/merge.h"

#include <stdlib.h>

#include "base/file.h"

/* In pairs. All buffers take 4 MiB together, up to 4,096 runs. */
enum { ALL_BUFFERS = 256 * 1024, LEAST_BUFFER = 64, MOST_BUFFER = 4096 };

typedef struct tkm_merged_run {
    tkm_sorted_run unread;
    tkm_key_pair *buffer;
    size_t at, size;
} merged_run;

typedef struct tkm_merged_head {
    tkm_key_pair pair;
    merged_run *run;
} merged_head;

tkm_status tkm_read_once(const char *path, uint64_t offset, void *out, size_t size,
                         tkm_error *error) {
    tkm_file file = {0};
    TKM_TRY(tkm_file_open(&file, path, TKM_FILE_READ, error));
    tkm_status status = tkm_file_read_at(&file, offset, out, size, error);
    tkm_file_close(&file);
    return status;
}

/* The place of the first pair whose key is `key` or more. */
static tkm_status seek(const tkm_file *file, tkm_sorted_run run, uint64_t key, uint64_t *place,
                       tkm_error *error) {
    while (key > 0 && run.from < run.to) {
        uint64_t middle = run.from + (run.to - run.from) / 2, found;
        TKM_TRY(tkm_file_read_at(file, middle * sizeof(tkm_key_pair), &found, sizeof found, error));
        if (found < key)
            run.from = middle + 1;
        else
            run.to = middle;
    }
    *place = run.from;
    return TKM_OK;
}

static tkm_status narrow(tkm_sorted_run *run, uint64_t first, uint64_t end, tkm_error *error) {
    tkm_file file = {0};
    TKM_TRY(tkm_file_open(&file, run->path, TKM_FILE_READ, error));
    tkm_status status = seek(&file, *run, first, &run->from, error);
    if (status == TKM_OK && end < UINT64_MAX) status = seek(&file, *run, end, &run->to, error);
    tkm_file_close(&file);
    return status;
}

static tkm_status refill(merged_run *run, size_t capacity, tkm_error *error) {
    tkm_sorted_run *unread = &run->unread;
    run->at = 0;
    run->size = (size_t)TKM_MIN((uint64_t)capacity, unread->to - unread->from);
    if (run->size == 0) return TKM_OK;
    uint64_t offset = unread->from * sizeof(tkm_key_pair);
    unread->from += run->size;
    return tkm_read_once(unread->path, offset, run->buffer, run->size * sizeof(tkm_key_pair),
                         error);
}

TKM_ALWAYS_INLINE void sift_down(merged_head *heap, size_t count, size_t at, merged_head moved) {
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        if (child + 1 < count) child += tkm_pair_is_before(heap[child + 1].pair, heap[child].pair);
        if (!tkm_pair_is_before(heap[child].pair, moved.pair)) break;
        heap[at] = heap[child];
    }
    heap[at] = moved;
}

tkm_status tkm_merger_open(tkm_merger *merger, const tkm_sorted_run *runs, size_t count,
                           uint64_t first, uint64_t end, tkm_error *error) {
    *merger = (tkm_merger){0};
    if (count == 0) return TKM_OK;
    merger->capacity = TKM_MIN(TKM_MAX(ALL_BUFFERS / count, LEAST_BUFFER), MOST_BUFFER);
    merger->runs = calloc(count, sizeof *merger->runs);
    merger->heap = calloc(count, sizeof *merger->heap);
    merger->buffers = malloc(count * merger->capacity * sizeof *merger->buffers);
    if (!merger->runs || !merger->heap || !merger->buffers) return tkm_fail_memory(error);
    for (size_t i = 0; i < count; i++) {
        merged_run *run = &merger->runs[i];
        *run = (merged_run){runs[i], merger->buffers + i * merger->capacity};
        TKM_TRY(narrow(&run->unread, first, end, error));
        merger->skipped += run->unread.from - runs[i].from;
        TKM_TRY(refill(run, merger->capacity, error));
        if (run->size > 0) merger->heap[merger->live++] = (merged_head){run->buffer[0], run};
    }
    for (size_t i = merger->live / 2; i-- > 0;)
        sift_down(merger->heap, merger->live, i, merger->heap[i]);
    return TKM_OK;
}

tkm_status tkm_merger_read(tkm_merger *merger, tkm_key_pair *out, size_t most, size_t *count,
                           tkm_error *error) {
    merged_head *heap = merger->heap;
    for (*count = 0; *count < most && merger->live > 0;) {
        out[(*count)++] = heap->pair;
        merged_run *run = heap->run;
        if (++run->at == run->size) TKM_TRY(refill(run, merger->capacity, error));
        merged_head next =
            run->size > 0 ? (merged_head){run->buffer[run->at], run} : heap[--merger->live];
        sift_down(heap, merger->live, 0, next);
    }
    return TKM_OK;
}

void tkm_merger_close(tkm_merger *merger) {
    free(merger->runs);
    free(merger->heap);
    free(merger->buffers);
}
