/* A packed dataset in any format, read back and verified. The input is a bundle. */
#include "tokenmill/dataset.h"
#include "base/digest.h"
#include "fuzz.h"

enum { MOST_ROWS = 1000 };

/* Gives a changed manifest its digest, or no change would get past that check. */
static void seal(tkm_bytes *manifest, tkm_buffer *sealed) {
    static const char key[] = "\"manifest_digest\": \"";
    tkm_bytes before = fuzz_take_until(manifest, key);
    FUZZ_MUST(tkm_buffer_append(sealed, before.data, before.size, NULL));
    FUZZ_MUST(tkm_buffer_append(sealed, key, strlen(key), NULL));
    tkm_hex digest = tkm_digest_hex(tkm_digest_bytes(tkm_buffer_bytes(sealed)));
    FUZZ_MUST(tkm_buffer_printf(sealed, NULL, "%s\"\n}\n", digest.text));
    *manifest = tkm_buffer_bytes(sealed);
}

static bool check_span(void *row_length, const tkm_trace_span *span) {
    FUZZ_CHECK(span->start < span->end && span->end <= *(const size_t *)row_length);
    fuzz_touch(span->source, strlen(span->source));
    fuzz_touch(span->file, strlen(span->file));
    return true;
}

static bool read_rows(const tkm_dataset *dataset) {
    const tkm_dataset_info *info = tkm_dataset_describe(dataset);
    for (uint64_t row = 0; row < TKM_MIN(info->rows, MOST_ROWS); row++) {
        for (size_t column = 0; column < info->column_count; column++) {
            const void *values;
            size_t count, size = tkm_id_type_size(info->column_types[column]);
            if (!FUZZ_ACCEPTS(tkm_dataset_row(dataset, row, column, &values, &count, &fuzz_error)))
                return false;
            FUZZ_CHECK((uintptr_t)values % size == 0);
            fuzz_touch(values, count * size);
            /* Rows can be read without a trace. */
            if (column == 0)
                (void)FUZZ_ACCEPTS(
                    tkm_dataset_trace(dataset, row, check_span, &count, &fuzz_error));
        }
    }
    return true;
}

bool fuzz_target(tkm_bytes input) {
    fuzz_bundle bundle;
    if (!fuzz_bundle_read(&bundle, input)) return false;
    tkm_buffer sealed = {0};
    seal(&bundle.files[0].content, &sealed);
    const char *folder = fuzz_save_files(bundle.files, bundle.count);
    tkm_buffer_free(&sealed);
    if (!folder) return false;

    tkm_dataset *dataset;
    bool opens = FUZZ_ACCEPTS(tkm_dataset_open(folder, NULL, &dataset, &fuzz_error));
    bool is_readable = opens && read_rows(dataset);
    tkm_dataset_free(dataset);
    tkm_verify_options options = {sizeof options, .threads = 1};
    bool is_verified = FUZZ_ACCEPTS(tkm_dataset_verify(folder, &options, &fuzz_error));
    FUZZ_CHECK(is_readable || !is_verified);
    return is_verified;
}
