#include "testing.h"
#include "tokenizer/finder.h"

#define MAX_STRINGS 24
#define MAX_STRING_SIZE 5

static uint32_t draw(uint64_t *seed, uint32_t limit) {
    *seed = *seed * UINT64_C(6364136223846793005) + 1;
    return (uint32_t)(*seed >> 33) % limit;
}

/* Bytes that share halves, so that the filter's buckets overlap. */
static void fill(char *text, size_t size, uint64_t *seed) {
    static const char alphabet[] = "ab<, \n\0\xE2\x96\x81\xFFqrAB";
    for (size_t i = 0; i < size; i++) text[i] = alphabet[draw(seed, sizeof alphabet - 1)];
}

static tkm_match search_plainly(const tkm_bytes *strings, size_t count, tkm_bytes text,
                                size_t from) {
    for (size_t at = from; at < text.size; at++) {
        tkm_match best = {at, at, TKM_NO_ID};
        for (uint32_t i = 0; i < count; i++) {
            if (at + strings[i].size > best.end &&
                tkm_bytes_starts_with(tkm_bytes_slice(text, at, text.size), strings[i]))
                best = (tkm_match){at, at + strings[i].size, i};
        }
        if (best.value != TKM_NO_ID) return best;
    }
    return (tkm_match){text.size, text.size, TKM_NO_ID};
}

static tkm_match search(const tkm_finder *finder, tkm_bytes text, size_t from) {
    for (size_t at = tkm_finder_skip(finder, text, from); at < text.size;
         at = tkm_finder_skip(finder, text, at + 1)) {
        tkm_match match;
        if (tkm_finder_match_at(finder, text, at, &match)) return match;
    }
    return (tkm_match){text.size, text.size, TKM_NO_ID};
}

static void compare_on_random_text(const tkm_finder *finder, const tkm_bytes *strings, size_t count,
                                   uint64_t *seed) {
    /* Allocated to size, so that a sanitizer sees any read past the end. */
    size_t size = 1 + draw(seed, 130);
    char *text = malloc(size);
    require(text, "out of memory");
    fill(text, size, seed);
    for (size_t from = 0; from <= size; from++) {
        tkm_match expected = search_plainly(strings, count, (tkm_bytes){text, size}, from);
        tkm_match found = search(finder, (tkm_bytes){text, size}, from);
        assert_int_equal(found.begin, expected.begin);
        assert_int_equal(found.end, expected.end);
        assert_int_equal(found.value, expected.value);
    }
    free(text);
}

static void every_variant_finds_the_leftmost_longest_string(void **state) {
    (void)state;
    uint64_t seed = 1;
    for (int round = 0; round < 600; round++) {
        char storage[MAX_STRINGS][MAX_STRING_SIZE];
        tkm_bytes strings[MAX_STRINGS];
        size_t count = draw(&seed, round % 2 ? 3 : MAX_STRINGS);
        tkm_finder finder;
        tkm_error error;
        assert_ok(tkm_finder_init(&finder, count, &error), error);
        for (uint32_t i = 0; i < count; i++) {
            strings[i] = (tkm_bytes){storage[i], 1 + draw(&seed, MAX_STRING_SIZE)};
            fill(storage[i], strings[i].size, &seed);
            assert_ok(tkm_finder_add(&finder, strings[i], i, &error), error);
        }
        compare_on_random_text(&finder, strings, count, &seed);
        finder.scan = tkm_pair_filter_scalar;
        compare_on_random_text(&finder, strings, count, &seed);
        tkm_finder_free(&finder);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_variant_finds_the_leftmost_longest_string),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
