/* Checks a dataset against its manifest, reading each block once for both its digest and its ids.
 */
#include <inttypes.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/address.h"
#include "base/options.h"
#include "base/thread.h"
#include "dataset/catalog.h"
#include "dataset/labels.h"
#include "dataset/sequences.h"
#include "dataset/trace/trace.h"

typedef struct id_bounds {
    uint64_t lowest, highest;
} id_bounds;

static const id_bounds no_ids = {UINT64_MAX, 0};

typedef struct verify_worker {
    char *block;
    id_bounds seen;
} verify_worker;

typedef struct verifying {
    tkm_verify_options options;
    tkm_catalog catalog;
    verify_worker *workers;
    json_t *checked; /* The names of the files that are done. */
    uint64_t total_bytes;
    atomic_uint_least64_t done_bytes;
    uint64_t sequences, trained_tokens; /* Of the split in hand. */
    /* The file in hand, with its batches if it holds ids. */
    tkm_file file;
    tkm_bytes copy; /* In place of `file`, for an object. */
    uint64_t size;
    TKM_ARRAY(tkm_digest) digests;
    tkm_mapped_shard shard;
    tkm_batches batches;
} verifying;

static tkm_status report(verifying *job, size_t worker, uint64_t bytes, tkm_error *error) {
    uint64_t done = atomic_fetch_add(&job->done_bytes, bytes) + bytes;
    const tkm_verify_options *options = &job->options;
    if (worker > 0 || !options->progress) return TKM_OK;
    if (options->progress(options->context, done, job->total_bytes)) return TKM_OK;
    return tkm_fail(error, TKM_ERR_CANCELLED, "%s: the check was cancelled", job->catalog.folder);
}

/* Ids are read as unsigned, so a negative one is a very high one. */
#define WIDEN_BOUNDS(type)                                                                         \
    do {                                                                                           \
        type lowest = (type)-1, highest = 0;                                                       \
        for (size_t i = 0; i < size / sizeof(type); i++) {                                         \
            type id = ((const type *)ids)[i];                                                      \
            lowest = TKM_MIN(lowest, id);                                                          \
            highest = TKM_MAX(highest, id);                                                        \
        }                                                                                          \
        *bounds = (id_bounds){TKM_MIN(bounds->lowest, lowest), TKM_MAX(bounds->highest, highest)}; \
    } while (0)

static void widen_bounds(id_bounds *bounds, const void *ids, size_t size, size_t id_size) {
    if (id_size == 2) WIDEN_BOUNDS(uint16_t);
    if (id_size == 4) WIDEN_BOUNDS(uint32_t);
    if (id_size == 8) WIDEN_BOUNDS(uint64_t);
}

static tkm_status check_block(void *context, size_t worker, size_t block, tkm_error *error) {
    verifying *job = context;
    verify_worker *self = &job->workers[worker];
    uint64_t start = (uint64_t)block * TKM_DIGEST_BLOCK;
    size_t size = TKM_MIN(TKM_DIGEST_BLOCK, job->size - start);
    if (!job->copy.data) {
        if (!self->block) self->block = malloc(TKM_DIGEST_BLOCK);
        if (!self->block) return tkm_fail_memory(error);
        TKM_TRY(tkm_file_read_at(&job->file, start, self->block, size, error));
    }
    const char *bytes = job->copy.data ? job->copy.data + start : self->block;
    job->digests.data[block] = tkm_digest_block((tkm_bytes){bytes, size});

    size_t id_size = tkm_id_type_size(job->catalog.layout.id_type);
    for (size_t i = 0; i < job->batches.size; i++) {
        const tkm_row_batch *batch = &job->batches.data[i];
        for (tkm_column_role role = 0; role < TKM_COLUMN_ROLES; role++) {
            if (tkm_column_kinds[role].holds != TKM_HOLDS_IDS || !batch->values[role]) continue;
            uint64_t first = (uint64_t)(batch->values[role] - job->shard.data.data);
            uint64_t begin = TKM_MAX(first, start);
            uint64_t end =
                TKM_MIN(first + tkm_row_batch_count(batch, role) * id_size, start + size);
            if (begin < end)
                widen_bounds(&self->seen, bytes + (begin - start), end - begin, id_size);
        }
    }
    return report(job, worker, size, error);
}

