/* The stage that runs the quality filters. They are one stage so that they split a page only once.
 */
#include "stages/stage.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>

#include "stages/filters/filter.h"

/* In the order in which FineWeb applied them. */
static const tkm_quality_filter *const filters[] = {&tkm_gopher_repetition, &tkm_gopher_quality,
                                                    &tkm_c4, &tkm_fineweb};
enum { FILTERS = TKM_COUNT(filters), LINES_REMOVED = 0 };

static const tkm_option options[] = {
    {"filter", TKM_OPTION_TEXT, TKM_FOR_ALL, "Choosing documents", "NAME,...",
     "drop pages of low quality by these rules for English: gopher-repetition, gopher-quality, c4 "
     "(which also removes lines) and fineweb",
     .choices = TKM_CHOICES("gopher-repetition", "gopher-quality", "c4", "fineweb"),
     .traits = TKM_OPTION_LIST | TKM_OPTION_IN_SOURCE},
    {"filter_thresholds", TKM_OPTION_PAIR, TKM_FOR_ALL, "Choosing documents", "FILTER.NAME=VALUE",
     "change a threshold, as in gopher-quality.min_doc_words=20; 0 turns its rule off",
     .traits = TKM_OPTION_LIST | TKM_OPTION_IN_SOURCE, .needs = "filter"},
    {0},
};

static const char *const reasons[] = {
    [TKM_PAGE_REPEATS] = "dup_para_frac",
    "dup_para_char_frac",
    "dup_line_frac",
    "dup_line_char_frac",
    "top_2_gram",
    "top_3_gram",
    "top_4_gram",
    "duplicated_5_n_grams",
    "duplicated_6_n_grams",
    "duplicated_7_n_grams",
    "duplicated_8_n_grams",
    "duplicated_9_n_grams",
    "duplicated_10_n_grams",
    [TKM_PAGE_SHORT] = "gopher_short_doc",
    [TKM_PAGE_LONG] = "gopher_long_doc",
    [TKM_PAGE_SHORT_WORDS] = "gopher_below_avg_threshold",
    [TKM_PAGE_LONG_WORDS] = "gopher_above_avg_threshold",
    [TKM_PAGE_HASHES] = "gopher_too_many_hashes",
    [TKM_PAGE_ELLIPSES] = "gopher_too_many_ellipsis",
    [TKM_PAGE_BULLETS] = "gopher_too_many_bullets",
    [TKM_PAGE_END_ELLIPSES] = "gopher_too_many_end_ellipsis",
    [TKM_PAGE_FEW_LETTERS] = "gopher_below_alpha_threshold",
    [TKM_PAGE_FEW_STOP_WORDS] = "gopher_enough_stop_words",
    [TKM_PAGE_LOREM_IPSUM] = "lorem_ipsum",
    [TKM_PAGE_CURLY_BRACKET] = "curly_bracket",
    [TKM_PAGE_FEW_SENTENCES] = "too_few_sentences",
    [TKM_PAGE_UNPUNCTUATED] = "line_punct_ratio",
    [TKM_PAGE_SHORT_LINES] = "short_line_ratio",
    [TKM_PAGE_REPEATED] = "char_dup_ratio",
    [TKM_PAGE_LIST] = "list_ratio",
    [TKM_PAGE_EMPTY] = "empty",
    NULL,
};

typedef struct filter_stage {
    tkm_isa isa;
    bool is_used[FILTERS];
    double limits[FILTERS][TKM_MAX_THRESHOLDS];
} filter_stage;

typedef struct filter_worker {
    const filter_stage *stage;
    tkm_web_page page;
} filter_worker;

/* In any letter case, and with "-" or "_". */
static bool is_named(tkm_bytes given, const char *name) {
    bool is_same = given.size == strlen(name);
    for (size_t i = 0; is_same && i < given.size; i++)
        is_same = strncasecmp(given.data + i, name + i, 1) == 0 ||
                  (strchr("-_", given.data[i]) && strchr("-_", name[i]));
    return is_same;
}

static size_t find_filter(tkm_bytes name) {
    size_t filter = 0;
    while (filter < FILTERS && !is_named(name, filters[filter]->name)) filter++;
    return filter;
}

static tkm_status parse_limit(const tkm_threshold *threshold, const char *text, double *out,
                              tkm_error *error) {
    static const tkm_option number = {"filter_thresholds", TKM_OPTION_NUMBER};
    tkm_option_value value = {.number = strcasecmp(text, "true") == 0};
    if (strcasecmp(text, "true") != 0 && strcasecmp(text, "false") != 0)
        TKM_TRY(tkm_option_parse(&number, text, &value, error));
    *out = value.number;
    if (*out <= threshold->most) return TKM_OK;
    return tkm_fail(error, TKM_ERR_ARGUMENT,
                    "--filter-thresholds: %s cannot be %.40s; give a number from 0 to %g",
                    threshold->name, text, threshold->most);
}

