/* A packed dataset in any format, read back, traced, mixed and verified. The input is a bundle. */
#include "dataset/reader.h"
#include "fuzz.h"
#include "tokenmill/mixture.h"

enum { MOST_ROWS = 1000, MIXED_ROWS = 40, MIXED_LENGTH = 7 };

static bool check_span(void *row_length, const tkm_trace_span *span) {
    FUZZ_CHECK(span->start < span->end && span->end <= *(const size_t *)row_length);
    fuzz_touch(span->source, strlen(span->source));
    fuzz_touch(span->file, strlen(span->file));
    return true;
}

static bool read_rows(const tkm_dataset *dataset) {
    const tkm_dataset_info *info = tkm_dataset_describe(dataset);
    for (uint64_t row = 0; row < TKM_MIN(info->rows, MOST_ROWS); row++) {
        size_t length = 0;
        for (size_t column = 0; column < info->column_count; column++) {
            const void *values;
            size_t count, size = tkm_id_type_size(info->column_types[column]);
            if (!FUZZ_ACCEPTS(tkm_dataset_row(dataset, row, column, &values, &count, &fuzz_error)))
                return false;
            FUZZ_CHECK((uintptr_t)values % size == 0);
            fuzz_touch(values, count * size);
            if (column == 0 || dataset->catalog.layout.pairs) length += count;
        }
        /* Rows can be read without a trace. */
        (void)FUZZ_ACCEPTS(tkm_dataset_trace(dataset, row, check_span, &length, &fuzz_error));
    }
    return true;
}

static bool check_mixed_span(void *covered, size_t part, const tkm_trace_span *span) {
    FUZZ_CHECK(part < 2 && span->start == *(uint64_t *)covered);
    *(uint64_t *)covered = span->end;
    return check_span(&(size_t){MIXED_LENGTH}, span);
}

static bool read_mixed_row(const tkm_mixture *mixture, uint64_t row) {
    int64_t ids[MIXED_LENGTH];
    tkm_ids lengths = {0};
    bool is_read = FUZZ_ACCEPTS(tkm_mixture_row(mixture, row, ids, &lengths, &fuzz_error));
    uint64_t total = 0, covered = 0;
    for (size_t i = 0; i < lengths.size; i++) total += lengths.data[i];
    tkm_ids_free(&lengths);
    FUZZ_CHECK(!is_read || total == MIXED_LENGTH);
    if (FUZZ_ACCEPTS(tkm_mixture_trace(mixture, row, check_mixed_span, &covered, &fuzz_error)))
        FUZZ_CHECK(covered == MIXED_LENGTH);
    return is_read;
}

/* The dataset follows itself in one source, so that rows cross its end. False if it is damaged. */
static bool read_mixed(const tkm_dataset *dataset) {
    tkm_mixture_part parts[] = {{0, dataset}, {0, dataset}};
    tkm_mixture_period period = {0, &(uint64_t){1}};
    tkm_mixture_options options = {
        sizeof options, &(const char *){"one"}, 1, parts, 2, &period, 1, MIXED_LENGTH, MIXED_ROWS};
    tkm_mixture *mixture;
    if (!FUZZ_ACCEPTS(tkm_mixture_new(&options, &mixture, &fuzz_error))) return true;
    bool is_read = true;
    for (uint64_t row = 0; row < MIXED_ROWS; row++) is_read &= read_mixed_row(mixture, row);
    tkm_mixture_free(mixture);
    return is_read;
}

/* tkm_dataset_verify() stops at a changed file's digest, before it comes to this check. */
static void verify_trace(const tkm_dataset *dataset) {
    const json_t *shards;
    FUZZ_MUST(tkm_catalog_shards(&dataset->catalog, dataset->info.split, &shards, &fuzz_error));
    (void)FUZZ_ACCEPTS(tkm_trace_verify(&dataset->catalog, shards, &fuzz_error));
}

static bool holds_curated_records(const char *folder) {
    tkm_catalog catalog = {0};
    (void)tkm_catalog_open(&catalog, folder, NULL, &fuzz_error);
    bool is_curated = tkm_manifest_is_curated(catalog.manifest);
    tkm_catalog_close(&catalog);
    return is_curated;
}

bool fuzz_target(tkm_bytes input) {
    fuzz_bundle bundle;
    if (!fuzz_bundle_read(&bundle, input)) return false;
    const char *folder = fuzz_save_files(bundle.files, bundle.count);
    if (!folder) return false;

    tkm_dataset *dataset;
    bool opens = FUZZ_ACCEPTS(tkm_dataset_open(folder, NULL, &dataset, &fuzz_error));
    bool is_readable = opens && read_mixed(dataset) && read_rows(dataset);
    if (opens) verify_trace(dataset);
    tkm_dataset_free(dataset);
    tkm_verify_options options = {sizeof options, .threads = 1};
    bool is_verified = FUZZ_ACCEPTS(tkm_dataset_verify(folder, &options, &fuzz_error));
    FUZZ_CHECK(is_readable || !is_verified || holds_curated_records(folder));
    return is_verified;
}
