/* Who owns a store's bytes, and for how long. */
#include <stdio.h>

#include "base/thread.h"
#include "store/store.h"
#include "testing.h"
#include "tokenmill/export.h"

static const tkm_named_bytes files[] = {{"part/b.txt", {"b", 1}},
                                        {"part-2/c.txt", {"c", 1}},
                                        {"a.txt", {"a", 1}},
                                        {"part/x/d.txt", {"d", 1}}};

static void a_subfolder_outlives_its_parent(void **state) {
    (void)state;
    tkm_error error;
    tkm_store *whole, *part;
    assert_ok(tkm_store_from_memory("memory", files, TKM_COUNT(files), &whole, &error), error);
    assert_string_equal(tkm_store_folder_name(whole, 0), "part");
    assert_string_equal(tkm_store_folder_name(whole, 1), "part-2");
    assert_fails(tkm_store_enter(whole, "par", &part, &error), error, TKM_ERR_NOT_FOUND,
                 "part, part-2");
    assert_ok(tkm_store_enter(whole, "part/", &part, &error), error);
    tkm_store_free(whole);

    tkm_bytes content;
    assert_string_equal(tkm_store_file_name(part, 0), "b.txt");
    assert_null(tkm_store_file_name(part, 1));
    assert_ok(tkm_store_read(part, "x/d.txt", &content, &error), error);
    assert_true(tkm_bytes_is(content, "d"));
    assert_fails(tkm_store_read(part, "../a.txt", &content, &error), error, TKM_ERR_NOT_FOUND,
                 "memory/part");
    tkm_store_free(part);
}

static tkm_status read_one(void *store, size_t worker, size_t task, tkm_error *error) {
    (void)worker;
    const tkm_named_bytes *file = &files[task % TKM_COUNT(files)];
    tkm_bytes first, second;
    TKM_TRY(tkm_store_read(store, file->name, &first, error));
    TKM_TRY(tkm_store_read(store, file->name, &second, error));
    if (first.data == second.data && tkm_bytes_equal(first, file->content)) return TKM_OK;
    return tkm_fail(error, TKM_ERR_MISMATCH, "%s differs", file->name);
}

static bool cancel(void *context, uint64_t done, uint64_t total) {
    (void)context;
    return done < total;
}

static void threads_share_an_exported_folder(void **state) {
    (void)state;
    char folder[] = "store-threads-XXXXXX", out[64];
    require(mkdtemp(folder), "cannot make a folder");
    snprintf(out, sizeof out, "%s/out", folder);
    tkm_error error;
    tkm_store *memory, *store;
    assert_ok(tkm_store_from_memory("memory", files, TKM_COUNT(files), &memory, &error), error);
    tkm_export_options cancelling = {sizeof cancelling, .progress = cancel};
    assert_fails(tkm_export(memory, out, &cancelling, &error), error, TKM_ERR_CANCELLED,
                 "cancelled");
    tkm_strings left = {0};
    assert_ok(tkm_folder_list(folder, &left, &error), error);
    assert_int_equal(left.size, 0);
    assert_ok(tkm_export(memory, out, NULL, &error), error);
    tkm_store_free(memory);

    assert_ok(tkm_store_open(out, NULL, &store, &error), error);
    assert_ok(tkm_parallel_for(4, 64, read_one, store, &error), error);
    tkm_bytes content;
    assert_false(tkm_store_has(store, "../out/a.txt"));
    assert_fails(tkm_store_read(store, "../out/a.txt", &content, &error), error, TKM_ERR_FORMAT,
                 "outside");
    tkm_store_free(store);
    assert_ok(tkm_path_remove(folder, &error), error);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_subfolder_outlives_its_parent),
        cmocka_unit_test(threads_share_an_exported_folder),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
