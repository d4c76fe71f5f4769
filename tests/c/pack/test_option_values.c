#include "testing.h"

#include "job/job.h"
#include "tokenmill/count.h"
#include "tokenmill/tokenizer_load.h"

static const tkm_option *small_table(size_t index) {
    static const tkm_option rows[] = {
        {"on_by_default", TKM_OPTION_SWITCH, TKM_FOR_ALL, .fallback = "true"},
        {"share", TKM_OPTION_FRACTION, TKM_FOR_ALL, .fallback = "0.8"},
        {"kinds", TKM_OPTION_TEXT, TKM_FOR_ALL, .traits = TKM_OPTION_LIST},
        {"rows", TKM_OPTION_COUNT, TKM_FOR_PACK, .max = 2000},
    };
    return index < TKM_COUNT(rows) ? &rows[index] : NULL;
}

static void a_set_answers_before_its_parent_and_the_fallback(void **state) {
    (void)state;
    tkm_error error;
    tkm_option_values *job = NULL, *source = NULL;
    assert_ok(tkm_option_values_create(small_table, TKM_FOR_PACK, &job, &error), error);
    assert_ok(tkm_option_values_create(small_table, TKM_FOR_COUNT, &source, &error), error);
    source->parent = job;
    assert_true(tkm_option_switch(source, "on_by_default"));
    assert_true(tkm_option_number(source, "share") == 0.8);
    assert_false(tkm_option_given(source, "share"));

    assert_ok(tkm_option_set(job, "no-on-by-default", "true", &error), error);
    assert_ok(tkm_option_set(job, "share", "50%", &error), error);
    assert_ok(tkm_option_set(job, "rows", "1.5k", &error), error);
    assert_ok(tkm_option_set(job, "kinds", "a", &error), error);
    assert_ok(tkm_option_set(job, "kinds", "b", &error), error);
    assert_ok(tkm_option_set(source, "share", "0", &error), error);
    assert_false(tkm_option_switch(source, "on_by_default"));
    assert_true(tkm_option_number(source, "share") == 0 && tkm_option_number(job, "share") == 0.5);
    assert_int_equal(tkm_option_count(source, "rows"), 1500);
    assert_string_equal(tkm_option_item(source, "kinds", 1), "b");
    assert_null(tkm_option_item(source, "kinds", 2));

    assert_ok(tkm_option_set(source, "kinds", NULL, &error), error);
    assert_null(tkm_option_item(source, "kinds", 0));
    assert_ok(tkm_option_set(source, "kinds", "c", &error), error);
    assert_string_equal(tkm_option_item(source, "kinds", 0), "c");
    assert_null(tkm_option_item(source, "kinds", 1));

    assert_fails(tkm_option_set(job, "rows", "3k", &error), error, TKM_ERR_ARGUMENT,
                 "--rows must be at most 2000");
    assert_fails(tkm_option_set(source, "rows", "1", &error), error, TKM_ERR_ARGUMENT, "no option");
    tkm_option_values_free(source);
    tkm_option_values_free(job);
}

static void every_row_is_well_formed(void **state) {
    (void)state;
    const tkm_option *option = NULL;
    for (size_t i = 0; (option = tkm_option_at(i)); i++) {
        tkm_error error;
        tkm_option_value value;
        bool is_negated = false;
        assert_ptr_equal(tkm_option_find(tkm_option_at, option->name, &is_negated), option);
        if (option->fallback)
            assert_ok(tkm_option_parse(option, option->fallback, &value, &error), error);
        if (option->needs)
            assert_non_null(tkm_option_find(tkm_option_at, option->needs, &is_negated));
        if (option->traits & TKM_OPTION_NO_FLAG) continue;
        require(option->group && option->help, "a flag needs a group and help");
        require(option->kind == TKM_OPTION_SWITCH || option->choices || option->value_name,
                "a flag's value needs a name");
    }
}

static void a_program_sets_options_by_name(void **state) {
    (void)state;
    tkm_error error;
    tkm_tokenizer *tokenizer = NULL;
    tkm_option_values *values = NULL, *own = NULL;
    assert_ok(tkm_tokenizer_load("bytes", NULL, &tokenizer, &error), error);
    assert_ok(tkm_option_values_new(TKM_FOR_PACK, &values, &error), error);
    assert_ok(tkm_option_values_new(TKM_FOR_PACK, &own, &error), error);
    assert_ok(tkm_option_set(values, "length", "8", &error), error);
    assert_ok(tkm_option_set(values, "format", "NPY", &error), error);
    assert_ok(tkm_option_set(values, "field", "body", &error), error);

    tkm_input input = {"/dev/null"};
    tkm_input_options reading = {sizeof reading, .format = "jsonl"};
    tkm_corpus *plain = NULL, *corpus = NULL;
    assert_ok(tkm_corpus_open(&input, 1, &reading, &plain, &error), error);
    reading.values = values;
    assert_ok(tkm_corpus_open(&input, 1, &reading, &corpus, &error), error);
    tkm_pack *job = NULL;
    tkm_pack_options options = {sizeof options, .length = 16, .values = values};
    assert_ok(tkm_pack_new(tokenizer, &options, &job, &error), error);
    tkm_option_values_free(values);
    assert_int_equal(job->shape.length, 16);
    assert_int_equal(job->layout.format, TKM_FORMAT_NPY);

    tkm_pack_source source = {sizeof source, "a", plain, .values = own};
    assert_fails(tkm_pack_add_source(job, &source, &error), error, TKM_ERR_ARGUMENT,
                 "tkm_corpus_open");
    source.corpus = corpus;
    assert_ok(tkm_pack_add_source(job, &source, &error), error);
    assert_string_equal(tkm_option_text(job->sources.data[0].values, "field"), "body");
    source.name = "b";
    assert_ok(tkm_option_set(own, "length", "4", &error), error);
    assert_fails(tkm_pack_add_source(job, &source, &error), error, TKM_ERR_ARGUMENT, "whole job");
    assert_fails(tkm_pack_count(job, &(tkm_buffer){0}, &error), error, TKM_ERR_ARGUMENT,
                 "TKM_FOR_COUNT");
    tkm_option_values_free(own);
    tkm_pack_free(job);
    tkm_corpus_free(plain);
    tkm_corpus_free(corpus);
    tkm_tokenizer_free(tokenizer);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_set_answers_before_its_parent_and_the_fallback),
        cmocka_unit_test(every_row_is_well_formed),
        cmocka_unit_test(a_program_sets_options_by_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