static tkm_status compare_digest(const char *path, const json_t *file, const char *key,
                                 tkm_hex found, tkm_error *error) {
    const char *expected = json_string_value(json_object_get(file, key));
    if (expected && strcmp(expected, found.text) == 0) return TKM_OK;
    return tkm_fail(error, TKM_ERR_MISMATCH,
                    "%s: its content has changed (%s %s, and the manifest says %.64s); restore it, "
                    "or pack again",
                    path, key, found.text, expected ? expected : "nothing");
}

static tkm_status check_open_file(verifying *job, const char *path, const json_t *file,
                                  tkm_error *error) {
    job->size = tkm_catalog_count(file, "size");
    size_t count = tkm_digest_block_count(job->size);
    TKM_TRY(TKM_RESERVE(&job->digests, count, error));
    TKM_TRY(tkm_parallel_for(job->options.threads, count, check_block, job, error));
    tkm_hex digest = tkm_digest_hex(tkm_digest_combine(job->digests.data, count));
    return compare_digest(path, file, "digest", digest, error);
}

/* An object is downloaded once for all its checks. `mapped` is empty unless that has happened. */
static tkm_status check_object(verifying *job, const char *path, const json_t *file,
                               tkm_bytes mapped, tkm_error *error) {
    tkm_bytes own = {0};
    if (!mapped.data) TKM_TRY(tkm_file_map(path, &own, error));
    job->copy = mapped.data ? mapped : own;
    tkm_status status =
        job->copy.size == tkm_catalog_count(file, "size")
            ? check_open_file(job, path, file, error)
            : tkm_fail(error, TKM_ERR_MISMATCH, "%s: changed during the check", path);
    tkm_hex sum;
    bool has_sha256 = json_object_get(file, "sha256");
    if (status == TKM_OK && has_sha256) status = tkm_sha256_bytes(job->copy, &sum, error);
    if (status == TKM_OK && has_sha256) status = compare_digest(path, file, "sha256", sum, error);
    if (status == TKM_OK && has_sha256) status = report(job, 0, job->copy.size, error);
    job->copy = (tkm_bytes){0};
    tkm_file_unmap(&own);
    return status;
}

static tkm_status check_local_file(verifying *job, const char *path, const json_t *file,
                                   tkm_error *error) {
    TKM_TRY(tkm_file_open(&job->file, path, TKM_FILE_READ, error));
    tkm_status status = check_open_file(job, path, file, error);
    tkm_file_close(&job->file);
    return status;
}

static tkm_status check_file(verifying *job, const json_t *file, tkm_bytes mapped,
                             tkm_error *error) {
    const char *name = json_string_value(json_object_get(file, "path"));
    if (json_object_get(job->checked, name)) return TKM_OK;
    if (json_object_set_new(job->checked, name, json_true()) != 0) return tkm_fail_memory(error);
    char *path;
    TKM_TRY(tkm_catalog_find_file(&job->catalog, file, &path, error));
    tkm_status status = tkm_is_remote(path) ? check_object(job, path, file, mapped, error)
                                            : check_local_file(job, path, file, error);
    free(path);
    return status;
}

static bool rows_are_sound(const tkm_row_batch *batch, const tkm_dataset_layout *layout) {
    const tkm_format_ops *format = tkm_format_of(layout);
    if (format->index_is_sound && !format->index_is_sound(batch, layout)) return false;
    if (layout->row_length) return true;
    uint64_t tokens = 0;
    for (uint64_t row = 0; row < batch->rows; row++) {
        tkm_row_span span;
        if (!tkm_row_batch_row(batch, layout, row, &span) || span.begin != tokens) return false;
        tokens = span.end;
        for (tkm_column_role role = TKM_COLUMN_PROMPT; layout->pairs && role <= TKM_COLUMN_REJECTED;
             role++)
            if (!tkm_row_batch_column(batch, layout, role, row, &span)) return false;
    }
    return tokens == batch->tokens;
}

