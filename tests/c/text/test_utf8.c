#include "testing.h"

#include "random.h"
#include "unicode/utf8.h"

static void every_scalar_value_round_trips(void **state) {
    (void)state;
    for (uint32_t value = 0; value < TKM_CODE_POINT_COUNT; value++) {
        char bytes[TKM_UTF8_MAX_SIZE];
        size_t size = tkm_utf8_encode(value, bytes), offset = 0, checked;
        bool is_surrogate = value >= 0xD800 && value <= 0xDFFF;
        require((tkm_utf8_check((tkm_bytes){bytes, size}, &checked) == TKM_UTF8_VALID) !=
                        is_surrogate &&
                    tkm_utf8_next(bytes, &offset) == value && offset == size &&
                    tkm_utf8_previous(bytes, &offset) == value && offset == 0,
                "U+%04X", value);
    }
}

#define FFFD "\xEF\xBF\xBD"

static void repair_replaces_the_longest_start_of_each_bad_character(void **state) {
    (void)state;
    static const struct {
        const char *text, *repaired;
    } cases[] = {{"", ""},
                 {"\xF0\x9F\x99z", FFFD "z"},
                 {"z\xE2\x82", "z" FFFD},
                 {"\xC0\x80", FFFD FFFD},
                 {"\xE0\x9F\x80", FFFD FFFD FFFD},
                 {"\xED\xA0\x80", FFFD FFFD FFFD},
                 {"\xF4\x90\xC3\xA9", FFFD FFFD "\xC3\xA9"}};
    tkm_error error;
    for (size_t i = 0; i < TKM_COUNT(cases); i++) {
        tkm_buffer out = {0};
        assert_ok(tkm_utf8_repair(TKM_ISA_SCALAR, tkm_bytes_of(cases[i].text), &out, &error),
                  error);
        require(tkm_bytes_is(tkm_buffer_bytes(&out), cases[i].repaired), "case %zu", i);
        tkm_buffer_free(&out);
    }
}

static void compare_validators(const char *text, size_t size) {
    tkm_bytes bytes = {text, size};
    assert_int_equal(tkm_utf8_valid_prefix(TKM_ISA_AVX2, bytes),
                     tkm_utf8_valid_prefix(TKM_ISA_SCALAR, bytes));
}

static void the_vector_validator_finds_the_same_offset(void **state) {
    (void)state;
    char text[200 + TKM_UTF8_MAX_SIZE];
    for (unsigned pair = 0; pair < 0x10000; pair++) {
        for (size_t continuations = 0; continuations < 3; continuations++) {
            size_t place = 60 + pair % 5;
            memset(text, 'a', sizeof text);
            memcpy(text + place, &pair, 2);
            memset(text + place + 2, 0x80, continuations);
            compare_validators(text, 130);
        }
    }
    static const uint32_t characters[] = {'a', 0xE9, 0x800, 0xD7FF, 0x10000, 0x10FFFF};
    uint64_t seed = 1;
    for (int round = 0; round < 20000; round++) {
        size_t size = next_random(&seed) % 200,
               kinds = 1 + next_random(&seed) % TKM_COUNT(characters);
        for (size_t at = 0; at <= size;)
            at += tkm_utf8_encode(characters[next_random(&seed) % kinds], text + at);
        if (round % 2) text[next_random(&seed) % (size + 1)] = (char)next_random(&seed);
        compare_validators(text, size);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_scalar_value_round_trips),
        cmocka_unit_test(repair_replaces_the_longest_start_of_each_bad_character),
    };
    const struct CMUnitTest avx2_tests[] = {
        cmocka_unit_test(the_vector_validator_finds_the_same_offset),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    if (tkm_isa_available(TKM_ISA_AVX2)) failures += cmocka_run_group_tests(avx2_tests, NULL, NULL);
    return failures;
}
