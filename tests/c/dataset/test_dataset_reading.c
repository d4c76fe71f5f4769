#include "base/file.h"
#include "dataset/manifest.h"
#include "dataset/sample_split.h"

/* Whatever it makes of damaged files, the reader must stay inside them. */
static void read_every_row(const char *folder) {
    tkm_dataset *dataset;
    if (tkm_dataset_open(folder, NULL, &dataset, NULL) != TKM_OK) return;
    tkm_ids ids = {0};
    const tkm_dataset_info *info = tkm_dataset_describe(dataset);
    for (uint64_t row = 0; row < info->rows; row++) {
        ids.size = 0;
        if (tkm_dataset_row_ids(dataset, row, SIZE_MAX, &ids, NULL) == TKM_OK)
            assert_true(ids.size <= info->tokens);
    }
    tkm_ids_free(&ids);
    tkm_dataset_free(dataset);
}

static void flip_each_byte(const char *folder, const char *name) {
    tkm_error error;
    tkm_file file;
    uint64_t size, seed = 1;
    char *path = tkm_path_join(folder, name);
    assert_ok(tkm_file_open(&file, path, TKM_FILE_UPDATE, &error), error);
    assert_ok(tkm_file_size(&file, &size, &error), error);
    tkm_verify_options options = TKM_VERIFY_OPTIONS_INIT;
    options.threads = 1;
    for (uint64_t at = 0; at < size; at++) {
        unsigned char bytes[16] = {0}, padding[sizeof bytes] = {0};
        assert_ok(tkm_file_read_at(&file, at, bytes, TKM_MIN(sizeof bytes, size - at), &error),
                  error);
        if (memcmp(bytes, padding, sizeof bytes) == 0 && at % sizeof bytes) continue;
        unsigned char flipped = (unsigned char)(bytes[0] ^ 1U << random_below(&seed, 8));
        assert_ok(tkm_file_write_at(&file, at, &flipped, 1, &error), error);
        assert_fails(tkm_dataset_verify(folder, &options, &error), error, TKM_ERR_MISMATCH, name);
        read_every_row(folder);
        assert_ok(tkm_file_write_at(&file, at, bytes, 1, &error), error);
    }
    tkm_file_close(&file);
    free(path);
}

static void a_flipped_bit_is_found_and_its_file_named(void **state) {
    (void)state;
    for (tkm_dataset_format format = TKM_FORMAT_HF; format <= TKM_FORMAT_LLMC; format++) {
        tkm_error error;
        workplace place = make_workplace();
        sample_split split = make_split((tkm_dataset_layout){format}, 4, 6);
        tkm_buffer text = write_whole(&place, &split, VOCAB_SIZE);
        json_t *manifest, *file;
        size_t index;
        assert_ok(tkm_manifest_read(place.folder, &manifest, NULL, &error), error);
        json_array_foreach(json_object_get(manifest, "files"), index, file)
            flip_each_byte(place.folder, json_string_value(json_object_get(file, "path")));
        if (format == TKM_FORMAT_NPY) flip_each_byte(place.folder, TKM_MANIFEST_NAME);
        assert_ok(tkm_dataset_verify(place.folder, NULL, &error), error);
        json_decref(manifest);
        tkm_buffer_free(&text);
        free_split(&split);
        remove_workplace(&place);
    }
}

static void an_id_outside_the_stated_bounds_is_found(void **state) {
    (void)state;
    for (tkm_id_type type = TKM_ID_UINT16; type <= TKM_ID_INT64; type++) {
        tkm_error error;
        workplace place = make_workplace();
        sample_split split =
            make_split((tkm_dataset_layout){TKM_FORMAT_HF, type, .row_length = 2}, 2, 0);
        tkm_buffer text = write_whole(&place, &split, (int)id_at(3) - 1);
        assert_fails(tkm_dataset_verify(place.folder, NULL, &error), error, TKM_ERR_MISMATCH,
                     "holds the id 23757");
        tkm_buffer_free(&text);
        free_split(&split);
        remove_workplace(&place);
    }
}

