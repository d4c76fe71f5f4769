#include "flags/tokenizer.h"

#include <stdlib.h>
#include <string.h>

static const cli_flag tokenizer_flags[] = {
    {"tokenizer", 't', CLI_STRING, "TOKENIZER",
     "a hub name, a folder, a file (tokenizer.json, .model, .tiktoken, .gguf, .dduf), or bytes"},
    {0},
};
const cli_flag_group cli_tokenizer_flags = {"Tokenizer", tokenizer_flags};

static const cli_flag rule_flags[] = {
    {"as-written", 0, CLI_BOOL, NULL,
     "follow tokenizer.json alone, where AutoTokenizer would rebuild parts of it"},
    {"split-pattern", 0, CLI_STRING, "PATTERN",
     "how an unknown rank file splits text: a regular expression as for tiktoken, or gpt2, llama3, "
     "o200k, qwen2, qwen3.5, tekken or kimi"},
    {"rename-token", 0, CLI_STRINGS, "OLD=NEW",
     "give a token another spelling and keep its id; may be repeated; write \\= for an = in OLD"},
    {"rename-preset", 0, CLI_STRING, "NAME", "a set of renames: nemotron-vision"},
    {0},
};
const cli_flag_group cli_tokenizer_rule_flags = {"Changes to the tokenizer", rule_flags};

bool cli_tokenizer_rules_given(const cli_args *args) {
    for (const cli_flag *flag = rule_flags; flag->name; flag++)
        if (cli_given(args, flag->name)) return true;
    return false;
}

/* `from` becomes a new string, and `to` points into `text`. */
static tkm_status parse_rename(const char *text, tkm_token_rename *rename, tkm_error *error) {
    char *from = calloc(strlen(text) + 1, 1);
    if (!from) return cli_error(error, TKM_ERR_MEMORY, "out of memory");
    rename->from = from;
    const char *at = text;
    for (; *at && *at != '='; at++) {
        at += at[0] == '\\' && at[1] == '=';
        *from++ = *at;
    }
    if (at == text || !at[0] || !at[1])
        return cli_error(error, TKM_ERR_ARGUMENT, "--rename-token takes OLD=NEW, not '%s'", text);
    rename->to = at + 1;
    return TKM_OK;
}

/* From `store`, or from `source` if that is NULL. */
static tkm_status load(const cli_args *args, const tkm_store *store, const char *source,
                       tkm_tokenizer **out, tkm_error *error) {
    *out = NULL;
    cli_list texts = cli_strings(args, "rename-token");
    tkm_token_rename *renames = calloc(texts.size + 1, sizeof *renames);
    if (!renames) return cli_error(error, TKM_ERR_MEMORY, "out of memory");
    tkm_status status = TKM_OK;
    for (size_t i = 0; status == TKM_OK && i < texts.size; i++)
        status = parse_rename(texts.data[i], &renames[i], error);

    tkm_store_options opening = cli_source_options(args);
    tkm_load_options options = {
        .struct_size = sizeof options,
        .flags = cli_given(args, "as-written") ? TKM_LOAD_AS_WRITTEN : 0,
        .store = &opening,
        .renames = renames,
        .rename_count = texts.size,
        .rename_preset = cli_string(args, "rename-preset"),
        .split_pattern = cli_string(args, "split-pattern"),
        .warn = cli_on_warning,
    };
    if (status == TKM_OK)
        status = store ? tkm_tokenizer_load_from_store(store, &options, out, error)
                       : tkm_tokenizer_load(source, &options, out, error);
    for (size_t i = 0; i < texts.size; i++) free((char *)renames[i].from);
    free(renames);
    return status;
}

tkm_status cli_load_tokenizer_from(const cli_args *args, const char *source, tkm_tokenizer **out,
                                   tkm_error *error) {
    return load(args, NULL, source, out, error);
}

tkm_status cli_load_tokenizer_from_store(const cli_args *args, const tkm_store *store,
                                         tkm_tokenizer **out, tkm_error *error) {
    return load(args, store, NULL, out, error);
}

tkm_status cli_load_tokenizer(const cli_args *args, tkm_tokenizer **out, tkm_error *error) {
    *out = NULL;
    const char *source = cli_string(args, "tokenizer");
    if (!source)
        return cli_error(error, TKM_ERR_ARGUMENT,
                         "--tokenizer is missing; name one, as in -t gpt2");
    return load(args, NULL, source, out, error);
}
