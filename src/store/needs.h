/* What a caller needs of a hub snapshot: whether one has it, and which files to fetch if not. */
#ifndef TKM_STORE_NEEDS_H
#define TKM_STORE_NEEDS_H

#include "store/members.h"

/* Start from {0}. */
typedef struct tkm_lack {
    tkm_buffer text;    /* The missing things, for a message. Empty if nothing is missing. */
    tkm_strings shards; /* Those that an index names and the snapshot lacks. */
    bool checkpoint;    /* There are no weights at all. */
} tkm_lack;

void tkm_lack_free(tkm_lack *lack);

/* `listed` are the names that the repository is known to hold in the same folder as `store`. They
 * show a download to be partial; the list may be empty. */
tkm_status tkm_needs_check(const tkm_store *store, const tkm_strings *listed,
                           const tkm_store_options *options, tkm_lack *lack, tkm_error *error);

/* Adds the globs to fetch, relative to the subfolder. `lack` is what the last fetch left open, or
 * NULL before the first. */
tkm_status tkm_needs_patterns(const tkm_store_options *options, const tkm_lack *lack,
                              tkm_strings *patterns, tkm_error *error);

#endif
