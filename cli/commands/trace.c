#include <inttypes.h>
#include <string.h>

#include "cli.h"
#include "tokenmill/dataset.h"

static void print_member(const char *key, const char *text) {
    printf(", \"%s\": ", key);
    cli_print_json_string((tkm_bytes){text, strlen(text)});
}

static bool print_json(void *context, const tkm_trace_span *span) {
    size_t *printed = context;
    printf("%s\n  {\"start\": %" PRIu64 ", \"end\": %" PRIu64, (*printed)++ ? "," : "[",
           span->start, span->end);
    print_member("source", span->source);
    print_member("file", span->file);
    printf(", \"record\": %" PRIu64, span->record);
    if (span->name_is_shared) printf(", \"input\": %" PRIu64, span->input);
    printf("}");
    return true;
}

static bool print_text(void *context, const tkm_trace_span *span) {
    size_t *printed = context;
    if ((*printed)++ == 0) cli_print_line("%8s %8s  %-12s %s", "start", "end", "source", "record");
    char input[48] = "";
    if (span->name_is_shared) snprintf(input, sizeof input, " (input %" PRIu64 ")", span->input);
    cli_print_line("%8" PRIu64 " %8" PRIu64 "  %-12s %s:%" PRIu64 "%s", span->start, span->end,
                   span->source, span->file, span->record, input);
    return true;
}

/* A recipe may list "train" after other splits, or have none of that name. */
static tkm_status open_split(const char *path, const char *split, tkm_dataset **out,
                             tkm_error *error) {
    tkm_status status = tkm_dataset_open(path, split ? split : "train", out, error);
    return status == TKM_ERR_NOT_FOUND && !split ? tkm_dataset_open(path, NULL, out, error)
                                                 : status;
}

static int run(const cli_args *args) {
    tkm_error error;
    tkm_dataset *dataset = NULL;
    bool is_json = cli_given(args, "json");
    size_t printed = 0;
    tkm_status status =
        open_split(cli_operands(args).data[0], cli_string(args, "split"), &dataset, &error);
    if (status == TKM_OK)
        status = tkm_dataset_trace(dataset, cli_count(args, "row", 0),
                                   is_json ? print_json : print_text, &printed, &error);
    if (status == TKM_OK && is_json) printf(printed > 0 ? "\n]\n" : "[]\n");
    tkm_dataset_free(dataset);
    return cli_report(status, &error);
}

static const cli_flag flags[] = {
    {"row", 0, CLI_COUNT, "N", "the row, counted from 0", .required = true},
    {"split", 0, CLI_STRING, "NAME", "its split (default: train, or else the first)"},
    {"json", 0, CLI_BOOL, NULL, "print a list of {start, end, source, file, record}"},
    {0}};
static const cli_flag_group group = {"Options", flags};

static const cli_example examples[] = {
    {"Find the documents in a row", "tokenmill trace owt --row 7"}, {0}};

const cli_command cli_command_trace = {
    .name = "trace",
    .usage = "OUT --row N",
    .summary = "show which documents a row of a packed dataset came from",
    .description =
        "Lists the stretches of the row, each with its source, file and record. `start` "
        "and `end` count ids in the row, from 0. A record counts from 1, and is the line "
        "or row that an error message would name. The inputs are not read.",
    .min_operands = 1,
    .max_operands = 1,
    .groups = CLI_GROUPS(&group),
    .examples = examples,
    .run = run,
};
