#include "inspect_plan.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#include "cli.h"
#include "tokenmill/dataset.h"
#include "tokenmill/plan.h"

static uint64_t number(const json_t *object, const char *key) {
    return (uint64_t)json_integer_value(json_object_get(object, key));
}

static void print_phase(const json_t *phase) {
    uint64_t done = number(phase, "done"), tasks = number(phase, "tasks");
    printf("  %-9s %s of %s done", json_string_value(json_object_get(phase, "name")),
           cli_format_count(done).text, cli_format_count(tasks).text);
    if (number(phase, "started") > 0)
        printf(", %s started", cli_format_count(number(phase, "started")).text);
    if (done > 0 && done < tasks)
        printf("; missing: %s", json_string_value(json_object_get(phase, "missing")));
    putchar('\n');
}

static void print_progress(const char *output, const json_t *plan) {
    cli_print_line("%s: planned, and not finished", output);
    const json_t *phases = json_object_get(plan, "phases");
    for (size_t i = 0; i < json_array_size(phases); i++) print_phase(json_array_get(phases, i));
    printf("  %s of %s encoded: %s documents, %s tokens\n",
           cli_format_size(number(plan, "encoded_bytes")).text,
           cli_format_size(number(plan, "input_bytes")).text,
           cli_format_count(number(plan, "documents")).text,
           cli_format_count(number(plan, "tokens")).text);
}

static int describe(const char *output, bool as_json) {
    tkm_plan *plan = NULL;
    tkm_buffer text = {0};
    tkm_error error;
    tkm_status status = tkm_plan_open(output, NULL, &plan, &error);
    if (status == TKM_OK) status = tkm_plan_describe(plan, &text, &error);
    json_t *object =
        status == TKM_OK ? json_pack("{so}", "plan", cli_parse_json(text.data, text.size)) : NULL;
    if (status == TKM_OK && !object) status = cli_error(&error, TKM_ERR_MEMORY, "out of memory");
    if (object && !as_json) print_progress(output, json_object_get(object, "plan"));
    if (object && as_json && (json_dumpf(object, stdout, JSON_INDENT(2)) != 0 || putchar('\n') < 0))
        status = cli_error(&error, TKM_ERR_IO, "cannot write the description");
    json_decref(object);
    tkm_buffer_free(&text);
    tkm_plan_free(plan);
    return cli_report(status, &error);
}

bool cli_inspect_plan(const char *path, bool as_json, int *exit_status) {
    static const char suffix[] = ".staging";
    size_t size = strlen(path), suffix_size = strlen(suffix);
    while (size > 1 && path[size - 1] == '/') size--;
    bool is_staging = size > suffix_size && !tkm_has_plan(path) &&
                      strncmp(path + size - suffix_size, suffix, suffix_size) == 0;
    char *output = strndup(path, is_staging ? size - suffix_size : size);
    bool has_plan = output && tkm_has_plan(output), is_shown = has_plan && !tkm_is_dataset(path);
    if (is_shown)
        *exit_status = describe(output, as_json);
    else if (has_plan)
        cli_warn("a plan to replace this dataset is under way; inspect %s%s to see it", output,
                 suffix);
    free(output);
    return is_shown;
}
