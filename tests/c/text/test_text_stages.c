#include "testing.h"

#include "random.h"
#include "tokenizer/normalize/normalizer.h"
#include "tokenizer/split/byte_alphabet.h"

#define JSON(...) #__VA_ARGS__

static tkm_error error;

static tkm_normalizer *normalizer_of(const char *text) {
    json_t *json = json_loads(text, 0, NULL);
    tkm_normalizer *normalizer;
    assert_non_null(json);
    assert_ok(tkm_normalizer_create(json, &normalizer, &error), error);
    json_decref(json);
    return normalizer;
}

static const char *const normalizers[] = {
    JSON({"type" : "NFC"}),
    JSON({"type" : "NFKD"}),
    JSON({"type" : "Lowercase"}),
    JSON({"clean_text" : true, "handle_chinese_chars" : true, "lowercase" : true}),
    JSON({"pattern" : {"Regex" : "\\s+"}, "content" : " "}),
    JSON({"pattern" : {"Regex" : " {2,}"}, "content" : "_"}),
    JSON({"pattern" : {"String" : "ee"}, "content" : ""}),
    /* One rule, U+0001 to "<>", in a trie of four units. */
    JSON({"precompiled_charsmap" : "EAAAAAAAAAABDQAAAAAAgAAAAAA8PgA="}),
    JSON({
        "normalizers" :
            [ {"type" : "NFKC"}, {"strip_left" : true, "strip_right" : true}, {"type" : "Nmt"} ]
    }),
};

/* In a block of its exact size, so that a sanitizer sees any read past it. */
static tkm_bytes random_text(uint64_t *seed) {
    static const uint32_t characters[] = {'e',    'E',    ' ',    ' ',     '\n',   '\r',
                                          0,      1,      0xE9,   0x130,   0x301,  0x323,
                                          0x600,  0x94D,  0x1100, 0x1161,  0xAC01, 0x3000,
                                          0x4E2D, 0xFDFA, 0x302E, 0x10400, 0x1F600};
    size_t count = next_random(seed) % (next_random(seed) % 16 ? 80 : 2500), size = 0;
    size_t first = next_random(seed), kinds = 1 + next_random(seed) % TKM_COUNT(characters);
    char text[2500 * TKM_UTF8_MAX_SIZE];
    while (count-- > 0)
        size += tkm_utf8_encode(
            characters[(first + next_random(seed) % kinds) % TKM_COUNT(characters)], text + size);
    char *copy = malloc(TKM_MAX(size, 1));
    require(copy, "out of memory");
    return (tkm_bytes){memcpy(copy, text, size), size};
}

/* Where `tuned` has none, each character is aligned to itself. */
static bool have_equal_alignments(tkm_aligned_text tuned, tkm_aligned_text plain) {
    tkm_alignment own = {0};
    for (uint32_t i = 0; i < plain.text.size; i++) {
        if (i == own.end) own = (tkm_alignment){i, i + (uint32_t)tkm_utf8_size(plain.text.data[i])};
        tkm_alignment found = tuned.alignments ? tuned.alignments[i] : own;
        if (found.begin != plain.alignments[i].begin || found.end != plain.alignments[i].end)
            return false;
    }
    return true;
}

static void the_tuned_way_gives_the_plain_way_s_text(void **state) {
    (void)state;
    static const char *const isas[] = {"scalar", "avx2"};
    tkm_normalizer_scratch scratch[2] = {0};
    uint64_t seed = 1;
    for (tkm_isa isa = 0; isa < TKM_COUNT(isas) && tkm_isa_available(isa); isa++) {
        setenv("TOKENMILL_ISA", isas[isa], 1);
        for (size_t i = 0; i < TKM_COUNT(normalizers); i++) {
            tkm_normalizer *normalizer = normalizer_of(normalizers[i]);
            for (int round = 0; round < 500; round++) {
                tkm_bytes text = random_text(&seed), tuned;
                tkm_aligned_text plain;
                assert_ok(
                    tkm_normalize(normalizer, text, TKM_NORMALIZE_WHOLE, scratch, &tuned, &error),
                    error);
                assert_ok(tkm_normalize_aligned(normalizer, text, TKM_NORMALIZE_WHOLE, scratch + 1,
                                                &plain, &error),
                          error);
                require(tkm_bytes_equal(tuned, plain.text), "%s, %s, round %d", isas[isa],
                        normalizers[i], round);
                tkm_aligned_text located;
                assert_ok(tkm_normalize_located(normalizer, text, TKM_NORMALIZE_WHOLE, scratch,
                                                &located, &error),
                          error);
                require(tkm_bytes_equal(located.text, plain.text) &&
                            have_equal_alignments(located, plain),
                        "alignments: %s, %s, round %d", isas[isa], normalizers[i], round);
                free((void *)text.data);
            }
            tkm_normalizer_free(normalizer);
        }
    }
    unsetenv("TOKENMILL_ISA");
    tkm_normalizer_scratch_free(scratch);
    tkm_normalizer_scratch_free(scratch + 1);
}

