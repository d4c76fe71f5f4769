/* Each case is read with every chunk size up to its length, and so through every kind of source. */
#include "corpus/reading.h"

#define BOM "\xEF\xBB\xBF"

typedef struct format_case {
    const char *name, *content;
    const char *documents; /* With bad records skipped. NULL if that fails too. */
    const char *message;   /* Part of the failure, or of the first skip. */
    tkm_input_options options;
} format_case;

static void check_with(const format_case *test, size_t chunk_size, const outcome *whole) {
    tkm_pass_settings settings = {.chunk_size = chunk_size, .skips_errors = true};
    outcome result = read_path(test->name, test->options, settings);
    if (test->documents) {
        assert_documents(&result, tkm_bytes_of(test->documents), test->content);
        assert_true(tkm_bytes_equal(tkm_buffer_bytes(&result.positions),
                                    tkm_buffer_bytes(&whole->positions)));
        assert_true(tkm_digest_equal(result.digest, tkm_digest_bytes(tkm_bytes_of(test->content))));
        assert_int_equal(result.skipped, whole->skipped);
        assert_int_equal(result.skipped > 0, test->message != NULL);
        settings.start = result.middle;
        outcome rest = read_path(test->name, test->options, settings);
        assert_documents(&rest, tkm_bytes_of(test->documents + result.size_at_middle), "resumed");
        outcome_free(&rest);
    } else {
        assert_int_not_equal(result.status, TKM_OK);
    }
    if (test->message) assert_message(&result, test->message);
    outcome_free(&result);
    if (!test->message) return;
    result = read_path(test->name, test->options, (tkm_pass_settings){chunk_size});
    assert_int_not_equal(result.status, TKM_OK);
    assert_message(&result, test->message);
    outcome_free(&result);
}

static void check(const format_case *cases, size_t count) {
    for (const format_case *test = cases; test < cases + count; test++) {
        write_file(test->name, tkm_bytes_of(test->content));
        outcome whole =
            read_path(test->name, test->options, (tkm_pass_settings){.skips_errors = 1});
        for (size_t size = 0; size <= strlen(test->content); size++) check_with(test, size, &whole);
        outcome_free(&whole);
    }
}

static void json_lines(void **state) {
    (void)state;
    static const format_case cases[] = {
        {"a.jsonl", "", ""},
        {"a.jsonl", "{\"text\":\"\"}\n{\"text\":\"one\"}\n{\"text\":\" \"}\n", "[][one][ ]"},
        {"a.JSONL", BOM "{\"text\":\"a\"}\r\n\r\n \t\n{\"text\":\"" BOM "b\"}\r{\"text\":\"c\"}",
         "[a][" BOM "b][c]"},
        {"a.jsonl", "{\"text\":\"a\"}\n" BOM "{\"text\":\"b\"}", "[a][b]"},
        {"a.jsonl", "{\"text\":\"\\ud83c\\udf4b\\n\xE2\x80\xA8\xC2\x85\"}",
         "[\xF0\x9F\x8D\x8B\n\xE2\x80\xA8\xC2\x85]"},
        {"a.jsonl", "{\"m\":{\"text\":1},\"p\":NaN,\"te\\u0078t\":\"a\",\"u\":\"\\ud83c\"}", "[a]"},
        {"a.jsonl",
         "{\"m\":{\"t\":\"a\"}}\n{\"m.t\":\"b\",\"m\":1}",
         "[a][b]",
         NULL,
         {.field = "m.t"}},
        {"a.jsonl", "{\"text\":\"a\\n\"}\r\n\r\n{\"text\":null}\n{\"text\":\"b\"}", "[a\n][b]",
         "a.jsonl:3: the field \"text\" is null"},
        {"a.jsonl", "{\"text\":\"a\"}\n{\"id\":1,\"m\":{\"body\":\"b\"}}", "[a]",
         "a.jsonl:2: the record has no field \"text\"; it has \"id\", \"m.body\""},
        {"a.jsonl", "\n{\"text\":\"cut \\ud83c here\"}", "",
         ":2: a string holds the lone surrogate"},
        {"a.jsonl", "{\"text\":\"\xFF\"}\n{\"text\":\"b\"}\n{\"text\":\"\xC3\"}", "[b]",
         ":1: invalid UTF-8: the byte 0xFF"},
        {"a.jsonl", "{\"text\":\"a\n{\"text\":\"b\"}\n", "[b]", ":1: malformed JSON"},
        {"a.jsonl", "{\"text\":\"a\"}{\"text\":\"b\"}", "", ":1: malformed JSON"},
        {"a.jsonl", "{\"text\":\"a\",\"text\":\"b\"}", "", "twice"},
        {"a.jsonl", "[{\"text\":\"a\"}]", "", "--input-format json"},
        {"a.jsonl", "\xFF\xFE{", NULL, "--encoding utf-16"},
        {"a.jsonl", "{\"text\":\"caf\xE9\"}", "[caf\xC3\xA9]", NULL, {.encoding = "latin1"}},
        {"a.jsonl", "\n\n{\"text\":\"\x81\"}", NULL, ":3: the byte 0x81", {.encoding = "cp1252"}},
    };
    check(cases, TKM_COUNT(cases));
}

