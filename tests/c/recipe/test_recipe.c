#include "testing.h"

#include "base/folder.h"
#include "tokenmill/dataset.h"
#include "tokenmill/recipe.h"

static tkm_status next_text(void *context, tkm_bytes *text, bool *found, tkm_error *error) {
    (void)error;
    const char *const **next = context;
    *found = **next != NULL;
    if (*found) *text = tkm_bytes_of(*(*next)++);
    return TKM_OK;
}

static void a_recipe_in_memory_packs_its_callers_documents(void **state) {
    (void)state;
    static const char yaml[] = "tokenizer: bytes\nlength: 2\nformat: npy\n"
                               "rules: {literal: a, replacement: cc}\n"
                               "sources: {mine: absent.jsonl}\nsplits: {all: 'mine[1:]'}\n";
    static const char *const texts[] = {"left out", "ab", NULL};
    static const uint32_t expected[] = {'c', 'c', 'b', 257};
    char folder[] = "/tmp/tokenmill-recipe-XXXXXX";
    require(mkdtemp(folder), "no folder");
    tkm_error error;
    tkm_recipe *recipe = NULL;
    assert_ok(tkm_recipe_parse("text", tkm_bytes_of(yaml), &recipe, &error), error);
    const char *const *next = texts;
    tkm_input input = {NULL, TKM_INPUT_CALLBACK, next_text, &next};
    assert_fails(tkm_recipe_give_input(recipe, "train", &input, &error), error, TKM_ERR_ARGUMENT,
                 "the recipe has mine");
    assert_ok(tkm_recipe_give_input(recipe, NULL, &input, &error), error);

    tkm_pack_options packing = {sizeof packing, .length = TKM_COUNT(expected)};
    tkm_recipe_options options = {sizeof options, .pack = &packing};
    tkm_pack *job = NULL, *second = NULL;
    assert_null(tkm_recipe_tokenizer(recipe));
    assert_ok(tkm_recipe_make_job(recipe, &options, &job, &error), error);
    assert_int_equal(tkm_tokenizer_role_id(tkm_recipe_tokenizer(recipe), "eos_token"), 257);
    assert_fails(tkm_recipe_make_job(recipe, NULL, &second, &error), error, TKM_ERR_ARGUMENT,
                 "one job");
    assert_ok(tkm_pack_run(job, folder, NULL, &error), error);
    tkm_pack_free(job);
    tkm_recipe_free(recipe);

    tkm_dataset *dataset = NULL;
    tkm_ids ids = {0};
    assert_ok(tkm_dataset_open(folder, "all", &dataset, &error), error);
    assert_int_equal(tkm_dataset_describe(dataset)->format, TKM_FORMAT_NPY);
    assert_ok(tkm_dataset_row_ids(dataset, 0, SIZE_MAX, &ids, &error), error);
    assert_int_equal(ids.size, TKM_COUNT(expected));
    assert_memory_equal(ids.data, expected, sizeof expected);
    tkm_ids_free(&ids);
    tkm_dataset_free(dataset);
    assert_ok(tkm_path_remove(folder, &error), error);
}

static void a_failure_needs_no_error_and_leaves_nothing(void **state) {
    (void)state;
    static const struct {
        const char *yaml;
        tkm_status status;
    } cases[] = {
        {"", TKM_ERR_FORMAT},
        {"a: 1", TKM_ERR_FORMAT},
        {"format: x", TKM_ERR_FORMAT},
        {"splits: {a: b}", TKM_ERR_FORMAT},
        {"a: [[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[", TKM_ERR_LIMIT},
    };
    for (size_t i = 0; i < TKM_COUNT(cases); i++) {
        tkm_recipe *recipe = NULL;
        assert_int_equal(tkm_recipe_parse(NULL, tkm_bytes_of(cases[i].yaml), &recipe, NULL),
                         cases[i].status);
        assert_null(recipe);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_recipe_in_memory_packs_its_callers_documents),
        cmocka_unit_test(a_failure_needs_no_error_and_leaves_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
