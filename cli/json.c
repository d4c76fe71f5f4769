#include <jansson.h>
#include <stdlib.h>

#include "cli.h"

static void *allocate_or_exit(size_t size) {
    void *memory = malloc(size);
    if (!memory) exit(cli_fail("out of memory"));
    return memory;
}

/* Jansson's lexer ignores a failed allocation, and then drops a byte, aborts or overruns. */
json_t *cli_parse_json(const char *text, size_t size) {
    json_set_alloc_funcs(allocate_or_exit, free);
    json_t *value = json_loadb(text, size, JSON_ALLOW_NUL, NULL);
    json_set_alloc_funcs(malloc, free);
    return value;
}
