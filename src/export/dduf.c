/* DDUF allows four file types and one level of folders. Each folder needs a configuration and an
 * entry in model_index.json. Files at the top are free of the last two rules. */
#include <stdlib.h>

#include "base/spelling.h"
#include "export/dduf_json.h"

static const char *const component_configs[] = {"config.json", "tokenizer_config.json",
                                                "preprocessor_config.json", "scheduler_config.json",
                                                NULL};

static const char *const weights_files[] = {
    "*.safetensors", "*.bin",     "*.pt",   "*.pth",       "*.ckpt", "*.ckpt.*", "*.gguf", "*.h5",
    "*.keras",       "*.msgpack", "*.onnx", "*.onnx?data", "*.npz",  "*.npy",    "*.ot",   "*.pb",
    "*.tflite",      "*.mlmodel", "*.pkl",  "*.nemo",      "*.dduf", NULL};

/* By convention these hold the same weights as the safetensors beside them. */
static const struct {
    const char *const *globs, *const *safetensors;
} other_forms[] = {
    {(const char *const[]){"pytorch_model*", "tf_model*", "flax_model*", "rust_model.ot",
                           "model.onnx", "model.ckpt*", NULL},
     (const char *const[]){"model.safetensors", "model.safetensors.index.json", NULL}},
    {(const char *const[]){"diffusion_pytorch_model*.bin*", "diffusion_flax_model*", NULL},
     (const char *const[]){"diffusion_pytorch_model.safetensors",
                           "diffusion_pytorch_model.safetensors.index.json", NULL}},
    {(const char *const[]){"adapter_model*.bin", NULL},
     (const char *const[]){"adapter_model.safetensors", NULL}},
};

static bool has_any(const tkm_component *part, const char *const *names) {
    for (; *names; names++) {
        if (tkm_component_file(part, *names)) return true;
    }
    return false;
}

static bool has_allowed_type(const char *name) {
    static const char *const suffixes[] = {".json", ".model", ".safetensors", ".txt"};
    for (size_t i = 0; i < TKM_COUNT(suffixes); i++) {
        if (tkm_bytes_ends_with(tkm_bytes_of(name), tkm_bytes_of(suffixes[i]))) return true;
    }
    return false;
}

static bool is_other_form(const tkm_component *part, const char *name) {
    if (strchr(name, '/') || tkm_path_has_suffix(name, ".safetensors")) return false;
    for (size_t i = 0; i < TKM_COUNT(other_forms); i++) {
        if (tkm_matches_any(name, other_forms[i].globs) &&
            has_any(part, other_forms[i].safetensors))
            return true;
    }
    return false;
}

/* Why the archive cannot hold a file; NULL if it can. */
static const char *obstacle(bool is_configured, const char *name) {
    if (strchr(name, '/')) return "a DDUF has only one level of folders";
    if (!has_allowed_type(name))
        return "a DDUF holds only .json, .model, .safetensors and .txt files";
    if (!is_configured) return "a DDUF wants a config.json in each folder";
    return tkm_is_utf8(tkm_bytes_of(name)) ? NULL : "its name is not UTF-8";
}

static tkm_status leave_out(const tkm_export_plan *plan, const tkm_component *part,
                            const char *name, const char *cause, bool is_precious,
                            tkm_error *error) {
    const char *slash = *part->folder ? "/" : "";
    if (!is_precious) {
        tkm_warn(plan->options.warn, plan->options.context, "%s%s%s is left out: %s", part->folder,
                 slash, name, cause);
        return TKM_OK;
    }
    return tkm_fail(error, TKM_ERR_UNSUPPORTED,
                    "%s: %s%s%s would be lost, as %s; %s, export to a "
                    "folder, or leave it out with --exclude",
                    plan->label, part->folder, slash, name, cause,
                    tkm_is_vocabulary_file(name)
                        ? tkm_spell("convert it with --tokenizer-only").text
                        : "save the weights as safetensors");
}