/* `pair` is FILTER.NAME=VALUE. */
static tkm_status set_threshold(filter_stage *self, const char *pair, bool must_be_used,
                                tkm_error *error) {
    const char *equals = strchr(pair, '='), *dot = memchr(pair, '.', (size_t)(equals - pair));
    size_t filter = dot ? find_filter((tkm_bytes){pair, (size_t)(dot - pair)}) : FILTERS;
    if (filter == FILTERS || (must_be_used && !self->is_used[filter]))
        return tkm_fail(
            error, TKM_ERR_ARGUMENT,
            "--filter-thresholds: \"%.100s\" must begin with a name from --filter and a "
            "dot, as in gopher-quality.min_doc_words=20",
            pair);
    tkm_bytes name = {dot + 1, (size_t)(equals - dot - 1)};
    const tkm_threshold *thresholds = filters[filter]->thresholds;
    for (size_t i = 0; thresholds[i].name; i++)
        if (is_named(name, thresholds[i].name))
            return parse_limit(&thresholds[i], equals + 1, &self->limits[filter][i], error);
    tkm_error_format(error, "--filter-thresholds: %s has no threshold \"%.*s\"; it has",
                     filters[filter]->name, TKM_SHOW(name));
    for (size_t i = 0; thresholds[i].name; i++) tkm_error_append(error, " %s", thresholds[i].name);
    return TKM_ERR_ARGUMENT;
}

static tkm_status open_filters(const tkm_stage_context *context, void **out, tkm_error *error) {
    const tkm_option_values *values = context->options;
    if (!tkm_option_item(values, "filter", 0)) return TKM_OK;
    if (tkm_option_switch(values, "chat"))
        return tkm_fail(error, TKM_ERR_ARGUMENT,
                        "--filter judges web pages, and does not apply to conversations; choose "
                        "those with --where");
    filter_stage *self = *out = calloc(1, sizeof *self);
    if (!self) return tkm_fail_memory(error);
    for (size_t filter = 0; filter < FILTERS; filter++)
        for (size_t i = 0; filters[filter]->thresholds[i].name; i++)
            self->limits[filter][i] = filters[filter]->thresholds[i].value;
    const char *item;
    for (size_t i = 0; (item = tkm_option_item(values, "filter", i)); i++)
        for (size_t filter = 0; filter < FILTERS; filter++)
            self->is_used[filter] |= strcmp(item, filters[filter]->name) == 0;
    /* A source may inherit thresholds for filters that it does not use. */
    bool must_be_used = tkm_option_given_here(values, &options[1]);
    for (size_t i = 0; (item = tkm_option_item(values, "filter_thresholds", i)); i++)
        TKM_TRY(set_threshold(self, item, must_be_used, error));
    return tkm_isa_select(&self->isa, error);
}

static tkm_status open_worker(const void *self, void **out, tkm_error *error) {
    filter_worker *worker = *out = calloc(1, sizeof *worker);
    if (!worker) return tkm_fail_memory(error);
    worker->stage = self;
    worker->page.isa = worker->stage->isa;
    return TKM_OK;
}

static void close_worker(void *worker) {
    tkm_page_free(&((filter_worker *)worker)->page);
    free(worker);
}

static tkm_status judge(filter_worker *worker, tkm_records *records, tkm_record *record,
                        tkm_error *error) {
    bool is_loaded = false;
    for (size_t i = 0; i < FILTERS; i++) {
        if (!worker->stage->is_used[i]) continue;
        if (!is_loaded) TKM_TRY(tkm_page_load(&worker->page, record->text, error));
        tkm_filter_verdict verdict = {TKM_PASSES};
        TKM_TRY(filters[i]->judge(&worker->page, worker->stage->limits[i], &verdict, error));
        if (verdict.reason != TKM_PASSES) {
            tkm_records_drop(records, record, (size_t)verdict.reason);
            break;
        }
        is_loaded = !verdict.text.data || tkm_bytes_equal(verdict.text, record->text);
        if (is_loaded) continue;
        tkm_records_count(records, LINES_REMOVED,
                          record->text.size - TKM_MIN(record->text.size, verdict.text.size));
        TKM_TRY(tkm_records_rewrite(records, record, verdict.text, error));
    }
    return TKM_OK;
}

static tkm_status apply(void *worker, tkm_records *records, tkm_error *error) {
    TKM_EACH_RECORD (record, records) {
        TKM_TRY(judge(worker, records, record, error));
    }
    return TKM_OK;
}

static void review(const tkm_stage_review *seen) {
    uint64_t reached = seen->reached;
    for (size_t i = 0; i < FILTERS; i++) {
        uint64_t dropped = 0;
        int top = filters[i]->first_reason;
        for (int reason = top; reason < filters[i]->end_reason; reason++) {
            dropped += seen->reasons[reason].documents;
            if (seen->reasons[reason].documents > seen->reasons[top].documents) top = reason;
        }
        if (dropped > 0 && (double)dropped >= 0.8 * (double)reached)
            tkm_warn(seen->warn, seen->context,
                     "%s dropped nearly everything in source \"%s\": %" PRIu64 " of %" PRIu64
                     " documents, most for %s; the filters are for whole web pages in English, so "
                     "leave this one out or change --filter-thresholds",
                     filters[i]->name, seen->source, dropped, reached, reasons[top]);
        reached -= dropped;
    }
}

const tkm_stage_ops tkm_filter_stage = {
    .name = "filter",
    .options = options,
    .reasons = reasons,
    .changes = TKM_NAMES("c4_lines_removed"),
    .open = open_filters,
    .close = free,
    .open_worker = open_worker,
    .close_worker = close_worker,
    .apply = apply,
    .review = review,
    .shows_samples = true,
};