/* A row is its sequences and, in a format that pads, the padding after them. */
static bool sequences_are_sound(const tkm_row_batch *batch, const tkm_dataset_layout *layout) {
    uint64_t next = 0;
    for (uint64_t row = 0; row < batch->rows; row++) {
        tkm_row_span ids, sequences;
        if (!tkm_row_batch_row(batch, layout, row, &ids) ||
            !tkm_row_batch_sequences(batch, layout, row, &sequences) || sequences.begin != next)
            return false;
        for (; next < sequences.end; next++) {
            uint32_t length = tkm_load32(batch->values[TKM_COLUMN_LENGTHS] + 4 * next);
            if (length == 0 || length > ids.end - ids.begin) return false;
            ids.begin += length;
        }
        if (ids.begin < ids.end && !layout->row_length) return false;
    }
    return next == batch->sequences;
}

/* What is wrong with a batch, or NULL. */
static const char *find_fault(verifying *job, const tkm_row_batch *batch) {
    const tkm_dataset_layout *layout = &job->catalog.layout;
    if (!rows_are_sound(batch, layout)) return "its rows do not follow each other";
    if (layout->seq_lengths && !sequences_are_sound(batch, layout))
        return "its seq_lengths do not add up to its rows";
    job->sequences += batch->sequences;
    if (layout->labels && !tkm_labels_are_sound(batch, layout, &job->trained_tokens))
        return "its labels do not agree with its ids";
    return NULL;
}

static id_bounds seen_ids(const verifying *job) {
    id_bounds all = no_ids;
    for (size_t i = 0; i < job->options.threads; i++) {
        id_bounds seen = job->workers[i].seen;
        all = (id_bounds){TKM_MIN(all.lowest, seen.lowest), TKM_MAX(all.highest, seen.highest)};
    }
    return all;
}

static tkm_status check_ids(const verifying *job, const char *name, tkm_error *error) {
    const json_t *vocabulary = json_object_get(job->catalog.manifest, "vocabulary");
    id_bounds seen = seen_ids(job), stated = {tkm_catalog_count(vocabulary, "min_token_id"),
                                              tkm_catalog_count(vocabulary, "max_token_id")};
    if (seen.lowest > seen.highest) return TKM_OK;
    stated.highest = TKM_MIN(stated.highest, job->catalog.layout.vocab_size - UINT64_C(1));
    if (seen.lowest >= stated.lowest && seen.highest <= stated.highest) return TKM_OK;
    return tkm_fail(error, TKM_ERR_MISMATCH,
                    "%s/%s: holds the id %" PRIu64 ", and the manifest allows %" PRIu64
                    " to %" PRIu64 "; pack again",
                    job->catalog.folder, name,
                    seen.lowest < stated.lowest ? seen.lowest : seen.highest, stated.lowest,
                    stated.highest);
}

/* No id lies in it, so the shard's batches are put aside meanwhile. */
static tkm_status check_side_file(verifying *job, const char *name, tkm_bytes mapped,
                                  tkm_error *error) {
    size_t batches = job->batches.size;
    job->batches.size = 0;
    tkm_status status =
        check_file(job, tkm_manifest_file(job->catalog.manifest, name), mapped, error);
    job->batches.size = batches;
    return status;
}

static tkm_status check_shard(verifying *job, const json_t *shard, tkm_error *error) {
    const tkm_catalog *catalog = &job->catalog;
    TKM_TRY(tkm_catalog_map(catalog, shard, &job->shard, &job->batches, error));
    const char *name = json_string_value(json_object_get(shard, "path"));
    TKM_TRY(check_file(job, tkm_manifest_file(catalog->manifest, name), job->shard.data, error));
    TKM_TRY(check_ids(job, name, error));
    const char *lengths = json_string_value(json_object_get(shard, "seq_lengths"));
    if (tkm_format_has_lengths_file(&catalog->layout))
        TKM_TRY(check_side_file(job, lengths, job->shard.lengths, error));
    if (tkm_format_has_index(&catalog->layout))
        name = json_string_value(json_object_get(shard, "index"));
    for (size_t i = 0; i < job->batches.size; i++) {
        const char *fault = find_fault(job, &job->batches.data[i]);
        if (fault)
            return tkm_fail(error, TKM_ERR_MISMATCH, "%s/%s: %s; restore it, or pack again",
                            catalog->folder, name, fault);
    }
    return TKM_OK;
}

