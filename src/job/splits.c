#include "job/splits.h"

static const tkm_split *find_split(const tkm_pack *job, const char *name) {
    for (size_t i = 0; i < job->splits.size; i++)
        if (strcmp(job->splits.data[i].given.name, name) == 0) return &job->splits.data[i];
    return NULL;
}

tkm_status tkm_job_held_out_size(const tkm_pack *job, uint64_t documents, double fraction,
                                 tkm_bound *size, tkm_error *error) {
    if (documents == 0 && fraction == 0) {
        documents = tkm_option_count(job->values, "validation");
        fraction = tkm_option_number(job->values, "validation_fraction");
    }
    *size = (tkm_bound){.count = documents, .share = fraction};
    if (documents > 0) size->unit = TKM_BOUND_DOCUMENTS;
    if (fraction > 0) size->unit = TKM_BOUND_FRACTION;
    if (!(fraction >= 0 && fraction < 1))
        return tkm_fail(error, TKM_ERR_ARGUMENT, "--validation-fraction must be from 0 to below 1");
    return documents > 0 && fraction > 0 ? tkm_fail_two_ways(error) : TKM_OK;
}

static tkm_status refuse_holding_out(const tkm_pack *job, const tkm_split *from, bool by_hash,
                                     tkm_error *error) {
    const char *cause = NULL;
    if (find_split(job, "validation"))
        cause = "there is a split \"validation\" already";
    else if (!from || from->parts.size == 0)
        cause = "there is no split \"train\" to hold them out of";
    else if (job->sources.data[from->parts.data[0].source].permute)
        cause = "the source is permuted";
    else if (!by_hash && (from->parts.size > 1 || !tkm_slice_is_whole(&from->parts.data[0].slice)))
        cause = "the split has slices or several parts, and is neither shuffled nor a blend";
    if (!cause) return TKM_OK;
    return tkm_fail(error, TKM_ERR_ARGUMENT,
                    "--validation and --validation-fraction cannot choose documents, as %s; hold "
                    "them out with a slice, as in `validation: train[-1000:]`",
                    cause);
}

tkm_status tkm_job_hold_out(tkm_pack *job, tkm_bound size, tkm_error *error) {
    if (size.unit == TKM_BOUND_OPEN) return TKM_OK;
    const tkm_split *found = job->splits.size == 1 ? job->splits.data : find_split(job, "train");
    bool by_hash =
        job->options.shuffle || (found && found->parts.size > 0 && tkm_split_is_blend(found));
    TKM_TRY(refuse_holding_out(job, found, by_hash, error));
    size_t index = (size_t)(found - job->splits.data);
    TKM_TRY(
        tkm_pack_add_split(job, &(tkm_pack_split){sizeof(tkm_pack_split), "validation"}, error));
    tkm_split *train = &job->splits.data[index],
              *validation = &job->splits.data[job->splits.size - 1];
    size.from_end = !by_hash;
    job->encoding.wants_text_hashes = by_hash;
    for (tkm_part *part = train->parts.data; part < train->parts.data + train->parts.size; part++) {
        tkm_part held = {part->source, part->slice};
        if (by_hash) {
            part->slice.hashed = held.slice.hashed = size;
            held.slice.takes_hashed = true;
        } else {
            part->slice.stop = held.slice.start = size;
        }
        TKM_TRY(TKM_PUSH(&validation->parts, error, held));
    }
    return TKM_OK;
}

const tkm_split *tkm_job_hashed_split(const tkm_pack *job) {
    const tkm_split *split = find_split(job, "validation");
    return split && split->parts.size > 0 && split->parts.data[0].slice.takes_hashed ? split : NULL;
}

bool tkm_job_has_blend(const tkm_pack *job) {
    for (size_t i = 0; i < job->splits.size; i++)
        if (job->splits.data[i].parts.size > 0 && tkm_split_is_blend(&job->splits.data[i]))
            return true;
    return false;
}
