#include <string.h>

#include "cli.h"
#include "flags/tokenizer.h"
#include "inspect_dataset.h"
#include "inspect_plan.h"
#include "outline.h"
#include "tokenmill/dataset.h"
#include "tokenmill/model.h"
#include "tokenmill/storage.h"
#include "tokenmill/torch_file.h"

static const cli_flag flags[] = {
    {"json", 0, CLI_BOOL, NULL, "print one JSON object"},
    {"tensors", 0, CLI_BOOL, NULL, "list each of a model's tensors with its dtype and shape"},
    {"variant", 0, CLI_STRING, "NAME", "the variant of the weights, such as fp16"},
    {0},
};

static const cli_flag_group group = {"Options", flags};

static const cli_example examples[] = {
    {"Describe a packed dataset", "tokenmill inspect packed"},
    {"Read its first row, with the trained tokens marked", "tokenmill inspect packed --row 0"},
    {"List the components of an archive", "tokenmill inspect flux.dduf"},
    {"List the tensors of one", "tokenmill inspect flux.dduf --subfolder vae --tensors --json"},
    {0},
};

/* A part that cannot be read is reported, and the others are still described. */
typedef struct inspection {
    const cli_args *args;
    int exit_status;
    tkm_buffer text; /* The JSON of the part at hand. */
    tkm_error error;
} inspection;

static bool succeeded(inspection *job, tkm_status status) {
    if (status != TKM_OK) job->exit_status = cli_report(status, &job->error);
    return status == TKM_OK;
}

/* Takes `value` over, and drops an empty object. */
static void put(inspection *job, json_t *object, const char *key, json_t *value) {
    if (json_is_object(value) && json_object_size(value) == 0)
        json_decref(value);
    else if (json_object_set_new(object, key, value) != 0)
        job->exit_status = cli_fail("out of memory, or the name '%s' is not UTF-8", key);
}

/* Puts the text that a call has left, if it ended with TKM_OK. */
static void put_text(inspection *job, json_t *object, const char *key, tkm_status status) {
    if (succeeded(job, status))
        put(job, object, key, cli_parse_json(job->text.data, job->text.size));
    job->text.size = 0;
}

static void put_tokenizer(inspection *job, json_t *object, const tkm_store *store) {
    tkm_tokenizer *tokenizer = NULL;
    tkm_status status =
        store ? cli_load_tokenizer_from_store(job->args, store, &tokenizer, &job->error)
              : cli_load_tokenizer_from(job->args, "bytes", &tokenizer, &job->error);
    if (status == TKM_OK) status = tkm_tokenizer_describe(tokenizer, &job->text, &job->error);
    put_text(job, object, "tokenizer", status);
    tkm_tokenizer_free(tokenizer);
}

static json_t *tensor_as_json(const tkm_tensor *tensor) {
    json_t *shape = json_array();
    for (size_t i = 0; shape && i < tensor->rank; i++) {
        if (json_array_append_new(shape, json_integer((json_int_t)tensor->shape[i])) == 0) continue;
        json_decref(shape);
        return NULL;
    }
    const char *type = tensor->encoding ? tensor->encoding : tkm_tensor_type_name(tensor->type);
    return json_pack("{ss so}", "dtype", type, "shape", shape);
}

/* `summary` describes the weights, and is NULL if there are none. */
static void put_tensors(inspection *job, json_t *object, const tkm_store *store, json_t *summary,
                        bool adapter) {
    if (!summary) return;
    tkm_weights_options options = TKM_WEIGHTS_OPTIONS_INIT;
    options.variant = json_string_value(json_object_get(summary, "variant"));
    options.adapter = adapter;
    tkm_weights *weights;
    if (!succeeded(job, tkm_weights_open(store, &options, &weights, &job->error))) return;
    put_text(job, object, "metadata", tkm_weights_metadata(weights, &job->text, &job->error));
    json_t *tensors = json_object();
    const tkm_tensor *tensor;
    for (size_t i = 0; tensors && (tensor = tkm_weights_at(weights, i)); i++)
        put(job, tensors, tensor->name, tensor_as_json(tensor));
    put(job, object, "tensors", tensors);
    tkm_weights_free(weights);
}

