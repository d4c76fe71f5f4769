#include "pack/curate/copies.h"

#include <stdio.h>
#include <stdlib.h>

#include "job/memory.h"
#include "pack/phases/divide.h"
#include "stages/dedup/dedup.h"
#include "stages/dedup/merge.h"

#define CANDIDATES "candidates"
#define VERDICTS "verdicts-%zu"

bool tkm_job_deduplicates(const tkm_pack *job) {
    return tkm_dedup_is_on(job->values);
}

static tkm_status report(void *context, uint64_t done, tkm_error *error) {
    const tkm_session *session = context;
    TKM_TRY(tkm_memory_check(session->job->options.memory, error));
    return tkm_session_report(session, (tkm_pack_progress){"deduplicating", "", done}, error);
}

void tkm_effort_of(tkm_session *session, tkm_effort *effort) {
    const tkm_encoding_settings *settings = &session->job->encoding;
    size_t run_pairs = TKM_MIN(TKM_MAX(settings->chunk_bytes / 2, (size_t)64), TKM_MIB);
    *effort = (tkm_effort){settings->threads, run_pairs, report, session};
}

static tkm_status measure(tkm_signed_segment *segment, size_t signature_size, uint64_t *lines,
                          tkm_error *error) {
    tkm_file file = {0};
    uint64_t size = 0;
    tkm_signatures_end end = {0};
    TKM_TRY(tkm_file_open(&file, segment->path, TKM_FILE_READ, error));
    tkm_status status = tkm_file_size(&file, &size, error);
    if (status == TKM_OK && size >= sizeof end)
        status = tkm_file_read_at(&file, size - sizeof end, &end, sizeof end, error);
    tkm_file_close(&file);
    if (status == TKM_OK && end.offset + sizeof end != size)
        status = tkm_fail(error, TKM_ERR_MISMATCH,
                          "%s: is cut short; remove the unfinished work that it is part of",
                          segment->path);
    segment->count = end.offset / signature_size;
    segment->lines_before = *lines;
    *lines = tkm_record_number_resolve(end.lines, *lines);
    return status;
}

tkm_status tkm_segments_add(tkm_signed_segments *segments, const tkm_task_plan *plan, size_t number,
                            const char *folder, uint64_t *lines, tkm_error *error) {
    const tkm_pack *job = plan->job;
    size_t signature_size = tkm_signature_size(tkm_dedup_threshold(job->values));
    uint64_t files = 0;
    for (size_t source = 0; source < job->sources.size; source++) {
        uint64_t first_file = files;
        files += tkm_corpus_file_count(job->sources.data[source].corpus);
        if (!tkm_plan_range(plan, number, source, &(tkm_source_range){0})) continue;
        while (segments->size <= number + source)
            TKM_TRY(TKM_PUSH(segments, error, (tkm_signed_segment){0}));
        tkm_signed_segment *segment = &segments->data[number + source];
        *segment =
            (tkm_signed_segment){tkm_format("%s/" TKM_SIGNATURES, folder, source), first_file};
        if (!segment->path) return tkm_fail_memory(error);
        TKM_TRY(measure(segment, signature_size, lines, error));
    }
    return TKM_OK;
}

void tkm_segments_free(tkm_signed_segments *segments) {
    for (size_t i = 0; i < segments->size; i++) free(segments->data[i].path);
    free(segments->data);
}

/* The file `name` of each task of a phase. */
static tkm_status list_paths(const tkm_task_plan *plan, tkm_phase phase, const char *name,
                             tkm_strings *paths, tkm_error *error) {
    for (size_t i = 0; i < tkm_plan_tasks(plan); i++)
        TKM_TRY(tkm_strings_take(paths, tkm_task_path(plan, phase, i, name), error));
    return TKM_OK;
}

tkm_status tkm_task_match(tkm_task *task, tkm_error *error) {
    tkm_effort effort;
    tkm_effort_of(&task->session, &effort);
    tkm_strings keys = {0};
    char *path = tkm_path_join(task->folder, CANDIDATES);
    tkm_status status = path ? list_paths(task->plan, TKM_PHASE_SIGN, TKM_KEYS, &keys, error)
                             : tkm_fail_memory(error);
    if (status == TKM_OK)
        status = tkm_search_match(&effort, keys.data, keys.size, task->number, path, error);
    tkm_strings_free(&keys);
    free(path);
    return status;
}

typedef struct verification {
    tkm_strings folders, candidates;
    tkm_signed_segments segments;
} verification;

static tkm_status verify_sources(tkm_task *task, verification *self, tkm_error *error) {
    const tkm_task_plan *plan = task->plan;
    TKM_TRY(list_paths(plan, TKM_PHASE_SIGN, "", &self->folders, error));
    TKM_TRY(list_paths(plan, TKM_PHASE_MATCH, CANDIDATES, &self->candidates, error));
    uint64_t lines = 0;
    for (size_t i = 0; i <= task->number && i < self->folders.size; i++)
        TKM_TRY(tkm_segments_add(&self->segments, plan, i, self->folders.data[i], &lines, error));
    tkm_effort effort;
    tkm_effort_of(&task->session, &effort);
    tkm_copy_search search = {&effort, tkm_dedup_threshold(plan->job->values), self->segments.data,
                              self->segments.size};
    for (size_t source = 0; source < plan->job->sources.size; source++) {
        if (!tkm_plan_range(plan, task->number, source, &(tkm_source_range){0})) continue;
        char *path = tkm_format("%s/" VERDICTS, task->folder, source);
        if (!path) return tkm_fail_memory(error);
        tkm_status status = tkm_search_verify(&search, task->number + source, self->candidates.data,
                                              self->candidates.size, path, error);
        free(path);
        TKM_TRY(status);
    }
    return TKM_OK;
}

tkm_status tkm_task_verify(tkm_task *task, tkm_error *error) {
    verification self = {0};
    tkm_status status = verify_sources(task, &self, error);
    tkm_strings_free(&self.folders);
    tkm_strings_free(&self.candidates);
    tkm_segments_free(&self.segments);
    return status;
}

char *tkm_verdicts_path(const tkm_task_plan *plan, size_t task, size_t source) {
    char name[32];
    (void)snprintf(name, sizeof name, VERDICTS, source);
    return tkm_task_path(plan, TKM_PHASE_VERIFY, task, name);
}

tkm_status tkm_find_copies(const tkm_task_plan *plan, tkm_error *error) {
    TKM_TRY(tkm_tasks_prepare(plan, error));
    for (tkm_phase phase = TKM_PHASE_SIGN; phase <= TKM_PHASE_VERIFY; phase++)
        TKM_TRY(tkm_task_attempt(plan, plan->job, phase, 0, error));
    return TKM_OK;
}