static void json_arrays_and_values(void **state) {
    (void)state;
    static const format_case cases[] = {
        {"a.json", " [ ] ", ""},
        {"a.json", BOM "\n[{\"text\":\"a,]\\\\\"} ,\r\n{\"x\":[1,{}],\"text\":\"\\\"b\"},\"c\"]\n",
         "[a,]\\][\"b][c]"},
        {"a.json", "{\"text\":\"a\"}\n{\"text\":\"b\"}\n", "[a][b]"},
        {"a.json", "{\n \"text\": \"{a\"\n}\n{\n \"text\": \"b\"\n}", "[{a][b]"},
        {"a.json", "[{\"text\":\"a\\n\\n\"},\n\n{\"text\":\n2},{\"text\":\"b\"}]", "[a\n\n][b]",
         "a.json:3: the field \"text\" is a number"},
        {"a.json", "[{\"text\":\"a\"},\n{\"text\":\"b\"}", NULL,
         "a.json:2: malformed JSON: it ends"},
        {"a.json", "[{\"text\":\"a\"},\n]", NULL, "a.json:2: malformed JSON"},
        {"a.json", "[{\"text\":\"a\"}],{\"text\":\"b\"}]", NULL, "expected nothing more"},
        {"a.json", "[,{\"text\":\"a\"}]", NULL, "malformed JSON"},
        {"a.json", "[{\"text\":\"a\"} {\"text\":\"b\"}]", NULL, "expected ',' or ']'"},
    };
    check(cases, TKM_COUNT(cases));
}

static void tables(void **state) {
    (void)state;
    static const format_case cases[] = {
        {"a.csv", "", ""},
        {"a.csv", "id,text", ""},
        {"a.csv", BOM "\"text\",id\r\n\"a,\"\"b\"\"\n\nc\",1\r\n\r\n,\r\n 5\" disk ,2\r\n,3",
         "[a,\"b\"\n\nc][ 5\" disk ][]"},
        {"a.csv", "text\n\"\"\n\nb\n", "[][b]"},
        {"a.csv", "sep=;\nReport;\n\nid;Text\n1;a,b\n", "[a,b]"},
        {"a.tsv", "id\ttext\n1\t\"a\" b\n2\t\"c\n", "[\"a\" b][\"c]", NULL, {.quoting = "none"}},
        {"a.csv", "id, \"text\", n\n1, \"a,\nb \" , 2\n3,  c d, 4", "[a,\nb ][c d]"},
        {"a.csv", "text, n,m\n a ,1,2", "[ a ]"},
        {"a.csv", "id:text\n1:a", "[a]", NULL, {.delimiter = ":"}},
        {"a.tsv", "id\ttext\n1\t\"a\" b\n2\tc\n", "[c]", "a.tsv:2: a cell goes on after"},
        {"a.csv", "\nid,text\n1,\"a\nb\"\n2,c,d\n3\n4,e", "[a\nb][e]",
         "a.csv:5: the header has 2 cells and this row 3"},
        {"a.csv", "id,text\n1,a\n2,\"b\n3,c\n", NULL, "a.csv:3: a quote is never closed"},
        {"a.csv", "kind,body\ntext,a\n", NULL, "no column \"text\"; it has \"kind\", \"body\""},
        {"a.csv", "text,text\na,b\n", NULL, "more than one column"},
    };
    check(cases, TKM_COUNT(cases));
}

