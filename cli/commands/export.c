#include <jansson.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include "cli.h"
#include "flags/tokenizer.h"
#include "tokenmill/export.h"
#include "tokenmill/model.h"
#include "tokenmill/train.h"

static const cli_flag flags[] = {
    {"output", 'o', CLI_STRING, "DEST",
     "the folder to make; an archive if it ends in .dduf, and a rank file if in .tiktoken",
     .required = true},
    {"tokenizer-only", 0, CLI_BOOL, NULL, "write only tokenizer.json and tokenizer_config.json"},
    {"weights", 0, CLI_BOOL, NULL,
     "fail unless the source has weights; of a hub name, fetch them and the tokenizer"},
    {"variant", 0, CLI_STRING, "NAME", "the variant that --weights asks for, such as fp16"},
    {"exclude", 0, CLI_STRINGS, "GLOB", "files or folders to leave out"},
    {"overwrite", 0, CLI_BOOL, NULL, "replace DEST, once the new one is whole"},
    {0},
};

static const cli_flag_group group = {"Options", flags};

static const cli_example examples[] = {
    {"Put a pipeline or model into one file", "tokenmill export my-model -o my-model.dduf"},
    {"Take one component out of an archive",
     "tokenmill export flux.dduf --subfolder text_encoder -o text-encoder"},
    {"Give a reserved token a name",
     "tokenmill export my-model --tokenizer-only --rename-token '<unused0>=<tool>' -o renamed"},
    {0},
};

static bool show_progress(void *context, uint64_t done, uint64_t total) {
    *(uint64_t *)context = total;
    cli_progress_show((cli_progress){"Exporting", done, total});
    return !cli_cancelled();
}

static bool has_extension(const char *path, const char *extension) {
    const char *dot = strrchr(path, '.');
    return dot && strcasecmp(dot + 1, extension) == 0;
}

static tkm_status count_tensors(const cli_args *args, const tkm_store *store, size_t *count,
                                tkm_error *error) {
    tkm_weights_options options = TKM_WEIGHTS_OPTIONS_INIT;
    options.variant = cli_string(args, "variant");
    options.adapter = tkm_store_has(store, "adapter_config.json");
    tkm_weights *weights;
    tkm_status status = tkm_weights_open(store, &options, &weights, error);
    *count = weights ? tkm_weights_count(weights) : 0;
    tkm_weights_free(weights);
    return status;
}

/* An entry of model_index.json that is a library and a class names a folder. */
static tkm_status check_components(const char *name, const tkm_store *store, tkm_error *error) {
    tkm_bytes text;
    tkm_status status = tkm_store_read(store, "model_index.json", &text, error);
    if (status != TKM_OK) return status;
    json_t *index = cli_parse_json(text.data, text.size), *entry;
    const char *component;
    json_object_foreach(index, component, entry) {
        if (component[0] == '_' || !json_is_string(json_array_get(entry, 1))) continue;
        tkm_store *folder;
        status = tkm_store_enter(store, component, &folder, error);
        tkm_store_free(folder);
        if (status == TKM_ERR_NOT_FOUND)
            cli_error(error, status,
                      "%s: its component %s is not cached; fetch them all with `hf download`, or "
                      "export %s as it is",
                      name, component, tkm_store_label(store));
        if (status != TKM_OK) break;
    }
    json_decref(index);
    return status;
}

/* A folder or an archive is exported as it is, but a cache may hold just part of a model. */
static tkm_status open_hub_name(const cli_args *args, const char *name, tkm_store **store,
                                tkm_error *error) {
    tkm_store_options options = cli_source_options(args);
    options.variant = cli_string(args, "variant");
    if (cli_tokenizer_rules_given(args)) options.needs |= TKM_NEED_TOKENIZER;
    if (cli_given(args, "weights")) options.needs |= TKM_NEED_WEIGHTS;
    tkm_status status = tkm_store_open(name, &options, store, error);
    if (status != TKM_OK) return status;

    /* Cached weights are exported, and the model's settings must then come with them. */
    size_t tensors;
    if (!(options.needs & TKM_NEED_WEIGHTS) && tkm_store_has(*store, "config.json") &&
        count_tensors(args, *store, &tensors, NULL) == TKM_OK) {
        tkm_store_options whole = options;
        whole.needs |= TKM_NEED_CONFIG;
        whole.warn = NULL;
        tkm_store_free(*store);
        status = tkm_store_open(name, &whole, store, error);
        if (status != TKM_OK) return status;
    }

    /* Not every model has a tokenizer, so one is asked for but not demanded. */
    if (options.needs == TKM_NEED_WEIGHTS && !tkm_store_has_tokenizer(*store)) {
        options.needs |= TKM_NEED_TOKENIZER;
        tkm_store *fuller;
        status = tkm_store_open(name, &options, &fuller, error);
        if (status != TKM_OK && status != TKM_ERR_NOT_FOUND) return status;
        if (fuller) {
            tkm_store_free(*store);
            *store = fuller;
        }
    }
    if (tkm_store_has(*store, "model_index.json")) {
        status = check_components(name, *store, error);
        if (status == TKM_OK)
            cli_warn("%s: only cached files are exported; `hf download` fetches them all", name);
        return status;
    }
    if (count_tensors(args, *store, &tensors, NULL) == TKM_ERR_NOT_FOUND)
        cli_warn("%s: its plain weights are not cached; add --weights to fetch them", name);
    else if (!tkm_store_has_tokenizer(*store))
        cli_warn("%s: no tokenizer is cached, so none is exported", name);
    return TKM_OK;
}

