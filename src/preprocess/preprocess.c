#include "tokenmill/preprocess.h"

#include <inttypes.h>

#include "base/options.h"
#include "job/job.h"
#include "preprocess/manifest.h"

static const tkm_project_dataset datasets[] = {
    {"lm1b", "lm1b", "lm1b-bert-128", 30522, false},
    {"owt", "openwebtext", "owt-gpt2-1024", 50257, true},
};

#define REPORT(options, ...) tkm_warn((options)->report, (options)->context, __VA_ARGS__)

typedef struct run {
    tkm_project project;
    tkm_recipe *recipe;
    tkm_tokenizer *tokenizer;
    tkm_pack *job;
    json_t *manifest;
} run;

static tkm_status make_job(run *self, const tkm_preprocess_options *options, tkm_error *error) {
    tkm_project *project = &self->project;
    TKM_TRY(tkm_recipe_load_built_in(project->dataset->recipe, &self->recipe, error));
    TKM_TRY(tkm_project_adapt(project, self->recipe, error));
    tkm_load_options loading = {sizeof loading, .warn = options->warn, .context = options->context};
    TKM_TRY(tkm_tokenizer_load(project->tokenizer_folder, &loading, &self->tokenizer, error));
    tkm_pack_options packing = {
        .struct_size = sizeof packing,
        .length = project->length,
        .checksum = "sha256",
        .tokenizer_name = project->tokenizer,
        .tokenizer_revision = project->tokenizer_revision,
        .expected_vocabulary = project->dataset->vocabulary,
        .threads = options->threads,
        .overwrite = true,
        .progress = options->progress,
        .warn = options->warn,
        .context = options->context,
    };
    tkm_recipe_options added = {sizeof added, .tokenizer = self->tokenizer, .pack = &packing};
    TKM_TRY(tkm_recipe_make_job(self->recipe, &added, &self->job, error));
    self->job->foreign_manifest_lists_output = tkm_project_lists_output;
    self->job->foreign_manifest = project;
    self->job->layout.trace = false; /* The project's own manifest lists a fixed set of files. */
    return TKM_OK;
}

static json_int_t rows_of(const json_t *manifest, const char *split) {
    const json_t *counts = json_object_get(manifest, "packed_sequence_counts");
    return json_integer_value(json_object_get(counts, split));
}

/* Where a run died after publishing the folder, the job finds it complete and writes nothing. */
static tkm_status update(run *self, const tkm_preprocess_options *options, tkm_error *error) {
    tkm_project *project = &self->project;
    const char *name = project->dataset->name;
    TKM_TRY(tkm_project_open(project, options->config, error));
    TKM_TRY(tkm_project_find_complete(project, options, &self->manifest, error));
    if (self->manifest) {
        REPORT(options, "SKIP %s complete %lld train sequences", name,
               rows_of(self->manifest, "train"));
        return TKM_OK;
    }
    TKM_TRY(make_job(self, options, error));
    REPORT(options, "PREPROCESS %s train documents=%" PRIu64, name, project->train_documents);
    REPORT(options, "PREPROCESS %s validation documents=%" PRIu64, name,
           project->validation_documents);
    const tkm_pack_result *result = NULL;
    TKM_TRY(tkm_pack_run(self->job, project->output, &result, error));
    TKM_TRY(tkm_project_publish(project, result->manifest, &self->manifest, error));
    REPORT(options,
           "WROTE %s documents={'train': %" PRIu64 ", 'validation': %" PRIu64
           "} packed={'train': %lld, 'validation': %lld}",
           name, project->train_documents, project->validation_documents,
           rows_of(self->manifest, "train"), rows_of(self->manifest, "validation"));
    return TKM_OK;
}

static tkm_status preprocess(const tkm_project_dataset *dataset,
                             const tkm_preprocess_options *options, tkm_error *error) {
    run self = {{dataset, options->root && *options->root ? options->root : "."}};
    tkm_status status = update(&self, options, error);
    json_decref(self.manifest);
    tkm_pack_free(self.job);
    tkm_tokenizer_free(self.tokenizer);
    tkm_recipe_free(self.recipe);
    tkm_project_close(&self.project);
    return status;
}

tkm_status tkm_preprocess(const tkm_preprocess_options *options, tkm_error *error) {
    tkm_preprocess_options ours;
    TKM_TRY(tkm_options_copy(&ours, sizeof ours, options, error));
    bool takes_all = !ours.dataset || strcmp(ours.dataset, "all") == 0;
    for (size_t i = 0; i < TKM_COUNT(datasets); i++) {
        if (takes_all)
            TKM_TRY(preprocess(&datasets[i], &ours, error));
        else if (strcmp(ours.dataset, datasets[i].name) == 0)
            return preprocess(&datasets[i], &ours, error);
    }
    if (takes_all) return TKM_OK;
    return tkm_fail(error, TKM_ERR_ARGUMENT, "--dataset cannot be \"%.100s\"; use all, lm1b or owt",
                    ours.dataset);
}
