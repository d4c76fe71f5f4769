#include <stdlib.h>

#include "random.h"
#include "testing.h"
#include "tokenizer/fast/split_table.h"
#include "unicode/utf8.h"

#define PICK(seed, list) (list)[next_random(seed) % TKM_COUNT(list)]

static void append(tkm_buffer *out, const char *text) {
    assert_int_equal(tkm_buffer_printf(out, NULL, "%s", text), TKM_OK);
}

static void random_pattern(uint64_t *seed, int depth, tkm_buffer *out) {
    static const char *const sets[] = {"a",      "b",     " ",       "\\s",     "\\S",
                                       "\\p{L}", "\\d",   "[ab\\n]", "\\p{Lu}", "[^\\s\\p{L}]",
                                       "'",      "(?i:s)"};
    static const char *const repeats[] = {"",     "",    "",   "+",  "+",  "*",  "?", "{1,3}",
                                          "{2,}", "{2}", "+?", "??", "++", "?+", "*+"};
    static const char *const checks[] = {"(?!\\S)", "(?=a)", "$", "\\z", "(?!a|\\d)", "(?>a{1,2})"};
    for (size_t alternatives = 1 + next_random(seed) % 3; alternatives > 0; alternatives--) {
        for (size_t items = 1 + next_random(seed) % 3; items > 0; items--) {
            if (depth == 0 && next_random(seed) % 8 == 0) {
                append(out, "(?:");
                random_pattern(seed, 1, out);
                append(out, ")");
            } else {
                append(out, PICK(seed, sets));
            }
            append(out, PICK(seed, repeats));
        }
        if (next_random(seed) % 4 == 0) append(out, PICK(seed, checks));
        if (alternatives > 1) append(out, "|");
    }
}

static json_t *split_stage(const char *regex, const char *behavior, bool inverts) {
    return json_pack("{ss s{ss} ss sb}", "type", "Split", "pattern", "Regex", regex, "behavior",
                     behavior, "invert", inverts);
}

static json_t *random_stages(uint64_t *seed) {
    static const char *const behaviors[] = {"Isolated",          "Isolated",       "Isolated",
                                            "Removed",           "MergedWithNext", "Contiguous",
                                            "MergedWithPrevious"};
    json_t *stages = json_array();
    for (size_t count = 1 + (next_random(seed) % 3 == 0); count > 0; count--) {
        tkm_buffer regex = {0};
        random_pattern(seed, 0, &regex);
        if (next_random(seed) % 4 == 0) append(&regex, "|\\s+|\\S");
        json_array_append_new(
            stages, split_stage(regex.data, PICK(seed, behaviors), next_random(seed) % 3 == 0));
        tkm_buffer_free(&regex);
    }
    if (next_random(seed) % 8 == 0)
        json_array_append_new(stages,
                              json_pack("{ss sb}", "type", "Digits", "individual_digits", 0));
    return json_pack("{ss so}", "type", "Sequence", "pretokenizers", stages);
}

static void random_text(uint64_t *seed, tkm_buffer *text) {
    static const char *const atoms[] = {"a", "b", " ",      "\n",     "S",      "s",         "1",
                                        "'", ".", "\u00E9", "\u3000", "\u0967", "\U00010400"};
    const char *kinds[6];
    for (size_t i = 0; i < TKM_COUNT(kinds); i++) kinds[i] = PICK(seed, atoms);
    text->size = 0;
    for (size_t runs = 1 + next_random(seed) % (next_random(seed) % 6 ? 12 : 1200); runs > 0;
         runs--) {
        const char *atom = PICK(seed, kinds);
        for (size_t count = next_random(seed) % 99 ? 1 : 12; count > 0; count--) append(text, atom);
    }
}

static bool build(const tkm_pre_tokenizer *general, tkm_automaton *automaton) {
    const tkm_split_steps *steps = tkm_pre_tokenizer_steps(general);
    return tkm_automaton_build(automaton, steps->data, steps->size, NULL) == TKM_OK;
}

/* Whether `text` is split into the `count` words at `words`. */
static bool splits_into(tkm_split_fn *split, const tkm_splitter *splitter, tkm_bytes text,
                        const tkm_text_range *words, size_t count) {
    uint32_t ends[TKM_BATCH_ROOM];
    size_t word = 0;
    for (size_t base = 0; base < text.size; base = words[word - 1].end) {
        size_t found = split(splitter, tkm_bytes_slice(text, base, text.size), ends);
        for (size_t i = 0; i < found; i++)
            if (word == count || words[word++].end != base + ends[i]) return false;
    }
    return word == count;
}

