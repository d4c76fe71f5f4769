/* The facts are gathered into the manifest's JSON, which is then printed as it is or as text. */
#include "inspect_dataset.h"

#include <jansson.h>
#include <string.h>

#include "flags/tokenizer.h"
#include "inspect_row.h"
#include "stage_summary.h"
#include "tokenmill/dataset.h"
#include "tokenmill/decode.h"

enum { DEFAULT_SAMPLES = 3, SAMPLE_IDS = 64, PRINTED_IDS = 16, BAR_WIDTH = 40 };

static const cli_flag flags[] = {
    {"split", 0, CLI_STRING, "NAME", "the split to take sample rows from (default: the first)"},
    {"rows", 0, CLI_COUNT, "N", "sample rows to show, evenly spaced (default 3)", .max = 100000},
    {"row", 0, CLI_COUNT, "N",
     "print only this row, counted from 0: its whole text, with the trained tokens marked"},
    {0}};
const cli_flag_group cli_inspect_dataset_flags = {"For a dataset", flags};

static tkm_status put(json_t *object, const char *key, json_t *value, tkm_error *error) {
    int failed =
        key ? json_object_set_new(object, key, value) : json_array_append_new(object, value);
    return failed ? cli_error(error, TKM_ERR_MEMORY, "out of memory") : TKM_OK;
}

static uint64_t count_of(const json_t *object, const char *key) {
    return (uint64_t)json_integer_value(json_object_get(object, key));
}

static const char *text_of(const json_t *object, const char *key) {
    return json_string_value(json_object_get(object, key));
}

/* The rows whose lengths have the same number of bits. */
typedef struct length_bin {
    json_int_t shortest, longest, rows;
} length_bin;

static bool holds_ids(const tkm_dataset_info *info, size_t column) {
    return strstr(info->columns[column], "_ids") != NULL;
}

/* That of a preference pair is the sum of its three columns. */
static tkm_status row_length(const tkm_dataset *dataset, uint64_t row, size_t *length,
                             tkm_error *error) {
    const tkm_dataset_info *info = tkm_dataset_describe(dataset);
    tkm_status status = TKM_OK;
    *length = 0;
    for (size_t i = 0; i < info->column_count && holds_ids(info, i) && status == TKM_OK; i++) {
        const void *ids;
        size_t count = 0;
        status = tkm_dataset_row(dataset, row, i, &ids, &count, error);
        *length += count;
    }
    return status;
}

static tkm_status add_lengths(const tkm_dataset *dataset, json_t *split, tkm_error *error) {
    const tkm_dataset_info *info = tkm_dataset_describe(dataset);
    length_bin bins[65] = {{0}};
    uint64_t step = info->row_length ? info->rows : 1;
    for (uint64_t row = 0; row < info->rows; row += step) {
        size_t count;
        tkm_status status = row_length(dataset, row, &count, error);
        if (status != TKM_OK) return status;
        length_bin *bin = &bins[count ? 64 - __builtin_clzll(count) : 0];
        json_int_t length = (json_int_t)count;
        if (bin->rows == 0 || length < bin->shortest) bin->shortest = length;
        if (length > bin->longest) bin->longest = length;
        bin->rows += (json_int_t)step;
    }
    tkm_status status = put(split, "lengths", json_array(), error);
    for (size_t i = 0; i < sizeof bins / sizeof *bins && status == TKM_OK; i++)
        if (bins[i].rows > 0)
            status = put(json_object_get(split, "lengths"), NULL,
                         json_pack("{sI sI sI}", "shortest", bins[i].shortest, "longest",
                                   bins[i].longest, "rows", bins[i].rows),
                         error);
    return status;
}

static tkm_status add_all_lengths(const char *path, json_t *facts, tkm_error *error) {
    const char *name;
    json_t *split;
    json_object_foreach(json_object_get(facts, "splits"), name, split) {
        tkm_dataset *dataset;
        tkm_status status = tkm_dataset_open(path, name, &dataset, error);
        if (status == TKM_OK) status = add_lengths(dataset, split, error);
        tkm_dataset_free(dataset);
        if (status != TKM_OK) return status;
    }
    return TKM_OK;
}

static bool is_the_one(const tkm_tokenizer *tokenizer, const json_t *recorded) {
    char digest[TKM_TOKENIZER_DIGEST_SIZE];
    const char *expected = text_of(recorded, "digest");
    return expected && tkm_tokenizer_digest(tokenizer, digest, NULL) == TKM_OK &&
           strcmp(digest, expected) == 0;
}

