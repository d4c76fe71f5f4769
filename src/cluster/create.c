/* Making a plan out of a job. */
#include <stdlib.h>

#include "base/options.h"
#include "base/storage/moving.h"
#include "cluster/plan.h"
#include "job/stages.h"
#include "pack/phases/divide.h"
#include "pack/phases/ledger.h"
#include "pack/publish/contract.h"
#include "pack/run/checkpoint.h"
#include "pack/run/run.h"
#include "pack/special_text.h"
#include "tokenmill/tokenizer_load.h"

typedef struct creation {
    tkm_session session;
    tkm_plan plan; /* It borrows the job, and the session's paths. */
    tkm_store *tokenizer;
    tkm_buffer file;
} creation;

static tkm_status spell(tkm_plan *plan, uint32_t id, const char **spelling, tkm_error *error) {
    if (id == TKM_NO_ID) return TKM_OK;
    *spelling = tkm_arena_copy(&plan->strings,
                               tkm_tokenizer_id_to_token(plan->job->encoding.tokenizer, id));
    return *spelling ? TKM_OK : tkm_fail_memory(error);
}

static tkm_status transfer_identity(tkm_transfer *transfer, void *context) {
    creation *self = context;
    const tkm_pack *job = self->plan.job;
    tkm_hex terms;
    TKM_TRY(tkm_resume_digest(self->session.terms, &terms, transfer->error));
    TKM_TRY(tkm_transfer_string(transfer, &(const char *){terms.text}, NULL));
    TKM_TRY(tkm_transfer_string(transfer, &(const char *){tkm_version()}, NULL));
    TKM_TRANSFER_ARRAY(transfer, &self->plan.tasks.cuts);
    for (size_t i = 0; i < job->sources.size; i++)
        TKM_TRY(tkm_corpus_transfer(transfer, (tkm_corpus **)&job->sources.data[i].corpus));
    return TKM_OK;
}

static tkm_status compose(creation *self, size_t tasks, tkm_error *error) {
    tkm_plan *plan = &self->plan;
    const tkm_pack *job = plan->job;
    /* Each task would stop at a source whose special tokens are in doubt, so the plan does. */
    for (size_t i = 0; i < job->sources.size; i++)
        TKM_TRY(tkm_special_text_of(job, i, &(bool){false}, error));
    TKM_TRY(tkm_plan_divide(&plan->tasks, tasks, error));
    TKM_TRY(spell(plan, job->shape.bos, &plan->bos, error));
    TKM_TRY(spell(plan, job->shape.eos, &plan->eos, error));
    TKM_TRY(spell(plan, job->pad, &plan->pad, error));
    TKM_TRY(tkm_tokenizer_save_to_store(job->encoding.tokenizer, &self->tokenizer, error));
    TKM_TRY(tkm_plan_digest_store(self->tokenizer, &plan->tokenizer_files, error));
    TKM_TRY(tkm_plan_digest_stages(plan->job, &plan->stage_files, error));
    TKM_TRY(tkm_contract_terms(&self->session, error));
    TKM_TRY(tkm_transfer_seal(transfer_identity, self, &self->file, error));
    plan->id = tkm_digest_block(tkm_buffer_bytes(&self->file));
    TKM_TRY(tkm_plan_locate_tasks(plan, error));
    return tkm_transfer_seal(tkm_plan_transfer, plan, &self->file, error);
}

static tkm_status compare_terms(const creation *self, tkm_plan *copy, tkm_error *error) {
    TKM_TRY(tkm_plan_transfer(&(tkm_transfer){.in = tkm_buffer_bytes(&self->file), error}, copy));
    /* The bound is lifted: no task holds two tokenizers and two lists of files, as this does. */
    if (copy->job->options.memory > 0) copy->job->options.memory = INT64_MAX;
    TKM_TRY(tkm_plan_load_job(copy, self->tokenizer, error));
    TKM_TRY(tkm_job_open_stages(copy->full_job, error));
    tkm_session other = {.job = copy->full_job};
    TKM_TRY(tkm_contract_terms(&other, error));
    const char *key = NULL, *lost = NULL;
    json_t *value = NULL;
    json_object_foreach(self->session.terms, key, value) {
        if (!json_equal(value, json_object_get(other.terms, key))) lost = key;
    }
    json_decref(other.terms);
    if (!lost) return TKM_OK;
    return tkm_fail(error, TKM_ERR_UNSUPPORTED,
                    "a plan cannot carry this job's %s exactly; use `tokenmill pack`", lost);
}