static bool agrees(const tkm_splitter *splitter, tkm_bytes text, tkm_words words) {
    if (!splits_into(splitter->split, splitter, text, words.ranges, words.count) ||
        !splits_into(tkm_split_by_table_scalar, splitter, text, words.ranges, words.count))
        return false;
    /* Each place where the table allows a cut ends a word, and leaves those before it alone. */
    unsigned before = 0;
    for (size_t at = 0, word = 0; at < TKM_MIN(text.size, (size_t)40);) {
        size_t place = at;
        unsigned after = tkm_splitter_class(splitter, tkm_utf8_next(text.data, &at));
        while (words.ranges[word].end <= place) word++;
        if (place > 0 && splitter->table->cuts[before] >> after & 1 &&
            !splits_into(splitter->split, splitter, (tkm_bytes){text.data, place}, words.ranges,
                         word))
            return false;
        before = after;
    }
    return true;
}

static void random_patterns_split_as_the_general_pre_tokenizer_does(void **state) {
    (void)state;
    uint64_t seed = 1;
    size_t compiled = 0;
    tkm_buffer text = {0};
    tkm_pre_tokenizer_scratch scratch = {0};
    for (int round = 0; round < 600; round++) {
        json_t *json = random_stages(&seed);
        tkm_pre_tokenizer *general;
        tkm_automaton automaton = {0};
        tkm_splitter *splitter = calloc(1, sizeof *splitter);
        require(splitter, "out of memory");
        bool is_compiled = tkm_pre_tokenizer_create(json, &general, NULL) == TKM_OK &&
                           build(general, &automaton) &&
                           tkm_splitter_compile(splitter, &automaton, NULL) == TKM_OK;
        if (is_compiled) assert_int_equal(tkm_splitter_finish(splitter, NULL), TKM_OK);
        compiled += is_compiled;
        for (int i = 0; is_compiled && i < 40; i++) {
            random_text(&seed, &text);
            tkm_aligned_text input = {tkm_buffer_bytes(&text)};
            tkm_words words;
            if (tkm_pre_tokenize(general, input, true, &scratch, &words, NULL) == TKM_OK &&
                !agrees(splitter, input.text, words))
                fail_msg("%s splits \"%s\" otherwise", json_dumps(json, 0), text.data);
        }
        tkm_splitter_free(splitter);
        tkm_automaton_free(&automaton);
        tkm_pre_tokenizer_free(general);
        json_decref(json);
    }
    assert_in_range(compiled, 200, 600);
    tkm_pre_tokenizer_scratch_free(&scratch);
    tkm_buffer_free(&text);
}

static void automata_are_equal_when_they_split_alike(void **state) {
    (void)state;
    static const struct {
        const char *patterns[2];
        bool are_equal;
    } cases[] = {{{"\\s*[\\r\\n]+|\\s+", "\\s*[\\n\\r]|\\s++"}, true},
                 {{"(?i:'s|'ll)", "'(?:[sS\u017F]|[lL]{2})"}, true},
                 {{"a|ab", "a"}, true},
                 {{"ab|a", "a"}, false},
                 {{"\\d{1,3}", "\\d{1,2}"}, false},
                 {{"\\p{L}+", "[\\p{L}\\x{1F642}]+"}, false}};
    for (size_t i = 0; i < TKM_COUNT(cases); i++) {
        tkm_automaton automata[2] = {0};
        for (size_t side = 0; side < 2; side++) {
            json_t *json = split_stage(cases[i].patterns[side], "Isolated", false);
            tkm_pre_tokenizer *general;
            assert_int_equal(tkm_pre_tokenizer_create(json, &general, NULL), TKM_OK);
            assert_true(build(general, &automata[side]));
            tkm_pre_tokenizer_free(general);
            json_decref(json);
        }
        assert_int_equal(tkm_automata_equal(&automata[0], &automata[1]), cases[i].are_equal);
        assert_int_equal(tkm_automata_equal(&automata[1], &automata[0]), cases[i].are_equal);
        tkm_automaton_free(&automata[0]);
        tkm_automaton_free(&automata[1]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_patterns_split_as_the_general_pre_tokenizer_does),
        cmocka_unit_test(automata_are_equal_when_they_split_alike)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
