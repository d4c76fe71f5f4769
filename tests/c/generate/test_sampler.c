#include <math.h>

#include "base/cpu.h"
#include "random.h"
#include "testing.h"
#include "tokenmill/sampler.h"

enum { MOST = 2100 };

static tkm_error error;

static tkm_sampler *sampler_on(tkm_isa isa, const tkm_sampling *sampling, size_t count) {
    static const char *const names[] = {"scalar", "avx2", "avx512"};
    tkm_sampler *sampler;
    setenv("TOKENMILL_ISA", names[isa], 1);
    assert_ok(tkm_sampler_create(sampling, count, &sampler, &error), error);
    return sampler;
}

/* Few levels make ties, as in a model that runs in bfloat16. */
static void fill_logits(float *logits, size_t count, uint64_t levels, uint64_t *seed) {
    for (size_t id = 0; id < count; id++) {
        float level = (float)(next_random(seed) % levels) / (float)levels;
        logits[id] = id > 0 && next_random(seed) % 50 == 0 ? -INFINITY : level * level * 9 - 6;
    }
}

static const float *sorted_logits;

static int likeliest_first(const void *left, const void *right) {
    size_t a = *(const size_t *)left, b = *(const size_t *)right;
    if (sorted_logits[a] != sorted_logits[b]) return sorted_logits[a] > sorted_logits[b] ? -1 : 1;
    return a > b ? -1 : 1;
}

/* The plain way: a full sort, in double precision. */
static void expect(const tkm_sampling *sampling, const float *logits, size_t count, double *out) {
    size_t order[MOST];
    for (size_t id = 0; id < count; id++) order[id] = id;
    sorted_logits = logits;
    qsort(order, count, sizeof *order, likeliest_first);
    float least = logits[order[(sampling->top_k ? TKM_MIN(sampling->top_k, count) : count) - 1]];
    double mass = 0, above = 0, kept = 0;
    for (size_t id = 0; id < count; id++) {
        double gap = (double)logits[id] - logits[order[0]];
        mass += out[id] = logits[id] < least ? 0 : exp(gap / sampling->temperature);
    }
    for (size_t rank = 0; rank < count; rank++) {
        double *weight = &out[order[rank]];
        bool is_cut = sampling->top_p < 1 && rank > 0 && above >= sampling->top_p * mass;
        above += *weight;
        if (is_cut || *weight < sampling->min_p) *weight = 0;
        kept += *weight;
    }
    for (size_t id = 0; id < count; id++) out[id] /= kept;
}

static const tkm_sampling settings[] = {
    {sizeof(tkm_sampling), 1.0, 1.0, 1},          {sizeof(tkm_sampling), 0.7, 0.83, 1},
    {sizeof(tkm_sampling), 2.0, 0.11, 1},         {sizeof(tkm_sampling), 1.0, 0.0, 1},
    {sizeof(tkm_sampling), 1.3, 1.0, 1, 0, 5},    {sizeof(tkm_sampling), 1.0, 1.0, 1, 0.2},
    {sizeof(tkm_sampling), 0.9, 0.71, 1, 0.6, 90}};

static void every_instruction_set_gives_the_plain_result_and_the_same_bits(void **state) {
    (void)state;
    static const size_t counts[] = {1, 2, 255, 256, 257, 1024, MOST};
    uint64_t seed = 3;
    for (size_t round = 0; round < TKM_COUNT(counts) * TKM_COUNT(settings) * 2; round++) {
        const tkm_sampling *sampling = &settings[round / 2 % TKM_COUNT(settings)];
        size_t count = counts[round / 2 / TKM_COUNT(settings)];
        static float logits[MOST], found[3][MOST];
        static double expected[MOST];
        fill_logits(logits, count, round % 2 ? 7 : 1 << 16, &seed);
        expect(sampling, logits, count, expected);
        tkm_choice choice = {sizeof choice, logits, .seed = round};
        uint32_t ids[3][8];
        for (tkm_isa isa = TKM_ISA_SCALAR; isa <= TKM_ISA_AVX512 && tkm_isa_available(isa); isa++) {
            tkm_sampler *sampler = sampler_on(isa, sampling, count);
            assert_ok(tkm_sampler_probabilities(sampler, &choice, found[isa], &error), error);
            for (choice.step = 0; choice.step < 8; choice.step++) {
                assert_ok(tkm_sampler_choose(sampler, &choice, &ids[isa][choice.step], &error),
                          error);
                assert_true(expected[ids[isa][choice.step]] > 0);
            }
            assert_memory_equal(found[isa], found[0], count * sizeof(float));
            assert_memory_equal(ids[isa], ids[0], sizeof ids[0]);
            tkm_sampler_free(sampler);
        }
        for (size_t id = 0; id < count; id++)
            require(fabs(found[0][id] - expected[id]) <= 3e-6 * expected[id],
                    "round %zu: token %zu has %g, not %g", round, id, found[0][id], expected[id]);
    }
}