/* Reads the plan as a task would, so that no task can work to another contract. */
static tkm_status check_round_trip(const creation *self, tkm_error *error) {
    tkm_plan *copy = calloc(1, sizeof *copy);
    if (!copy) return tkm_fail_memory(error);
    tkm_status status = compare_terms(self, copy, error);
    tkm_plan_free(copy);
    return status;
}

/* A plain load makes each role's token special, which it need not be if it was loaded as written.
 */
static tkm_status choose_load_flags(creation *self, tkm_error *error) {
    tkm_status status = check_round_trip(self, error);
    if (status != TKM_ERR_UNSUPPORTED) return status;
    self->plan.tokenizer_flags = TKM_LOAD_AS_WRITTEN;
    TKM_TRY(tkm_transfer_seal(tkm_plan_transfer, &self->plan, &self->file, error));
    return check_round_trip(self, error);
}

/* A plan that this version cannot read is assumed to have finished tasks. */
static tkm_status examine_old(const creation *self, bool *is_same, bool *has_work,
                              tkm_error *error) {
    if (!tkm_staging_has_plan(&self->plan.paths)) return TKM_OK;
    tkm_plan *old = NULL;
    tkm_status status = tkm_plan_open(self->plan.paths.output, NULL, &old, error);
    *has_work = status != TKM_OK;
    if (status != TKM_OK) return status == TKM_ERR_MISMATCH ? TKM_OK : status;
    /* Tasks that stop at a bad record have skipped none, so they also serve a plan that skips. */
    bool is_stricter =
        strcmp(old->job->options.on_error, "skip") == 0 && !self->plan.job->encoding.skips_errors;
    *is_same = tkm_digest_equal(old->id, self->plan.id) && !is_stricter;
    status = tkm_ledger_refresh(&old->tasks, error);
    for (tkm_phase phase = 0; phase <= TKM_PHASE_ENCODE; phase++)
        for (size_t i = 0; i < tkm_phase_tasks(&old->tasks, phase) && !*has_work; i++)
            *has_work = tkm_task_is_done(&old->tasks, phase, i);
    tkm_plan_free(old);
    return status;
}

static tkm_status discard_old_work(const creation *self, tkm_error *error) {
    const tkm_staging *paths = &self->plan.paths;
    const tkm_pack_options *options = &self->plan.job->options;
    bool is_same = false, has_work = false;
    TKM_TRY(examine_old(self, &is_same, &has_work, error));
    if (is_same && !self->plan.job->result.already_complete) return TKM_OK;
    if (has_work && !is_same && !options->overwrite)
        return tkm_fail(error, TKM_ERR_EXISTS,
                        "%s.staging: holds finished tasks of a plan with other inputs, options or "
                        "tasks; discard them with --overwrite, or choose another output",
                        paths->output);
    if (tkm_staging_has_checkpoint(paths))
        tkm_warn(options->warn, options->context, "discarding the unfinished pack in %s",
                 paths->folder);
    return tkm_staging_clear(paths, error);
}

/* A correct copy is left in place, since running tasks may be reading it. */
static tkm_status pin_tokenizer(const creation *self, tkm_error *error) {
    const tkm_staging *paths = &self->plan.paths;
    const char *folder = paths->plan_tokenizer, *name = NULL;
    tkm_store *pinned = NULL;
    tkm_digest found = {{0}};
    if ((paths->is_remote || tkm_path_kind_of(folder) == TKM_PATH_FOLDER) &&
        tkm_store_open(folder, NULL, &pinned, NULL) == TKM_OK)
        (void)tkm_plan_digest_store(pinned, &found, NULL);
    tkm_store_free(pinned);
    if (tkm_digest_equal(found, self->plan.tokenizer_files)) return TKM_OK;
    TKM_TRY((paths->is_remote ? tkm_remove_objects : tkm_path_remove)(folder, error));
    if (!paths->is_remote) TKM_TRY(tkm_folder_create(folder, error));
    for (size_t i = 0; (name = tkm_store_file_name(self->tokenizer, i)); i++) {
        tkm_bytes content;
        TKM_TRY(tkm_store_read(self->tokenizer, name, &content, error));
        char *path = tkm_path_join(folder, name);
        if (!path) return tkm_fail_memory(error);
        tkm_status status = paths->is_remote
                                ? tkm_upload_bytes(path, content, paths->draft, NULL, error)
                                : tkm_file_save(path, content, error);
        free(path);
        TKM_TRY(status);
    }
    return paths->is_remote ? TKM_OK : tkm_folder_sync(folder, error);
}

