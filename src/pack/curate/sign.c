/* The sign phase: a first pass over the inputs, through the stages that come before dedup. */
#include <stdio.h>
#include <stdlib.h>

#include "corpus/modes.h"
#include "pack/curate/copies.h"
#include "pack/curate/printed.h"
#include "stages/dedup/dedup.h"
#include "stages/spoken.h"

/* Aligned so that no two threads write to one cache line. */
typedef struct sign_worker {
    _Alignas(128) tkm_spoken spoken;
    tkm_signer signer;
} sign_worker;

static tkm_status print_signatures(void *context, size_t worker, tkm_chunk_records *input,
                                   tkm_buffer *out, tkm_error *error) {
    sign_worker *self = (sign_worker *)context + worker;
    TKM_EACH_RECORD (record, &input->records) {
        TKM_TRY(tkm_spoken_read(&self->spoken, &input->records, record, error));
        tkm_signature signature = {record->origin, record->offset,
                                   tkm_digest_block(self->spoken.all)};
        if (self->signer.threshold > 0)
            TKM_TRY(tkm_sign_words(&self->signer, self->spoken.turns, &signature, error));
        TKM_TRY(
            tkm_buffer_append(out, &signature, tkm_signature_size(self->signer.threshold), error));
    }
    return TKM_OK;
}

static void number_signatures(void *context, tkm_buffer *printed, const tkm_counts *numbers) {
    (void)context;
    size_t size = printed->size / numbers->size;
    for (size_t i = 0; i < numbers->size; i++)
        memcpy(printed->data + i * size + offsetof(tkm_signature, origin.record), &numbers->data[i],
               sizeof *numbers->data);
}

static tkm_status write_signatures(tkm_session *session, tkm_source_use use, tkm_output *output,
                                   tkm_error *error) {
    const tkm_pack *job = session->job;
    sign_worker first = {.signer.threshold = tkm_dedup_threshold(job->values)};
    TKM_TRY(tkm_spoken_init(&first.spoken, job->values, error));
    first.signer.isa = first.spoken.isa;
    sign_worker *workers =
        aligned_alloc(_Alignof(sign_worker), job->encoding.threads * sizeof first);
    if (!workers) return tkm_fail_memory(error);
    for (size_t i = 0; i < job->encoding.threads; i++) workers[i] = first;
    tkm_printer printer = {print_signatures, number_signatures, workers, tkm_stage_place("dedup")};
    tkm_status status = tkm_print_range(session, use, &printer, output, error);
    for (size_t i = 0; i < job->encoding.threads; i++) {
        tkm_spoken_free(&workers[i].spoken);
        tkm_signer_free(&workers[i].signer);
    }
    free(workers);
    TKM_TRY(status);
    tkm_signatures_end end = {session->flow.end.at[2], session->flow.tally.printed_bytes};
    TKM_TRY(tkm_output_write(output, end.offset, &end, sizeof end, error));
    TKM_TRY(tkm_output_end(output, end.offset + sizeof end, error));
    return tkm_file_sync(tkm_output_file(output), error);
}

static tkm_status sign_source(tkm_session *session, size_t source, const tkm_source_range *range,
                              const char *folder, tkm_error *error) {
    char name[32], *stem = tkm_format("%s/input-%zu", session->plan->folder, source);
    if (!stem) return tkm_fail_memory(error);
    tkm_status status =
        tkm_corpus_copy_one_shots(session->job->sources.data[source].corpus, stem, error);
    free(stem);
    TKM_TRY(status);
    tkm_output *output = NULL;
    (void)snprintf(name, sizeof name, TKM_SIGNATURES, source);
    TKM_TRY(tkm_output_open(folder, name, &output, error));
    status = tkm_folder_sync(folder, error);
    if (status == TKM_OK)
        status =
            write_signatures(session, (tkm_source_use){"signing", source, range}, output, error);
    tkm_output_free(output);
    return status;
}

static tkm_status sort_keys(tkm_session *session, size_t number, const char *folder,
                            tkm_error *error) {
    tkm_effort effort;
    tkm_effort_of(session, &effort);
    tkm_signed_segments segments = {0};
    char *path = tkm_path_join(folder, TKM_KEYS);
    tkm_status status =
        path ? tkm_segments_add(&segments, session->plan, number, folder, &(uint64_t){0}, error)
             : tkm_fail_memory(error);
    tkm_copy_search search = {&effort, tkm_dedup_threshold(session->job->values), segments.data,
                              segments.size};
    if (status == TKM_OK) status = tkm_search_sort_keys(&search, path, error);
    tkm_segments_free(&segments);
    free(path);
    return status == TKM_OK ? tkm_folder_sync(folder, error) : status;
}

tkm_status tkm_task_sign(tkm_task *task, tkm_error *error) {
    tkm_session *session = &task->session;
    TKM_TRY(tkm_corpus_feed_new(session->job, &session->corpus_feed, error));
    for (size_t source = 0; source < session->job->sources.size; source++) {
        const tkm_corpus *corpus = session->job->sources.data[source].corpus;
        tkm_source_range range;
        if (!tkm_plan_range(task->plan, task->number, source, &range)) continue;
        session->flow = (tkm_flow){0};
        TKM_TRY(tkm_range_check_files(&range, corpus, error));
        TKM_TRY(sign_source(session, source, &range, task->folder, error));
        TKM_TRY(tkm_range_check_files(&range, corpus, error));
    }
    return sort_keys(session, task->number, task->folder, error);
}

static tkm_status sign_in_steps(tkm_session *session, const char *folder, tkm_error *error) {
    for (size_t source = 0; source < session->job->sources.size; source++) {
        if (!tkm_session_begin_step(session)) continue;
        TKM_TRY(sign_source(session, source, NULL, folder, error));
        tkm_session_end_step(session);
    }
    TKM_TRY(tkm_session_keep_progress(session, error));
    if (!tkm_session_begin_step(session)) return TKM_OK;
    TKM_TRY(sort_keys(session, 0, folder, error));
    tkm_session_end_step(session);
    return tkm_session_keep_progress(session, error);
}

/* One process writes where a finished task's files lie, and its checkpoints say how far it is. */
tkm_status tkm_stream_sign(tkm_session *session, tkm_error *error) {
    char *folder = tkm_task_path(session->plan, TKM_PHASE_SIGN, 0, "");
    tkm_status status = folder ? sign_in_steps(session, folder, error) : tkm_fail_memory(error);
    free(folder);
    return status;
}