/* The tokenizer that the manifest names, if this machine has that very one; else NULL. */
static tkm_tokenizer *find_recorded(const cli_args *args, const json_t *recorded) {
    const char *name = text_of(recorded, "name");
    tkm_store_options store = TKM_STORE_OPTIONS_INIT;
    store.revision = text_of(recorded, "revision");
    store.subfolder = text_of(recorded, "subfolder");
    store.cache_dir = cli_string(args, "cache-dir");
    tkm_load_options options = TKM_LOAD_OPTIONS_INIT;
    options.store = &store;
    for (; name && options.flags <= TKM_LOAD_AS_WRITTEN; options.flags++) {
        tkm_tokenizer *tokenizer;
        if (tkm_tokenizer_load(name, &options, &tokenizer, NULL) != TKM_OK) break;
        if (is_the_one(tokenizer, recorded)) return tokenizer;
        tkm_tokenizer_free(tokenizer);
    }
    return NULL;
}

static tkm_status choose_tokenizer(const cli_args *args, const json_t *facts, tkm_tokenizer **out,
                                   tkm_error *error) {
    const json_t *recorded = json_object_get(facts, "tokenizer");
    if (!cli_given(args, "tokenizer")) {
        *out = find_recorded(args, recorded);
        return TKM_OK;
    }
    tkm_status status = cli_load_tokenizer(args, out, error);
    if (status == TKM_OK && !is_the_one(*out, recorded))
        cli_warn("%s is not the tokenizer that this dataset was packed with; the text may be wrong",
                 cli_string(args, "tokenizer"));
    return status;
}

/* The first values of a row's labels and seq_lengths, where the dataset has them. */
static tkm_status add_columns(const tkm_dataset *dataset, uint64_t row, json_t *sample,
                              tkm_error *error) {
    const tkm_dataset_info *info = tkm_dataset_describe(dataset);
    tkm_status status = TKM_OK;
    for (size_t column = 1; column < info->column_count && status == TKM_OK; column++) {
        tkm_id_type type = info->column_types[column];
        if (type == TKM_ID_INT8 || holds_ids(info, column)) continue;
        const void *values = NULL;
        size_t count = 0;
        status = tkm_dataset_row(dataset, row, column, &values, &count, error);
        if (status == TKM_OK) status = put(sample, info->columns[column], json_array(), error);
        for (size_t i = 0; i < count && i < SAMPLE_IDS && status == TKM_OK; i++)
            status = put(json_object_get(sample, info->columns[column]), NULL,
                         json_integer(type == TKM_ID_INT64 ? ((const int64_t *)values)[i]
                                                           : ((const int32_t *)values)[i]),
                         error);
    }
    return status;
}

static tkm_status add_sample(const tkm_dataset *dataset, uint64_t row,
                             const tkm_tokenizer *tokenizer, json_t *samples, tkm_error *error) {
    size_t length;
    tkm_status status = row_length(dataset, row, &length, error);
    if (status != TKM_OK) return status;
    json_t *sample = json_pack("{ss sI sI s[]}", "split", tkm_dataset_describe(dataset)->split,
                               "row", (json_int_t)row, "length", (json_int_t)length, "ids");
    tkm_ids ids = {0};
    tkm_buffer text = {0};
    status = put(samples, NULL, sample, error);
    if (status == TKM_OK) status = tkm_dataset_row_ids(dataset, row, SAMPLE_IDS, &ids, error);
    for (size_t i = 0; i < ids.size && status == TKM_OK; i++)
        status = put(json_object_get(sample, "ids"), NULL, json_integer(ids.data[i]), error);
    if (status == TKM_OK) status = add_columns(dataset, row, sample, error);
    if (status == TKM_OK && tokenizer)
        status = tkm_tokenizer_decode(tokenizer, ids.data, ids.size, TKM_DECODE_NO_CLEAN_UP, &text,
                                      error);
    if (status == TKM_OK && tokenizer)
        status = put(sample, "text", json_stringn(text.data ? text.data : "", text.size), error);
    tkm_buffer_free(&text);
    tkm_ids_free(&ids);
    return status;
}

