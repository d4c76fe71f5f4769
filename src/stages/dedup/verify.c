/* From candidates to verdicts. A document's own signature is read in order, and those of its
 * candidates at random, the earliest first, until one is alike. */
#include <stdlib.h>

#include "base/file.h"
#include "stages/dedup/search.h"
#include "stages/dedup/sorter.h"

enum { BATCH = 512 };
#define INDEX_MASK ((UINT64_C(1) << TKM_SEGMENT_SHIFT) - 1)

typedef struct verify_job {
    const tkm_copy_search *search;
    size_t segment, tasks, parts;
    tkm_sorted_run *runs;
    tkm_file out;
} verify_job;

typedef struct verifier {
    const verify_job *job;
    tkm_merger merger;
    tkm_key_pair candidates[BATCH];
    size_t at, count;

    /* The candidate that was read last, which is often the next one too. */
    tkm_file file;
    uint64_t earlier_id;
    tkm_signature earlier;

    char signatures[BATCH * sizeof(tkm_signature)];
    tkm_copy_verdict verdicts[BATCH];
} verifier;

static tkm_status read_earlier(verifier *self, uint64_t id, tkm_error *error) {
    const tkm_copy_search *search = self->job->search;
    size_t segment = id >> TKM_SEGMENT_SHIFT, size = tkm_signature_size(search->threshold);
    if (self->file.path && id == self->earlier_id) return TKM_OK;
    if (segment >= search->segment_count || (id & INDEX_MASK) >= search->segments[segment].count)
        return tkm_fail(error, TKM_ERR_MISMATCH,
                        "%s: the candidates name a document that has no signature; the scratch "
                        "files are damaged, so remove them and start again",
                        self->job->runs->path);
    if (!self->file.path || segment != self->earlier_id >> TKM_SEGMENT_SHIFT) {
        tkm_file_close(&self->file);
        TKM_TRY(tkm_file_open(&self->file, search->segments[segment].path, TKM_FILE_READ, error));
    }
    self->earlier_id = id;
    return tkm_file_read_at(&self->file, (id & INDEX_MASK) * size, &self->earlier, size, error);
}

static tkm_status try_candidate(verifier *self, const tkm_signature *own, uint64_t candidate,
                                tkm_copy_verdict *verdict, tkm_error *error) {
    const tkm_copy_search *search = self->job->search;
    TKM_TRY(read_earlier(self, candidate & ~TKM_FROM_BAND, error));
    if (tkm_digest_equal(own->digest, self->earlier.digest))
        verdict->kind = TKM_EXACT_COPY;
    else if (candidate & TKM_FROM_BAND &&
             tkm_signatures_are_near(own, &self->earlier, search->threshold))
        verdict->kind = TKM_NEAR_COPY;
    else
        return TKM_OK;
    const tkm_signed_segment *segment = &search->segments[self->earlier_id >> TKM_SEGMENT_SHIFT];
    verdict->like = self->earlier.origin;
    verdict->like.file += segment->first_file;
    verdict->like.record = tkm_record_number_resolve(verdict->like.record, segment->lines_before);
    return TKM_OK;
}

static tkm_status judge(verifier *self, uint64_t id, const tkm_signature *own,
                        tkm_copy_verdict *verdict, tkm_error *error) {
    *verdict = (tkm_copy_verdict){own->origin.file, own->offset, TKM_NO_COPY};
    for (uint64_t tried = UINT64_MAX;; tried = self->candidates[self->at++].value) {
        if (self->at == self->count) {
            self->at = 0;
            TKM_TRY(tkm_merger_read(&self->merger, self->candidates, BATCH, &self->count, error));
        }
        tkm_key_pair next = self->candidates[self->at];
        if (self->count == 0 || next.key != id) return TKM_OK;
        if (verdict->kind == TKM_NO_COPY && next.value != tried)
            TKM_TRY(try_candidate(self, own, next.value, verdict, error));
    }
}

static tkm_status verify_range(verifier *self, size_t worker, uint64_t from, uint64_t to,
                               tkm_error *error) {
    const verify_job *job = self->job;
    const tkm_copy_search *search = job->search;
    uint64_t base = (uint64_t)job->segment << TKM_SEGMENT_SHIFT;
    size_t size = tkm_signature_size(search->threshold);
    TKM_TRY(tkm_merger_open(&self->merger, job->runs, job->tasks, base + from, base + to, error));
    for (; from < to; from += BATCH) {
        size_t count = (size_t)TKM_MIN(to - from, (uint64_t)BATCH);
        TKM_TRY(tkm_read_once(search->segments[job->segment].path, from * size, self->signatures,
                              count * size, error));
        for (size_t i = 0; i < count; i++) {
            tkm_signature own;
            memcpy(&own, self->signatures + i * size, size);
            TKM_TRY(judge(self, base + from + i, &own, &self->verdicts[i], error));
        }
        TKM_TRY(tkm_file_write_at(&job->out, from * sizeof *self->verdicts, self->verdicts,
                                  count * sizeof *self->verdicts, error));
        TKM_TRY(tkm_effort_add(search->effort, worker, count * size, error));
    }
    return TKM_OK;
}

static tkm_status verify_part(void *context, size_t worker, size_t part, tkm_error *error) {
    const verify_job *job = context;
    uint64_t count = job->search->segments[job->segment].count;
    verifier *self = calloc(1, sizeof *self);
    if (!self) return tkm_fail_memory(error);
    self->job = job;
    tkm_status status = verify_range(self, worker, tkm_part_start(count, part, job->parts),
                                     tkm_part_start(count, part + 1, job->parts), error);
    tkm_merger_close(&self->merger);
    tkm_file_close(&self->file);
    free(self);
    return status;
}

tkm_status tkm_search_verify(const tkm_copy_search *search, size_t segment,
                             char *const *candidate_paths, size_t tasks, const char *path,
                             tkm_error *error) {
    verify_job job = {
        search, segment, tasks,
        tkm_effort_parts(search->effort, search->segments[segment].count * TKM_BANDS)};
    uint64_t pairs;
    tkm_status status = tkm_runs_of_files(candidate_paths, tasks, &job.runs, &pairs, error);
    if (status == TKM_OK) status = tkm_file_open(&job.out, path, TKM_FILE_CREATE, error);
    if (status == TKM_OK)
        status = tkm_parallel_for(search->effort->threads, job.parts, verify_part, &job, error);
    if (status == TKM_OK) status = tkm_file_sync(&job.out, error);
    tkm_file_close(&job.out);
    free(job.runs);
    return status;
}
