#include "outline.h"

#include <string.h>

#include "cli.h"

enum { INDENT = 2, VALUE_COLUMN = 34, MOST_ITEMS = 8 };

static void print_scalar(const json_t *value, bool is_id) {
    if (json_is_string(value))
        cli_print_escaped((tkm_bytes){json_string_value(value), json_string_length(value)});
    else if (json_is_boolean(value))
        fputs(json_is_true(value) ? "yes" : "no", stdout);
    else if (json_is_integer(value) && json_integer_value(value) >= 0 && !is_id)
        fputs(cli_format_count((uint64_t)json_integer_value(value)).text, stdout);
    else
        json_dumpf(value, stdout, JSON_ENCODE_ANY | JSON_ENSURE_ASCII);
}

static void print_value(const char *key, const json_t *value, bool is_id) {
    size_t count = json_array_size(value);
    for (size_t i = 0; i < count && i < MOST_ITEMS; i++) {
        if (i > 0) fputs(", ", stdout);
        print_scalar(json_array_get(value, i), is_id);
    }
    if (count > MOST_ITEMS) printf(" and %zu more", count - MOST_ITEMS);
    if (json_is_integer(value) && strcmp(key, "bytes") == 0)
        fputs(cli_format_size((uint64_t)json_integer_value(value)).text, stdout);
    else if (!json_is_array(value))
        print_scalar(value, is_id);
}

static bool is_empty(const json_t *value) {
    return json_is_null(value) || (json_is_array(value) && json_array_size(value) == 0) ||
           (json_is_object(value) && json_object_size(value) == 0);
}

/* Ids are copied into commands, so they get no thousands separators. */
static void print_members(json_t *object, int indent, bool holds_ids) {
    const char *key;
    json_t *value;
    json_object_foreach(object, key, value) {
        if (is_empty(value)) continue;
        bool is_id = holds_ids || strstr(key, "_id");
        printf("%*s%s", indent, "", cli_color(stdout, json_is_object(value) ? CLI_BOLD : CLI_DIM));
        int width = indent + cli_print_escaped((tkm_bytes){key, strlen(key)});
        fputs(cli_color(stdout, CLI_PLAIN), stdout);
        if (!json_is_object(value)) {
            printf("%*s", width < VALUE_COLUMN ? VALUE_COLUMN - width : 1, "");
            print_value(key, value, is_id);
        }
        putchar('\n');
        if (json_is_object(value)) print_members(value, indent + INDENT, is_id);
    }
}

void cli_print_outline(json_t *object) {
    print_members(object, 0, false);
}
