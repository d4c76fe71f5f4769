/* A source of a mixture: datasets that follow each other as one stream of ids. */
#ifndef TKM_MIXTURE_SOURCE_H
#define TKM_MIXTURE_SOURCE_H

#include "mixture/schedule.h"
#include "mixture/window_order.h"

typedef struct tkm_source_dataset {
    const tkm_dataset *dataset;
    size_t part;        /* Its place among the options' parts. */
    uint64_t start;     /* In ids of the source's stream. */
    uint64_t first_row; /* Of the mixture. */
} tkm_source_dataset;

/* Start from {0}. */
typedef struct tkm_mixed_source {
    TKM_ARRAY(tkm_source_dataset) datasets;
    uint64_t tokens;
    tkm_window_order order;
} tkm_mixed_source;

/* Checks the parts, and fills one of `sources` for each that the options name. */
tkm_status tkm_mixed_sources_init(tkm_mixed_source *sources, const tkm_mixture_options *options,
                                  const tkm_schedule *schedule, tkm_error *error);
void tkm_mixed_source_free(tkm_mixed_source *source);

#endif