static void warn_of_balance(const tkm_plan *plan) {
    const tkm_pack *job = plan->job;
    size_t tasks = tkm_plan_tasks(&plan->tasks);
    uint64_t total = plan->tasks.cuts.data[tasks].stored_before, largest = 0;
    for (const tkm_task_cut *cut = plan->tasks.cuts.data; cut < plan->tasks.cuts.data + tasks;
         cut++)
        largest = TKM_MAX(largest, cut[1].stored_before - cut->stored_before);
    if (largest > 2 * (total / tasks) && largest > TKM_MIB)
        tkm_warn(
            job->options.warn, job->options.context,
            "one of the %zu tasks has %.0f%% of the input, since a compressed file or a record "
            "is not divided",
            tasks, 100.0 * (double)largest / (double)total);
    if (tasks > 1 && job->layout.shard_tokens == 0)
        tkm_warn(job->options.warn, job->options.context,
                 "a split in the %s format is one file, which one task assembles; --shard-tokens "
                 "spreads that work",
                 job->options.format);
}

static tkm_status create(creation *self, const char *output, size_t tasks, tkm_error *error) {
    TKM_TRY(tkm_session_begin(&self->session, output, error));
    TKM_TRY(tkm_session_claim_output(&self->session, error));
    self->plan.paths = self->session.staging;
    if (!tkm_lock_is_held(&self->session.staging.lock)) return TKM_OK;
    TKM_TRY(compose(self, tasks, error));
    TKM_TRY(choose_load_flags(self, error));
    TKM_TRY(discard_old_work(self, error));
    if (self->plan.job->result.already_complete) return TKM_OK;
    TKM_TRY(pin_tokenizer(self, error));
    TKM_TRY(tkm_tasks_prepare(&self->plan.tasks, error));
    warn_of_balance(&self->plan);
    return tkm_staging_save_plan(&self->plan.paths, tkm_buffer_bytes(&self->file), error);
}

tkm_status tkm_pack_plan(tkm_pack *job, const char *output, const tkm_plan_options *options,
                         tkm_error *error) {
    tkm_error own_error;
    if (!error) error = &own_error;
    tkm_plan_options given;
    TKM_TRY(tkm_options_copy(&given, sizeof given, options, error));
    if (given.tasks == 0 || given.tasks > TKM_MAX_TASKS)
        return tkm_fail(error, given.tasks == 0 ? TKM_ERR_ARGUMENT : TKM_ERR_LIMIT,
                        "--tasks must be from 1 to %d", TKM_MAX_TASKS);
    if (tkm_job_is_one_shot(job))
        return tkm_fail(error, TKM_ERR_ARGUMENT,
                        "tasks cannot share standard input, a pipe or an iterable; save it as a "
                        "file that every machine can read");
    creation self = {.session = {.job = job}, .plan = {.job = job, .tasks = {job}}};
    tkm_status status = create(&self, output, given.tasks, error);
    const tkm_staging *staging = &self.session.staging;
    tkm_session_end(&self.session,
                    tkm_lock_is_held(&staging->lock) &&
                        (tkm_staging_has_plan(staging) || tkm_staging_has_checkpoint(staging)));
    tkm_store_free(self.tokenizer);
    tkm_buffer_free(&self.file);
    tkm_arena_free(&self.plan.strings);
    tkm_ledger_free(self.plan.tasks.ledger);
    free(self.plan.tasks.cuts.data);
    return status;
}
