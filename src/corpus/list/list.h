/* From what the user names to the corpus's entries. */
#ifndef TKM_CORPUS_LIST_LIST_H
#define TKM_CORPUS_LIST_LIST_H

#include "corpus/catalog.h"

#define TKM_HUB_PREFIX "hf://datasets/"

typedef struct tkm_listing {
    tkm_corpus *corpus;
    const tkm_input_options *options;
    tkm_error *error;
} tkm_listing;

tkm_status tkm_list_input(tkm_listing *listing, const tkm_input *input);

/* Adds a file, a folder or a glob. A path that exists is never taken as a glob, nor are its first
 * `literal` bytes. */
tkm_status tkm_list_path(tkm_listing *listing, const char *path, size_t literal);

/* Adds the files that an hf:// address names. */
tkm_status tkm_list_hub_files(tkm_listing *listing, const char *address);

/* Refuses a folder whose files, sorted by name, do not look like one whole split of one dataset. */
tkm_status tkm_check_folder(const char *folder, const tkm_entry *entries, size_t count,
                            tkm_error *error);

#endif
