#include "pack/phases/phases.h"

#include "pack/curate/copies.h"
#include "pack/order/order.h"
#include "pack/order/select.h"

static bool reorders(const tkm_pack *job) {
    for (size_t i = 0; i < job->splits.size; i++)
        if (tkm_split_is_reordered(job, &job->splits.data[i])) return true;
    return false;
}

static bool measures_tokens_only(const tkm_pack *job) {
    return !tkm_must_measure_documents(&job->shape);
}

const tkm_phase_ops tkm_phases[TKM_PHASE_COUNT] = {
    [TKM_PHASE_SIGN] = {"sign", tkm_job_deduplicates, tkm_task_sign, .reads_inputs = true,
                        .stream = tkm_stream_sign},
    [TKM_PHASE_MATCH] = {"match", tkm_job_deduplicates, tkm_task_match},
    [TKM_PHASE_VERIFY] = {"verify", tkm_job_deduplicates, tkm_task_verify},
    [TKM_PHASE_ENCODE] = {"encode", NULL, tkm_task_encode, .reads_inputs = true,
                          .stream = tkm_stream_encode},
    [TKM_PHASE_SELECT] = {"select", tkm_selects_documents, tkm_task_select, .has_one_task = true,
                          .is_streamed_later = true},
    [TKM_PHASE_DEAL] = {"deal", reorders, tkm_task_deal, .is_streamed_later = true},
    [TKM_PHASE_SORT] = {"sort", reorders, tkm_task_sort, .is_streamed_later = true},
    [TKM_PHASE_MEASURE] = {"measure", NULL, tkm_task_measure, .has_one_task = true,
                           .is_quick = measures_tokens_only, .is_streamed_later = true},
    [TKM_PHASE_ASSEMBLE] = {"assemble", NULL, tkm_task_assemble, .stream = tkm_stream_assemble},
};

bool tkm_phase_is_needed(const tkm_pack *job, tkm_phase phase) {
    if (job->values->command != TKM_FOR_PACK && phase >= TKM_PHASE_ENCODE) return false;
    return !tkm_phases[phase].is_needed || tkm_phases[phase].is_needed(job);
}
