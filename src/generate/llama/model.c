/* Finding the plug-in, and giving it a GGUF file. */
#include "generate/llama/model.h"

#include <dlfcn.h>
#include <stdlib.h>

#include "base/memory_file.h"
#include "base/options.h"
#include "base/thread.h"
#include "generate/llama/checkpoint.h"
#include "store/gguf.h"
#include "store/store.h"

#define FILE_NAME "libtokenmill-llama.so"
#define WAY_OUT                                                                                    \
    "run `make llama` in tokenmill's source, and set TOKENMILL_LLAMA_PLUGIN to the file that it "  \
    "builds if this is another copy of tokenmill"
#define QUOTED(name) #name
#define SPELLED(macro) QUOTED(macro)

/* It is never unloaded: the threads of llama.cpp's OpenMP outlive a model. */
static tkm_status load_plugin(const tkm_llama_options *options, const tkm_llama_plugin **out,
                              tkm_error *error) {
    const char *named = options->plugin ? options->plugin : getenv("TOKENMILL_LLAMA_PLUGIN");
    if (named && !*named) named = NULL;
    void *library = dlopen(named ? named : "$ORIGIN/" FILE_NAME, RTLD_NOW);
    const char *cause = library ? NULL : dlerror();
    bool is_absent = cause && !named && strstr(cause, FILE_NAME ": cannot open");
    if (is_absent) {
        library = dlopen("$ORIGIN/../lib/" FILE_NAME, RTLD_NOW);
        cause = library ? NULL : dlerror();
        is_absent = cause && strstr(cause, FILE_NAME ": cannot open");
    }
    if (is_absent)
        return tkm_fail(error, TKM_ERR_NOT_FOUND,
                        "running a model takes the llama.cpp plug-in, which is not here; " WAY_OUT);
    *out = library ? dlsym(library, SPELLED(TKM_LLAMA_PLUGIN)) : NULL;
    if (*out) return TKM_OK;
    return tkm_fail(error, TKM_ERR_NOT_FOUND, "the llama.cpp plug-in does not load (%s); " WAY_OUT,
                    cause ? cause : "it is for another version of tokenmill");
}

tkm_status tkm_llama_check(const tkm_llama_options *options, tkm_error *error) {
    tkm_llama_options ours;
    TKM_TRY(tkm_options_copy(&ours, sizeof ours, options, error));
    const tkm_llama_plugin *plugin;
    return load_plugin(&ours, &plugin, error);
}

static tkm_status open_path(tkm_llama *model, const tkm_store *store, const char *path,
                            size_t threads, tkm_error *error) {
    tkm_error cause;
    tkm_status status = model->plugin->open(path, threads, &model->engine, &model->facts, &cause);
    if (status == TKM_OK) return TKM_OK;
    return tkm_fail(error, status, "%s: %s", tkm_store_label(store), cause.message);
}

static tkm_status open_gguf(tkm_llama *model, const tkm_store *store, size_t threads,
                            tkm_error *error) {
    const char *label = tkm_store_label(store);
    char *path = tkm_store_single_file(store) ? strdup(label)
                                              : tkm_path_join(label, tkm_gguf_find_file(store));
    if (!path) return tkm_fail_memory(error);
    tkm_status status = open_path(model, store, path, threads, error);
    free(path);
    for (uint32_t id = 0; status == TKM_OK && id < model->facts.vocab_size; id++) {
        if (model->plugin->is_eos(model->engine, id)) status = TKM_PUSH(&model->eos_ids, error, id);
    }
    return status;
}

static tkm_status open_checkpoint(tkm_llama *model, const tkm_store *store,
                                  const tkm_weights *weights, size_t threads, tkm_error *error) {
    tkm_file file;
    TKM_TRY(tkm_memory_file_create(&file, error));
    tkm_status status = tkm_checkpoint_to_gguf(store, weights, &file, error);
    if (status == TKM_OK) status = open_path(model, store, file.path, threads, error);
    tkm_file_close(&file);
    return status;
}

static tkm_status open_model(tkm_llama *model, const tkm_store *store,
                             const tkm_llama_options *given, tkm_error *error) {
    tkm_llama_options options;
    TKM_TRY(tkm_options_copy(&options, sizeof options, given, error));
    TKM_TRY(load_plugin(&options, &model->plugin, error));
    size_t threads = options.threads ? options.threads : tkm_cpu_count();
    /* This also checks a GGUF file's layout before llama.cpp sees it. */
    tkm_weights *weights;
    TKM_TRY(tkm_weights_open(store, NULL, &weights, error));
    tkm_status status = strcmp(tkm_weights_format(weights), "gguf") == 0
                            ? open_gguf(model, store, threads, error)
                            : open_checkpoint(model, store, weights, threads, error);
    tkm_weights_free(weights);
    return status;
}

tkm_status tkm_llama_open(const tkm_store *store, const tkm_llama_options *options, tkm_llama **out,
                          tkm_error *error) {
    *out = NULL;
    tkm_llama *model = calloc(1, sizeof *model);
    if (!model) return tkm_fail_memory(error);
    tkm_status status = open_model(model, store, options, error);
    if (status == TKM_OK)
        *out = model;
    else
        tkm_llama_free(model);
    return status;
}

void tkm_llama_free(tkm_llama *model) {
    if (!model) return;
    if (model->engine) model->plugin->close(model->engine);
    tkm_ids_free(&model->eos_ids);
    free(model->rows.data);
    free(model);
}

const uint32_t *tkm_llama_eos_ids(const tkm_llama *model, size_t *count) {
    *count = model->eos_ids.size;
    return model->eos_ids.data;
}
