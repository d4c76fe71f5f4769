/* A compiled splitter against the general pre-tokenizer. The input is a text and then up to three
 * steps, with NUL between them. A step is a byte that chooses its behaviour, and a pattern. */
#include <stdlib.h>

#include "subjects.h"
#include "tokenizer/fast/split_table.h"

static tkm_bytes take_field(tkm_bytes *rest) {
    tkm_bytes field = {rest->data, strnlen(rest->data, rest->size)};
    *rest = tkm_bytes_slice(*rest, TKM_MIN(field.size + 1, rest->size), rest->size);
    return field;
}

static json_t *read_steps(tkm_bytes rest) {
    static const char *const behaviors[] = {"Isolated", "Removed", "MergedWithPrevious",
                                            "MergedWithNext", "Contiguous"};
    json_t *steps = json_array();
    while (rest.size > 0 && json_array_size(steps) < 3) {
        tkm_bytes step = take_field(&rest);
        if (step.size == 0 || (uint8_t)step.data[0] >= 0x80) continue;
        size_t choice = (uint8_t)step.data[0] - (size_t)'0';
        json_array_append_new(steps, json_pack("{ss s{ss%} ss sb}", "type", "Split", "pattern",
                                               "Regex", step.data + 1, step.size - 1, "behavior",
                                               behaviors[choice % 5], "invert", choice % 10 >= 5));
    }
    return json_pack("{ss so}", "type", "Sequence", "pretokenizers", steps);
}

static void compare(tkm_split_fn *split, const tkm_splitter *splitter, tkm_bytes text,
                    const tkm_words *words) {
    uint32_t ends[TKM_BATCH_ROOM];
    size_t word = 0;
    for (size_t base = 0; base < text.size; base = words->ranges[word - 1].end) {
        size_t count = split(splitter, tkm_bytes_slice(text, base, text.size), ends);
        for (size_t i = 0; i < count; i++)
            FUZZ_CHECK(word < words->count && words->ranges[word++].end == base + ends[i]);
    }
    FUZZ_CHECK(word == words->count);
}

static bool try_compiling(const tkm_pre_tokenizer *general, tkm_bytes text) {
    const tkm_split_steps *steps = tkm_pre_tokenizer_steps(general);
    tkm_automaton automaton = {0};
    tkm_splitter *splitter = calloc(1, sizeof *splitter);
    FUZZ_CHECK(splitter);
    bool is_compiled = tkm_automaton_build(&automaton, steps->data, steps->size, NULL) == TKM_OK &&
                       tkm_splitter_compile(splitter, &automaton, NULL) == TKM_OK;
    tkm_pre_tokenizer_scratch scratch = {0};
    tkm_words words;
    if (is_compiled && FUZZ_ACCEPTS(tkm_pre_tokenize(general, (tkm_aligned_text){text}, true,
                                                     &scratch, &words, &fuzz_error))) {
        FUZZ_MUST(tkm_splitter_finish(splitter, &fuzz_error));
        compare(splitter->split, splitter, text, &words);
        compare(tkm_split_by_table_scalar, splitter, text, &words);
    }
    tkm_pre_tokenizer_scratch_free(&scratch);
    tkm_splitter_free(splitter);
    tkm_automaton_free(&automaton);
    return is_compiled;
}

bool fuzz_target(tkm_bytes input) {
    if (input.size == 0 || !fuzz_is_utf8(input)) return false;
    tkm_bytes text = take_field(&input);
    json_t *json = read_steps(input);
    tkm_pre_tokenizer *general;
    bool accepted = FUZZ_ACCEPTS(tkm_pre_tokenizer_create(json, &general, &fuzz_error)) &&
                    try_compiling(general, text);
    tkm_pre_tokenizer_free(general);
    json_decref(json);
    return accepted;
}
