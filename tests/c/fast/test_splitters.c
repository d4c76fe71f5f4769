#include <stdlib.h>

#include "base/buffer.h"
#include "random.h"
#include "testing.h"
#include "tokenizer/fast/splitter.h"

/* One or more of each class that a rule tells apart, in every size of character. */
static const char *const atoms[] = {
    " ",        " ",      " ",          "\n",     "\r",         "\t",         "\u00A0", "\u3000",
    "\xC2\x85", "a",      "e",          "s",      "l",          "r",          "A",      "S",
    "L",        "\u00E9", "\u00C9",     "\u017F", "\u01C5",     "\u02B0",     "\u4E2D", "\u3042",
    "\u30FB",   "\u3099", "\u3040",     "\u0301", "\U00010400", "\U00020000", "1",      "7",
    "\u00B2",   "\u0967", "\U0001D7D8", "'",      "'",          "'s",         "'LL",    "'re",
    "/",        ".",      "!",          "\u2019", "\u2764",     "\U0001F642", "\x01",   "\u200B"};

static void random_text(uint64_t *seed, tkm_buffer *text) {
    /* Few kinds at a time, so that runs and rare neighbours are common. */
    const char *kinds[12];
    size_t kind_count = 2 + next_random(seed) % (TKM_COUNT(kinds) - 1);
    for (size_t i = 0; i < kind_count; i++) kinds[i] = atoms[next_random(seed) % TKM_COUNT(atoms)];
    text->size = 0;
    for (size_t runs = 1 + next_random(seed) % 120; runs > 0; runs--) {
        const char *atom = kinds[next_random(seed) % kind_count];
        for (size_t count = next_random(seed) % 40 ? 1 : 1 + next_random(seed) % 70; count > 0;
             count--)
            assert_int_equal(tkm_buffer_append(text, atom, strlen(atom), NULL), TKM_OK);
    }
}

static void check_against_plain_matching(tkm_split_fn *split, const tkm_splitter *splitter,
                                         tkm_bytes text) {
    uint32_t ends[TKM_BATCH_ROOM];
    for (size_t base = 0, at = 0; base < text.size; base = at) {
        size_t count = split(splitter, tkm_bytes_slice(text, base, text.size), ends);
        for (size_t i = 0; i < count; i++) {
            size_t start = at;
            at = tkm_match_piece(splitter, text, start);
            if (base + ends[i] != at)
                fail_msg("rule %d: the piece at %zu ends at %zu, not %zu, in \"%.*s\"",
                         splitter->rule, start, base + ends[i], at, (int)text.size, text.data);
        }
    }
}

static void every_instruction_set_splits_as_plain_matching_does(void **state) {
    (void)state;
    tkm_split_fn *variants[] = {
        [TKM_ISA_SCALAR] = tkm_split_scalar,
#if defined(__x86_64__)
        [TKM_ISA_AVX2] = tkm_split_avx2,
        [TKM_ISA_AVX512] = tkm_split_avx512,
#elif defined(__aarch64__)
        [TKM_ISA_NEON] = tkm_split_neon,
#endif
    };
    uint64_t seed = 1;
    tkm_buffer text = {0};
    for (int setting = 0; setting < 2 * (TKM_SPLIT_NEIGHBOURS + 1); setting++) {
        tkm_splitter *splitter = calloc(1, sizeof *splitter);
        require(splitter, "out of memory");
        splitter->rule = (tkm_split_rule)(setting / 2);
        splitter->groups_digits = setting % 2 || splitter->rule == TKM_SPLIT_DEEPSEEK;
        splitter->has_contractions = setting % 2;
        tkm_splitter_classify(splitter);
        for (size_t c = 0; splitter->rule == TKM_SPLIT_NEIGHBOURS && c <= UINT16_MAX; c++)
            splitter->classes[c] = (uint8_t)(next_random(&seed) % (1 << 2 * TKM_CUT_KINDS));
        assert_int_equal(tkm_splitter_finish(splitter, NULL), TKM_OK);
        for (int round = 0; round < 10000; round++) {
            random_text(&seed, &text);
            /* An exact copy lets the sanitizer see any read past the end. */
            char *exact = malloc(text.size);
            require(exact && text.data, "out of memory");
            memcpy(exact, text.data, text.size);
            for (size_t isa = 0; isa < TKM_COUNT(variants); isa++) {
                if (!tkm_isa_available((tkm_isa)isa)) continue;
                check_against_plain_matching(variants[isa], splitter,
                                             (tkm_bytes){exact, text.size});
            }
            free(exact);
        }
        free(splitter);
    }
    tkm_buffer_free(&text);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_instruction_set_splits_as_plain_matching_does)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
