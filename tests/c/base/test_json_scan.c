/* Inputs are copied to blocks of their exact size, so that a sanitizer sees any read past them. */
#include <jansson.h>

#include "base/json_scan.h"
#include "random.h"
#include "testing.h"

static size_t below(size_t limit) {
    static uint64_t seed = 7;
    return next_random(&seed) % limit;
}

static char *exact_copy(tkm_bytes bytes, size_t lead) {
    char *copy = malloc(TKM_MAX(lead + bytes.size, 1));
    require(copy, "out of memory");
    memcpy(copy + lead, bytes.data, bytes.size);
    return copy;
}

static void draw(tkm_buffer *out, const char *const *parts, size_t choices, size_t count) {
    for (; count > 0; count--)
        assert_int_equal(tkm_buffer_printf(out, NULL, "%s", parts[below(choices)]), TKM_OK);
}

static tkm_status skip_all(tkm_bytes text, tkm_isa isa, tkm_error *error) {
    char *copy = exact_copy(text, 0);
    tkm_json json = tkm_json_start((tkm_bytes){copy, text.size}, isa, error);
    tkm_status status = tkm_json_skip(&json, NULL);
    if (status == TKM_OK) status = tkm_json_finish(&json);
    free(copy);
    return status;
}

static void the_grammar_is_janssons(void **state) {
    (void)state;
    static const char *const parts[] = {
        "[",        "]",   "[",  "]",  "{",  "}",  "\"k\":", ",",    ",",
        "\"a\\n\"", "0",   "12", "-",  ".5", "e",  "E+1",    "true", "false",
        "null",     "nul", " ",  "\n", "\f", "\"", ":",      "NaN"};
    tkm_buffer text = {0};
    size_t accepted = 0;
    for (size_t round = 0; round < 60000; round++) {
        text.size = 0;
        draw(&text, parts, TKM_COUNT(parts), 1 + below(6));
        json_error_t cause;
        json_t *value = json_loadb(text.data, text.size, JSON_DECODE_ANY, &cause);
        bool is_valid = value || json_error_code(&cause) == json_error_numeric_overflow;
        tkm_status status = skip_all(tkm_buffer_bytes(&text), TKM_ISA_SCALAR, NULL);
        require((status == TKM_OK) == is_valid || (is_valid && !value), "%s", text.data);
        accepted += status == TKM_OK;
        json_decref(value);
    }
    assert_true(accepted > 1000);
    tkm_buffer_free(&text);
}

static void compare_string(tkm_bytes text, tkm_isa isa, const json_t *expected) {
    tkm_buffer scratch = {0};
    char *copy = exact_copy(text, TKM_JSON_SLACK);
    tkm_json json = tkm_json_start((tkm_bytes){copy + TKM_JSON_SLACK, text.size}, isa, NULL);
    tkm_json again = json;
    tkm_bytes wanted = {json_string_value(expected), json_string_length(expected)}, got;
    require((tkm_json_string(&json, &scratch, &got) == TKM_OK) == !!expected, "%s", text.data);
    require(!expected || tkm_bytes_equal(got, wanted), "%s", text.data);
    got.data = copy;
    require((tkm_json_string_into(&again, copy, &got.size) == TKM_OK) == !!expected, "%s",
            text.data);
    require(!expected || (tkm_bytes_equal(got, wanted) && again.at == again.end), "%s", text.data);
    free(copy);
    tkm_buffer_free(&scratch);
}

static void strings_are_janssons_on_every_instruction_set(void **state) {
    (void)state;
    static const char *const parts[] = {
        /* Every other text begins with a long run of these five, which vectors undo. */
        "\\n", "\\t\\r", "\\\"", "\\/", "n", "a", " !#", "\x7F", "\xC2\xA2",
        "thirty-one bytes of plain text.", "\\\"", "\\\\", "\\/\\b\\f\\n\\r\\t", "\\u0000",
        "\\u007f\\u0080", "\\u07FF\\u0800", "\\uffff", "\\ud83c\\udf4b", "\\uDBFF\\uDFFF",
        /* Only some rounds draw these six. */
        "\\ud83c", "\\udf4b", "\\u12g4", "\\x", "\x1F", "\t"};
    tkm_buffer text = {0};
    for (size_t round = 0; round < 5000; round++) {
        text.size = 0;
        draw(&text, (const char *[]){"\""}, 1, 1);
        if (round % 2) draw(&text, parts, 5, below(120));
        draw(&text, parts, TKM_COUNT(parts) - (round % 3 ? 6 : 0), below(30));
        draw(&text, (const char *[]){"\""}, 1, 1);
        if (round % 7 == 0) text.size = 1 + below(text.size);
        json_t *expected = json_loadb(text.data, text.size, JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL);
        for (tkm_isa isa = TKM_ISA_SCALAR; isa <= TKM_ISA_AVX512; isa++) {
            if (tkm_isa_available(isa)) compare_string(tkm_buffer_bytes(&text), isa, expected);
        }
        json_decref(expected);
    }
    tkm_buffer_free(&text);
}

static void numbers_spans_and_places(void **state) {
    (void)state;
    tkm_error error;
    const char *text = "[18446744073709551615, {\"a\": [1]} ,\n18446744073709551616]";
    tkm_json json = tkm_json_start(tkm_bytes_of(text), TKM_ISA_SCALAR, &error);
    bool found;
    uint64_t value;
    tkm_bytes raw;
    assert_ok(tkm_json_enter(&json, TKM_JSON_ARRAY), error);
    assert_ok(tkm_json_next_item(&json, &found), error);
    assert_ok(tkm_json_unsigned(&json, &value), error);
    assert_true(value == UINT64_MAX);
    assert_ok(tkm_json_next_item(&json, &found), error);
    assert_ok(tkm_json_skip(&json, &raw), error);
    assert_true(tkm_bytes_is(raw, "{\"a\": [1]}"));
    assert_ok(tkm_json_next_item(&json, &found), error);
    assert_fails(tkm_json_unsigned(&json, &value), error, TKM_ERR_FORMAT, "whole number");
    assert_int_equal(tkm_json_line(&json), 2);
    assert_int_equal(text[tkm_json_offset(&json) - 1], '\n');
}

static void nesting_has_a_limit(void **state) {
    (void)state;
    char text[2 * TKM_JSON_MAX_DEPTH + 2];
    memset(text, '[', sizeof text / 2);
    memset(text + sizeof text / 2, ']', sizeof text / 2);
    tkm_error error;
    assert_ok(skip_all((tkm_bytes){text + 1, sizeof text - 2}, TKM_ISA_SCALAR, &error), error);
    assert_fails(skip_all((tkm_bytes){text, sizeof text}, TKM_ISA_SCALAR, &error), error,
                 TKM_ERR_LIMIT, "nested");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_grammar_is_janssons),
        cmocka_unit_test(strings_are_janssons_on_every_instruction_set),
        cmocka_unit_test(numbers_spans_and_places), cmocka_unit_test(nesting_has_a_limit)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