static tkm_bytes normalized(const char *json, tkm_bytes text, tkm_normalize_mode mode,
                            void **state) {
    tkm_normalizer *normalizer = normalizer_of(json);
    assert_ok(tkm_normalize(normalizer, text, mode, *state, &text, &error), error);
    tkm_normalizer_free(normalizer);
    return text;
}

static void unchanged_text_is_not_copied(void **state) {
    tkm_bytes text = tkm_bytes_of("plain words, \xD0\xB4\xD0\xB0 \xF0\x9F\x98\x80");
    for (size_t i = 0; i < TKM_COUNT(normalizers); i++)
        assert_ptr_equal(normalized(normalizers[i], text, TKM_NORMALIZE_WHOLE, state).data,
                         text.data);
}

static void prepend_is_left_out_after_a_cut(void **state) {
    const char *json = JSON({"normalizers" : [ {"prepend" : "_"}, {"type" : "Lowercase"} ]});
    assert_true(
        tkm_bytes_is(normalized(json, tkm_bytes_of("A"), TKM_NORMALIZE_WHOLE, state), "_a"));
    assert_true(
        tkm_bytes_is(normalized(json, tkm_bytes_of("A"), TKM_NORMALIZE_AFTER_CUT, state), "a"));
}

static tkm_buffer repeated(const char *unit, size_t size) {
    tkm_buffer text = {0};
    while (text.size < size) assert_ok(tkm_buffer_append(&text, unit, strlen(unit), &error), error);
    return text;
}

/* The long inputs here and below would take hours in quadratic time. */
static void a_million_marks_are_put_in_order(void **state) {
    tkm_buffer text = repeated("\xCC\x81\xCC\xA3", 2 * TKM_MIB);
    tkm_bytes sorted =
        normalized(normalizers[0], tkm_buffer_bytes(&text), TKM_NORMALIZE_WHOLE, state);
    assert_int_equal(sorted.size, text.size);
    assert_memory_equal(sorted.data + sorted.size / 2 - 2, "\xCC\xA3\xCC\x81", 4);
    tkm_buffer_free(&text);
}

static void long_runs_match_whole(void **state) {
    (void)state;
    static const char llama3[] =
        "(?i:'s|'t)|[^\\r\\n\\p{L}\\p{N}]?\\p{L}+|\\p{N}{1,3}| ?[^\\s\\p{L}"
        "\\p{N}]+[\\r\\n]*|\\s*[\\r\\n]+|\\s+(?!\\S)|\\s+";
    static const struct {
        const char *regex, *unit;
    } cases[] = {{llama3, "a"},
                 {llama3, " "},
                 {llama3, "\xD0\xB4"},
                 {"[\\p{Lu}\\p{M}]*[\\p{Ll}\\p{M}]+|\\p{Lu}+", "A"},
                 {"\\p{N}{1,3}+", "1"}};
    tkm_pattern_scratch scratch = {0};
    for (size_t i = 0; i < TKM_COUNT(cases); i++) {
        tkm_buffer text = repeated(cases[i].unit, 10 * TKM_MIB);
        tkm_pattern *pattern;
        assert_ok(tkm_pattern_from_regex(tkm_bytes_of(cases[i].regex), &pattern, &error), error);
        assert_ok(tkm_pattern_find_all(pattern, tkm_buffer_bytes(&text), &scratch, &error), error);
        assert_int_equal(scratch.matches.size, 1);
        assert_int_equal(scratch.matches.data[0].end - scratch.matches.data[0].begin, text.size);
        tkm_pattern_free(pattern);
        tkm_buffer_free(&text);
    }
    tkm_pattern_scratch_free(&scratch);
}

static void the_byte_alphabet_maps_both_ways(void **state) {
    (void)state;
    size_t members = 0;
    for (uint32_t character = 0; character < 0x400; character++) {
        int byte = tkm_character_to_byte(character);
        members += byte >= 0;
        if (byte >= 0) assert_int_equal(tkm_byte_to_character((uint8_t)byte), character);
    }
    assert_int_equal(members, 256);
}

int main(void) {
    tkm_normalizer_scratch scratch = {0};
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_tuned_way_gives_the_plain_way_s_text),
        cmocka_unit_test_prestate(unchanged_text_is_not_copied, &scratch),
        cmocka_unit_test_prestate(prepend_is_left_out_after_a_cut, &scratch),
        cmocka_unit_test_prestate(a_million_marks_are_put_in_order, &scratch),
        cmocka_unit_test(long_runs_match_whole),
        cmocka_unit_test(the_byte_alphabet_maps_both_ways),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    tkm_normalizer_scratch_free(&scratch);
    return failures;
}