static bool refuse(void *context, uint64_t done, uint64_t total) {
    (void)context;
    assert_true(done <= total);
    return false;
}

static void rows_columns_and_splits_are_found_by_name_and_number(void **state) {
    (void)state;
    tkm_error error;
    workplace place = make_workplace();
    sample_split split =
        make_split((tkm_dataset_layout){.row_length = 3, .attention_mask = true}, 2, 0);
    tkm_buffer text = write_whole(&place, &split, VOCAB_SIZE);
    tkm_dataset *dataset;
    assert_fails(tkm_dataset_open(place.folder, "test", &dataset, &error), error, TKM_ERR_NOT_FOUND,
                 "\"train\"");
    assert_fails(tkm_dataset_open(place.root, NULL, &dataset, &error), error, TKM_ERR_NOT_FOUND,
                 "has no tokenmill.json");
    assert_ok(tkm_dataset_open(place.folder, NULL, &dataset, &error), error);
    const tkm_dataset_info *info = tkm_dataset_describe(dataset);
    assert_string_equal(info->manifest, text.data);
    assert_string_equal(info->columns[1], "attention_mask");
    const void *values;
    size_t count;
    assert_ok(tkm_dataset_row(dataset, 1, 1, &values, &count, &error), error);
    assert_int_equal(count, 3);
    assert_memory_equal(values, "\1\1\1", 3);
    assert_fails(tkm_dataset_row(dataset, 2, 0, &values, &count, &error), error, TKM_ERR_ARGUMENT,
                 "no row 2");
    tkm_verify_options options = {sizeof options, .progress = refuse};
    assert_fails(tkm_dataset_verify(place.folder, &options, &error), error, TKM_ERR_CANCELLED,
                 "cancelled");
    tkm_dataset_free(dataset);
    tkm_buffer_free(&text);
    free_split(&split);
    remove_workplace(&place);
}

static void the_id_type_follows_the_format_and_the_vocabulary(void **state) {
    (void)state;
    static const struct {
        tkm_dataset_layout layout;
        tkm_id_type expected; /* TKM_ID_AUTO for a refusal. */
    } cases[] = {
        {{TKM_FORMAT_HF, TKM_ID_AUTO, 65536}, TKM_ID_UINT16},
        {{TKM_FORMAT_HF, TKM_ID_AUTO, 65537}, TKM_ID_INT32},
        {{TKM_FORMAT_HF, TKM_ID_UINT16, 65537}, TKM_ID_AUTO},
        {{TKM_FORMAT_HF, TKM_ID_INT8, 100}, TKM_ID_AUTO},
        {{TKM_FORMAT_MEGATRON, TKM_ID_AUTO, 65499}, TKM_ID_UINT16},
        {{TKM_FORMAT_MEGATRON, TKM_ID_AUTO, 65500}, TKM_ID_INT32},
        {{TKM_FORMAT_MEGATRON, TKM_ID_UINT32, 100}, TKM_ID_AUTO},
        {{TKM_FORMAT_LLMC, TKM_ID_AUTO, 128256}, TKM_ID_UINT32},
        {{TKM_FORMAT_LLMC, TKM_ID_INT64, 100}, TKM_ID_AUTO},
        {{TKM_FORMAT_LLMC, TKM_ID_AUTO, 100, .shard_tokens = 1U << 31}, TKM_ID_AUTO},
        {{TKM_FORMAT_NPY, TKM_ID_AUTO, 100, .attention_mask = true}, TKM_ID_AUTO},
    };
    for (size_t i = 0; i < TKM_COUNT(cases); i++) {
        tkm_dataset_layout layout = cases[i].layout;
        tkm_status status = tkm_dataset_layout_settle(&layout, NULL);
        assert_int_equal(status == TKM_ERR_ARGUMENT ? TKM_ID_AUTO : layout.id_type,
                         cases[i].expected);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_flipped_bit_is_found_and_its_file_named),
        cmocka_unit_test(an_id_outside_the_stated_bounds_is_found),
        cmocka_unit_test(rows_columns_and_splits_are_found_by_name_and_number),
        cmocka_unit_test(the_id_type_follows_the_format_and_the_vocabulary),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
