#include "dataset/sample_split.h"
#include "tokenmill/mixture.h"

enum { LENGTH = 37, ROWS = 200 };

typedef struct two_sources {
    workplace place;
    tkm_dataset *dataset;
    const char *names[2];
    uint64_t weights[2];
    tkm_mixture_part parts[3];
    tkm_mixture_period periods[2];
    tkm_mixture_options options;
} two_sources;

static void open_sources(two_sources *self, tkm_dataset_format format) {
    *self = (two_sources){make_workplace(), .names = {"a", "b"}, .weights = {3, 1}};
    sample_split split = make_split((tkm_dataset_layout){format}, 100, 20);
    tkm_buffer text = write_whole(&self->place, &split, VOCAB_SIZE);
    tkm_buffer_free(&text);
    free_split(&split);
    tkm_error error;
    assert_ok(tkm_dataset_open(self->place.folder, NULL, &self->dataset, &error), error);
    for (size_t i = 0; i < 3; i++) self->parts[i] = (tkm_mixture_part){i % 2, self->dataset};
    self->parts[2].first_row = 50;
    for (size_t i = 0; i < 2; i++) self->periods[i] = (tkm_mixture_period){100 * i, self->weights};
    self->options = (tkm_mixture_options){sizeof self->options, self->names, 2,      self->parts, 3,
                                          self->periods,        2,           LENGTH, ROWS};
}

static void close_sources(two_sources *self) {
    tkm_dataset_free(self->dataset);
    remove_workplace(&self->place);
}

/* The rows that could be read. Each must be filled exactly. */
static size_t read_every_row(const tkm_mixture *mixture) {
    size_t read = 0;
    for (uint64_t row = 0; row < ROWS; row++) {
        int64_t ids[LENGTH];
        tkm_ids lengths = {0};
        if (tkm_mixture_row(mixture, row, ids, &lengths, NULL) == TKM_OK) {
            uint64_t sum = 0;
            for (size_t i = 0; i < lengths.size; i++) sum += lengths.data[i];
            assert_int_equal(sum, LENGTH);
            read++;
        }
        tkm_ids_free(&lengths);
    }
    return read;
}

static void rows_are_whole_in_every_format(void **state) {
    (void)state;
    for (tkm_dataset_format format = TKM_FORMAT_HF; format <= TKM_FORMAT_LLMC; format++) {
        two_sources sources;
        tkm_mixture *mixture;
        tkm_error error;
        open_sources(&sources, format);
        assert_ok(tkm_mixture_new(&sources.options, &mixture, &error), error);
        assert_int_equal(read_every_row(mixture), ROWS);
        assert_int_equal(tkm_mixture_count(mixture, 1, UINT64_MAX), ROWS / 4);
        assert_int_equal(tkm_mixture_count(mixture, 2, ROWS), 0);
        tkm_mixture_free(mixture);
        close_sources(&sources);
    }
}

static void assert_refused(const two_sources *sources, const char *words) {
    tkm_mixture *mixture;
    tkm_error error;
    assert_fails(tkm_mixture_new(&sources->options, &mixture, &error), error, TKM_ERR_ARGUMENT,
                 words);
    assert_null(mixture);
}

/* Each fault is found before those that were made earlier. */
static void bad_options_are_refused(void **state) {
    (void)state;
    two_sources sources;
    open_sources(&sources, TKM_FORMAT_NPY);
    sources.parts[0].first_row = 51;
    assert_refused(&sources, "cannot join at row 50");
    sources.parts[1].source = 2;
    assert_refused(&sources, "part 1 lacks a source");
    sources.periods[1].first_row = 0;
    assert_refused(&sources, "from rising rows");
    sources.weights[0] = UINT64_MAX;
    assert_refused(&sources, "below 2^63");
    sources.names[1] = "a";
    assert_refused(&sources, "two sources are named \"a\"");
    sources.options.rows = 0;
    assert_refused(&sources, "rows must be");
    sources.options.length = 0;
    assert_refused(&sources, "length must be");
    sources.options.period_count = 0;
    assert_refused(&sources, "needs a source, and weights");
    close_sources(&sources);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_are_whole_in_every_format),
        cmocka_unit_test(bad_options_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
