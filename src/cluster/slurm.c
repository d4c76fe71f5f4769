/* The scripts that run a plan on Slurm. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/folder.h"
#include "cluster/plan.h"

/* Slurm's default MaxArraySize is 1,001. With more tasks, an element of the array does several. */
enum { MAX_ARRAY = 1000 };

/* --memory bounds one process. The storage client is another, with up to 32 parts of 8 MiB. */
#define CLIENT_MEMORY (512 * TKM_MIB)

typedef struct scripts {
    const tkm_plan *plan;
    char *program, *output, *folder;
    tkm_buffer text, submit;
} scripts;

static tkm_status put_quoted(tkm_buffer *text, const char *word, tkm_error *error) {
    TKM_TRY(tkm_buffer_printf(text, error, "'"));
    for (const char *at = word; *at; at++)
        TKM_TRY(*at == '\'' ? tkm_buffer_printf(text, error, "'\\''")
                            : tkm_buffer_append(text, at, 1, error));
    return tkm_buffer_printf(text, error, "'");
}

static tkm_status save(const scripts *self, const char *name, const char *suffix,
                       const tkm_buffer *text, tkm_error *error) {
    char *path = tkm_format("%s/%s%s", self->folder, name, suffix);
    tkm_status status =
        path ? tkm_file_save(path, tkm_buffer_bytes(text), error) : tkm_fail_memory(error);
    free(path);
    return status;
}

/* Slurm has its own rules for #SBATCH lines, and no way to escape every character in a log's name.
 * So any other path stands only in the shell's quotes, and the script opens its log itself. */
