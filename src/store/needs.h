/* What a caller needs of a hub snapshot: whether one has it, and which files to fetch if not.
 *
 * A cache may hold any part of a repository. Only the client's list of the commit's files, or its
 * record that a file does not exist, shows that nothing is missing. Without those a snapshot that
 * looks whole is in doubt, and the hub is asked where that is allowed. */
#ifndef TKM_STORE_NEEDS_H
#define TKM_STORE_NEEDS_H

#include "store/hub_cache.h"
#include "store/hub_data.h"

typedef struct tkm_needs {
    tkm_store_options options;
    const tkm_data_request *data; /* NULL unless a dataset's files are asked for. */
    /* The caller gets a store, and may load from it whatever tokenizer is there. */
    bool opens_store;
} tkm_needs;

/* Start from {0}. */
typedef struct tkm_lack {
    tkm_buffer text;      /* The missing things, for a message. Empty if nothing is missing. */
    tkm_strings patterns; /* For the files that are known to exist and are not cached. */
    bool checkpoint;      /* There are no weights at all. */
    bool has_vocabulary;
    bool is_listed;           /* The client kept a list of the commit's files. */
    const char *unknown_file; /* An optional file that is neither cached nor known to be absent. */
    bool has_unknown_matches; /* A glob may have more matches than the cached ones. */
    bool has_unnumbered;      /* Some of those matches have no "-of-N" that would show a gap. */
    char *skipped;            /* A name that their numbers pass over, or NULL. */
} tkm_lack;

void tkm_lack_free(tkm_lack *lack);

/* Whether a fetch might add a file that would be read. */
bool tkm_lack_has_doubts(const tkm_lack *lack);

tkm_status tkm_needs_check(const tkm_needs *needs, const tkm_store *store,
                           const tkm_commit_files *known, tkm_lack *lack, tkm_error *error);

/* Adds the patterns to fetch next, relative to the subfolder. `lack` is that of the snapshot which
 * a fetch fills. */
tkm_status tkm_needs_patterns(const tkm_needs *needs, const tkm_lack *lack, bool is_first_fetch,
                              tkm_strings *patterns, tkm_error *error);

#endif
