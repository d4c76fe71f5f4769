#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli.h"
#include "flags/tokenizer.h"
#include "tokenmill/export.h"
#include "tokenmill/model.h"

static const cli_flag flags[] = {
    {"output", 'o', CLI_STRING, "DEST", "the folder to make, or an archive if it ends in .dduf",
     .required = true},
    {"tokenizer-only", 0, CLI_BOOL, NULL, "write only tokenizer.json and tokenizer_config.json"},
    {"weights", 0, CLI_BOOL, NULL, "fail unless the source has weights; fetch those of a hub name"},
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

/* Such as tokenizer.model or a GGUF file, which other programs load only once it is converted. */
static bool is_bare_file(const char *source) {
    struct stat facts;
    const char *dot = strrchr(source, '.');
    return stat(source, &facts) == 0 && S_ISREG(facts.st_mode) &&
           !(dot && strcasecmp(dot, ".dduf") == 0);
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

/* `*store` stays NULL where only `*tokenizer` is to be written. */
static tkm_status open_source(const cli_args *args, const char *source, tkm_store **store,
                              tkm_tokenizer **tokenizer, tkm_error *error) {
    if (cli_given(args, "tokenizer-only") || strcmp(source, "bytes") == 0)
        return cli_load_tokenizer_from(args, source, tokenizer, error);
    bool remakes = cli_tokenizer_rules_given(args), wants_weights = cli_given(args, "weights");
    tkm_store_options options = cli_source_options(args);
    options.variant = cli_string(args, "variant");
    options.needs = (remakes ? TKM_NEED_TOKENIZER : 0) | (wants_weights ? TKM_NEED_WEIGHTS : 0);
    tkm_status status = tkm_store_open(source, &options, store, error);
    if (status != TKM_OK) return status;

    size_t tensors;
    status = count_tensors(args, *store, &tensors, error);
    if (status != TKM_OK && wants_weights) return status;
    /* A folder or an archive is exported as it is, but a cache may hold just part of a model. */
    if (status == TKM_ERR_NOT_FOUND && access(source, F_OK) != 0 &&
        !tkm_store_folder_name(*store, 0))
        cli_warn("%s: its plain weights are not cached; add --weights to fetch and export them",
                 source);
    bool is_bare = is_bare_file(source) && tkm_store_has_tokenizer(*store);
    if (is_bare && tensors > 0)
        return cli_error(error, TKM_ERR_UNSUPPORTED,
                         "%s: its weights cannot be converted and would be lost; export the "
                         "tokenizer alone with --tokenizer-only",
                         source);
    if (!remakes && !is_bare) return TKM_OK;
    status = cli_load_tokenizer_from_store(args, *store, tokenizer, error);
    if (is_bare) {
        tkm_store_free(*store);
        *store = NULL;
    }
    return status;
}

static int run(const cli_args *args) {
    bool whole = cli_given(args, "weights") || cli_given(args, "exclude");
    if (whole && cli_given(args, "tokenizer-only"))
        return cli_usage_error("--tokenizer-only goes with neither --weights nor --exclude");
    if (cli_given(args, "variant") && !cli_given(args, "weights"))
        return cli_usage_error("--variant needs --weights; to drop other variants, use --exclude");
    const char *destination = cli_string(args, "output");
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