static void put_parts(inspection *job, json_t *object, const tkm_store *store) {
    const char *variant = cli_string(job->args, "variant");
    put_text(job, object, "model", tkm_model_describe(store, variant, &job->text, &job->error));
    if (cli_given(job->args, "tensors")) {
        json_t *model = json_object_get(object, "model");
        json_t *adapter = json_object_get(model, "adapter");
        put_tensors(job, model, store, json_object_get(model, "weights"), false);
        put_tensors(job, adapter, store, json_object_get(adapter, "weights"), true);
    }
    if (tkm_store_has_tokenizer(store)) put_tokenizer(job, object, store);
}

static void put_components(inspection *job, json_t *object, const tkm_store *store) {
    json_t *components = json_object();
    const char *name;
    for (size_t i = 0; (name = tkm_store_folder_name(store, i)); i++) {
        tkm_store *inner;
        if (name[0] == '.' || !succeeded(job, tkm_store_enter(store, name, &inner, &job->error)))
            continue;
        json_t *component = json_object();
        put_parts(job, component, inner);
        /* A scheduler has neither model nor tokenizer, and is a component all the same. */
        if (json_object_size(component) > 0 || !tkm_store_has(store, "model_index.json"))
            put(job, components, name, component);
        else if (json_object_set_new(components, name, component) != 0)
            job->exit_status = cli_fail("out of memory, or the name '%s' is not UTF-8", name);
        tkm_store_free(inner);
    }
    put(job, object, "components", components);
}

static void put_source(inspection *job, json_t *object, const char *source) {
    tkm_store_options options = cli_source_options(job->args);
    tkm_store *store;
    if (!succeeded(job, tkm_store_open(source, &options, &store, &job->error))) return;
    put_parts(job, object, store);
    bool is_blank = json_object_size(object) == 0 && job->exit_status == CLI_EXIT_OK;
    if (is_blank || tkm_store_has(store, "model_index.json")) put_components(job, object, store);
    if (json_object_size(object) == 0 && job->exit_status == CLI_EXIT_OK)
        job->exit_status = cli_fail("%s: is no dataset, tokenizer, model or torch.save file",
                                    tkm_store_label(store));
    tkm_store_free(store);
}

static void put_torch_file(inspection *job, json_t *object, const char *path) {
    tkm_torch_file *file;
    tkm_status status = tkm_torch_file_open(path, &file, &job->error);
    if (status == TKM_OK) status = tkm_torch_file_describe(file, &job->text, &job->error);
    put_text(job, object, "torch_file", status);
    tkm_torch_file_free(file);
}

static int run(const cli_args *args) {
    const char *path = cli_operands(args).data[0];
    int exit_status = CLI_EXIT_OK;
    if (cli_inspect_plan(path, cli_given(args, "json"), &exit_status)) return exit_status;
    bool asks_for_dataset = cli_given(args, "tokenizer") || cli_given(args, "split") ||
                            cli_given(args, "rows") || cli_given(args, "row");
    /* Opening an address tells why there is no dataset: the store may have refused. */
    if ((asks_for_dataset && tkm_is_remote(path)) || tkm_is_dataset(path))
        return cli_inspect_dataset(args, path, cli_given(args, "json"));
    if (asks_for_dataset)
        return cli_usage_error(
            "%s: is no packed dataset, so -t, --split, --row and --rows do not apply", path);
    inspection job = {args};
    json_t *object = json_object();
    if (strcmp(path, "bytes") == 0)
        put_tokenizer(&job, object, NULL);
    else if (tkm_torch_file_recognize(path) && !cli_given(args, "tensors"))
        put_torch_file(&job, object, path);
    else
        put_source(&job, object, path);
    if (!cli_given(args, "json")) {
        cli_print_outline(object);
    } else if (job.exit_status == CLI_EXIT_OK) {
        if (json_dumpf(object, stdout, JSON_INDENT(2) | JSON_ENSURE_ASCII) != 0)
            job.exit_status = cli_fail("cannot write the description");
        putchar('\n');
    }
    json_decref(object);
    tkm_buffer_free(&job.text);
    return job.exit_status;
}

const cli_command cli_command_inspect = {
    .name = "inspect",
    .usage = "PATH [--json]",
    .summary = "describe a dataset, plan, tokenizer, model, pipeline or .pt file",
    .description = "PATH is a folder, a file, an address or a hub name. Of weights, only the "
                   "headers are read, "
                   "and none are fetched.",
    .min_operands = 1,
    .max_operands = 1,
    .groups = CLI_GROUPS(&group, &cli_inspect_dataset_flags, CLI_TOKENIZER_GROUPS),
    .examples = examples,
    .run = run,
};
