/* The steps of a load, in order. */
#include <stdlib.h>

#include "base/folder.h"
#include "base/options.h"
#include "store/store.h"
#include "tokenizer/load/classes.h"
#include "tokenizer/load/text_files.h"
#include "tokenizer/load/values.h"
#include "tokenizer/tokenizer.h"

#define BUILT_IN "bytes"

static tkm_status read_vocabulary(tkm_loader *loader) {
    switch (loader->form) {
    case TKM_FORM_VOCAB_JSON: return tkm_load_vocab_json(loader);
    case TKM_FORM_VOCAB_TXT: return tkm_load_vocab_txt(loader);
    case TKM_FORM_SENTENCEPIECE: return tkm_load_sentencepiece(loader);
    case TKM_FORM_TIKTOKEN: return tkm_load_tiktoken(loader);
    case TKM_FORM_TEKKEN: return tkm_load_tekken(loader);
    case TKM_FORM_GGUF: return tkm_load_gguf(loader);
    default: return tkm_load_tokenizer_json(loader);
    }
}

static tkm_status read_for_python_class(tkm_loader *loader, const tkm_tokenizer_class *class) {
    loader->class = class;
    loader->file = class->vocab_file ? class->vocab_file : "tokenizer_config.json";
    TKM_TRY(tkm_load_companion_files(loader));
    return class->make_vocabulary(loader);
}

static tkm_status read_files(tkm_loader *loader) {
    TKM_TRY(tkm_load_settings(loader));
    const tkm_tokenizer_class *python_class = tkm_load_find_python_class(loader);
    if (python_class) return read_for_python_class(loader, python_class);
    /* A store without a vocabulary says so, whatever class it names. */
    TKM_TRY(tkm_load_find_form(loader, NULL));
    if (loader->form != TKM_FORM_GGUF) {
        TKM_TRY(tkm_load_choose_class(loader));
        TKM_TRY(tkm_load_find_form(loader, loader->class->vocab_file));
    }
    if (loader->options.split_pattern && loader->form != TKM_FORM_TIKTOKEN &&
        loader->form != TKM_FORM_VOCAB_JSON)
        return tkm_load_blame(loader, loader->file, 0,
                              tkm_fail(loader->error, TKM_ERR_ARGUMENT,
                                       "it has its own rules for splitting; --split-pattern is "
                                       "for a rank file, or vocab.json with merges.txt"));
    TKM_TRY(tkm_load_companion_files(loader));
    TKM_TRY(read_vocabulary(loader));
    tkm_model_spec *model = &loader->blueprint->model;
    if (model->kind != TKM_MODEL_UNIGRAM) model->scores.size = 0; /* They only ordered merges. */
    if (model->vocab.distinct > 0) return TKM_OK;
    return tkm_load_blame(loader, loader->file, 0,
                          tkm_fail(loader->error, TKM_ERR_FORMAT, "the vocabulary is empty"));
}

static tkm_status name_origin(tkm_loader *loader) {
    bool is_whole = !loader->store || tkm_store_single_file(loader->store);
    const char *label = loader->store ? tkm_store_label(loader->store) : loader->source;
    loader->blueprint->origin = is_whole ? strdup(label) : tkm_path_join(label, loader->file);
    return loader->blueprint->origin ? TKM_OK : tkm_fail_memory(loader->error);
}

static tkm_status apply_rules(tkm_loader *loader) {
    tkm_status status = tkm_load_run_class(loader);
    if (status == TKM_OK) status = tkm_load_apply_settings(loader);
    if (status == TKM_OK) return status;
    if (loader->store && tkm_store_has(loader->store, "tokenizer_config.json"))
        return tkm_load_blame(loader, "tokenizer_config.json", 0, status);
    tkm_error_prefix(loader->error, "%s", loader->blueprint->origin);
    return status;
}

static tkm_status make_blueprint(tkm_loader *loader) {
    if (loader->options.flags & ~(size_t)TKM_LOAD_AS_WRITTEN)
        return tkm_fail(loader->error, TKM_ERR_ARGUMENT, "a flag of the load options is unknown");
    TKM_TRY(tkm_isa_select(&loader->isa, loader->error));
    TKM_TRY(tkm_blueprint_create(&loader->blueprint, loader->error));
    loader->settings = loader->blueprint->config;
    loader->class = tkm_class_find(TKM_GENERIC_CLASS);
    TKM_TRY(loader->store ? read_files(loader) : tkm_load_bytes(loader));
    TKM_TRY(name_origin(loader));
    TKM_TRY(apply_rules(loader));
    return tkm_load_rename(loader);
}

/* With no store, it loads the built-in tokenizer. */
static tkm_status load(const tkm_store *store, const char *source, const tkm_load_options *options,
                       tkm_tokenizer **out, tkm_error *error) {
    tkm_loader loader = {.store = store, .source = source, .error = error};
    tkm_status status = tkm_options_copy(&loader.options, sizeof loader.options, options, error);
    tkm_store *folder = NULL;
    if (status == TKM_OK && store && !tkm_loader_as_written(&loader))
        status = tkm_load_open_folder_around(store, &folder, error);
    if (folder) {
        loader.store = folder;
        loader.named_file = tkm_store_single_file(store);
    }
    if (status == TKM_OK) status = make_blueprint(&loader);
    tkm_store_free(folder);
    tkm_arena_free(&loader.arena);
    tkm_buffer_free(&loader.scratch);
    json_decref(loader.model_config);
    json_decref(loader.precompiled);
    json_decref(loader.class_parts);
    free(loader.listed.data);
    free(loader.file_tokens.data);
    if (status == TKM_OK) return tkm_tokenizer_build(loader.blueprint, out, error);
    tkm_blueprint_free(loader.blueprint);
    return status;
}

tkm_status tkm_tokenizer_load_from_store(const tkm_store *store, const tkm_load_options *options,
                                         tkm_tokenizer **out, tkm_error *error) {
    *out = NULL;
    return load(store, tkm_store_label(store), options, out, error);
}

tkm_status tkm_tokenizer_load(const char *source, const tkm_load_options *options,
                              tkm_tokenizer **out, tkm_error *error) {
    *out = NULL;
    if (!source) return tkm_fail(error, TKM_ERR_ARGUMENT, "no tokenizer is named");
    if (strcmp(source, BUILT_IN) == 0) return load(NULL, source, options, out, error);

    tkm_load_options ours;
    tkm_store_options opening;
    TKM_TRY(tkm_options_copy(&ours, sizeof ours, options, error));
    TKM_TRY(tkm_options_copy(&opening, sizeof opening, ours.store, error));
    opening.struct_size = sizeof opening;
    opening.needs |= TKM_NEED_TOKENIZER;
    tkm_store *store;
    TKM_TRY(tkm_store_open(source, &opening, &store, error));
    tkm_status status = load(store, source, options, out, error);
    tkm_store_free(store);
    return status;
}
