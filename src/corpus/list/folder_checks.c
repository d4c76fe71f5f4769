/* A folder is taken whole only if that is plainly what is meant. A glob is the way to insist. */
#include <inttypes.h>
#include <stdlib.h>

#include "corpus/list/names.h"
#include "corpus/list/selection.h"

static const char *name_at(const tkm_selection *folder, size_t index) {
    return folder->names.data[index];
}

/* "a.jsonl" and "a.jsonl.gz". Names that begin alike are neighbours, as they are sorted. */
static tkm_status check_copies(tkm_selection *folder) {
    for (size_t i = 0; i + 1 < folder->names.size; i++) {
        const char *name = name_at(folder, i), *next = name_at(folder, i + 1);
        size_t size = tkm_name_facts_of(name).uncompressed_size;
        if (strncmp(name, next, size) == 0 && tkm_name_facts_of(next).uncompressed_size == size)
            return tkm_selection_refuse(folder, "holds one file twice", name, next);
    }
    return TKM_OK;
}

tkm_status tkm_check_formats(tkm_selection *selection) {
    tkm_input_format seen = TKM_FORMAT_UNKNOWN;
    for (size_t i = 0, first = 0; i < selection->names.size; i++) {
        tkm_input_format format = tkm_name_facts_of(name_at(selection, i)).format;
        if (!seen) seen = format, first = i;
        if (format && format != seen)
            return tkm_selection_refuse(selection, "mixes formats", name_at(selection, first),
                                        name_at(selection, i));
    }
    return check_copies(selection);
}

/* The series starts at entry `first`, and is numbered from 0 or from 1. */
static tkm_status check_series(tkm_selection *folder, size_t first, tkm_shard_name series,
                               size_t *end) {
    size_t most = folder->names.size - first;
    bool *is_there = calloc(most + 2, sizeof *is_there), has_total = false, is_mixed = false;
    if (!is_there) return tkm_fail_memory(folder->error);
    for (*end = first; *end < folder->names.size; ++*end) {
        tkm_shard_name shard;
        if (!tkm_name_shard(name_at(folder, *end), &shard)) break;
        if (!tkm_bytes_equal(shard.prefix, series.prefix)) break;
        is_mixed = shard.total != series.total;
        if (is_mixed) break;
        if (shard.number <= most) is_there[shard.number] = true;
        has_total |= shard.number == series.total;
    }
    uint64_t base = has_total && !is_there[0], missing = base;
    while (is_there[missing]) missing++;
    free(is_there);
    if (is_mixed)
        return tkm_selection_refuse(folder, "mixes two sets of shards", name_at(folder, first),
                                    name_at(folder, *end));
    if (missing - base >= series.total) return TKM_OK;
    return tkm_fail(folder->error, TKM_ERR_FORMAT,
                    "%s: shard %" PRIu64 " is missing: the folder has %zu of the %" PRIu64
                    " files like %s; fetch the rest, or take these with a glob in quotes",
                    folder->search->label, missing, *end - first, series.total,
                    name_at(folder, first));
}

tkm_status tkm_check_shards(tkm_selection *selection) {
    for (size_t i = 0; i < selection->names.size;) {
        tkm_shard_name series;
        if (tkm_name_shard(name_at(selection, i), &series))
            TKM_TRY(check_series(selection, i, series, &i));
        else
            i++;
    }
    return TKM_OK;
}
