#include "pack/publish/same_rows.h"

#include "dataset/catalog.h"
#include "job/overlap.h"
#include "job/splits.h"
#include "pack/special_text.h"

typedef struct counted_job {
    const tkm_pack *job;
    const json_t *manifest;
} counted_job;

/* What a slice's bounds count, as the manifest calls it; NULL where the two differ in that. */
static const char *unit_of(const tkm_slice *slice) {
    tkm_bound_unit start = slice->start.unit, stop = slice->stop.unit;
    if (start != TKM_BOUND_TOKENS && stop != TKM_BOUND_TOKENS) return "documents";
    return start == stop || start == TKM_BOUND_OPEN || stop == TKM_BOUND_OPEN ? "tokens" : NULL;
}

static void find_range(const counted_job *self, const tkm_part *part, const char *unit,
                       uint64_t range[2]) {
    const json_t *sources = json_object_get(self->manifest, "sources");
    uint64_t total = tkm_catalog_count(
        json_object_get(sources, self->job->sources.data[part->source].name), unit);
    const tkm_bound *start = &part->slice.start, *stop = &part->slice.stop;
    range[0] = start->unit == TKM_BOUND_OPEN ? 0 : tkm_bound_position(start, total);
    range[1] = stop->unit == TKM_BOUND_OPEN ? total : tkm_bound_position(stop, total);
}

static bool was_taken_whole(const counted_job *self, const tkm_split *split, size_t index) {
    const tkm_part *part = &split->parts.data[index];
    const char *unit = unit_of(&part->slice);
    if (!unit) return false;
    const json_t *counts =
        json_object_get(json_object_get(self->manifest, "splits"), split->given.name);
    if (split->parts.size > 1) counts = json_array_get(json_object_get(counts, "parts"), index);
    uint64_t range[2];
    find_range(self, part, unit, range);
    return range[0] < range[1] && tkm_catalog_count(counts, unit) % (range[1] - range[0]) == 0;
}

bool tkm_blends_took_whole_parts(const tkm_pack *job, const json_t *manifest) {
    for (const tkm_split *split = job->splits.data; split < job->splits.data + job->splits.size;
         split++)
        for (size_t i = 0; tkm_split_is_blend(split) && i < split->parts.size; i++)
            if (!was_taken_whole(&(counted_job){job, manifest}, split, i)) return false;
    return true;
}

bool tkm_spellings_stay_tokens(const tkm_pack *job, const json_t *manifest) {
    const char *stored =
        json_string_value(json_object_get(json_object_get(manifest, "contract"), "special_text"));
    if (job->encoding.special_text != TKM_SPECIAL_TEXT_AUTO || !stored ||
        strcmp(stored, "token") != 0)
        return false;
    for (size_t i = 0; i < job->sources.size; i++) {
        const json_t *counts =
            json_object_get(json_object_get(manifest, "sources"), job->sources.data[i].name);
        bool stays_text = false;
        if (tkm_catalog_count(counts, "special_spellings") > 0 &&
            (tkm_special_text_of(job, i, &stays_text, &(tkm_error){0}) != TKM_OK || stays_text))
            return false;
    }
    return true;
}

/* Counts do not tell which documents a bound of tokens falls in, so such a slice is passed over. */
static tkm_status find_documents(const void *self, const tkm_part *part, uint64_t range[2],
                                 tkm_error *error) {
    (void)error;
    range[0] = range[1] = 0;
    if (part->slice.start.unit != TKM_BOUND_TOKENS && part->slice.stop.unit != TKM_BOUND_TOKENS)
        find_range(self, part, "documents", range);
    return TKM_OK;
}

tkm_status tkm_check_same_rows(const tkm_pack *job, const json_t *manifest, tkm_error *error) {
    const json_t *trace = json_object_get(manifest, "trace");
    if (trace && json_is_object(trace) != job->layout.trace)
        return tkm_fail(error, TKM_ERR_MISMATCH, "holds a dataset %s a trace",
                        job->layout.trace ? "without" : "with");
    tkm_status status =
        tkm_job_check_ranges(job, find_documents, &(counted_job){job, manifest}, error);
    return status == TKM_ERR_FORMAT ? TKM_ERR_MISMATCH : status;
}
