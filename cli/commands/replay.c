#include <inttypes.h>
#include <jansson.h>

#include "flags/tokenizer.h"
#include "tokenmill/decode.h"
#include "tokenmill/replay.h"

enum { EXIT_DIFFERENT = 1, EXIT_TROUBLE = 2 }; /* As diff(1) has them. */

static const cli_flag action_flags[] = {
    {"sample", 's', CLI_COUNT, "N", "show sample N, counted from 0 (default with -t: 0)"},
    {"diff", 0, CLI_STRING, "OTHER.pt",
     "name the first difference from another recording; exit 0 if there is none, 1 if there is "
     "one, and 2 on trouble"},
    {"output", 'o', CLI_STRING, "DIR", "export each batch as a safetensors file"},
    {"json", 0, CLI_BOOL, NULL, "print the summary or the difference as JSON"},
    {0},
};

static const cli_flag reading_flags[] = {
    {"position-layout", 0, CLI_CHOICE, NULL,
     "whether 3-D position_ids are [R, B, S] or [B, R, S] when R equals B (default auto: the "
     "former, with a warning)",
     CLI_CHOICES("auto", "rbs", "brs")},
    {"image-token-id", 0, CLI_COUNT, "ID",
     "the id of image tokens, to assign grids to samples without mm_token_type_ids", .min = 1,
     .max = TKM_NO_ID - 1},
    {"video-token-id", 0, CLI_COUNT, "ID", "the same for video tokens", .min = 1,
     .max = TKM_NO_ID - 1},
    {0},
};

static tkm_status open_replay(const cli_args *args, const char *path, tkm_replay **out,
                              tkm_error *error) {
    tkm_replay_options options = TKM_REPLAY_OPTIONS_INIT;
    options.position_layout = cli_choice(args, "position-layout", TKM_POSITIONS_AUTO);
    options.image_token_id = (uint32_t)cli_count(args, "image-token-id", 0);
    options.video_token_id = (uint32_t)cli_count(args, "video-token-id", 0);
    options.batches_suffice = cli_given(args, "diff") || cli_given(args, "output");
    options.warn = options.batches_suffice ? NULL : cli_on_warning;
    return tkm_replay_open(path, &options, out, error);
}

static cli_text count_of(const json_t *object, const char *key) {
    return cli_format_count((uint64_t)json_integer_value(json_object_get(object, key)));
}

static void print_summary(const json_t *summary) {
    printf("steps    %s\nranks    %s", count_of(summary, "steps").text,
           count_of(summary, "min_ranks").text);
    if (!json_equal(json_object_get(summary, "min_ranks"), json_object_get(summary, "max_ranks")))
        printf(" to %s", count_of(summary, "max_ranks").text);
    printf("\nbatches  %s\nsamples  %s\ntokens   %s\n\n%-24s%10s  first value\n",
           count_of(summary, "batches").text, count_of(summary, "samples").text,
           count_of(summary, "tokens").text, "key", "batches");
    const json_t *keys = json_object_get(summary, "keys");
    for (size_t i = 0; i < json_array_size(keys); i++) {
        const json_t *key = json_array_get(keys, i);
        cli_print_line("%-24s%10s  %s", json_string_value(json_object_get(key, "name")),
                       count_of(key, "batches").text,
                       json_string_value(json_object_get(key, "first")));
    }
}

static void print_verdict(const json_t *report) {
    cli_print_line("%s", json_string_value(json_object_get(report, "message")));
}

static tkm_status print_report(const cli_args *args, const tkm_buffer *json,
                               void (*in_words)(const json_t *), tkm_error *error) {
    if (cli_given(args, "json")) {
        cli_print_json_text((tkm_bytes){json->data, json->size});
    } else {
        json_t *report = cli_parse_json(json->data, json->size);
        if (!report) return cli_error(error, TKM_ERR_MEMORY, "out of memory");
        in_words(report);
        json_decref(report);
    }
    return cli_flush(error);
}

static tkm_status summarise(const cli_args *args, const tkm_replay *replay, tkm_error *error) {
    tkm_buffer json = {0};
    tkm_status status = tkm_replay_describe(replay, &json, error);
    if (status == TKM_OK) status = print_report(args, &json, print_summary, error);
    tkm_buffer_free(&json);
    return status;
}

static void print_fields(const tkm_value *fields) {
    for (size_t i = 0; i < tkm_value_count(fields); i++) {
        tkm_bytes key = tkm_value_bytes(tkm_value_key(fields, i));
        const tkm_value *value = tkm_value_item(fields, i);
        const tkm_tensor *tensor = tkm_value_tensor(value);
        int width = cli_print_escaped(key);
        printf("%*s", width < 24 ? 24 - width : 0, "");
        if (!tensor) {
            printf("%" PRId64 "\n", tkm_value_integer(value));
            continue;
        }
        printf("%s [", tkm_tensor_type_name(tensor->type));
        for (size_t axis = 0; axis < tensor->rank; axis++)
            printf("%s%" PRIu64, axis ? ", " : "", tensor->shape[axis]);
        puts("]");
    }
}

