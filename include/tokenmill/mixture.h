/** Rows of one length, mixed by weight from datasets that were packed without a length.
 *  docs/mixture.md defines the order, which is the same on every machine and in every release. */
#ifndef TOKENMILL_MIXTURE_H
#define TOKENMILL_MIXTURE_H

#include "tokenmill/dataset.h"

/** It is immutable, so any number of threads may share it. */
typedef struct tkm_mixture tkm_mixture;

/** One dataset of a source. A source's parts follow each other in its stream of ids. */
typedef struct tkm_mixture_part {
    size_t source;              /**< Its place among the sources. */
    const tkm_dataset *dataset; /**< It must outlive the mixture. */
    uint64_t first_row;         /**< Where it joins: not before the source's part before it. */
} tkm_mixture_part;

/** The weights from one row on, until the next period begins. */
typedef struct tkm_mixture_period {
    uint64_t first_row;      /**< 0 for the first period, and then rising. */
    const uint64_t *weights; /**< One for each source. Only their ratios matter. */
} tkm_mixture_period;

/** New fields go last, add no padding, and read as 0 (the default) for older callers. */
typedef struct tkm_mixture_options {
    size_t struct_size;
    const char *const *sources; /**< Their names seed their orders; their places change nothing. */
    size_t source_count;
    const tkm_mixture_part *parts;
    size_t part_count;
    const tkm_mixture_period *periods;
    size_t period_count;
    uint64_t length, rows, seed;
} tkm_mixture_options;

/** Builds no index and reads no ids. Of `options` it keeps only the datasets. Release `*out` with
 *  tkm_mixture_free(). */
TKM_API tkm_status tkm_mixture_new(const tkm_mixture_options *options, tkm_mixture **out,
                                   tkm_error *error);
TKM_API void tkm_mixture_free(tkm_mixture *mixture);

/** How many of the rows before `row` come from a source. 0 if there is no such source. */
TKM_API uint64_t tkm_mixture_count(const tkm_mixture *mixture, size_t source, uint64_t row);

/** Writes a row's `length` ids, and appends the length of each document's stretch in it. */
TKM_API tkm_status tkm_mixture_row(const tkm_mixture *mixture, uint64_t row, int64_t *ids,
                                   tkm_ids *seq_lengths, tkm_error *error);

/** `part` is a place among the options' parts. Return false to pass over the rest of the row. */
typedef bool (*tkm_mixture_trace_fn)(void *context, size_t part, const tkm_trace_span *span);

/** As tkm_dataset_trace(), for a row of the mixture. */
TKM_API tkm_status tkm_mixture_trace(const tkm_mixture *mixture, uint64_t row,
                                     tkm_mixture_trace_fn visit, void *context, tkm_error *error);

#endif
