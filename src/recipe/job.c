/* From a recipe and what its caller adds, to a job. */
#include "job/job.h"

#include "base/folder.h"
#include "base/options.h"
#include "recipe/recipe.h"

/* A name that is no path beside the recipe is a hub name, or "bytes". */
static tkm_status load_tokenizer(tkm_recipe *self, const tkm_store_options *given,
                                 tkm_pack_options *packing, tkm_error *error) {
    const char *name = self->packing.tokenizer_name;
    if (!name)
        return tkm_fail(error, TKM_ERR_ARGUMENT,
                        "%s: names no tokenizer; add `tokenizer: NAME`, or give --tokenizer",
                        self->root->file);
    const char *path = tkm_recipe_path(self, name);
    if (!path) return tkm_fail_memory(error);
    bool is_path = *name == '.' || *name == '~' ||
                   (tkm_path_kind_of(path) != TKM_PATH_ABSENT && strcmp(name, "bytes") != 0);
    tkm_store_options store;
    TKM_TRY(tkm_options_copy(&store, sizeof store, given, error));
    if (!store.revision) store.revision = self->packing.tokenizer_revision;
    if (!store.subfolder) store.subfolder = self->packing.tokenizer_subfolder;
    packing->tokenizer_name = name;
    packing->tokenizer_revision = store.revision;
    packing->tokenizer_subfolder = store.subfolder;

    tkm_load_options loading = self->loading;
    loading.struct_size = sizeof loading;
    loading.store = &store;
    loading.warn = store.warn;
    loading.context = store.context;
    tkm_status status =
        tkm_tokenizer_load(is_path ? path : name, &loading, &self->own_tokenizer, error);
    self->tokenizer = self->own_tokenizer;
    return tkm_node_blame(self->tokenizer_node, status, error);
}

static tkm_status open_source(const tkm_recipe *self, tkm_recipe_source *source,
                              const tkm_input_options *given, tkm_error *error) {
    if (source->inputs.size == 0)
        return tkm_fail(error, TKM_ERR_ARGUMENT,
                        "%s: source \"%.100s\" has no inputs; list them in the recipe, or give "
                        "--source %.100s=INPUT",
                        self->root->file, source->given.name, source->given.name);
    tkm_input_options reading;
    TKM_TRY(tkm_options_copy(&reading, sizeof reading, given, error));
    tkm_keys_fill(tkm_recipe_input_keys, &reading, &source->reading);
    tkm_keys_fill(tkm_recipe_input_keys, &reading, &self->reading);
    tkm_status status =
        tkm_corpus_open(source->inputs.data, source->inputs.size, &reading, &source->corpus, error);
    source->given.corpus = source->corpus;
    return source->has_callers_inputs ? status : tkm_node_blame(source->node, status, error);
}

static bool holds_out(uint64_t documents, double fraction) {
    return documents > 0 || fraction != 0;
}

/* The caller's way to hold data out replaces the recipe's, whichever each is. */
static tkm_status add_plain_splits(tkm_recipe *self, const tkm_recipe_options *options,
                                   tkm_pack *job, tkm_error *error) {
    tkm_recipe_source *train = &self->sources.data[0], *validation = &self->sources.data[1];
    bool has_callers_tail = holds_out(options->validation_documents, options->validation_fraction);
    tkm_pack_inputs inputs = self->held_out;
    if (has_callers_tail || validation->has_callers_inputs)
        inputs = (tkm_pack_inputs){.validation_documents = options->validation_documents,
                                   .validation_fraction = options->validation_fraction};
    TKM_TRY(open_source(self, train, options->input, error));
    if (validation->has_callers_inputs || (validation->inputs.size > 0 && !has_callers_tail))
        TKM_TRY(open_source(self, validation, options->input, error));
    inputs.struct_size = sizeof inputs;
    inputs.corpus = train->corpus;
    inputs.validation_corpus = validation->corpus;
    return tkm_pack_add_inputs(job, &inputs, error);
}

static tkm_status add_splits(tkm_recipe *self, const tkm_recipe_options *options, tkm_pack *job,
                             tkm_error *error) {
    if (holds_out(options->validation_documents, options->validation_fraction) ||
        holds_out(self->held_out.validation_documents, self->held_out.validation_fraction))
        return tkm_fail(error, TKM_ERR_ARGUMENT,
                        "%s: has its own sources or splits; hold documents out with a slice there, "
                        "as in `validation: train[-1000:]`",
                        self->root->file);
    for (size_t i = 0; i < self->splits.size; i++) {
        const tkm_recipe_split *split = &self->splits.data[i];
        TKM_TRY(tkm_node_blame(split->node, tkm_pack_add_split(job, &split->given, error), error));
    }
    for (size_t i = 0; i < self->sources.size; i++) {
        tkm_recipe_source *source = &self->sources.data[i];
        TKM_TRY(open_source(self, source, options->input, error));
        TKM_TRY(tkm_pack_add_source(job, &source->given, error));
    }
    for (size_t i = 0; i < self->parts.size; i++) {
        const tkm_recipe_part *part = &self->parts.data[i];
        TKM_TRY(tkm_node_blame(part->node, tkm_pack_add_part(job, &part->given, error), error));
    }
    if (tkm_job_check(job, error) == TKM_OK) return TKM_OK;
    tkm_error_prefix(error, "%s", self->root->file);
    return TKM_ERR_FORMAT;
}

static tkm_status make_job(tkm_recipe *self, const tkm_recipe_options *options, tkm_pack **job,
                           tkm_error *error) {
    tkm_pack_options packing;
    TKM_TRY(tkm_options_copy(&packing, sizeof packing, options->pack, error));
    TKM_TRY(tkm_recipe_fill_chat(self, &packing, error));
    tkm_keys_fill(tkm_recipe_pack_keys, &packing, &self->packing);
    self->tokenizer = options->tokenizer;
    if (!self->tokenizer) TKM_TRY(load_tokenizer(self, options->store, &packing, error));
    tkm_status status = tkm_pack_new(self->tokenizer, &packing, job, error);
    if (status != TKM_OK) tkm_error_prefix(error, "%s", self->root->file);
    TKM_TRY(status);
    for (size_t i = 0; i < self->rules.size; i++) {
        const tkm_recipe_rule *rule = &self->rules.data[i];
        TKM_TRY(tkm_node_blame(rule->node, tkm_pack_add_rule(*job, &rule->given, error), error));
    }
    return (self->splits.size > 0 ? add_splits : add_plain_splits)(self, options, *job, error);
}

tkm_status tkm_recipe_make_job(tkm_recipe *recipe, const tkm_recipe_options *options,
                               tkm_pack **out, tkm_error *error) {
    *out = NULL;
    if (recipe->has_made_job)
        return tkm_fail(error, TKM_ERR_ARGUMENT, "a recipe makes one job; load it again");
    tkm_recipe_options ours;
    TKM_TRY(tkm_options_copy(&ours, sizeof ours, options, error));
    recipe->has_made_job = true;
    tkm_status status = make_job(recipe, &ours, out, error);
    if (status == TKM_OK) return TKM_OK;
    tkm_pack_free(*out);
    *out = NULL;
    return status;
}
