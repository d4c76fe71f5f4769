/* A file that is given for validation is left out of the folders and globs given for training. */
#include <fnmatch.h>
#include <stdlib.h>

#include "corpus/inventory.h"
#include "job/stages.h"

bool tkm_split_is_held_out(const tkm_split *split) {
    static const char *const names[] = {"val*",     "dev*",      "test*",
                                        "eval*",    "h[eo]ld*",  "*[-_]val*",
                                        "*[-_]dev", "*[-_]test", "*[-_]eval"};
    for (size_t i = 0; i < TKM_COUNT(names); i++)
        if (fnmatch(names[i], split->given.name, FNM_CASEFOLD) == 0) return true;
    return false;
}

typedef struct source_use {
    bool trains, validates, is_sliced;
} source_use;

static source_use use_of(const tkm_pack *job, size_t source) {
    source_use use = {0};
    for (size_t place = 0; place < job->splits.size; place++) {
        const tkm_split *split = &job->splits.data[place];
        for (size_t i = 0; i < split->parts.size; i++) {
            if (split->parts.data[i].source != source) continue;
            *(tkm_split_is_held_out(split) ? &use.validates : &use.trains) = true;
            use.is_sliced |= !tkm_slice_is_whole(&split->parts.data[i].slice);
        }
    }
    return use;
}

/* Two sources of the very same files are kept apart by their slices or conditions, if they have
 * any. */
static tkm_status is_shared_by_slices(const tkm_pack *job, size_t training, size_t validation,
                                      bool *is_shared, tkm_error *error) {
    *is_shared = false;
    bool are_sliced = use_of(job, training).is_sliced && use_of(job, validation).is_sliced;
    if (!are_sliced &&
        !tkm_sources_choose_apart(&job->sources.data[training], &job->sources.data[validation]))
        return TKM_OK;
    return tkm_corpus_is_within(job->sources.data[training].corpus,
                                job->sources.data[validation].corpus, is_shared, error);
}

/* `held_out` has room for every source. */
static tkm_status narrow_source(tkm_pack *job, size_t source, const source_use *uses,
                                const tkm_corpus **held_out, tkm_error *error) {
    size_t count = 0;
    for (size_t other = 0; other < job->sources.size; other++) {
        if (other == source || !uses[other].validates || uses[other].trains) continue;
        bool is_shared;
        TKM_TRY(is_shared_by_slices(job, source, other, &is_shared, error));
        if (!is_shared) held_out[count++] = job->sources.data[other].corpus;
    }
    tkm_corpus *rest;
    TKM_TRY(TKM_RESERVE(&job->own_corpora, 1, error));
    TKM_TRY(tkm_corpus_without(job->sources.data[source].corpus, held_out, count, &rest, error));
    if (rest)
        job->sources.data[source].corpus = job->own_corpora.data[job->own_corpora.size++] = rest;
    return TKM_OK;
}

tkm_status tkm_job_hold_out_files(tkm_pack *job, tkm_error *error) {
    size_t count = job->sources.size;
    source_use *uses = tkm_arena_alloc(&job->strings, count, sizeof *uses);
    const tkm_corpus **held_out = tkm_arena_alloc(&job->strings, count, sizeof(tkm_corpus *));
    job->is_held_out = tkm_arena_alloc(&job->strings, count, sizeof *job->is_held_out);
    if (!uses || !held_out || !job->is_held_out) return tkm_fail_memory(error);
    for (size_t i = 0; i < count; i++) {
        uses[i] = use_of(job, i);
        job->is_held_out[i] = uses[i].validates && !uses[i].trains;
    }
    for (size_t i = 0; i < count; i++) {
        if (uses[i].trains) TKM_TRY(narrow_source(job, i, uses, held_out, error));
        TKM_TRY(tkm_corpus_check_folders(job->sources.data[i].corpus, error));
    }
    return TKM_OK;
}
