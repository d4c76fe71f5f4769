#include "stage_summary.h"

#include "cli.h"

static uint64_t number(const json_t *object, const char *key) {
    return (uint64_t)json_integer_value(json_object_get(object, key));
}

static uint64_t sum(json_t *outcomes, const char *key) {
    uint64_t total = 0;
    const char *name = NULL;
    json_t *count = NULL;
    json_object_foreach(outcomes, name, count) total += number(count, key);
    return total;
}

static void print_outcomes(json_t *outcomes, const char *indent, const char *lead,
                           cli_line_fn print) {
    const char *name = NULL;
    json_t *count = NULL;
    json_object_foreach(outcomes, name, count) {
        uint64_t documents = number(count, "documents"), bytes = number(count, "bytes");
        print("%s%s %s: %s document%s%s%s", indent, lead, name, cli_format_count(documents).text,
              documents == 1 ? "" : "s", bytes > 0 ? ", less " : "",
              bytes > 0 ? cli_format_size(bytes).text : "");
    }
}

void cli_stage_summary(const json_t *source, const char *indent, cli_line_fn print) {
    json_t *stages = json_object_get(source, "stages"), *stage = NULL;
    const char *name = NULL;
    uint64_t entering = number(source, "documents") + number(source, "removed_documents");
    json_object_foreach(stages, name, stage) {
        json_t *removed = json_object_get(stage, "removed");
        uint64_t documents = sum(removed, "documents");
        if (documents > 0)
            print("%s%s removed %s document%s of %s (%.1f%%), %s", indent, name,
                  cli_format_count(documents).text, documents == 1 ? "" : "s",
                  cli_format_count(entering).text, 100 * (double)documents / (double)entering,
                  cli_format_size(sum(removed, "bytes")).text);
        if (!json_object_get(removed, name)) print_outcomes(removed, indent, " ", print);
        print_outcomes(json_object_get(stage, "changed"), indent, name, print);
        entering -= documents;
    }
}
