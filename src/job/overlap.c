#include "job/overlap.h"

#include <stdlib.h>

#include "corpus/catalog.h"
#include "job/stages.h"

/* Slices are compared in pairs only up to here. More are left to tkm_job_check_ranges(). */
enum { MOST_COMPARED_PARTS = 1024 };

#define SEVERAL_SPLITS SIZE_MAX

typedef struct placed_part {
    const tkm_part *part;
    size_t split;
    uint64_t range[2];
} placed_part;

typedef TKM_ARRAY(placed_part) placed_parts;

/* The parts that take held-out hashes are left out: the hash keeps them apart from their twins. */
static tkm_status list_parts(const tkm_pack *job, placed_parts *out, tkm_error *error) {
    for (size_t split = 0; split < job->splits.size; split++) {
        for (size_t i = 0; i < job->splits.data[split].parts.size; i++) {
            const tkm_part *part = &job->splits.data[split].parts.data[i];
            if (!part->slice.takes_hashed)
                TKM_TRY(TKM_PUSH(out, error, (placed_part){part, split}));
        }
    }
    return TKM_OK;
}

static tkm_status fail_overlap(const tkm_pack *job, const placed_part *one,
                               const placed_part *other, tkm_status status, tkm_error *error) {
    const char *source = job->sources.data[one->part->source].name;
    return tkm_fail(
        error, status,
        "splits \"%s\" and \"%s\" overlap: both take some documents of \"%.100s\"; give "
        "them slices that do not, such as %.100s[:-1000] and %.100s[-1000:]",
        job->splits.data[TKM_MIN(one->split, other->split)].given.name,
        job->splits.data[TKM_MAX(one->split, other->split)].given.name, source, source, source);
}

static int compare_starts(const void *one, const void *other) {
    const placed_part *a = one, *b = other;
    if (a->part->source != b->part->source) return a->part->source < b->part->source ? -1 : 1;
    if (a->range[0] != b->range[0]) return a->range[0] < b->range[0] ? -1 : 1;
    return (a->split > b->split) - (a->split < b->split);
}

/* In order of their starts, the first overlap is always with the part that reaches furthest. */
static tkm_status sweep(const tkm_pack *job, placed_parts *parts, tkm_error *error) {
    if (parts->size > 0) qsort(parts->data, parts->size, sizeof *parts->data, compare_starts);
    const placed_part *furthest = NULL;
    for (size_t i = 0; i < parts->size; i++) {
        const placed_part *next = &parts->data[i];
        if (next->range[0] >= next->range[1]) continue;
        bool is_same_source = furthest && furthest->part->source == next->part->source;
        if (is_same_source && next->range[0] < furthest->range[1] && next->split != furthest->split)
            return fail_overlap(job, furthest, next, TKM_ERR_FORMAT, error);
        if (!is_same_source || next->range[1] > furthest->range[1]) furthest = next;
    }
    return TKM_OK;
}

tkm_status tkm_job_check_ranges(const tkm_pack *job, tkm_part_range_fn find, const void *context,
                                tkm_error *error) {
    placed_parts parts = {0};
    tkm_status status = job->splits.size > 1 ? list_parts(job, &parts, error) : TKM_OK;
    for (size_t i = 0; i < parts.size && status == TKM_OK; i++)
        status = find(context, parts.data[i].part, parts.data[i].range, error);
    if (status == TKM_OK) status = sweep(job, &parts, error);
    free(parts.data);
    return status;
}

static tkm_status check_slices(const tkm_pack *job, const placed_parts *parts, tkm_error *error) {
    for (size_t i = 0; i < parts->size && parts->size <= MOST_COMPARED_PARTS; i++) {
        for (const placed_part *one = &parts->data[i], *other = parts->data; other < one; other++)
            if (one->split != other->split && one->part->source == other->part->source &&
                tkm_slices_always_overlap(&one->part->slice, &other->part->slice))
                return fail_overlap(job, one, other, TKM_ERR_ARGUMENT, error);
    }
    return TKM_OK;
}

typedef struct source_file {
    const tkm_entry *entry;
    size_t source;
} source_file;