static tkm_status fit_file(tkm_export_plan *plan, const tkm_component *part, bool is_configured,
                           const tkm_named_bytes *file, tkm_error *error) {
    const char *name = file->name;
    if (is_other_form(part, name))
        return leave_out(plan, part, name, "the safetensors take its place", false, error);
    const char *cause = obstacle(is_configured, name);
    if (!cause) return tkm_export_add(plan, part->folder, name, file->content, error);
    bool is_superseded = !strchr(name, '/') && tkm_component_file(part, "tokenizer.json") &&
                         !obstacle(is_configured, "tokenizer.json");
    bool is_precious = tkm_is_vocabulary_file(name)
                           ? !is_superseded
                           : tkm_matches_any(name, weights_files) &&
                                 strcmp(tkm_path_name(name), "training_args.bin") != 0;
    return leave_out(plan, part, name, cause, is_precious, error);
}

static tkm_status fit_component(tkm_export_plan *plan, const tkm_component *part, json_t *classes,
                                tkm_error *error) {
    bool has_templates = false, has_vocabulary = false;
    if (!tkm_is_utf8(tkm_bytes_of(part->folder)))
        return tkm_fail(error, TKM_ERR_UNSUPPORTED,
                        "%s: the name of the folder '%s' is not UTF-8; rename it", plan->label,
                        part->folder);
    for (size_t i = 0; i < part->files.size; i++) {
        const char *name = part->files.data[i].name;
        has_templates |= tkm_is_chat_template_file(name);
        has_vocabulary |=
            !strchr(name, '/') && tkm_is_vocabulary_file(name) && has_allowed_type(name);
    }
    bool is_configured = !*part->folder || has_any(part, component_configs);
    bool makes_config = has_templates || (has_vocabulary && !is_configured);
    if (makes_config) TKM_TRY(tkm_dduf_add_tokenizer_config(plan, part, error));
    is_configured |= makes_config;
    for (size_t i = 0; i < part->files.size; i++) {
        const tkm_named_bytes *file = &part->files.data[i];
        bool is_remade = tkm_is_chat_template_file(file->name) ||
                         (makes_config && strcmp(file->name, "tokenizer_config.json") == 0) ||
                         (!*part->folder && strcmp(file->name, "model_index.json") == 0);
        if (!is_remade) TKM_TRY(fit_file(plan, part, is_configured, file, error));
    }
    if (!*part->folder || !is_configured) return TKM_OK;
    return tkm_dduf_classify(plan, part, component_configs, classes, error);
}

/* The size of the name's component and its slash. The top's chat templates are no component. */
static size_t component_size(const char *name) {
    const char *slash = strchr(name, '/');
    return slash && !tkm_is_chat_template_file(name) ? slash + 1 - name : 0;
}

/* `files` are sorted, so those of one folder are together. */
static tkm_status fit_all(tkm_export_plan *plan, const tkm_named_bytes *files, size_t count,
                          tkm_component *top, tkm_component *part, json_t *classes,
                          tkm_error *error) {
    for (size_t i = 0; i < count; i++) {
        size_t size = component_size(files[i].name);
        tkm_named_bytes file = {files[i].name + size, files[i].content};
        TKM_TRY(size ? TKM_PUSH(&part->files, error, file) : TKM_PUSH(&top->files, error, file));
        if (size == 0 || (i + 1 < count && strncmp(files[i].name, files[i + 1].name, size) == 0))
            continue;
        part->folder = tkm_arena_copy(&plan->arena, (tkm_bytes){files[i].name, size - 1});
        if (!part->folder) return tkm_fail_memory(error);
        TKM_TRY(fit_component(plan, part, classes, error));
        part->files.size = 0;
    }
    TKM_TRY(fit_component(plan, top, classes, error));
    return tkm_dduf_add_index(plan, top, classes, error);
}

tkm_status tkm_export_fit_dduf(tkm_export_plan *plan, tkm_error *error) {
    tkm_named_bytes *files = plan->files.data;
    size_t count = plan->files.size;
    tkm_sort_by_name(files, count, sizeof *files);
    memset(&plan->files, 0, sizeof plan->files);
    tkm_component top = {""}, part = {0};
    json_t *classes = json_object();
    tkm_status status =
        classes ? fit_all(plan, files, count, &top, &part, classes, error) : tkm_fail_memory(error);
    tkm_sort_by_name(plan->files.data, plan->files.size, sizeof *files);
    json_decref(classes);
    free(part.files.data);
    free(top.files.data);
    free(files);
    return status;
}