static tkm_status add_samples(const cli_args *args, const tkm_dataset *dataset, json_t *facts,
                              tkm_error *error) {
    uint64_t rows = tkm_dataset_describe(dataset)->rows;
    uint64_t count = cli_count(args, "rows", DEFAULT_SAMPLES);
    if (count > rows) count = rows;
    tkm_tokenizer *tokenizer = NULL;
    tkm_status status = put(facts, "samples", json_array(), error);
    if (status == TKM_OK && count > 0) status = choose_tokenizer(args, facts, &tokenizer, error);
    for (uint64_t i = 0; i < count && status == TKM_OK; i++)
        status = add_sample(dataset, rows / count * i, tokenizer, json_object_get(facts, "samples"),
                            error);
    tkm_tokenizer_free(tokenizer);
    return status;
}

static void print_overview(const char *path, const tkm_dataset_info *info, const json_t *facts) {
    const json_t *files = json_object_get(facts, "files");
    uint64_t size = 0;
    for (size_t i = 0; i < json_array_size(files); i++)
        size += count_of(json_array_get(files, i), "size");
    cli_print_line("%s: dataset in the %s format, %s", path, tkm_dataset_format_name(info->format),
                   cli_format_size(size).text);
    printf("columns:   ");
    for (size_t i = 0; i < info->column_count; i++)
        printf("%s %s (%s)", i ? "," : "", info->columns[i],
               tkm_id_type_name(info->column_types[i]));
    const char *tokenizer = text_of(json_object_get(facts, "tokenizer"), "name");
    printf("\n");
    if (tokenizer) cli_print_line("tokenizer:  %s", tokenizer);
    const json_t *ids = json_object_get(facts, "vocabulary");
    printf("ids:        %s to %s, of a vocabulary of %s\n",
           cli_format_count(count_of(ids, "min_token_id")).text,
           cli_format_count(count_of(ids, "max_token_id")).text,
           cli_format_count(count_of(ids, "size")).text);
}

static void print_lengths(const json_t *lengths) {
    uint64_t most = 1;
    size_t index;
    const json_t *bin;
    json_array_foreach(lengths, index, bin) {
        if (count_of(bin, "rows") > most) most = count_of(bin, "rows");
    }
    printf("  %-23s %13s\n", "row length", "rows");
    json_array_foreach(lengths, index, bin) {
        uint64_t shortest = count_of(bin, "shortest"), longest = count_of(bin, "longest");
        char range[80];
        snprintf(range, sizeof range, "%s%s%s", cli_format_count(shortest).text,
                 longest > shortest ? " to " : "",
                 longest > shortest ? cli_format_count(longest).text : "");
        printf("  %-23s %13s ", range, cli_format_count(count_of(bin, "rows")).text);
        for (uint64_t i = 0; i * most < count_of(bin, "rows") * BAR_WIDTH; i++) putchar('#');
        putchar('\n');
    }
}

static void print_split(const char *name, const json_t *split) {
    static const char *const counts[][2] = {{"documents", "documents"},
                                            {"tokens", "tokens"},
                                            {"rows", "rows"},
                                            {"dropped_tokens", "dropped tokens"},
                                            {"skipped_documents", "skipped documents"},
                                            {"overlong_documents", "overlong documents"},
                                            {"sequences", "sequences"},
                                            {"padding_tokens", "padding"},
                                            {"trained_tokens", "trained tokens"},
                                            {"untrained_documents", "untrained documents"}};
    putchar('\n');
    cli_print_line("split %s", name);
    for (size_t i = 0; i < sizeof counts / sizeof *counts; i++)
        if (json_object_get(split, counts[i][0]))
            printf("  %-23s %13s\n", counts[i][1],
                   cli_format_count(count_of(split, counts[i][0])).text);
    printf("  %-23s %13zu\n\n", "shards", json_array_size(json_object_get(split, "shards")));
    print_lengths(json_object_get(split, "lengths"));
}

static void print_values(const char *title, const json_t *values) {
    if (!values) return;
    printf("%s", title);
    for (size_t i = 0; i < json_array_size(values) && i < PRINTED_IDS; i++)
        printf(" %lld", json_integer_value(json_array_get(values, i)));
    puts(json_array_size(values) > PRINTED_IDS ? " ..." : "");
}