static void draws_pass_a_chi_square_test(void **state) {
    (void)state;
    enum { COUNT = 600, DRAWS = 12000 };
    uint64_t seed = 5;
    tkm_isa isa = tkm_isa_available(TKM_ISA_AVX2) ? TKM_ISA_AVX2 : TKM_ISA_SCALAR;
    for (size_t round = 0; round < TKM_COUNT(settings) * 2; round++) {
        float logits[COUNT];
        double expected[COUNT], drawn[COUNT] = {0};
        fill_logits(logits, COUNT, round % 2 ? 7 : 1 << 16, &seed);
        expect(&settings[round / 2], logits, COUNT, expected);
        tkm_sampler *sampler = sampler_on(isa, &settings[round / 2], COUNT);
        for (uint64_t i = 0; i < DRAWS; i++) {
            uint32_t id;
            tkm_choice choice = {sizeof choice, logits, .seed = i % 100, .step = i / 100};
            assert_ok(tkm_sampler_choose(sampler, &choice, &id, &error), error);
            assert_true(expected[id] > 0);
            drawn[id]++;
        }
        tkm_sampler_free(sampler);
        double statistic = 0, cells = 0, due = 0, seen = 0;
        for (size_t id = 0; id < COUNT; id++) {
            due += expected[id] * DRAWS;
            seen += drawn[id];
            if (due < 10) continue; /* Rare tokens share a cell. */
            statistic += (seen - due) * (seen - due) / due;
            cells++;
            due = seen = 0;
        }
        require(fabs(statistic - cells) < 4 * sqrt(2 * cells), "round %zu: %g over %g cells", round,
                statistic, cells);
    }
}

static void a_temperature_of_zero_or_near_it_is_greedy(void **state) {
    (void)state;
    float logits[700] = {[300] = 2, [301] = 1.999F, [650] = -INFINITY};
    for (size_t i = 0; i < 40; i++) {
        tkm_sampling sampling = {sizeof sampling, i % 2 ? 1e-300 : 0, 1, 1};
        logits[600] = i % 2 ? 0 : 2;
        tkm_sampler *sampler = sampler_on(TKM_ISA_SCALAR, &sampling, 700);
        uint32_t id;
        tkm_choice choice = {sizeof choice, logits, .seed = i};
        assert_ok(tkm_sampler_choose(sampler, &choice, &id, &error), error);
        assert_int_equal(id, 300);
        tkm_sampler_free(sampler);
    }
}

static void a_logit_that_is_no_number_is_an_error_wherever_it_is(void **state) {
    (void)state;
    enum { COUNT = 300 };
    uint32_t id;
    for (tkm_isa isa = TKM_ISA_SCALAR; isa <= TKM_ISA_AVX512 && tkm_isa_available(isa); isa++) {
        tkm_sampler *sampler =
            sampler_on(isa, &(tkm_sampling){sizeof(tkm_sampling), 1, 1, 2}, COUNT);
        float logits[COUNT] = {0};
        for (uint32_t bad = 0; bad < COUNT * 2; bad++) {
            uint32_t place = bad / 2;
            tkm_choice choice = {sizeof choice, logits, &place, bad % 3 == 0, &place, bad % 5 == 0};
            logits[place] = bad % 2 ? NAN : INFINITY;
            assert_fails(tkm_sampler_choose(sampler, &choice, &id, &error), error, TKM_ERR_FORMAT,
                         bad % 2 ? "NaN" : "+Infinity");
            logits[place] = -INFINITY;
        }
        assert_fails(
            tkm_sampler_choose(sampler, &(tkm_choice){sizeof(tkm_choice), logits}, &id, &error),
            error, TKM_ERR_FORMAT, "no token is left");
        tkm_sampler_free(sampler);
    }
}

static void settings_out_of_range_are_refused(void **state) {
    (void)state;
    static const struct {
        tkm_sampling sampling;
        const char *words;
    } cases[] = {{{sizeof(tkm_sampling), -1, 1, 1}, "temperature is -1"},
                 {{sizeof(tkm_sampling), 1, 90, 1}, "top_p is 90"},
                 {{sizeof(tkm_sampling), 1, 1, 0}, "repetition_penalty is 0"},
                 {{sizeof(tkm_sampling), 1, 1, 1, NAN}, "min_p is nan"}};
    tkm_sampler *sampler;
    for (size_t i = 0; i < TKM_COUNT(cases); i++)
        assert_fails(tkm_sampler_create(&cases[i].sampling, 9, &sampler, &error), error,
                     TKM_ERR_ARGUMENT, cases[i].words);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_instruction_set_gives_the_plain_result_and_the_same_bits),
        cmocka_unit_test(draws_pass_a_chi_square_test),
        cmocka_unit_test(a_temperature_of_zero_or_near_it_is_greedy),
        cmocka_unit_test(a_logit_that_is_no_number_is_an_error_wherever_it_is),
        cmocka_unit_test(settings_out_of_range_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