static tkm_status check_split(verifying *job, const char *split, tkm_error *error) {
    const json_t *shards;
    TKM_TRY(tkm_catalog_shards(&job->catalog, split, &shards, error));
    job->sequences = job->trained_tokens = 0;
    for (size_t i = 0; i < json_array_size(shards); i++) {
        tkm_status status = check_shard(job, json_array_get(shards, i), error);
        tkm_catalog_unmap(&job->shard);
        job->batches.size = 0;
        TKM_TRY(status);
    }
    const json_t *counts = json_object_get(job->catalog.splits, split);
    if (job->sequences == tkm_catalog_count(counts, "sequences") &&
        job->trained_tokens == tkm_catalog_count(counts, "trained_tokens"))
        return TKM_OK;
    return tkm_fail(error, TKM_ERR_MISMATCH,
                    "%s: split %s has %" PRIu64 " sequences and %" PRIu64
                    " trained tokens, and the manifest says otherwise; pack again",
                    job->catalog.folder, split, job->sequences, job->trained_tokens);
}

/* What is quick to find is reported before any file is read. */
static tkm_status check_listing(verifying *job, const json_t *files, tkm_error *error) {
    for (size_t i = 0; i < json_array_size(files); i++) {
        const json_t *file = json_array_get(files, i);
        char *path;
        TKM_TRY(tkm_catalog_find_file(&job->catalog, file, &path, error));
        free(path);
        job->total_bytes +=
            tkm_catalog_count(file, "size") * (json_object_get(file, "sha256") ? 2 : 1);
    }
    return tkm_manifest_check_strays(job->catalog.folder, job->catalog.manifest, error);
}

/* SHA-256 cannot be divided, so threads take whole files. */
static tkm_status check_sha256(void *context, size_t worker, size_t task, tkm_error *error) {
    verifying *job = context;
    const json_t *file = json_array_get(json_object_get(job->catalog.manifest, "files"), task);
    if (!json_object_get(file, "sha256")) return TKM_OK;
    char *path;
    tkm_hex sum;
    TKM_TRY(tkm_catalog_find_file(&job->catalog, file, &path, error));
    tkm_status status = tkm_sha256_file(path, &sum, error);
    if (status == TKM_OK) status = compare_digest(path, file, "sha256", sum, error);
    free(path);
    TKM_TRY(status);
    return report(job, worker, tkm_catalog_count(file, "size"), error);
}

static tkm_status verify(verifying *job, const char *path, tkm_error *error) {
    if (!job->workers || !job->checked) return tkm_fail_memory(error);
    for (size_t i = 0; i < job->options.threads; i++) job->workers[i].seen = no_ids;
    tkm_status status = tkm_catalog_open(&job->catalog, path, NULL, error);
    /* Curated records are no dataset, but their files are listed in the same way. */
    if (!tkm_manifest_is_curated(job->catalog.manifest)) TKM_TRY(status);
    const json_t *files = json_object_get(job->catalog.manifest, "files");
    TKM_TRY(check_listing(job, files, error));
    const char *split;
    json_t *counts;
    json_object_foreach(job->catalog.splits, split, counts) TKM_TRY(check_split(job, split, error));
    for (size_t i = 0; i < json_array_size(files); i++)
        TKM_TRY(check_file(job, json_array_get(files, i), (tkm_bytes){0}, error));
    json_object_foreach(job->catalog.splits, split, counts)
        TKM_TRY(tkm_trace_verify(&job->catalog, json_object_get(counts, "shards"), error));
    if (tkm_is_remote(path)) return TKM_OK;
    return tkm_parallel_for(job->options.threads, json_array_size(files), check_sha256, job, error);
}

tkm_status tkm_dataset_verify(const char *path, const tkm_verify_options *options,
                              tkm_error *error) {
    enum { MOST_THREADS = 256 };
    verifying job = {0};
    TKM_TRY(tkm_options_copy(&job.options, sizeof job.options, options, error));
    size_t threads = job.options.threads ? job.options.threads : tkm_cpu_count();
    job.options.threads = TKM_MIN(threads, (size_t)MOST_THREADS);
    job.workers = calloc(job.options.threads, sizeof *job.workers);
    job.checked = json_object();
    tkm_status status = verify(&job, path, error);
    for (size_t i = 0; job.workers && i < job.options.threads; i++) free(job.workers[i].block);
    free(job.workers);
    free(job.digests.data);
    free(job.batches.data);
    json_decref(job.checked);
    tkm_catalog_close(&job.catalog);
    return status;
}
