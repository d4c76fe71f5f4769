/* Fetching the start of the objects that a pass will open next, so that it does not wait for a
 * request at each one. An open object is fetched ahead by its own reads. */
#ifndef TKM_CORPUS_PREFETCH_H
#define TKM_CORPUS_PREFETCH_H

#include "corpus/source/source.h"

typedef struct tkm_prefetch {
    uint64_t window; /* 0 where the corpus has no object. */
    bool holds_fetcher;
    uint64_t first_progress;
    tkm_corpus_position next; /* In stored bytes. */
    uint64_t stored_before;   /* The size of the files before that. */
} tkm_prefetch;

/* It may be called again until the first advance. */
void tkm_prefetch_init(tkm_prefetch *prefetch, const tkm_reading *reading, bool saves_memory);

/* Goes on to at most a window's length past `progress`, which counts the corpus's stored bytes.
 * `file` is the first that no reader has begun. */
void tkm_prefetch_advance(tkm_prefetch *prefetch, const tkm_reading *reading, size_t file,
                          uint64_t progress);
void tkm_prefetch_end(tkm_prefetch *prefetch);

#endif
