#include "stage_summary.h"

#include <inttypes.h>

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

static const char *file_of(const json_t *origin) {
    const char *name = json_string_value(json_object_get(origin, "file"));
    return name ? name : "";
}

static void print_samples(const json_t *samples, const char *indent, cli_line_fn print) {
    for (size_t i = 0; i < json_array_size(samples); i++) {
        const json_t *sample = json_array_get(samples, i), *like = json_object_get(sample, "like");
        char other[300] = "", quoted[1024] = "";
        if (like)
            snprintf(other, sizeof other, ", like %.256s:%" PRIu64, file_of(like),
                     number(like, "record"));
        size_t size =
            json_dumpb(json_object_get(sample, "text"), quoted, sizeof quoted, JSON_ENCODE_ANY);
        print("%s    %s:%" PRIu64 "%s%s%.*s", indent, file_of(sample), number(sample, "record"),
              other, size > 0 ? " " : "", size < sizeof quoted ? (int)size : 0, quoted);
    }
}

static void print_outcomes(json_t *outcomes, const char *indent, const char *lead,
                           const json_t *samples, cli_line_fn print) {
    const char *name = NULL;
    json_t *count = NULL;
    json_object_foreach(outcomes, name, count) {
        uint64_t documents = number(count, "documents"), bytes = number(count, "bytes");
        print("%s%s %s: %s document%s%s%s", indent, lead, name, cli_format_count(documents).text,
              documents == 1 ? "" : "s", bytes > 0 ? ", less " : "",
              bytes > 0 ? cli_format_size(bytes).text : "");
        print_samples(json_object_get(samples, name), indent, print);
    }
}

static void print_stages(const json_t *source, const char *indent, bool shows_samples,
                         cli_line_fn print) {
    json_t *stages = json_object_get(source, "stages"), *stage = NULL;
    const char *name = NULL;
    const json_t *samples = shows_samples ? json_object_get(source, "samples") : NULL;
    uint64_t entering = number(source, "documents") + number(source, "removed_documents");
    json_object_foreach(stages, name, stage) {
        json_t *removed = json_object_get(stage, "removed");
        uint64_t documents = sum(removed, "documents");
        if (documents > 0)
            print("%s%s removed %s document%s of %s (%.1f%%), %s", indent, name,
                  cli_format_count(documents).text, documents == 1 ? "" : "s",
                  cli_format_count(entering).text, 100 * (double)documents / (double)entering,
                  cli_format_size(sum(removed, "bytes")).text);
        if (shows_samples || !json_object_get(removed, name))
            print_outcomes(removed, indent, " ", samples, print);
        print_outcomes(json_object_get(stage, "changed"), indent, name, NULL, print);
        entering -= documents;
    }
}

void cli_stage_summary(const json_t *source, const char *indent, cli_line_fn print) {
    print_stages(source, indent, false, print);
}

void cli_funnel(const json_t *manifest, bool shows_samples, cli_line_fn print) {
    const char *name = NULL;
    json_t *source = NULL;
    json_object_foreach(json_object_get(manifest, "sources"), name, source) {
        uint64_t kept = number(source, "documents"), bytes = number(source, "text_bytes");
        uint64_t read = kept + number(source, "removed_documents"), lost = 0;
        print("source %s: %s document%s, %s of text", name, cli_format_count(read).text,
              read == 1 ? "" : "s", cli_format_size(bytes).text);
        print_stages(source, "  ", shows_samples, print);
        const char *stage_name = NULL;
        json_t *stage = NULL;
        json_object_foreach(json_object_get(source, "stages"), stage_name, stage) {
            lost += sum(json_object_get(stage, "removed"), "bytes") +
                    sum(json_object_get(stage, "changed"), "bytes");
        }
        print("  kept %s document%s (%.1f%%), %s", cli_format_count(kept).text,
              kept == 1 ? "" : "s", read > 0 ? 100 * (double)kept / (double)read : 0,
              cli_format_size(lost < bytes ? bytes - lost : 0).text);
    }
}
