/* Opening a plan, and what follows from its job: the phases, the tokenizer. */
#include "cluster/plan.h"

#include <stdlib.h>

#include "base/folder.h"
#include "base/options.h"
#include "dataset/manifest.h"
#include "job/memory.h"
#include "job/settings.h"
#include "job/splits.h"
#include "job/stages.h"
#include "pack/phases/ledger.h"
#include "tokenmill/tokenizer_load.h"

bool tkm_has_plan(const char *output) {
    tkm_staging paths = {0};
    bool has_plan = false;
    if (tkm_staging_name(&paths, output, NULL) == TKM_OK)
        (void)tkm_staging_find_plan(&paths, &has_plan, NULL);
    tkm_staging_close(&paths, true);
    return has_plan;
}

static tkm_status load(tkm_plan *self, const char *output, tkm_error *error) {
    TKM_TRY(tkm_staging_name(&self->paths, output, error));
    tkm_status status = tkm_transfer_load(tkm_plan_transfer, self, self->paths.plan_file, error);
    if (status == TKM_ERR_NOT_FOUND && tkm_is_dataset(self->paths.output)) return TKM_OK;
    if (status == TKM_ERR_NOT_FOUND)
        tkm_error_format(error, "%s: has no plan, as %s is absent; make one with `tokenmill plan`",
                         self->paths.output, self->paths.plan_file);
    TKM_TRY(status);
    TKM_TRY(tkm_plan_locate_tasks(self, error));
    tkm_pack_options *options = &self->job->options;
    size_t threads = self->options.threads ? self->options.threads : options->threads;
    TKM_TRY(tkm_threads_settle(threads, &self->job->encoding.threads, error));
    TKM_TRY(tkm_memory_fit(self->job, error));
    options->overwrite |= self->options.overwrite;
    options->progress = self->options.progress;
    options->context = self->options.context;
    return TKM_OK;
}

tkm_status tkm_plan_open(const char *output, const tkm_work_options *options, tkm_plan **out,
                         tkm_error *error) {
    *out = NULL;
    tkm_plan *self = calloc(1, sizeof *self);
    if (!self) return tkm_fail_memory(error);
    tkm_status status = tkm_options_copy(&self->options, sizeof self->options, options, error);
    if (status == TKM_OK) status = load(self, output, error);
    if (status == TKM_OK)
        *out = self;
    else
        tkm_plan_free(self);
    return status;
}

void tkm_plan_free(tkm_plan *plan) {
    if (!plan) return;
    tkm_pack_free(plan->full_job);
    tkm_tokenizer_free(plan->tokenizer);
    for (size_t i = 0; plan->job && i < plan->job->sources.size; i++)
        tkm_corpus_free((tkm_corpus *)plan->job->sources.data[i].corpus);
    tkm_pack_free(plan->job);
    tkm_ledger_free(plan->tasks.ledger);
    free(plan->tasks.cuts.data);
    tkm_arena_free(&plan->strings);
    tkm_buffer_free(&plan->manifest);
    tkm_staging_close(&plan->paths, true);
    free(plan);
}

tkm_status tkm_plan_locate_tasks(tkm_plan *plan, tkm_error *error) {
    char *folder = tkm_format("%s/%.16s", plan->paths.plan, tkm_digest_hex(plan->id).text);
    plan->tasks.job = plan->job;
    plan->tasks.folder = folder ? tkm_arena_copy(&plan->strings, tkm_bytes_of(folder)) : NULL;
    free(folder);
    if (!plan->tasks.folder) return tkm_fail_memory(error);
    if (!plan->paths.is_remote) return TKM_OK;
    char *uploads = tkm_path_join(plan->tasks.folder, "uploads");
    plan->tasks.uploads = uploads ? tkm_arena_copy(&plan->strings, tkm_bytes_of(uploads)) : NULL;
    free(uploads);
    return plan->tasks.uploads ? tkm_ledger_new(&plan->tasks, &plan->tasks.ledger, error)
                               : tkm_fail_memory(error);
}

bool tkm_plan_is_over(const tkm_plan *plan) {
    return !tkm_staging_has_plan(&plan->paths) && tkm_is_dataset(plan->paths.output);
}

bool tkm_phase_is_scheduled(const tkm_plan *plan, tkm_phase phase) {
    const tkm_phase_ops *ops = &tkm_phases[phase];
    return tkm_phase_tasks(&plan->tasks, phase) > 0 && !(ops->is_quick && ops->is_quick(plan->job));
}

const char *tkm_plan_phase(const tkm_plan *plan, size_t index, size_t *tasks) {
    for (tkm_phase phase = 0; phase < TKM_PHASE_COUNT; phase++) {
        if (!tkm_phase_is_scheduled(plan, phase) || index-- > 0) continue;
        if (tasks) *tasks = tkm_phase_tasks(&plan->tasks, phase);
        return tkm_phases[phase].name;
    }
    return NULL;
}

