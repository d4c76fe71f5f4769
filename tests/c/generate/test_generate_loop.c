#include "base/buffer.h"
#include "generate/toy_model.h"
#include "tokenmill/tokenizer_load.h"

static tkm_tokenizer *tokenizer;
static tkm_error error;

static const uint32_t letters[] = {'a', 'b', 'c', 'd', 'e', 'f', 'g', 'h', 'i', 'j', 'k', 'l'};
static const tkm_span spans[] = {
    {2, letters}, {9, letters + 1}, {5, letters + 2}, {1, letters + 3}};
static const tkm_prompt prompts[] = {{spans, 1}, {spans + 1, 1}, {spans + 2, 1}, {spans + 3, 1}};

static tkm_generation *run(const tkm_backend *backend, const tkm_prompt *list, size_t count,
                           const tkm_generate_options *options) {
    tkm_generation *result;
    assert_ok(tkm_generate(backend, tokenizer, list, count, options, &result, &error), error);
    return result;
}

static tkm_generation *run_toy(toy_model *model, const tkm_prompt *list, size_t count,
                               const tkm_generate_options *options) {
    tkm_backend backend = toy_backend(model);
    return run(&backend, list, count, options);
}

static const tkm_passage *output_of(const tkm_generation *result, size_t row) {
    return tkm_generation_row(result, row)->output;
}

static void assert_same_ids(const tkm_passage *a, const tkm_passage *b) {
    assert_int_equal(a->count, b->count);
    assert_memory_equal(a->ids, b->ids, a->count * sizeof *a->ids);
}

static void assert_text(tkm_bytes text, const char *expected) {
    require(tkm_bytes_is(text, expected), "\"%.*s\" is not \"%s\"", TKM_SHOW(text), expected);
}

static void each_row_has_its_own_budget_and_then_leaves(void **state) {
    (void)state;
    toy_model model = {0};
    tkm_generation *result = run_toy(&model, prompts, 4, NULL);
    for (size_t row = 0; row < 4; row++) assert_int_equal(output_of(result, row)->count, 64);
    assert_null(tkm_generation_row(result, 4));
    tkm_generation_free(result);

    model = (toy_model){0};
    tkm_backend backend = toy_backend(&model);
    backend.context_length = 12;
    tkm_generate_options options = TKM_GENERATE_OPTIONS_INIT;
    options.budgets = (size_t[]){0, 7, 7, 2};
    result = run(&backend, prompts, 4, &options);
    static const size_t counts[] = {0, 3, 7, 2};
    for (size_t row = 0; row < 4; row++) {
        assert_int_equal(output_of(result, row)->count, counts[row]);
        assert_string_equal(tkm_finish_name(tkm_generation_row(result, row)->finish),
                            row == 1 ? "context" : "length");
    }
    assert_int_equal(model.rows_stepped, 2 + 6 + 1);
    tkm_generation_free(result);
}

static void rows_with_longer_audio_keep_their_ends(void **state) {
    (void)state;
    const tkm_span one[] = {{2, letters}, {3, NULL, "clip"}, {1, letters}};
    const tkm_span two[] = {{40, NULL, "clip"}, {2, letters}, {17, NULL, "clip"}};
    const tkm_prompt list[] = {{one, 3}, {two, 3}, prompts[0]};
    toy_model model = {edit_by_script, "the whole answer"};
    tkm_generation *result = run_toy(&model, list, 3, NULL);
    for (size_t row = 0; row < 3; row++) {
        assert_text(output_of(result, row)->text, "the whole answer");
        assert_int_equal(tkm_generation_row(result, row)->finish, TKM_FINISH_EOS);
    }
    const tkm_generated *second = tkm_generation_row(result, 1);
    assert_int_equal(second->embedding_count, 2);
    assert_memory_equal(second->embedding_lengths, ((size_t[]){40, 17}), 2 * sizeof(size_t));
    assert_int_equal(second->prompt->count, 59);
    assert_int_equal(second->prompt->ids[39], TKM_NO_ID);
    assert_text(second->prompt->text, "ab");
    tkm_generation_free(result);
}

