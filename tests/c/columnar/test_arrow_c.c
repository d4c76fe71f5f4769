#include "testing.h"

#include "columnar/arrow_c.h"

static void check_cells(const tkm_cell_list *cells, const char *const *expected, size_t count) {
    assert_int_equal(cells->size, count);
    for (size_t i = 0; i < count; i++)
        require(expected[i] ? cells->data[i].data && tkm_bytes_is(cells->data[i], expected[i])
                            : !cells->data[i].data,
                "row %zu differs", i);
}

static void offsets_and_nulls_of_structs_reach_their_children(void **state) {
    (void)state;
    struct ArrowSchema text_type = {"u", "text"}, *meta_fields[] = {&text_type};
    struct ArrowSchema meta_type = {"+s", "meta", .n_children = 1, .children = meta_fields};
    struct ArrowSchema id_type = {"l", "id"}, *fields[] = {&id_type, &meta_type};
    struct ArrowSchema table_type = {"+s", "", .n_children = 2, .children = fields};

    const int32_t offsets[] = {0, 1, 2, 3, 4, 5, 5, 7};
    const void *text_buffers[] = {"\x6F", offsets, "abcdefg"}, *meta_buffers[] = {"\x3B"},
               *none[] = {NULL};
    struct ArrowArray text = {6, 1, 1, 3, 0, text_buffers}, *meta_children[] = {&text};
    struct ArrowArray meta = {6, -1, 0, 1, 1, meta_buffers, meta_children};
    struct ArrowArray id = {6}, *columns[] = {&id, &meta};
    struct ArrowArray table = {5, 0, 1, 1, 2, none, columns};

    tkm_error error;
    tkm_cell_list cells = {0};
    assert_ok(tkm_arrow_c_cells(&table_type, &table, "meta.text", 0, 2, &cells, NULL, &error),
              error);
    assert_ok(tkm_arrow_c_cells(&table_type, &table, "meta.text", 2, 3, &cells, NULL, &error),
              error);
    check_cells(&cells, (const char *[]){"c", NULL, NULL, "", "fg"}, 5);
    assert_fails(tkm_arrow_c_cells(&table_type, &table, "meta.text", 3, 3, &cells, NULL, &error),
                 error, TKM_ERR_FORMAT, "its length");
    assert_fails(tkm_arrow_c_cells(&table_type, NULL, "text", 0, 0, &cells, NULL, &error), error,
                 TKM_ERR_FORMAT, "\"meta.text\"");
    assert_fails(tkm_arrow_c_cells(&table_type, NULL, "id", 0, 0, &cells, NULL, &error), error,
                 TKM_ERR_UNSUPPORTED, "not text");
    free(cells.data);
}

static void views_hold_short_text_and_point_to_long_text(void **state) {
    (void)state;
    const uint32_t views[] = {2, 'o' | 'k' << 8, 0, 0, 13, 0, 1, 2};
    const int64_t sizes[] = {0, 15};
    const void *buffers[] = {NULL, views, "", "..a longer text", sizes};
    struct ArrowSchema type = {"vu"};
    struct ArrowArray array = {2, 0, 0, 5, 0, buffers};
    tkm_error error;
    tkm_cell_list cells = {0};
    assert_ok(tkm_arrow_c_cells(&type, &array, "text", 0, 2, &cells, NULL, &error), error);
    check_cells(&cells, (const char *[]){"ok", "a longer text"}, 2);
    struct ArrowSchema indices = {"i", .dictionary = &type};
    assert_fails(tkm_arrow_c_cells(&indices, NULL, "text", 0, 0, &cells, NULL, &error), error,
                 TKM_ERR_UNSUPPORTED, "dictionary-encoded");
    free(cells.data);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(offsets_and_nulls_of_structs_reach_their_children),
        cmocka_unit_test(views_hold_short_text_and_point_to_long_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