static bool is_plain(const char *path) {
    return !path[strspn(path,
                        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._-+@")];
}

static bool uses_a_store(const tkm_plan *plan) {
    for (size_t i = 0; i < plan->job->sources.size; i++) {
        const tkm_corpus *corpus = plan->job->sources.data[i].corpus;
        for (size_t file = 0; file < tkm_corpus_file_count(corpus); file++)
            if (tkm_is_remote(tkm_corpus_file_at(corpus, file)->path)) return true;
    }
    return plan->paths.is_remote;
}

/* `tasks` is 0 for `finish`. */
static tkm_status put_directives(scripts *self, const char *name, size_t tasks, tkm_error *error) {
    tkm_buffer *text = &self->text;
    size_t threads = self->plan->job ? self->plan->job->options.threads : 0;
    TKM_TRY(tkm_buffer_printf(
        text, error, "#SBATCH --job-name=tokenmill-%s\n#SBATCH --ntasks=1\n#SBATCH --requeue\n",
        name));
    if (tasks > 0)
        TKM_TRY(tkm_buffer_printf(text, error, "#SBATCH --array=0-%zu\n",
                                  TKM_MIN(tasks, (size_t)MAX_ARRAY) - 1));
    if (threads > 0)
        TKM_TRY(tkm_buffer_printf(text, error, "#SBATCH --cpus-per-task=%zu\n", threads));
    uint64_t memory = self->plan->job ? self->plan->job->options.memory : 0;
    if (memory > 0 && uses_a_store(self->plan)) memory += CLIENT_MEMORY;
    if (memory > 0)
        TKM_TRY(tkm_buffer_printf(text, error, "#SBATCH --mem=%" PRIu64 "M\n",
                                  (memory + TKM_MIB - 1) / TKM_MIB));
    if (!is_plain(self->folder))
        return tkm_buffer_printf(text, error, "#SBATCH --output=/dev/null\n");
    return tkm_buffer_printf(text, error, "#SBATCH --output=%s/logs/%s-%s.log\n", self->folder,
                             name, tasks > 0 ? "%A-%a" : "%j");
}

static tkm_status put_head(scripts *self, const char *name, size_t tasks, tkm_error *error) {
    tkm_buffer *text = &self->text;
    text->size = 0;
    TKM_TRY(tkm_buffer_printf(text, error, "#!/bin/sh\n"));
    TKM_TRY(put_directives(self, name, tasks, error));
    TKM_TRY(tkm_buffer_printf(text, error, "set -eu\ntokenmill="));
    TKM_TRY(put_quoted(text, self->program, error));
    TKM_TRY(tkm_buffer_printf(text, error, "\nout="));
    TKM_TRY(put_quoted(text, self->output, error));
    if (!is_plain(self->folder)) {
        TKM_TRY(tkm_buffer_printf(text, error, "\nexec >>"));
        TKM_TRY(put_quoted(text, self->folder, error));
        TKM_TRY(tkm_buffer_printf(text, error, "\"/logs/%s-%s.log\" 2>&1", name,
                                  tasks > 0 ? "${SLURM_ARRAY_JOB_ID:-}-$SLURM_ARRAY_TASK_ID"
                                            : "${SLURM_JOB_ID:-}"));
    }
    return tkm_buffer_printf(text, error,
                             "\nthreads=${SLURM_CPUS_ON_NODE:+--threads=$SLURM_CPUS_ON_NODE}\n");
}

static tkm_status write_step(scripts *self, const char *name, size_t tasks, tkm_error *error) {
    TKM_TRY(put_head(self, name, tasks, error));
    TKM_TRY(tasks == 0
                ? tkm_buffer_printf(&self->text, error, "\"$tokenmill\" finish \"$out\" $threads\n")
                : tkm_buffer_printf(
                      &self->text, error,
                      "task=$SLURM_ARRAY_TASK_ID\nwhile [ \"$task\" -lt %zu ]; do\n"
                      "    \"$tokenmill\" work \"$out\" --phase %s --task \"$task\" $threads\n"
                      "    task=$((task + %d))\ndone\n",
                      tasks, name, MAX_ARRAY));
    TKM_TRY(save(self, name, ".sbatch", &self->text, error));
    return tkm_buffer_printf(&self->submit, error,
                             "job=$(sbatch --parsable \"$@\" $after %s.sbatch)\n"
                             "echo \"%s ${job%%%%;*}\"\n%s",
                             name, name,
                             tasks > 0 ? "after=\"--dependency=afterok:${job%%;*} "
                                         "--kill-on-invalid-dep=yes\"\n"
                                       : "");
}

static tkm_status write_scripts(scripts *self, const char *program, tkm_error *error) {
    TKM_TRY(tkm_path_absolute(self->plan->paths.output, &self->output, error));
    if (strchr(program, '/'))
        TKM_TRY(tkm_path_absolute(program, &self->program, error));
    else
        self->program = strdup(program);
    /* The scripts for an address go to the working folder. */
    char *local = NULL;
    if (self->plan->paths.is_remote)
        TKM_TRY(tkm_path_absolute(tkm_path_name(self->output), &local, error));
    self->folder = tkm_format("%s.slurm", local ? local : self->output);
    free(local);
    if (!self->program || !self->folder) return tkm_fail_memory(error);
    TKM_TRY(tkm_buffer_printf(&self->text, error, "%s/logs", self->folder));
    TKM_TRY(tkm_folder_create(self->text.data, error));

    TKM_TRY(tkm_buffer_printf(
        &self->submit, error,
        "#!/bin/sh\n"
        "# Submits each step, to start when the one before has succeeded, and prints its job's "
        "id.\n"
        "# Arguments go to sbatch. After a failure, run this again: finished tasks are kept.\n"
        "# Of two --dependency options sbatch takes the last, so yours holds for the first step,\n"
        "# and through that for the others.\n"
        "set -eu\ncd "));
    TKM_TRY(put_quoted(&self->submit, self->folder, error));
    TKM_TRY(tkm_buffer_printf(&self->submit, error, "\nafter=\n"));
    const char *phase = NULL;
    for (size_t i = 0, tasks = 0; (phase = tkm_plan_phase(self->plan, i, &tasks)); i++)
        TKM_TRY(write_step(self, phase, tasks, error));
    TKM_TRY(write_step(self, "finish", 0, error));
    return save(self, "submit", ".sh", &self->submit, error);
}

tkm_status tkm_plan_write_slurm(const tkm_plan *plan, const char *program, char **submit,
                                tkm_error *error) {
    *submit = NULL;
    if (!program || !*program) return tkm_fail(error, TKM_ERR_ARGUMENT, "the program has no name");
    scripts self = {plan};
    tkm_status status = write_scripts(&self, program, error);
    if (status == TKM_OK) *submit = tkm_path_join(self.folder, "submit.sh");
    if (status == TKM_OK && !*submit) status = tkm_fail_memory(error);
    free(self.program);
    free(self.output);
    free(self.folder);
    tkm_buffer_free(&self.text);
    tkm_buffer_free(&self.submit);
    return status;
}