static void a_seed_gives_the_same_draws_in_any_batch(void **state) {
    (void)state;
    tkm_sampling sampling = TKM_SAMPLING_INIT;
    sampling.top_p = 0.7;
    tkm_generate_options options = TKM_GENERATE_OPTIONS_INIT;
    options.sampling = &sampling;
    options.eos_ids = letters;
    options.eos_count = 8;
    toy_model model = {0};
    options.seeds = (uint64_t[]){7};
    options.seed_count = 1;
    tkm_generation *together = run_toy(&model, prompts, 4, &options);
    options.batch_size = 3;
    tkm_generation *in_batches = run_toy(&model, prompts, 4, &options);
    assert_int_equal(model.prefills, 3);
    for (size_t row = 0; row < 4; row++) {
        tkm_generation *alone = run_toy(&model, prompts + row, 1, &options);
        assert_same_ids(output_of(alone, 0), output_of(together, row));
        assert_same_ids(output_of(alone, 0), output_of(in_batches, row));
        tkm_generation_free(alone);
    }
    tkm_generation_free(together);
    tkm_generation_free(in_batches);

    /* Without a seed each row gets its own, and reports it. */
    options.seed_count = options.eos_count = 0;
    tkm_generation *unseeded = run_toy(&model, (tkm_prompt[]){prompts[0], prompts[0]}, 2, &options);
    assert_memory_not_equal(output_of(unseeded, 0)->ids, output_of(unseeded, 1)->ids, 64 * 4);
    options.seeds = &tkm_generation_row(unseeded, 1)->seed;
    options.seed_count = 1;
    tkm_generation *again = run_toy(&model, prompts, 1, &options);
    assert_same_ids(output_of(again, 0), output_of(unseeded, 1));
    tkm_generation_free(again);
    tkm_generation_free(unseeded);
}

/* In falling order: padding past the tokenizer, EOS, then 'a', 'b', 'c' and so on. */
static void edit_to_negative_ranks(const toy_model *model, const toy_row *row, float *logits) {
    (void)model, (void)row;
    for (size_t id = 0; id < TOY_VOCAB; id++) logits[id] = id > TOY_EOS ? 9 : -100;
    for (size_t i = 0; i < TKM_COUNT(letters); i++) logits[letters[i]] = -2 - (float)i / 16;
    logits[TOY_EOS] = -1;
}

static void the_penalty_punishes_negative_logits_with_or_without_logprobs(void **state) {
    (void)state;
    tkm_sampling sampling = TKM_SAMPLING_INIT;
    sampling.temperature = 0;
    sampling.repetition_penalty = 2;
    tkm_generate_options options = TKM_GENERATE_OPTIONS_INIT;
    options.sampling = &sampling;
    options.min_new_tokens = 4;
    for (options.flags = 0; options.flags <= TKM_GENERATE_LOGPROBS; options.flags++) {
        tkm_generation *result =
            run_toy(&(toy_model){edit_to_negative_ranks}, prompts, 1, &options);
        assert_text(output_of(result, 0)->text, "cdef");
        assert_int_equal(output_of(result, 0)->ids[4], TOY_EOS);
        tkm_generation_free(result);
    }
}

static void suppressed_tokens_are_never_chosen(void **state) {
    (void)state;
    tkm_sampling sampling = TKM_SAMPLING_INIT;
    sampling.greedy = true;
    sampling.suppressed = (uint32_t[]){TOY_EOS, 'a', 99999};
    sampling.suppressed_count = 3;
    tkm_generate_options options = {sizeof options, 3, .sampling = &sampling,
                                    .suppressed_first = letters + 1, .suppressed_first_count = 2};
    tkm_generation *result = run_toy(&(toy_model){edit_to_negative_ranks}, prompts, 1, &options);
    assert_text(output_of(result, 0)->text, "dbb");
    tkm_generation_free(result);
}

static void edit_to_nan(const toy_model *model, const toy_row *row, float *logits) {
    (void)model;
    if (row->index == 2 && row->length == row->prompt_length + 3) logits[77] = NAN;
}