/* A lone tokenizer.model or GGUF file is converted, since other programs load only folders. */
static tkm_status check_convertible(const cli_args *args, const tkm_store *store,
                                    tkm_error *error) {
    const char *path = tkm_store_label(store);
    size_t tensors;
    tkm_status status = count_tensors(args, store, &tensors, error);
    if (status != TKM_OK) return has_extension(path, "gguf") ? status : TKM_OK;
    if (tensors == 0) return TKM_OK;
    return cli_error(error, TKM_ERR_UNSUPPORTED,
                     "%s: its weights cannot be converted and would be lost; export the "
                     "tokenizer alone with --tokenizer-only",
                     path);
}

/* `*store` stays NULL where only `*tokenizer` is to be written. */
static tkm_status open_source(const cli_args *args, const char *source, tkm_store **store,
                              tkm_tokenizer **tokenizer, tkm_error *error) {
    if (cli_given(args, "tokenizer-only") || strcmp(source, "bytes") == 0)
        return cli_load_tokenizer_from(args, source, tokenizer, error);
    struct stat facts;
    bool is_local = stat(source, &facts) == 0;
    tkm_store_options options = cli_source_options(args);
    tkm_status status = is_local ? tkm_store_open(source, &options, store, error)
                                 : open_hub_name(args, source, store, error);
    size_t tensors;
    if (status == TKM_OK && cli_given(args, "weights"))
        status = count_tensors(args, *store, &tensors, error);
    if (status != TKM_OK) return status;

    bool converts = is_local && S_ISREG(facts.st_mode) && !has_extension(source, "dduf") &&
                    tkm_store_has_tokenizer(*store);
    if (converts) status = check_convertible(args, *store, error);
    if (status == TKM_OK && (converts || cli_tokenizer_rules_given(args)))
        status = cli_load_tokenizer_from_store(args, *store, tokenizer, error);
    if (converts) {
        tkm_store_free(*store);
        *store = NULL;
    }
    return status;
}

static int export_ranks(const cli_args *args, const char *path) {
    tkm_tokenizer *tokenizer = NULL;
    tkm_error error;
    tkm_status status =
        cli_load_tokenizer_from(args, cli_operands(args).data[0], &tokenizer, &error);
    if (status == TKM_OK)
        status = tkm_tokenizer_save_ranks(tokenizer, path, cli_given(args, "overwrite"), &error);
    if (status == TKM_OK)
        cli_note("Wrote %s; a rank file holds no split pattern, normalizer or added tokens", path);
    tkm_tokenizer_free(tokenizer);
    return cli_report(status, &error);
}

static int run(const cli_args *args) {
    bool whole = cli_given(args, "weights") || cli_given(args, "exclude");
    if (whole && cli_given(args, "tokenizer-only"))
        return cli_usage_error("--tokenizer-only goes with neither --weights nor --exclude");
    if (cli_given(args, "variant") && !cli_given(args, "weights"))
        return cli_usage_error("--variant needs --weights; to drop other variants, use --exclude");
    const char *destination = cli_string(args, "output");
    if (has_extension(destination, "tiktoken"))
        return whole ? cli_usage_error("a rank file goes with neither --weights nor --exclude")
                     : export_ranks(args, destination);
    tkm_store *store = NULL;
    tkm_tokenizer *tokenizer = NULL;
    tkm_error error;
    tkm_status status = open_source(args, cli_operands(args).data[0], &store, &tokenizer, &error);

    uint64_t bytes = 0;
    tkm_export_options options = TKM_EXPORT_OPTIONS_INIT;
    options.flags = cli_given(args, "overwrite") ? TKM_EXPORT_OVERWRITE : 0;
    options.tokenizer = tokenizer;
    options.exclude = cli_strings(args, "exclude").data;
    options.exclude_count = cli_strings(args, "exclude").size;
    options.progress = show_progress;
    options.warn = cli_on_warning;
    options.context = &bytes;
    cli_catch_signals();
    if (status == TKM_OK) status = tkm_export(store, destination, &options, &error);
    if (status == TKM_OK) cli_note("Wrote %s (%s)", destination, cli_format_size(bytes).text);
    tkm_tokenizer_free(tokenizer);
    tkm_store_free(store);
    return cli_report(status, &error);
}

const cli_command cli_command_export = {
    .name = "export",
    .usage = "SOURCE -o DEST",
    .summary = "write a tokenizer, model or pipeline as a folder or a .dduf archive",
    .description =
        "Copies the files of SOURCE. With a renaming flag or --as-written, the tokenizer's files "
        "are written anew. DEST appears whole or not at all, and the export fails rather than "
        "lose weights or a vocabulary that a DDUF cannot hold. Of a hub name, what is cached is "
        "copied; its weights are fetched only with --weights.",
    .min_operands = 1,
    .max_operands = 1,
    .groups = CLI_GROUPS(&group, &cli_tokenizer_rule_flags, &cli_source_flags),
    .examples = examples,
    .run = run,
};
