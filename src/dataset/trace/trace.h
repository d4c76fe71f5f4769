/* The trace of one split of a dataset, mapped for reading. */
#ifndef TKM_DATASET_TRACE_TRACE_H
#define TKM_DATASET_TRACE_TRACE_H

#include "dataset/catalog.h"

/* Start from {0}. */
typedef struct tkm_trace {
    tkm_bytes input_names;
    TKM_ARRAY(tkm_bytes) shards;
    tkm_pager *pager; /* Of the shards' files, or NULL. */
    size_t frame;     /* The ids at each end of a row that belong to no document. */

    /* Why it could not be mapped. Rows can be read all the same, so only a query reports this. */
    tkm_status status;
    tkm_error error;
} tkm_trace;

/* `shards` is the split's list in the manifest. Fails only when memory runs out, or a store does
 * not answer. */
tkm_status tkm_trace_map(tkm_trace *trace, const tkm_catalog *catalog, const json_t *shards,
                         tkm_error *error);
void tkm_trace_unmap(tkm_trace *trace);

/* A row of a shard. The ids after the first `filled` are padding. */
typedef struct tkm_traced_row {
    size_t shard;
    uint64_t start; /* In ids from the shard's start. */
    uint64_t filled;
} tkm_traced_row;

/* Calls `visit` for each span of the row. False where the trace is damaged. */
bool tkm_trace_visit(const tkm_trace *trace, tkm_traced_row row, tkm_trace_fn visit, void *context);

/* Reads all of a split's trace, if the dataset has one. TKM_ERR_MISMATCH unless it covers every id
 * with inputs that have names. */
tkm_status tkm_trace_verify(const tkm_catalog *catalog, const json_t *shards, tkm_error *error);

#endif