static void faults_name_their_prompt(void **state) {
    (void)state;
    toy_model model = {edit_to_nan};
    tkm_backend backend = toy_backend(&model);
    tkm_generation *result;
#define GENERATE(list, count, options)                                                             \
    tkm_generate(&backend, tokenizer, list, count, options, &result, &error)
    assert_fails(GENERATE(prompts, 4, NULL), error, TKM_ERR_FORMAT,
                 "prompt 3 of 4: new token 4: the logit of token 77 is NaN");
    assert_null(result);
    model = (toy_model){.is_silent = true};
    assert_fails(GENERATE(prompts, 4, NULL), error, TKM_ERR_ARGUMENT, "0 positions, and 1 are due");
    model = (toy_model){0};
    assert_fails(GENERATE(&(tkm_prompt){0}, 1, NULL), error, TKM_ERR_ARGUMENT, "it is empty");
    const tkm_span foreign = {1, (uint32_t[]){TOY_VOCAB}};
    assert_fails(GENERATE((&(tkm_prompt){&foreign, 1}), 1, NULL), error, TKM_ERR_ARGUMENT,
                 "id 300");
    tkm_generate_options options = {sizeof options, 1, .end_strings = &(tkm_bytes){"", 0},
                                    .end_string_count = 1};
    assert_fails(GENERATE(prompts, 1, &options), error, TKM_ERR_ARGUMENT, "1 of 1 is empty");
    backend.context_length = 8;
    assert_fails(GENERATE(prompts, 4, NULL), error, TKM_ERR_LIMIT, "prompt 2 of 4: it has 9");
    assert_int_equal(model.prefills, 0);
    tkm_generation_free(run(&backend, NULL, 0, NULL));
}

typedef struct listener {
    tkm_buffer text;
    size_t steps, cancels_at;
} listener;

static bool listen_to_first_row(void *context, const tkm_step *step) {
    listener *self = context;
    assert_ok(tkm_buffer_append(&self->text, step->texts[0].data, step->texts[0].size, &error),
              error);
    return ++self->steps != self->cancels_at;
}

/* Where the first complete end string begins and ends, by brute force. */
static bool find_end(const char *text, const tkm_bytes *ends, size_t *begin, size_t *end) {
    for (*end = 1; *end <= strlen(text); ++*end) {
        for (*begin = 0; *begin < *end; ++*begin) {
            tkm_bytes part = {text + *begin, *end - *begin};
            if (tkm_bytes_equal(part, ends[0]) || tkm_bytes_equal(part, ends[1])) return true;
        }
    }
    *begin = *end = strlen(text);
    return false;
}

static const char *random_text(char *text, size_t characters, uint64_t *seed) {
    static const char *const alphabet[] = {"a", "b", "\xC3\xA9", "\xC3\xA8"};
    char *end = text;
    while (characters-- > 0) end = stpcpy(end, alphabet[next_random(seed) % 4]);
    return text;
}

static void the_stream_joins_to_the_text_up_to_the_first_end_string(void **state) {
    (void)state;
    uint64_t seed = 1;
    for (size_t round = 0; round < 400; round++) {
        char script[64], first[16], second[16];
        toy_model model = {edit_by_script, random_text(script, 20, &seed)};
        tkm_bytes ends[] = {tkm_bytes_of(random_text(first, 2 + round % 3, &seed)),
                            tkm_bytes_of(random_text(second, 3, &seed))};
        listener heard = {0};
        tkm_generate_options options = {sizeof options,
                                        64,
                                        .flags = round % 2 ? TKM_GENERATE_KEEP_END_STRING : 0,
                                        .end_strings = ends,
                                        .end_string_count = 2,
                                        .on_step = listen_to_first_row,
                                        .context = &heard};
        tkm_generation *result = run_toy(&model, prompts, 1, &options);
        size_t begin, end;
        bool is_found = find_end(script, ends, &begin, &end);
        script[round % 2 ? end : begin] = '\0';
        assert_text(output_of(result, 0)->text, script);
        assert_text(tkm_buffer_bytes(&heard.text), script);
        assert_int_equal(output_of(result, 0)->count, is_found ? end : end + 1);
        assert_int_equal(tkm_generation_row(result, 0)->finish,
                         is_found ? TKM_FINISH_END_STRING : TKM_FINISH_EOS);
        tkm_buffer_free(&heard.text);
        tkm_generation_free(result);
    }
}