/* The hub's cache stores files of equal content once, which makes them as good as one file here. */
static int compare_files(const source_file *a, const source_file *b) {
    if (a->entry->device != b->entry->device) return a->entry->device < b->entry->device ? -1 : 1;
    if (a->entry->inode != b->entry->inode) return a->entry->inode < b->entry->inode ? -1 : 1;
    return (a->entry->member > b->entry->member) - (a->entry->member < b->entry->member);
}

static int compare_files_then_sources(const void *one, const void *other) {
    const source_file *a = one, *b = other;
    int order = compare_files(a, b);
    return order != 0 ? order : (a->source > b->source) - (a->source < b->source);
}

/* One file may hold several splits, in different fields or under different conditions. */
static bool read_other_documents(const tkm_pack_source *one, const tkm_pack_source *other) {
    return !tkm_bytes_equal(one->corpus->dialect.field, other->corpus->dialect.field) ||
           tkm_sources_choose_apart(one, other);
}

/* `files` are one file, as several sources list it. */
static tkm_status check_shared_file(const tkm_pack *job, const source_file *files, size_t count,
                                    const size_t *split_of, tkm_error *error) {
    size_t first_split = split_of[files->source];
    bool is_in_one_split = first_split != SEVERAL_SPLITS;
    for (size_t i = 1; i < count; i++) is_in_one_split &= split_of[files[i].source] == first_split;
    for (size_t i = 1; i < count && !is_in_one_split; i++) {
        for (const source_file *other = &files[i], *one = files; one < other; one++) {
            const tkm_pack_source *a = &job->sources.data[one->source];
            const tkm_pack_source *b = &job->sources.data[other->source];
            bool share_split = split_of[one->source] == split_of[other->source] &&
                               split_of[one->source] != SEVERAL_SPLITS;
            if (a != b && !share_split && !read_other_documents(a, b))
                return tkm_fail(error, TKM_ERR_ARGUMENT,
                                "%s: is in the sources \"%.100s\" and \"%.100s\", so splits would "
                                "overlap; name it in one source, and divide that with slices",
                                other->entry->file.path, a->name, b->name);
        }
    }
    return TKM_OK;
}

typedef TKM_ARRAY(source_file) source_files;

static tkm_status check_files(const tkm_pack *job, const placed_parts *parts, size_t *split_of,
                              source_files *files, tkm_error *error) {
    for (size_t i = parts->size; i-- > 0;)
        split_of[parts->data[i].part->source] = parts->data[i].split;
    for (size_t i = 0; i < parts->size; i++)
        if (split_of[parts->data[i].part->source] != parts->data[i].split)
            split_of[parts->data[i].part->source] = SEVERAL_SPLITS;
    for (size_t source = 0; source < job->sources.size; source++) {
        const tkm_corpus *corpus = job->sources.data[source].corpus;
        for (size_t i = 0; i < corpus->entries.size; i++) {
            const tkm_entry *entry = &corpus->entries.data[i];
            if (entry->inode != 0 && entry->file.size > 0)
                TKM_TRY(TKM_PUSH(files, error, (source_file){entry, source}));
        }
    }
    if (files->size > 0)
        qsort(files->data, files->size, sizeof *files->data, compare_files_then_sources);
    for (size_t first = 0, end = 0; first < files->size; first = end) {
        while (end < files->size && compare_files(&files->data[first], &files->data[end]) == 0)
            end++;
        TKM_TRY(check_shared_file(job, &files->data[first], end - first, split_of, error));
    }
    return TKM_OK;
}

tkm_status tkm_job_check_overlaps(const tkm_pack *job, tkm_error *error) {
    if (job->splits.size == 1) return TKM_OK;
    placed_parts parts = {0};
    source_files files = {0};
    size_t *split_of = calloc(job->sources.size, sizeof *split_of);
    tkm_status status = split_of ? list_parts(job, &parts, error) : tkm_fail_memory(error);
    if (status == TKM_OK) status = check_slices(job, &parts, error);
    if (status == TKM_OK && job->sources.size > 1)
        status = check_files(job, &parts, split_of, &files, error);
    free(split_of);
    free(files.data);
    free(parts.data);
    return status;
}
