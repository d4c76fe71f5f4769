#include "mixture/source.h"

#include <inttypes.h>
#include <stdlib.h>

#include "dataset/reader.h"

static const char *text_at(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

static const char *of_tokenizer(const tkm_dataset *dataset, const char *key) {
    return text_at(json_object_get(dataset->catalog.manifest, "tokenizer"), key);
}

static tkm_status check_dataset(const tkm_dataset *dataset, tkm_error *error) {
    const tkm_dataset_layout *layout = &dataset->catalog.layout;
    if (layout->labels || layout->pairs)
        return tkm_fail(error, TKM_ERR_ARGUMENT,
                        "%s: holds conversations, which a mixture would cut apart and train on "
                        "without their labels; blend them in a recipe",
                        dataset->folder);
    if (layout->row_length || layout->seq_lengths)
        return tkm_fail(error, TKM_ERR_ARGUMENT,
                        "%s: is cut into rows already, and a mixture cuts its own; pack it again "
                        "without a length",
                        dataset->folder);
    return TKM_OK;
}

static bool have_same(const tkm_dataset *one, const tkm_dataset *other, const char *digest) {
    return strcmp(of_tokenizer(one, digest), of_tokenizer(other, digest)) == 0;
}

static bool has_encoding_digest(const tkm_dataset *dataset) {
    return *of_tokenizer(dataset, "encoding_digest") != '\0';
}

/* The id that ends each document; NULL where none is added. */
static const json_t *end_token(const tkm_dataset *dataset) {
    const json_t *contract = json_object_get(dataset->catalog.manifest, "contract");
    const char *around = text_at(contract, "document_tokens");
    const json_t *id = json_object_get(contract, "eos");
    bool is_added = strcmp(around, "bos") != 0 && strcmp(around, "none") != 0;
    return is_added && json_is_integer(id) ? id : NULL;
}

static tkm_status check_same_ids(const tkm_dataset *dataset, const tkm_dataset *other,
                                 tkm_error *error) {
    bool can_tell = has_encoding_digest(dataset) && has_encoding_digest(other);
    if (have_same(dataset, other, can_tell ? "encoding_digest" : "digest")) return TKM_OK;
    return tkm_fail(error, TKM_ERR_MISMATCH,
                    "%s: was packed with the tokenizer %s (digest %.8s), but %s with %s (%.8s); "
                    "pack both with one tokenizer%s",
                    dataset->folder, of_tokenizer(dataset, "name"), of_tokenizer(dataset, "digest"),
                    other->folder, of_tokenizer(other, "name"), of_tokenizer(other, "digest"),
                    can_tell ? ""
                             : ". If only a pad token or a template differs, an earlier version's "
                               "manifest cannot show that: delete that dataset and pack it again");
}

/* Compares each dataset with the first that has an encoding digest, or else with the first. */
static tkm_status check_tokenizers(const tkm_mixture_options *options, tkm_error *error) {
    const tkm_dataset *known = NULL, *ended = NULL;
    for (size_t i = 0; i < options->part_count; i++) {
        const tkm_dataset *dataset = options->parts[i].dataset;
        if (!known || (!has_encoding_digest(known) && has_encoding_digest(dataset)))
            known = dataset;
        if (!ended && end_token(dataset)) ended = dataset;
    }
    for (size_t i = 0; i < options->part_count; i++) {
        const tkm_dataset *dataset = options->parts[i].dataset;
        TKM_TRY(check_same_ids(dataset, known, error));
        if (ended && end_token(dataset) && !json_equal(end_token(dataset), end_token(ended)))
            return tkm_fail(error, TKM_ERR_MISMATCH,
                            "%s: ends its documents with the id %lld, but %s with %lld; pack both "
                            "with one --eos",
                            dataset->folder, json_integer_value(end_token(dataset)), ended->folder,
                            json_integer_value(end_token(ended)));
    }
    return TKM_OK;
}

static tkm_status add_part(tkm_mixed_source *sources, const tkm_mixture_options *options,
                           size_t number, tkm_error *error) {
    const tkm_mixture_part *part = &options->parts[number];
    if (part->source >= options->source_count || !part->dataset)
        return tkm_fail(error, TKM_ERR_ARGUMENT, "part %zu lacks a source or a dataset", number);
    TKM_TRY(check_dataset(part->dataset, error));
    tkm_mixed_source *source = &sources[part->source];
    size_t count = source->datasets.size;
    if (part->first_row > INT64_MAX ||
        (count > 0 && part->first_row < source->datasets.data[count - 1].first_row))
        return tkm_fail(error, TKM_ERR_ARGUMENT,
                        "%s: cannot join at row %" PRIu64
                        "; a source's datasets join in their order, at rows below 2^63",
                        part->dataset->folder, part->first_row);
    tkm_source_dataset added = {part->dataset, number, source->tokens, part->first_row};
    source->tokens += part->dataset->info.tokens;
    return TKM_PUSH(&source->datasets, error, added);
}

/* Begins an era of the order at row 0, and at each later row where datasets join. */
static tkm_status order_windows(tkm_mixed_source *source, size_t place,
                                const tkm_mixture_options *options, const tkm_schedule *schedule,
                                tkm_error *error) {
    const char *name = options->sources[place];
    source->order = tkm_window_order_of(options->seed, name);
    uint64_t row = 0, given = 0;
    for (size_t i = 0; i <= source->datasets.size; i++) {
        const tkm_source_dataset *next =
            i < source->datasets.size ? &source->datasets.data[i] : NULL;
        if (next && next->first_row == row) continue;
        uint64_t tokens = next ? next->start : source->tokens;
        uint64_t end = next ? tkm_schedule_count(schedule, place, next->first_row) : UINT64_MAX;
        if (tokens < options->length && end > given)
            return tkm_fail(error, TKM_ERR_ARGUMENT,
                            "the source \"%.120s\" has %" PRIu64 " tokens at row %" PRIu64
                            ", which fill no row of %" PRIu64 "; add data, or lower the length",
                            name, tokens, row, options->length);
        TKM_TRY(tkm_window_order_grow(&source->order, given, tokens / options->length, error));
        if (next) row = next->first_row;
        given = end;
    }
    return TKM_OK;
}

tkm_status tkm_mixed_sources_init(tkm_mixed_source *sources, const tkm_mixture_options *options,
                                  const tkm_schedule *schedule, tkm_error *error) {
    for (size_t i = 0; i < options->part_count; i++) TKM_TRY(add_part(sources, options, i, error));
    TKM_TRY(check_tokenizers(options, error));
    for (size_t i = 0; i < options->source_count; i++)
        TKM_TRY(order_windows(&sources[i], i, options, schedule, error));
    return TKM_OK;
}

void tkm_mixed_source_free(tkm_mixed_source *source) {
    free(source->datasets.data);
    free(source->order.eras.data);
}