static void cancelling_keeps_what_there_is(void **state) {
    (void)state;
    listener heard = {.cancels_at = 3};
    tkm_generate_options options = {sizeof options,
                                    64,
                                    .flags = TKM_GENERATE_PROMPT_LOGPROBS,
                                    .batch_size = 2,
                                    .end_strings = &(tkm_bytes){"lox", 3},
                                    .end_string_count = 1,
                                    .on_step = listen_to_first_row,
                                    .context = &heard};
    tkm_generation *result = run_toy(&(toy_model){edit_by_script, "hello"}, prompts, 3, &options);
    assert_text(tkm_buffer_bytes(&heard.text), "he");
    for (size_t row = 0; row < 3; row++) {
        assert_text(output_of(result, row)->text, row < 2 ? "hel" : "");
        assert_int_equal(tkm_generation_row(result, row)->finish, TKM_FINISH_CANCELLED);
    }
    assert_true(isnan(tkm_generation_row(result, 2)->prompt->logprobs[4]));
    tkm_buffer_free(&heard.text);
    tkm_generation_free(result);
}

static void a_character_belongs_to_the_token_that_completes_it(void **state) {
    (void)state;
    const tkm_span span = {2, (uint32_t[]){'x', 0xE2}};
    toy_model model = {edit_by_script, "\x82\xAC!\xC3\xA9"};
    tkm_generation *result = run_toy(&model, &(tkm_prompt){&span, 1}, 1, NULL);
    const tkm_passage *output = output_of(result, 0);
    assert_text(tkm_generation_row(result, 0)->prompt->text, "x");
    static const char *const tokens[] = {"", "\xE2\x82\xAC", "!", "", "\xC3\xA9"};
    for (size_t i = 0; i < 5; i++) assert_text(output->tokens[i], tokens[i]);
    assert_true(tkm_bytes_equal(output->tokens[5], tkm_tokenizer_id_to_token(tokenizer, TOY_EOS)));
    assert_memory_equal(output->offsets, ((size_t[]){0, 0, 3, 4, 4, 6}), 6 * sizeof(size_t));
    assert_memory_equal(output->char_offsets, ((size_t[]){0, 0, 1, 2, 2, 3}), 6 * sizeof(size_t));
    tkm_generation_free(result);
}

/* Checks position `at` of `passage` against the model's logits after `history`. */
static void check_scores(const tkm_passage *passage, size_t at, const toy_row *history) {
    float logits[TOY_VOCAB];
    toy_logits(&(toy_model){0}, history, logits);
    double mass = 0;
    for (size_t id = 0; id < TOY_VOCAB; id++) mass += exp((double)logits[id]);
    const float *all = passage->distributions + at * TOY_VOCAB;
    for (size_t id = 0; id < TOY_VOCAB; id++)
        assert_true(fabs(all[id] - (logits[id] - log(mass))) < 1e-5);
    assert_true(passage->logprobs[at] == all[passage->ids[at]]);
    for (size_t rank = 0; rank < 3; rank++) {
        uint32_t listed = passage->top_ids[at * 3 + rank];
        size_t above = 0;
        for (size_t id = 0; id < TOY_VOCAB; id++)
            above += logits[id] > logits[listed] || (logits[id] == logits[listed] && id < listed);
        assert_int_equal(above, rank);
        assert_true(passage->top_logprobs[at * 3 + rank] == all[listed]);
    }
}

static void logprobs_are_the_models_own(void **state) {
    (void)state;
    const tkm_span mixed[] = {{3, letters}, {2, NULL, "clip"}, {2, letters}};
    tkm_sampling sampling = {sizeof sampling, 0.5, 0.9, 1.3};
    tkm_generate_options options = {sizeof options,
                                    5,
                                    .flags =
                                        TKM_GENERATE_PROMPT_LOGPROBS | TKM_GENERATE_DISTRIBUTIONS,
                                    .top_logprobs = 3,
                                    .sampling = &sampling,
                                    .seeds = (uint64_t[]){1},
                                    .seed_count = 1};
    tkm_generation *result =
        run_toy(&(toy_model){0}, (tkm_prompt[]){prompts[3], {mixed, 3}}, 2, &options);
    const tkm_generated *row = tkm_generation_row(result, 1);
    toy_row history = {0};
    double sum = 0;
    for (size_t at = 0; at < 12; at++) {
        const tkm_passage *passage = at < 7 ? row->prompt : row->output;
        if (at == 0 || at == 3 || at == 4) {
            assert_true(isnan(passage->logprobs[at]) && passage->top_ids[at * 3] == TKM_NO_ID);
        } else {
            check_scores(passage, at % 7, &history);
            sum += at < 7 ? passage->logprobs[at] : 0;
        }
        history.ids[history.length++] = passage->ids[at % 7];
    }
    assert_int_equal(row->prompt->scored_count, 4);
    assert_true(fabs(row->prompt->perplexity / exp(-sum / 4) - 1) < 1e-9);
    assert_true(isnan(tkm_generation_row(result, 0)->prompt->perplexity));
    tkm_generation_free(result);
}

