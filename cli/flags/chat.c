#include "flags/chat.h"

#include <errno.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#include "tokenmill/storage.h"

/* Above the library's limit, so that it is the one to refuse a longer file. */
#define READ_LIMIT ((size_t)2 << 20)

static const cli_flag flags[] = {
    {"chat-template", 0, CLI_STRING, "FILE", "a Jinja template to use in place of the tokenizer's"},
    {"chat-template-name", 0, CLI_STRING, "NAME",
     "one of the tokenizer's named templates, such as rag"},
    {"chat-var", 0, CLI_STRINGS, "K=V",
     "a variable for the template, as in enable_thinking=false; V is JSON, or else text; may be "
     "repeated",
     .sets_names = true},
    {"chat-date", 0, CLI_STRING, "DATE",
     "the date that the template sees: 2025-01-31 or 2025-01-31T18:00:00"},
    {0},
};
const cli_flag_group cli_chat_flags = {"Chat template", flags};

const char *cli_first_given(const cli_args *args, const cli_flag_group *group) {
    for (const cli_flag *flag = group->flags; flag->name; flag++)
        if (cli_given(args, flag->name)) return flag->name;
    return NULL;
}

static tkm_status read_template(const char *path, tkm_bytes *source, tkm_error *error) {
    if (tkm_is_remote(path))
        return cli_error(error, TKM_ERR_UNSUPPORTED,
                         "%s: a chat template is read only from a local file; download it", path);
    char *text = malloc(READ_LIMIT);
    source->data = text;
    if (!text) return cli_error(error, TKM_ERR_MEMORY, "out of memory");
    FILE *file = fopen(path, "rb");
    if (!file) return cli_error(error, TKM_ERR_IO, "%s: cannot open: %s", path, strerror(errno));
    source->size = fread(text, 1, READ_LIMIT, file);
    int cause = ferror(file) ? errno : 0;
    fclose(file);
    if (cause) return cli_error(error, TKM_ERR_IO, "%s: cannot read: %s", path, strerror(cause));
    if (source->size >= 3 && memcmp(text, "\xEF\xBB\xBF", 3) == 0)
        memmove(text, text + 3, source->size -= 3);
    return TKM_OK;
}

/* As text, "False" would count as true. */
static const char *respell_constant(const char *text) {
    if (strcmp(text, "True") == 0) return "true";
    if (strcmp(text, "False") == 0) return "false";
    return strcmp(text, "None") == 0 ? "null" : text;
}

/* NULL unless `text` is one JSON value. The parser takes only lists and objects, so it gets a list.
 */
static json_t *parse_value(const char *text) {
    size_t size = strlen(text) + 2;
    char *list = malloc(size + 1);
    if (!list) exit(cli_fail("out of memory"));
    (void)snprintf(list, size + 1, "[%s]", text);
    json_t *values = cli_parse_json(list, size);
    json_t *value = json_array_size(values) == 1 ? json_incref(json_array_get(values, 0)) : NULL;
    json_decref(values);
    free(list);
    return value;
}

static tkm_status add_variable(json_t *variables, const char *text, tkm_error *error) {
    const char *equals = strchr(text, '=');
    if (!equals || equals == text)
        return cli_error(error, TKM_ERR_ARGUMENT, "--chat-var takes K=V, not '%s'", text);
    const char *written = respell_constant(equals + 1);
    json_t *value = parse_value(written);
    if (!value && (written[0] == '[' || written[0] == '{'))
        return cli_error(
            error, TKM_ERR_ARGUMENT,
            "--chat-var %.80s is not valid JSON; mend it, or put text between double quotes", text);
    if (json_object_setn_new(variables, text, (size_t)(equals - text),
                             value ? value : json_string(written)) != 0)
        return cli_error(error, TKM_ERR_ARGUMENT, "--chat-var must be UTF-8");
    return TKM_OK;
}

static tkm_status read_variables(cli_list texts, tkm_bytes *json, tkm_error *error) {
    if (texts.size == 0) return TKM_OK;
    json_t *variables = json_object();
    tkm_status status = TKM_OK;
    for (size_t i = 0; i < texts.size && status == TKM_OK; i++)
        status = add_variable(variables, texts.data[i], error);
    char *text = status == TKM_OK ? json_dumps(variables, JSON_COMPACT) : NULL;
    json_decref(variables);
    *json = (tkm_bytes){text, text ? strlen(text) : 0};
    return status == TKM_OK && !text ? cli_error(error, TKM_ERR_MEMORY, "out of memory") : status;
}

tkm_status cli_read_chat_options(const cli_args *args, tkm_chat_options *options,
                                 tkm_error *error) {
    const char *path = cli_string(args, "chat-template");
    const char *name = cli_string(args, "chat-template-name");
    *options = (tkm_chat_options){sizeof *options, .name = path ? path : name,
                                  .date = cli_string(args, "chat-date")};
    if (path && name)
        return cli_error(
            error, TKM_ERR_ARGUMENT,
            "--chat-template and --chat-template-name exclude each other; give one of them");
    tkm_status status = read_variables(cli_strings(args, "chat-var"), &options->variables, error);
    return status == TKM_OK && path ? read_template(path, &options->source, error) : status;
}

void cli_free_chat_options(tkm_chat_options *options) {
    free((char *)options->source.data);
    free((char *)options->variables.data);
    options->source = options->variables = (tkm_bytes){0};
}
