/* Sorting documents by key, however many there are. */
#ifndef TKM_PACK_ORDER_SORT_H
#define TKM_PACK_ORDER_SORT_H

#include "pack/run/session.h"

typedef struct tkm_sorting {
    const char *name;   /* Of the split, for progress. */
    const char *folder; /* For the buckets. What is in it is removed first. */
    tkm_key_fn key;     /* Its keys are spread evenly. */
    const void *key_context;
    tkm_sink sink;
} tkm_sorting;

/* Passes the documents into the sink in order of key, and equal keys in the order of `stretches`.
 * It goes on from where the session's flow stands. */
tkm_status tkm_sort_documents(tkm_session *session, const tkm_sorting *sorting,
                              const tkm_spill_stretches *stretches, tkm_error *error);

#endif
