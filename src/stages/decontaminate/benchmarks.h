/* Reading benchmarks: every string of every record is a passage. */
#ifndef TKM_STAGES_DECONTAMINATE_BENCHMARKS_H
#define TKM_STAGES_DECONTAMINATE_BENCHMARKS_H

#include "base/digest.h"
#include "base/folder.h"
#include "record/origin.h"
#include "stages/decontaminate/quotes.h"

/* Start from {0}. */
typedef struct tkm_benchmarks {
    tkm_quote_index index;
    tkm_strings names; /* Of all their files, and the digest of each. */
    TKM_ARRAY(tkm_digest) digests;
} tkm_benchmarks;

/* `path` is any input: a file, a folder or a glob. It is an error if it has no passage to look for.
 */
tkm_status tkm_benchmarks_add(tkm_benchmarks *benchmarks, const char *path, tkm_error *error);
void tkm_benchmarks_free(tkm_benchmarks *benchmarks);

/* The record that a label of the index stands for. Its `file` is a place in `names`. */
tkm_record_origin tkm_benchmark_origin(uint64_t label);

#endif