tkm_status tkm_plan_digest_store(const tkm_store *store, tkm_digest *out, tkm_error *error) {
    *out = (tkm_digest){{0}};
    const char *name = NULL;
    for (size_t i = 0; (name = tkm_store_file_name(store, i)); i++) {
        tkm_bytes content;
        TKM_TRY(tkm_store_read(store, name, &content, error));
        tkm_digest parts[] = {*out, tkm_digest_block(tkm_bytes_of(name)),
                              tkm_digest_block(content)};
        *out = tkm_digest_combine(parts, TKM_COUNT(parts));
    }
    return TKM_OK;
}

static tkm_status load_tokenizer(tkm_plan *self, const tkm_store *store, tkm_error *error) {
    tkm_digest found;
    TKM_TRY(tkm_plan_digest_store(store, &found, error));
    tkm_load_options options = {sizeof options, self->tokenizer_flags};
    if (tkm_digest_equal(found, self->tokenizer_files))
        return tkm_tokenizer_load_from_store(store, &options, &self->tokenizer, error);
    return tkm_fail(
        error, TKM_ERR_MISMATCH,
        "%s: no longer holds the tokenizer that was planned; run `tokenmill plan` again",
        tkm_store_label(store));
}

static tkm_status copy_structure(const tkm_pack *from, tkm_pack *to, tkm_error *error) {
    for (size_t i = 0; i < from->rules.size; i++)
        TKM_TRY(tkm_pack_add_rule(to, &from->rules.data[i], error));
    for (size_t i = 0; i < from->sources.size; i++)
        TKM_TRY(tkm_pack_add_source(to, &from->sources.data[i], error));
    for (size_t i = 0; i < from->splits.size; i++) {
        const tkm_split *split = &from->splits.data[i];
        TKM_TRY(tkm_pack_add_split(to, &split->given, error));
        for (size_t part = 0; part < split->parts.size; part++)
            TKM_TRY(TKM_PUSH(&to->splits.data[i].parts, error, split->parts.data[part]));
    }
    to->encoding.wants_text_hashes = tkm_job_hashed_split(to) != NULL;
    return TKM_OK;
}

tkm_status tkm_plan_digest_stages(tkm_pack *job, tkm_digest *out, tkm_error *error) {
    TKM_TRY(tkm_job_open_stages(job, error));
    json_t *terms = json_object();
    tkm_hex hex = {""};
    tkm_status status = tkm_chain_add_terms(&job->shared_stages, terms, error);
    if (status == TKM_OK) status = tkm_contract_digest(terms, &hex, error);
    json_decref(terms);
    *out = tkm_digest_block(tkm_bytes_of(hex.text));
    return status;
}

static tkm_status check_stages(const tkm_plan *self, tkm_pack *job, tkm_error *error) {
    tkm_digest found;
    TKM_TRY(tkm_plan_digest_stages(job, &found, error));
    if (tkm_digest_equal(found, self->stage_files)) return TKM_OK;
    return tkm_fail(
        error, TKM_ERR_MISMATCH,
        "a file of --decontaminate has changed since it was planned; restore it, or run "
        "`tokenmill plan` again");
}

/* The warnings about its options were given when it was planned. */
static tkm_status make_job(tkm_plan *self, tkm_error *error) {
    tkm_pack_options options = self->job->options;
    options.bos = self->bos;
    options.eos = self->eos;
    options.pad = self->pad;
    options.threads = self->job->encoding.threads;
    options.chunk_bytes = self->job->encoding.chunk_bytes;
    tkm_pack *job = NULL;
    TKM_TRY(tkm_pack_new(self->tokenizer, &options, &job, error));
    /* Beside the tokenizer, fewer threads may fit. */
    self->job->encoding.threads = job->encoding.threads;
    job->options.warn = self->options.warn;
    tkm_status status = copy_structure(self->job, job, error);
    if (status == TKM_OK) status = check_stages(self, job, error);
    if (status == TKM_OK)
        self->full_job = job;
    else
        tkm_pack_free(job);
    return status;
}

tkm_status tkm_plan_load_job(tkm_plan *plan, const tkm_store *store, tkm_error *error) {
    if (!plan->tokenizer) {
        tkm_store *pinned = NULL;
        if (!store) TKM_TRY(tkm_store_open(plan->paths.plan_tokenizer, NULL, &pinned, error));
        tkm_status status = load_tokenizer(plan, store ? store : pinned, error);
        tkm_store_free(pinned);
        TKM_TRY(status);
    }
    return plan->full_job ? TKM_OK : make_job(plan, error);
}

tkm_status tkm_plan_tokenizer(tkm_plan *plan, const tkm_tokenizer **out, tkm_error *error) {
    tkm_status status = plan->job ? tkm_plan_load_job(plan, NULL, error) : TKM_OK;
    *out = plan->tokenizer;
    return status;
}