/* Stands for a deciding process that says 'z' twice, and then gives `last_verdict`. */
static tkm_status last_verdict;

static tkm_status agree_on_z(void *context, uint32_t *ids, size_t count, tkm_status *verdict,
                             tkm_error *unused) {
    (void)unused;
    for (size_t i = 0; i < count; i++) ids[i] = 'z';
    if (((toy_model *)context)->rows_stepped == 2 * count) *verdict = last_verdict;
    return TKM_OK;
}

static void a_process_without_logits_follows_the_one_that_decides(void **state) {
    (void)state;
    toy_model model = {.is_silent = true};
    tkm_backend backend = toy_backend(&model);
    backend.agree = agree_on_z;
    tkm_generate_options options = {sizeof options, 9, .flags = TKM_GENERATE_LOGPROBS};
    last_verdict = TKM_ERR_CANCELLED;
    tkm_generation *result = run(&backend, prompts, 2, &options);
    assert_text(output_of(result, 1)->text, "zz");
    assert_true(isnan(output_of(result, 1)->logprobs[1]));
    tkm_generation_free(result);
    model.rows_stepped = 0;
    last_verdict = TKM_ERR_FORMAT;
    assert_fails(GENERATE(prompts, 2, &options), error, TKM_ERR_FORMAT, "another process");
}

static void keep_warning(void *context, const char *message) {
    assert_ok(tkm_buffer_printf(context, &error, "%s\n", message), error);
}

static void a_models_settings_become_the_defaults(void **state) {
    (void)state;
    const char *text =
        "\xEF\xBB\xBF{\"do_sample\": true, \"temperature\": 0.6, \"top_p\": null,\r\n"
        "\"eos_token_id\": [2, 9], \"begin_suppress_tokens\": 5, \"other\": NaN,"
        "\"stop_strings\": \"END\", \"num_beams\": 4, \"min_length\": 0}";
    tkm_buffer warnings = {0};
    tkm_generation_config *config;
    assert_ok(
        tkm_generation_config_parse(tkm_bytes_of(text), keep_warning, &warnings, &config, &error),
        error);
    const tkm_sampling *sampling = config->options->sampling;
    assert_true(!sampling->greedy && sampling->temperature == 0.6 && sampling->top_p == 1);
    assert_true(sampling->top_k == 50 && config->options->max_new_tokens == 64);
    assert_true(config->options->eos_count == 2 && config->options->eos_ids[1] == 9);
    assert_int_equal(config->options->suppressed_first[0], 5);
    assert_text(config->options->end_strings[0], "END");
    assert_true(warnings.data && strstr(warnings.data, "num_beams") &&
                !strstr(warnings.data, "min_length"));
    tkm_buffer_free(&warnings);
    tkm_generation_config_free(config);
    assert_fails(tkm_generation_config_parse(tkm_bytes_of("{\"top_p\": \"high\"}"), NULL, NULL,
                                             &config, &error),
                 error, TKM_ERR_FORMAT, "\"top_p\" must be a number");
}

int main(void) {
    if (tkm_tokenizer_load("bytes", NULL, &tokenizer, &error) != TKM_OK) return 1;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_row_has_its_own_budget_and_then_leaves),
        cmocka_unit_test(rows_with_longer_audio_keep_their_ends),
        cmocka_unit_test(a_seed_gives_the_same_draws_in_any_batch),
        cmocka_unit_test(the_penalty_punishes_negative_logits_with_or_without_logprobs),
        cmocka_unit_test(suppressed_tokens_are_never_chosen),
        cmocka_unit_test(faults_name_their_prompt),
        cmocka_unit_test(the_stream_joins_to_the_text_up_to_the_first_end_string),
        cmocka_unit_test(cancelling_keeps_what_there_is),
        cmocka_unit_test(a_character_belongs_to_the_token_that_completes_it),
        cmocka_unit_test(logprobs_are_the_models_own),
        cmocka_unit_test(a_process_without_logits_follows_the_one_that_decides),
        cmocka_unit_test(a_models_settings_become_the_defaults),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    tkm_tokenizer_free(tokenizer);
    return failures;
}
