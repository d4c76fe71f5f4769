/* From a recipe and what its caller adds, to a job. */
#include "job/job.h"

#include "base/options.h"
#include "base/storage/objects.h"
#include "job/given.h"
#include "job/naming.h"
#include "job/splits.h"
#include "option/fields.h"
#include "recipe/recipe.h"

typedef struct making {
    tkm_recipe *recipe;
    tkm_recipe_options added;
    tkm_pack_options packing;
    tkm_input_options reading;
    tkm_option_values *callers; /* Every option that the caller gave, in whichever struct. */
    tkm_option_values *merged;  /* Those, and the recipe's that they leave in force. */
    bool callers_hold_out;      /* The caller says how data is held out, if at all. */
    tkm_pack *job;
} making;

/* A name that is no path beside the recipe is a hub name, or "bytes". */
static tkm_status load_tokenizer(tkm_recipe *self, const tkm_store_options *given,
                                 tkm_pack_options *packing, tkm_error *error) {
    const char *name = self->tokenizer_name;
    if (!name)
        return tkm_fail(error, TKM_ERR_ARGUMENT,
                        "%s: names no tokenizer; add `tokenizer: NAME`, or give --tokenizer",
                        self->root->file);
    const char *path = tkm_recipe_path(self, name);
    if (!path) return tkm_fail_memory(error);
    tkm_path_kind kind;
    TKM_TRY(tkm_path_examine(path, &kind, error));
    bool is_path =
        *name == '.' || *name == '~' || (kind != TKM_PATH_ABSENT && strcmp(name, "bytes") != 0);
    tkm_store_options store;
    TKM_TRY(tkm_options_copy(&store, sizeof store, given, error));
    if (!store.revision) store.revision = self->tokenizer_revision;
    if (!store.subfolder || !*store.subfolder) store.subfolder = self->tokenizer_subfolder;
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

static tkm_status gather_callers(making *self, tkm_error *error) {
    TKM_TRY(tkm_options_copy(&self->packing, sizeof self->packing, self->added.pack, error));
    TKM_TRY(tkm_options_copy(&self->reading, sizeof self->reading, self->added.input, error));
    TKM_TRY(tkm_given_gather(&self->packing, &self->callers, error));
    TKM_TRY(tkm_option_take_fields(self->callers, tkm_input_fields, &self->reading, error));
    TKM_TRY(tkm_option_fill(self->callers, self->reading.values, error));
    const tkm_recipe_source *validation = tkm_recipe_find_source(self->recipe, "validation");
    self->callers_hold_out = self->added.validation_documents > 0 ||
                             self->added.validation_fraction != 0 ||
                             tkm_option_given(self->callers, "validation") ||
                             tkm_option_given(self->callers, "validation_fraction") ||
                             (self->recipe->splits.size == 0 && validation->has_callers_inputs);
    return TKM_OK;
}

static bool turns_off(const tkm_option_values *callers, const char *name) {
    return name && tkm_option_given(callers, name) && !tkm_option_is_on(callers, name);
}

/* Takes out of a set of the recipe's what the caller gives, and what needs an option that the
 * caller turns off: --no-chat leaves no train_on behind. */
static void yield_to_callers(tkm_option_values *values, const tkm_option_values *callers) {
    const tkm_option *option = NULL;
    for (size_t i = 0; (option = tkm_option_at(i)); i++)
        if (tkm_option_given_here(callers, option) || turns_off(callers, option->needs))
            tkm_option_unset(values, option->name);
}

/* There are two ways to choose a template, and three to hold data out. The caller's way replaces
 * the recipe's, whichever each is. */
static tkm_status merge(making *self, tkm_error *error) {
    tkm_recipe *recipe = self->recipe;
    yield_to_callers(recipe->values, self->callers);
    if (self->callers_hold_out) {
        tkm_option_unset(recipe->values, "validation");
        tkm_option_unset(recipe->values, "validation_fraction");
    }
    if (tkm_option_given(self->callers, "chat_template") ||
        tkm_option_given(self->callers, "chat_template_name") || turns_off(self->callers, "chat"))
        tkm_option_unset(recipe->values, "chat_template_name");
    else if (tkm_command_encodes(self->callers->command))
        TKM_TRY(tkm_recipe_load_template(recipe, &self->packing, error));
    TKM_TRY(tkm_option_values_new(self->callers->command, &self->merged, error));
    TKM_TRY(tkm_option_fill(self->merged, self->callers, error));
    self->packing.values = self->merged;
    return tkm_option_fill(self->merged, recipe->values, error);
}

static tkm_status open_source(making *self, tkm_recipe_source *source, tkm_error *error) {
    if (source->inputs.size == 0 && self->recipe->is_blank)
        return tkm_fail(error, TKM_ERR_ARGUMENT, "there are no inputs");
    if (source->inputs.size == 0)
        return tkm_fail(error, TKM_ERR_ARGUMENT,
                        "%s: source \"%.100s\" has no inputs; list them in the recipe, or give "
                        "--source %.100s=INPUT",
                        self->recipe->root->file, source->given.name, source->given.name);
    yield_to_callers(source->values, self->callers);
    source->values->parent = self->job->values;
    self->reading.values = source->given.values = source->values;
    tkm_status status = tkm_corpus_open(source->inputs.data, source->inputs.size, &self->reading,
                                        &source->corpus, error);
    source->given.corpus = source->corpus;
    return source->has_callers_inputs ? status : tkm_node_blame(source->node, status, error);
}

static tkm_status add_plain_splits(making *self, tkm_error *error) {
    tkm_recipe_source *train = &self->recipe->sources.data[0], *validation = train + 1;
    TKM_TRY(open_source(self, train, error));
    if (validation->has_callers_inputs || (validation->inputs.size > 0 && !self->callers_hold_out))
        TKM_TRY(open_source(self, validation, error));
    tkm_pack_inputs inputs = {sizeof inputs, train->corpus, validation->corpus,
                              self->added.validation_documents, self->added.validation_fraction};
    return tkm_pack_add_inputs(self->job, &inputs, error);
}

static tkm_status hold_out(const making *self, tkm_error *error) {
    tkm_bound size;
    TKM_TRY(tkm_job_held_out_size(self->job, self->added.validation_documents,
                                  self->added.validation_fraction, &size, error));
    if (size.unit == TKM_BOUND_OPEN && self->callers_hold_out &&
        tkm_recipe_find_split(self->recipe, "validation"))
        return tkm_fail(
            error, TKM_ERR_ARGUMENT,
            "%s: has its own split \"validation\"; to hold nothing out, remove it there",
            self->recipe->root->file);
    tkm_status status = tkm_job_hold_out(self->job, size, error);
    if (status != TKM_OK) tkm_error_prefix(error, "%s", self->recipe->root->file);
    return status;
}

static tkm_status add_splits(making *self, tkm_error *error) {
    tkm_recipe *recipe = self->recipe;
    tkm_pack *job = self->job;
    for (size_t i = 0; i < recipe->splits.size; i++) {
        const tkm_recipe_split *split = &recipe->splits.data[i];
        TKM_TRY(tkm_node_blame(split->node, tkm_pack_add_split(job, &split->given, error), error));
    }
    for (size_t i = 0; i < recipe->sources.size; i++) {
        tkm_recipe_source *source = &recipe->sources.data[i];
        TKM_TRY(open_source(self, source, error));
        TKM_TRY(
            tkm_node_blame(source->node, tkm_pack_add_source(job, &source->given, error), error));
    }
    for (size_t i = 0; i < recipe->parts.size; i++) {
        const tkm_recipe_part *part = &recipe->parts.data[i];
        TKM_TRY(tkm_node_blame(part->node, tkm_pack_add_part(job, &part->given, error), error));
    }
    TKM_TRY(hold_out(self, error));
    if (job->values->command == TKM_FOR_COUNT || tkm_job_check(job, error) == TKM_OK) return TKM_OK;
    tkm_error_prefix(error, "%s", recipe->root->file);
    return TKM_ERR_FORMAT;
}

static tkm_status make_job(making *self, tkm_error *error) {
    tkm_recipe *recipe = self->recipe;
    TKM_TRY(gather_callers(self, error));
    TKM_TRY(merge(self, error));
    recipe->tokenizer = self->added.tokenizer;
    if (!recipe->tokenizer && !recipe->is_blank && tkm_command_encodes(self->merged->command))
        TKM_TRY(load_tokenizer(recipe, self->added.store, &self->packing, error));
    if (!recipe->is_blank) tkm_name_options_as_keys(self->callers);
    tkm_status status = tkm_pack_new(recipe->tokenizer, &self->packing, &self->job, error);
    if (status != TKM_OK && !recipe->is_blank) tkm_error_prefix(error, "%s", recipe->root->file);
    TKM_TRY(status);
    if (!recipe->is_blank) self->job->given_over_recipe = self->callers;
    for (size_t i = 0; i < recipe->rules.size; i++) {
        const tkm_recipe_rule *rule = &recipe->rules.data[i];
        TKM_TRY(
            tkm_node_blame(rule->node, tkm_pack_add_rule(self->job, &rule->given, error), error));
    }
    return (recipe->splits.size > 0 ? add_splits : add_plain_splits)(self, error);
}

tkm_status tkm_recipe_make_job(tkm_recipe *recipe, const tkm_recipe_options *options,
                               tkm_pack **out, tkm_error *error) {
    *out = NULL;
    if (recipe->has_made_job)
        return tkm_fail(error, TKM_ERR_ARGUMENT, "a recipe makes one job; load it again");
    making self = {recipe};
    TKM_TRY(tkm_options_copy(&self.added, sizeof self.added, options, error));
    recipe->has_made_job = true;
    tkm_status status = make_job(&self, error);
    tkm_name_options_as_usual();
    if (!self.job || !self.job->given_over_recipe) tkm_option_values_free(self.callers);
    tkm_option_values_free(self.merged);
    if (status == TKM_OK)
        *out = self.job;
    else
        tkm_pack_free(self.job);
    return status;
}