/* Decoded if there is a tokenizer, and as numbers otherwise. */
static tkm_status print_ids(const tkm_tokenizer *tokenizer, const tkm_ids *ids, tkm_error *error) {
    tkm_buffer text = {0};
    tkm_status status = TKM_OK;
    if (tokenizer)
        status = tkm_tokenizer_decode(tokenizer, ids->data, ids->size, TKM_DECODE_NO_CLEAN_UP,
                                      &text, error);
    else
        for (size_t i = 0; i < ids->size; i++) printf("%s%" PRIu32, i ? " " : "", ids->data[i]);
    if (status == TKM_OK) status = cli_write(text.data, text.size, error);
    putchar('\n');
    tkm_buffer_free(&text);
    return status;
}

static tkm_status show_sample(const cli_args *args, const tkm_replay *replay, tkm_error *error) {
    uint64_t index = cli_count(args, "sample", 0);
    tkm_sample *sample = NULL;
    tkm_tokenizer *tokenizer = NULL;
    tkm_ids ids = {0};
    tkm_status status = tkm_replay_sample(replay, index, &sample, error);
    if (status == TKM_OK) status = tkm_sample_ids(sample, &ids, error);
    if (status == TKM_OK && cli_given(args, "tokenizer"))
        status = cli_load_tokenizer(args, &tokenizer, error);
    if (status == TKM_OK) status = summarise(args, replay, error);
    if (status == TKM_OK) {
        printf("\nsample %" PRIu64 " (step %zu, rank %zu)\n", index, tkm_sample_step(sample),
               tkm_sample_rank(sample));
        print_fields(tkm_sample_fields(sample));
        putchar('\n');
        status = print_ids(tokenizer, &ids, error);
    }
    tkm_ids_free(&ids);
    tkm_tokenizer_free(tokenizer);
    tkm_sample_free(sample);
    return status;
}

static tkm_status compare(const cli_args *args, const tkm_replay *replay, bool *equal,
                          tkm_error *error) {
    tkm_replay *other = NULL;
    tkm_buffer json = {0};
    tkm_status status = open_replay(args, cli_string(args, "diff"), &other, error);
    if (status == TKM_OK) status = tkm_replay_compare(replay, other, equal, &json, error);
    if (status == TKM_OK) status = print_report(args, &json, print_verdict, error);
    tkm_buffer_free(&json);
    tkm_replay_free(other);
    return status;
}

static bool on_batch(void *context, uint64_t done, uint64_t total) {
    (void)context;
    cli_progress_show((cli_progress){"exporting", done, total});
    return !cli_cancelled();
}

static tkm_status export_to(const char *folder, const tkm_replay *replay, tkm_error *error) {
    cli_catch_signals();
    tkm_status status = tkm_replay_export(replay, folder, on_batch, NULL, error);
    if (status == TKM_OK) cli_note("wrote one file for each batch to %s", folder);
    return status;
}

static int run(const cli_args *args) {
    bool shows = cli_given(args, "sample") || cli_given(args, "tokenizer");
    bool compares = cli_given(args, "diff");
    const char *folder = cli_string(args, "output");
    if (shows + compares + (folder != NULL) > 1)
        return cli_usage_error("give only one of --diff, -o, and --sample or -t");
    if (cli_given(args, "json") && (shows || folder))
        return cli_usage_error("--json goes with the summary and with --diff only");

    tkm_replay *replay = NULL;
    tkm_error error;
    bool equal = false;
    tkm_status status = open_replay(args, cli_operands(args).data[0], &replay, &error);
    if (status == TKM_OK)
        status = compares ? compare(args, replay, &equal, &error)
                 : folder ? export_to(folder, replay, &error)
                 : shows  ? show_sample(args, replay, &error)
                          : summarise(args, replay, &error);
    tkm_replay_free(replay);
    int exit_status = cli_report(status, &error);
    if (!compares) return exit_status;
    return status != TKM_OK ? EXIT_TROUBLE : equal ? CLI_EXIT_OK : EXIT_DIFFERENT;
}

static const cli_flag_group action_group = {"Options", action_flags};
static const cli_flag_group reading_group = {"Cutting batches into samples", reading_flags};

static const cli_example examples[] = {
    {"Summarise a recording", "tokenmill replay batches.pt"},
    {"Read sample 12 as text", "tokenmill replay batches.pt --sample 12 -t gpt2"},
    {"Find where two trainers' inputs part", "tokenmill replay ours.pt --diff theirs.pt"},
    {"Export the batches", "tokenmill replay batches.pt -o batches"},
    {0},
};

const cli_command cli_command_replay = {
    .name = "replay",
    .usage = "FILE.pt [-t TOKENIZER | --diff OTHER.pt | -o DIR]",
    .summary = "show, compare or export batches recorded with torch.save",
    .description =
        "FILE.pt is a list with one entry for each step: a dict of stacked tensors, or a "
        "list of one such dict for each rank. It is mapped and read as data; no code in "
        "it is run.",
    .min_operands = 1,
    .max_operands = 1,
    .groups = CLI_GROUPS(&action_group, &reading_group, CLI_TOKENIZER_GROUPS),
    .examples = examples,
    .run = run,
};
