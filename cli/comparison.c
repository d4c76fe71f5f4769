#include "comparison.h"

#include <stdlib.h>

#include "stage_summary.h"
#include "tokenmill/count.h"

static cli_text shown(const json_t *counts, const char *key) {
    return cli_format_count((uint64_t)json_integer_value(json_object_get(counts, key)));
}

/* A tokenizer's counts for one input, or else for one source, or else in all. */
static const json_t *part_of(const json_t *counts, const size_t *input, const char *source) {
    if (input) return json_array_get(json_object_get(counts, "inputs"), *input);
    return source ? json_object_get(json_object_get(counts, "sources"), source) : counts;
}

static void print_block(const json_t *list, const char *title, const size_t *input,
                        const char *source) {
    const json_t *first = part_of(json_array_get(list, 0), input, source), *counts;
    uint64_t bytes = (uint64_t)json_integer_value(json_object_get(first, "bytes"));
    bool is_one = json_integer_value(json_object_get(first, "documents")) == 1;
    cli_print_line("%s: %s document%s, %s of text", title, shown(first, "documents").text,
                   is_one ? "" : "s", cli_format_size(bytes).text);
    cli_stage_summary(first, "  ", cli_print_line);
    printf("%17s %16s %15s %16s  tokenizer\n", "tokens", "bytes per token", "unknown tokens",
           "vocabulary used");
    size_t i;
    json_array_foreach(list, i, counts) {
        const json_t *part = part_of(counts, input, source);
        cli_print_line("%17s %16.3f %15s %15.1f%%  %s", shown(part, "tokens").text,
                       json_number_value(json_object_get(part, "bytes_per_token")),
                       shown(part, "unknown_tokens").text,
                       100 * json_number_value(json_object_get(part, "vocabulary_used")),
                       json_string_value(json_object_get(counts, "tokenizer")));
    }
}

static void print_table(const tkm_buffer *json) {
    json_t *list = cli_parse_json(json->data, json->size), *part;
    json_t *inputs = json_object_get(json_array_get(list, 0), "inputs");
    json_t *sources = json_object_get(json_array_get(list, 0), "sources");
    for (size_t i = 0; json_array_size(inputs) > 1 && i < json_array_size(inputs); i++) {
        part = json_array_get(inputs, i);
        print_block(list, json_string_value(json_object_get(part, "input")), &i, NULL);
        printf("\n");
    }
    const char *name;
    json_object_foreach(json_object_size(sources) > 1 ? sources : NULL, name, part) {
        print_block(list, name, NULL, name);
        printf("\n");
    }
    print_block(list, "in all", NULL, NULL);
    json_decref(list);
}

tkm_status cli_compare_tokenizers(const cli_args *args, const cli_pack_job *counting,
                                  tkm_error *error) {
    cli_list names = cli_strings(args, "tokenizer");
    tkm_named_tokenizer *all = calloc(names.size, sizeof *all);
    if (!all) return cli_error(error, TKM_ERR_MEMORY, "out of memory");
    size_t last = names.size - 1;
    all[last] = (tkm_named_tokenizer){names.data[last], counting->tokenizer};
    tkm_status status = TKM_OK;
    for (size_t i = 0; status == TKM_OK && i < last; i++) {
        tkm_tokenizer *loaded;
        status = cli_load_tokenizer_from(args, names.data[i], &loaded, error);
        all[i] = (tkm_named_tokenizer){names.data[i], loaded};
    }
    tkm_buffer json = {0};
    cli_catch_signals();
    if (status == TKM_OK) status = tkm_pack_compare(counting->job, all, names.size, &json, error);
    cli_progress_clear();
    if (status == TKM_OK && cli_given(args, "json"))
        cli_print_json_text((tkm_bytes){json.data, json.size});
    else if (status == TKM_OK)
        print_table(&json);
    tkm_buffer_free(&json);
    for (size_t i = 0; i < last; i++) tkm_tokenizer_free((tkm_tokenizer *)all[i].tokenizer);
    free(all);
    return status;
}