static void plain_text(void **state) {
    (void)state;
    static const format_case cases[] = {
        {"a.txt", "", "[]"},
        {"a.txt", BOM "one two\r\n \r\n three\r four \xC3\xA9\n",
         "[one two\n \n three\n four \xC3\xA9\n]"},
        {"a.txt", "one two\nthree \xFF four", "", "a.txt:2: invalid UTF-8"},
        {"a.txt",
         BOM "a\vb\f\xE2\x80\xA9\r\n\n \nc\rd",
         "[a\vb\f\xE2\x80\xA9][c][d]",
         NULL,
         {.text_unit = "line"}},
        {"shard-1", "a\n\xFF\nb", "[a][b]", "shard-1:2: invalid UTF-8", {.text_unit = "line"}},
        {"a.txt",
         "\n\na  \r\n b\r\n\r\nc\n \t\n\n\nd\n",
         "[a  \n b][c][d]",
         NULL,
         {.text_unit = "paragraph"}},
        {"a.txt", "a\r\nb\r\n\r\nc\r\n\xFF", "[a\nb]", ":5: invalid", {.text_unit = "paragraph"}},
        {"a.txt", "<e>a\n<e>\n b\n\nc<e>\n<e>d\n", "[a][ b\n\nc][d]", NULL, {.separator = "<e>"}},
        {"a.txt", "a---b-----c", "[a][-b][-c]", NULL, {.separator = "--"}},
        {"a.txt",
         "a\r\n=\r\nb=\r\nc\r\n=\r\n\xFF",
         "[a][b=\nc]",
         ":6: invalid",
         {.separator = "\n=\n"}},
    };
    check(cases, TKM_COUNT(cases));
}

static tkm_status next_of_list(void *context, tkm_bytes *text, bool *found, tkm_error *error) {
    const char ***next = context, *item = *(*next)++;
    if (item && strcmp(item, "fail") == 0) return tkm_fail(error, TKM_ERR_IO, "no connection");
    *found = !item || strcmp(item, "end") != 0;
    *text = item ? tkm_bytes_of(item) : (tkm_bytes){0};
    return TKM_OK;
}

static outcome read_list(const char **items, tkm_pass_settings settings) {
    tkm_input input = {"rows", TKM_INPUT_CALLBACK, next_of_list, (void *)&items};
    return read_inputs(&input, 1, (tkm_input_options){0}, settings);
}

static void callbacks(void **state) {
    (void)state;
    const char *items[] = {"a", "", NULL, "\xFF", "bc", "end"};
    outcome results[] = {read_list(items, (tkm_pass_settings){1, .skips_errors = true}),
                         read_list(items, (tkm_pass_settings){.skips_errors = true}),
                         read_list((const char *[]){"ab", "c", "end"}, (tkm_pass_settings){0}),
                         read_list((const char *[]){"a", "bc", "end"}, (tkm_pass_settings){0}),
                         read_list((const char *[]){"a", "fail"}, (tkm_pass_settings){0})};
    for (size_t i = 0; i < 2; i++) {
        assert_documents(&results[i], tkm_bytes_of("[a][][bc]"), "callback");
        assert_int_equal(results[i].skipped, 2);
        assert_message(&results[i], "rows: row 3: the text is null");
    }
    assert_true(tkm_digest_equal(results[0].digest, results[1].digest));
    assert_false(tkm_digest_equal(results[2].digest, results[3].digest));
    assert_int_equal(results[4].status, TKM_ERR_IO);
    assert_message(&results[4], "rows: row 2: no connection");
    for (size_t i = 0; i < TKM_COUNT(results); i++) outcome_free(&results[i]);
}

static void a_file_that_changes_is_an_error(void **state) {
    (void)state;
    tkm_error error;
    tkm_corpus *corpus;
    tkm_pass *pass;
    tkm_chunk_reader *reader;
    const tkm_chunk *chunk;
    write_file("a.jsonl", tkm_bytes_of("{\"text\":\"a\"}\n{\"text\":\"b\"}\n"));
    assert_ok(tkm_corpus_open(&(tkm_input){"a.jsonl"}, 1, NULL, &corpus, &error), error);
    assert_ok(tkm_pass_new(corpus, &(tkm_pass_settings){1}, &pass, &error), error);
    assert_ok(tkm_chunk_reader_new(pass, &reader, &error), error);
    assert_ok(tkm_chunk_read(reader, &chunk, &error), error);
    assert_int_equal(truncate("a.jsonl", 13), 0);
    assert_fails(tkm_chunk_read(reader, &chunk, &error), error, TKM_ERR_MISMATCH, "changed");
    tkm_chunk_reader_free(reader);
    tkm_pass_free(pass);
    tkm_corpus_free(corpus);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(json_lines), cmocka_unit_test(json_arrays_and_values),
        cmocka_unit_test(tables),     cmocka_unit_test(plain_text),
        cmocka_unit_test(callbacks),  cmocka_unit_test(a_file_that_changes_is_an_error)};
    return cmocka_run_group_tests(tests, enter_scratch_folder, remove_scratch_folder);
}