static void print_sample(const json_t *sample) {
    const json_t *text = json_object_get(sample, "text");
    uint64_t length = count_of(sample, "length");
    putchar('\n');
    cli_print_line("%s row %s (%s ids)", text_of(sample, "split"),
                   cli_format_count(count_of(sample, "row")).text, cli_format_count(length).text);
    print_values(" ", json_object_get(sample, "ids"));
    print_values("  labels:", json_object_get(sample, "labels"));
    print_values("  seq_lengths:", json_object_get(sample, "seq_lengths"));
    if (!text) return;
    printf("  ");
    cli_print_json_string((tkm_bytes){json_string_value(text), json_string_length(text)});
    puts(length > SAMPLE_IDS ? " ..." : "");
}

static void print_text(const char *path, const tkm_dataset_info *info, const json_t *facts) {
    print_overview(path, info, facts);
    const char *name;
    json_t *item;
    bool has_stages = false;
    json_object_foreach(json_object_get(facts, "sources"), name, item) {
        has_stages |= json_object_get(item, "stages") != NULL;
    }
    if (has_stages) {
        putchar('\n');
        cli_funnel(facts, true, cli_print_line);
    }
    json_object_foreach(json_object_get(facts, "splits"), name, item) print_split(name, item);
    const json_t *samples = json_object_get(facts, "samples");
    size_t index;
    json_array_foreach(samples, index, item) print_sample(item);
    if (json_array_size(samples) > 0 && !json_object_get(json_array_get(samples, 0), "text"))
        puts(
            "\nThe tokenizer is not on this machine under that name; give -t to see rows as text.");
}

static tkm_status print_row(const cli_args *args, const tkm_dataset *dataset, const json_t *facts,
                            bool as_json, tkm_error *error) {
    tkm_tokenizer *tokenizer = NULL;
    tkm_status status = choose_tokenizer(args, facts, &tokenizer, error);
    if (status == TKM_OK && !tokenizer)
        status = cli_error(error, TKM_ERR_NOT_FOUND,
                           "the dataset's tokenizer is not on this machine under the name that it "
                           "was packed with; give it with -t");
    if (status == TKM_OK)
        status = cli_print_row(dataset, cli_count(args, "row", 0), tokenizer, as_json, error);
    tkm_tokenizer_free(tokenizer);
    return status;
}

static tkm_status print_facts(const cli_args *args, const char *path, const tkm_dataset *dataset,
                              json_t *facts, bool as_json, tkm_error *error) {
    tkm_status status = put(facts, "kind", json_string("dataset"), error);
    if (status == TKM_OK) status = add_all_lengths(path, facts, error);
    if (status == TKM_OK) status = add_samples(args, dataset, facts, error);
    if (status == TKM_OK && as_json) {
        json_dumpf(facts, stdout, JSON_COMPACT | JSON_ENSURE_ASCII);
        putchar('\n');
    } else if (status == TKM_OK) {
        print_text(path, tkm_dataset_describe(dataset), facts);
    }
    return status;
}

/* False unless `path` is the output of `curate`. */
static bool print_if_curated(const char *path, bool as_json) {
    tkm_buffer text = {0};
    json_t *facts = NULL;
    if (tkm_dataset_manifest(path, &text, NULL) == TKM_OK)
        facts = cli_parse_json(text.data, text.size);
    const char *format = text_of(facts, "format");
    bool is_curated = format && strcmp(format, "jsonl") == 0;
    if (is_curated && as_json) {
        json_object_set_new(facts, "kind", json_string("curated"));
        json_dumpf(facts, stdout, JSON_COMPACT | JSON_ENSURE_ASCII);
        putchar('\n');
    } else if (is_curated) {
        cli_print_line("%s: curated records", path);
        cli_funnel(facts, true, cli_print_line);
    }
    json_decref(facts);
    tkm_buffer_free(&text);
    return is_curated;
}

int cli_inspect_dataset(const cli_args *args, const char *path, bool as_json) {
    if (!cli_given(args, "row") && print_if_curated(path, as_json)) return CLI_EXIT_OK;
    tkm_error error;
    tkm_dataset *dataset;
    tkm_status status = tkm_dataset_open(path, cli_string(args, "split"), &dataset, &error);
    if (status != TKM_OK) return cli_report(status, &error);
    const tkm_dataset_info *info = tkm_dataset_describe(dataset);
    json_t *facts = cli_parse_json(info->manifest, strlen(info->manifest));
    status = cli_given(args, "row") ? print_row(args, dataset, facts, as_json, &error)
                                    : print_facts(args, path, dataset, facts, as_json, &error);
    json_decref(facts);
    tkm_dataset_free(dataset);
    return cli_report(status, &error);
}
