#include <string.h>

#include "flags/pack.h"
#include "stage_summary.h"

static const cli_example examples[] = {
    {"Filter a crawl, and drop its copies and what quotes a benchmark",
     "tokenmill curate crawl/ --filter gopher-repetition,gopher-quality,fineweb --dedup near "
     "--decontaminate gsm8k.jsonl -o clean"},
    {"Deduplicate a file of lines, and compress the result",
     "tokenmill curate lines.txt --text-unit line --dedup exact --compress zstd -o unique"},
    {0},
};

static void print_summary(const char *output, const tkm_pack_result *result, double seconds) {
    if (result->already_complete)
        cli_note("%s is up to date, so curating was skipped", output);
    else
        cli_note("Wrote %s from %s in %s", output, cli_format_size(result->input_bytes).text,
                 cli_format_duration(seconds).text);
    if (result->resumed_bytes > 0)
        cli_note("  resumed after %s bytes of input", cli_format_count(result->resumed_bytes).text);
    json_t *manifest = cli_parse_json(result->manifest, strlen(result->manifest));
    cli_funnel(manifest, false, cli_note);
    json_decref(manifest);
}

static int run(const cli_args *args) {
    double started = cli_seconds();
    const char *output = cli_string(args, "output");
    cli_pack_job curating = {0};
    const tkm_pack_result *result = NULL;
    tkm_error error;
    tkm_status status = cli_load_recipe(args, (cli_list){0}, &curating.recipe, &error);
    if (status == TKM_OK)
        status = cli_pack_job_make(args, (tkm_pack_options){0}, &curating, &error);
    cli_catch_signals();
    if (status == TKM_OK) status = tkm_pack_run(curating.job, output, &result, &error);
    if (status == TKM_OK) print_summary(output, result, cli_seconds() - started);
    cli_pack_job_close(&curating);
    return cli_report(status, &error);
}

const cli_command cli_command_curate = {
    .name = "curate",
    .usage = "INPUT... -o OUT",
    .summary = "filter, deduplicate and decontaminate a corpus",
    .description =
        "Runs the stages of pack with no tokenizer. The records that stay go to OUT/kept "
        "as JSON lines with their fields, and OUT/removed lists the others with a reason. "
        "OUT appears complete or not at all. Run the same command again to continue after "
        "an interruption.",
    .max_operands = CLI_UNLIMITED,
    .groups =
        CLI_GROUPS(&cli_output_flags, &cli_recipe_flags, &cli_library_flags, &cli_source_flags),
    .examples = examples,
    .run = run,
    .job = TKM_FOR_CURATE,
};
